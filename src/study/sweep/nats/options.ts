import type { NatsTarget } from "../../../transport/nats/options.js";
import type { Axis } from "../options.js";

export interface SweepWorkerOptions {
  readonly nats: NatsTarget;
  /** The protocols and policies that it may run besides the built-ins. */
  readonly modules?: Axis<string | URL>;
  /** Threads. Default: one for each core. */
  readonly workers?: number;
  /** Ends the work. Jobs in hand go back to the queue. */
  readonly signal?: AbortSignal;
  /** Hears that it is ready, and of each sweep that it accepts or refuses. */
  onNotice?(message: string): void;
}

export interface SweepWorkerResult {
  readonly trials: number;
  /** The sweeps that it accepted, and those that it refused. */
  readonly sweeps: number;
  readonly refused: number;
}
