import { CoppiceError, usage } from "../../errors.js";
import { mix, seedKey } from "../../random.js";
import type { Code } from "./code.js";
import { combinations, type Grid } from "./grid.js";
import type { Conditions } from "./summary.js";

const MAX_CELLS = 10_000;
const MAX_CONTENDERS = 64;

export interface GraphFacts {
  readonly nodes: number;
  /** Of a graph that was read from a file. */
  readonly digest?: string;
  /** The digest of each start file, as read for this graph. */
  readonly starts: Readonly<Record<string, string>>;
  /** How many grants every algorithm is to make, under each of the grid's loads. */
  readonly grants?: readonly number[];
}

/** What only loading the protocol and the files can tell. */
export interface Survey {
  readonly contenders: readonly string[];
  /** Of trials.csv. */
  readonly columns: readonly string[];
  /** The columns that are always summarized. The first is the default to rank by. */
  readonly metrics: readonly string[];
  /** The further columns that may hold numbers. */
  readonly outputs: readonly string[];
  /** Parallel to the grid's. */
  readonly graphs: readonly GraphFacts[];
}

/** All that fixes a sweep's rows and their order: by trial, then by scenario, then by contender. */
export interface Plan {
  readonly grid: Grid;
  readonly survey: Survey;
  readonly code: Code;
}

export interface Scenario extends Conditions {
  readonly seedKey: number;
  readonly graphDigest?: string;
  readonly startDigest?: string;
}

/** Counts before anything is expanded, so that a grid of absurd size is refused at once. */
export function checkGridSize({ graphs, params, axes, policies, algorithms }: Grid): void {
  const contenders = Math.max(1, algorithms.length) + Math.max(1, policies.length) - 1;
  const lists = [graphs, ...Object.values(axes), ...Object.values(params)];
  const cells = lists.reduce((product, { length }) => product * length, contenders);
  if (contenders > MAX_CONTENDERS) {
    throw new CoppiceError("LIMIT", `a sweep may compare up to ${MAX_CONTENDERS} policies, not ${contenders}`);
  }
  if (cells > MAX_CELLS) throw new CoppiceError("LIMIT", `a grid may have up to ${MAX_CELLS} cells, not ${cells}`);
}

/** Far above what the built-ins need, yet a trial that would never end does. */
export function defaultBudget(nodes: number): number {
  return Math.min(1e6 + 1000 * nodes ** 2, Number.MAX_SAFE_INTEGER);
}

export function scenariosOf({ grid, survey }: Pick<Plan, "grid" | "survey">): Scenario[] {
  return grid.graphs.flatMap((graph, index): Scenario[] => {
    const { nodes, digest, starts, grants } = survey.graphs[index];
    const family = digest ? null : graph.replace(/:[^,x]*/, ":N");
    // Each graph has seeds of its own: a growth fit needs its sizes to be independent.
    const common = { graph, family, nodes, seedKey: seedKey(grid.seed, digest ?? graph), graphDigest: digest };
    const budget = grid.kind === "rules" && { maxMoves: grid.settings.maxMoves ?? defaultBudget(nodes) };
    return combinations(grid.params).flatMap((params) =>
      combinations(grid.axes).map((axes, at) => ({
        ...common,
        params,
        ...axes,
        ...budget,
        ...(grants && { grants: grants[at] }),
        ...(Object.hasOwn(starts, axes.init) && { startDigest: starts[axes.init] }),
      })),
    );
  });
}

/** No two trials of a scenario share a seed, and sweeps with neighbouring seeds are unrelated. */
export function trialSeed(scenario: Pick<Scenario, "seedKey">, trial: number): number {
  return mix(scenario.seedKey, trial) >>> 0;
}

/** The columns to summarize, with the one to rank by first. */
export function measuredColumns({ metrics, outputs }: Survey, metric: string = metrics[0]): string[] {
  const known = [...metrics, ...outputs];
  if (known.includes(metric)) return [...new Set([metric, ...metrics])];
  usage(`there is no metric ${metric}: give one of ${known.join(", ")}`);
}
