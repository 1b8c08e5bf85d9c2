import type { ActorTypes } from "../../../model/actor.js";
import type { Delay } from "../../../model/actors/delay.js";
import type { DeliveryPolicy } from "../../../model/delivery-policy.js";
import type { ParamValues } from "../../../model/params.js";
import type { WorkerPool } from "../../../runtime/threads/pool.js";
import type { ActorCheckOptions, ActorVerdict, ActorViolation } from "../actor-options.js";

export interface FuzzOptions<State = unknown, Types extends ActorTypes = ActorTypes>
  extends ActorCheckOptions<State, Types> {
  /** How many executions to try. Default: 20,000. */
  readonly runs?: number;
  /** Where to cut an execution off. Default: ten times the length of a few sample runs, and at least 1,000. */
  readonly maxSteps?: number;
  /** One delivery policy for every run. By default, runs take turns among several. */
  readonly policy?: string | URL | DeliveryPolicy;
  readonly policyParams?: ParamValues;
  /** When each message is due, which moves the clock and orders the `time` policy. Default: "exponential:10". */
  readonly delay?: Delay;
  /** Default: one for each core. A definition runs on the calling thread. */
  readonly workers?: number;
  readonly pool?: WorkerPool;
  onProgress?(progress: { readonly runs: number; readonly total: number }): void;
}

/** But for `workers` and `seconds`, it follows from the options and the seed. */
export interface FuzzResult extends ActorVerdict {
  /** How many executions were tried, up to the first that failed. */
  readonly runs: number;
  /** The length of the shrunken counterexample, or 0. */
  readonly steps: number;
  /** `foundSteps` is its length before it was shrunk. */
  readonly violation?: ActorViolation & { readonly foundSteps: number };
  /** The policies that took turns; or the one of the run that failed. */
  readonly policies: readonly string[];
  readonly maxSteps: number;
  /** If no run failed: the steps of all, how many faults struck, and how many runs were cut off before `atEnd` could be checked. */
  readonly totals?: Readonly<Record<"steps" | "drops" | "duplicates" | "crashes" | "cutOff", number>>;
  readonly workers: number;
}
