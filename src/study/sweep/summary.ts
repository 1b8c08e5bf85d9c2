import type { Distribution, Estimate, PairedTest, PowerLaw } from "../statistics/types.js";
import type { Settings } from "./grid.js";
import type { AxisValues, KindName } from "./kinds.js";

/** What scenarios on different graphs can have in common. */
export interface Series extends AxisValues {
  /** The parameters that were given, not the defaulted ones. */
  readonly params: Readonly<Record<string, string>>;
}

/** What contenders are compared on. */
export interface Conditions extends Series {
  readonly graph: string;
  /** A generator without its size, such as `kary:N,3`. Null for a file. */
  readonly family: string | null;
  readonly nodes: number;
  /** For a rule protocol. */
  readonly maxMoves?: number;
  /** For floor control. */
  readonly grants?: number;
}

/** One contender's trials under one set of conditions. */
export interface SweepCell {
  /** A policy or, for floor control, an algorithm. */
  readonly contender: string;
  /** 1 is best: fewest failures, then the best mean. Null without a value of the metric. */
  readonly rank: number | null;
  readonly succeeded: number;
  readonly successRate: Estimate;
  /** The other trials by status: `max-moves`, `livelock`, `stuck`, `violation` or `error`. */
  readonly failures: Readonly<Record<string, number>>;
  readonly firstFailure?: { readonly status: string; readonly error?: string; readonly command: string };
  /** Over the trials that succeeded. A metric with no values is absent. */
  readonly metrics: Readonly<Record<string, Distribution>>;
  /** The ranking metric at 0%, 2.5%, … 100%; empty if it has no values. */
  readonly quantiles: readonly number[];
}

/** Over the trials in which both succeeded. `first` is ranked behind `second`, or level with it. */
export interface SweepComparison extends PairedTest {
  readonly first: string;
  readonly second: string;
  /** `p` after Holm's correction for all the comparisons of the scenario. */
  readonly adjustedP: number;
}

export interface SweepScenario extends Conditions {
  /** In order of rank. */
  readonly cells: readonly SweepCell[];
  /** Every pair of contenders, on the ranking metric. */
  readonly comparisons: readonly SweepComparison[];
}

/** The ranking metric against the size, for one contender on one family. */
export interface SweepGrowth extends PowerLaw, Series {
  readonly family: string;
  readonly contender: string;
  readonly sizes: readonly number[];
  /** Sizes left out because a trial failed there, or the mean is not positive. */
  readonly omittedSizes: readonly number[];
}

/** Its size follows the grid, and not the number of trials. */
export interface SweepSummary {
  readonly kind: KindName;
  /** As it was given; `floor` for floor control. */
  readonly protocol: string;
  /** The release of Coppice that ran the trials. */
  readonly version: string;
  readonly seed: number;
  /** The options that every trial was given alike. */
  readonly settings: Settings;
  readonly trialsPerCell: number;
  /** All trials, and those that succeeded. */
  readonly trials: number;
  readonly succeeded: number;
  /** What ranks the contenders. */
  readonly metric: string;
  readonly better: "lower" | "higher";
  /** In the order given. */
  readonly contenders: readonly string[];
  readonly scenarios: readonly SweepScenario[];
  readonly growth: readonly SweepGrowth[];
}

export interface SweepResult extends SweepSummary {
  /** The folder. */
  readonly out: string;
  /** The trials that it already held. */
  readonly resumed: number;
  readonly seconds: number;
}

/** The comparison of a cell with the one that is ranked first. */
export function againstBest(
  { cells, comparisons }: SweepScenario,
  { contender }: SweepCell,
): SweepComparison | undefined {
  return comparisons.find(({ first, second }) => first === contender && second === cells[0].contender);
}
