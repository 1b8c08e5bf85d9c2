import type { Graph } from "../../../graph/graph.js";
import type { Batch } from "../batch.js";
import type { Row } from "../csv.js";
import type { Grid } from "../grid.js";
import type { Inputs } from "../inputs.js";
import type { GraphFacts, Scenario, Survey } from "../plan.js";

/** What differs between the trials of rule protocols, of message actors and of floor control. */
export interface Study {
  /** The columns and the contenders of a grid. */
  describe(grid: Grid): Promise<Omit<Survey, "graphs">>;
  /** Reads or generates a graph, and refuses one of the wrong kind. */
  loadGraph(source: string, seed: number): Promise<Graph>;
  /** Throws whatever is wrong with the grid on this graph, and packs the start files. */
  check(
    grid: Grid,
    contenders: readonly string[],
    graph: Graph,
    inputs: Inputs,
  ): Promise<Pick<GraphFacts, "starts" | "grants">>;
  prepare(batch: Batch, inputs: Inputs): Promise<Trial>;
  /** Throws if the definition has a slip. What depends on a trial is left to become its row. */
  probe?(grid: Grid, graph: Graph): void | Promise<void>;
}

/** Gives a row's `status` and results. */
export type Trial = (scenario: Scenario, contender: number, graph: Graph, seed: number) => Row | Promise<Row>;
