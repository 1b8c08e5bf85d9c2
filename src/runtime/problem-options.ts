import type { GraphSource } from "../graph/load.js";
import type { ParamValues } from "../model/params.js";

/** How a protocol meets its graph. */
export interface ProblemOptions {
  /** A generator such as `random:1000`, a file, or `{ nodes, edges }`. */
  readonly graph: GraphSource;
  /** The graph file's format, where its name and content do not tell. */
  readonly format?: string;
  /** Use a breadth-first spanning tree of the graph. */
  readonly spanningTree?: boolean;
  readonly params?: ParamValues;
  /** The attribute to read for a constant, where it is not the constant's own name: `{ weight: "LinkSpeed" }`. */
  readonly constants?: Readonly<Record<string, string>>;
  /** Fixes a generated graph, the start and every draw. Default: a fresh one, which the result gives. */
  readonly seed?: number;
}

export const PROBLEM_OPTIONS = ["graph", "format", "spanningTree", "params", "constants", "seed"] as const;
