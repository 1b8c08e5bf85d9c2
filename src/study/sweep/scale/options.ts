import { PROBLEM_OPTIONS } from "../../../runtime/problem-options.js";
import type { RunOptions } from "../../../runtime/rules/options.js";
import type { SimulationSettings } from "../../../runtime/simulation/options.js";
import type { Axis } from "../options.js";

export const PROBLEM = ["protocol", ...PROBLEM_OPTIONS] as const;
export const RUNNING = [
  "policy",
  "policyParams",
  "init",
  "partition",
  "maxMoves",
  "allowAdjacent",
  "network",
  "signal",
] as const;
export const MEASURING = ["workers", "repeats", "warmups", "out", "onProgress"] as const;

/** `protocol` may be a message actor, which takes the settings of a simulation in place of those of a rule run. */
export interface ScaleOptions
  extends Pick<RunOptions, (typeof PROBLEM | typeof RUNNING)[number]>,
    Omit<SimulationSettings, "trusting"> {
  readonly config?: unknown;
  /** One worker is always measured, as the baseline. Default: the powers of two up to the number of cores, and that. */
  readonly workers?: Axis<number>;
  /** Microseconds to spend in every move. Default: 0, 0.1, 1 and 10, less those that would make a run long. */
  readonly moveCostsUs?: Axis<number>;
  /** Measured runs of each combination. Default: 10. */
  readonly repeats?: number;
  /** Runs of each before those, which are not counted. Default: 2. */
  readonly warmups?: number;
  /** A folder for the results. */
  readonly out?: string;
  onProgress?(done: number, total: number): void;
}
