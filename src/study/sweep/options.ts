import type { ParamValue } from "../../model/params.js";
import type { NatsTarget } from "../../transport/nats/options.js";

/** An axis of the grid: one value or several. */
export type Axis<Value> = Value | readonly Value[];

export interface SweepOptions {
  /** A built-in's name, the path or URL of a module, or `floor` for floor control. */
  readonly protocol: string | URL;
  /** Generators and files. With `sizes`, a generator may leave its size open: `random` or `kary:N,3`. */
  readonly graphs: Axis<string | URL>;
  readonly sizes?: Axis<number>;
  /** Daemons, delivery policies or, for floor control, ACP's queue policies. Default: the protocol's own. */
  readonly policies?: Axis<string | URL>;
  /** For each policy on each scenario. Default: 30. */
  readonly trials?: number;
  /** The folder for the results. If it holds part of the same sweep, that is resumed. */
  readonly out: string;
  /** Let `trials` be more than the folder's sweep has. */
  readonly extend?: boolean;
  /** Default: the folder's, or a fresh one. */
  readonly seed?: number;
  /** The column to rank by. Default: `moves`, `messages` for an actor, or `messagesPerGrant`. */
  readonly metric?: string;
  /** Which end of the metric ranks first. Default: `lower`, but for floor control's `fairness`. */
  readonly better?: "lower" | "higher";
  readonly format?: string;
  readonly spanningTree?: boolean;

  /** Every combination of these values is tried. */
  readonly params?: Readonly<Record<string, Axis<ParamValue>>>;
  /** `random` (the default), `zero`, CSV files, or modules that compute a start. */
  readonly inits?: Axis<string>;
  readonly constants?: Readonly<Record<string, string>>;
  /** Each trial's budget. Default: a million, and 1000 n² more. */
  readonly maxMoves?: number;
  /** Count rounds under ordered policies too. */
  readonly rounds?: boolean;
  readonly allowAdjacent?: boolean;
  /** These mean what they do to `run`. A rule protocol takes the rates, `downtime`, `faults` and `calmAfter` too. */
  readonly corruptFraction?: Axis<number>;
  readonly byzantine?: Axis<number>;
  readonly continueSteps?: number;
  readonly sampleMoves?: number;

  /** For message actors, as are the rest of this group. Each means what it does to `simulateActors`. */
  readonly loss?: Axis<number>;
  readonly duplication?: Axis<number>;
  readonly reordering?: Axis<number>;
  readonly churn?: Axis<number>;
  readonly turnover?: Axis<number>;
  readonly edgeChurn?: Axis<number>;
  readonly partitions?: Axis<number>;
  readonly downtime?: Axis<string | number>;
  /** Floor control takes this too, with one value. */
  readonly delay?: Axis<string | number>;
  /** As text, such as `crash:a@100`. Every trial has them all. */
  readonly faults?: readonly string[];
  readonly until?: number;
  readonly sampleMs?: number;
  readonly calmAfter?: number;

  /** For floor control, as are the rest of this group. Names or modules. Default: `acp`, `raymond` and `central`. */
  readonly algorithms?: Axis<string | URL>;
  /** Default: `saturated`. */
  readonly loads?: Axis<string | number>;
  readonly grants?: number;
  readonly resources?: number;
  /** ACP's entries a visit. */
  readonly entries?: number;
  readonly holdMs?: number;

  /** The threads that run trials. Default: one for each core. */
  readonly workers?: number;
  /** Send the trials to the workers of this server instead, which have their own threads. */
  readonly nats?: NatsTarget;
  /** How long to do without any such worker before giving up. Default: 30. */
  readonly waitSeconds?: number;
  readonly signal?: AbortSignal;
  onProgress?(done: number, total: number): void;
  /** Hears why a sweep over NATS is waiting. */
  onNotice?(message: string): void;
}

export type Ranking = Pick<SweepOptions, "metric" | "better">;
