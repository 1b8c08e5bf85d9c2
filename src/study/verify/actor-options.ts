// What `explore` and `fuzz` have in common.
import type { Actor, ActorTypes, DefinedActor } from "../../model/actor.js";
import type { Assumptions } from "../../model/assumptions.js";
import type { ParamValues } from "../../model/params.js";
import type { ProblemOptions } from "../../runtime/problem-options.js";

/** The most faults of each kind in one execution. */
export interface FaultBounds {
  /** Reliable links hide this kind and the next. */
  readonly drops: number;
  readonly duplicates: number;
  /** A crash is followed by a restart, which keeps what is `durable`. */
  readonly crashes: number;
}

/** Each bound on faults is 0 by default. */
export interface ActorCheckOptions<State = unknown, Types extends ActorTypes = ActorTypes>
  extends ProblemOptions,
    Partial<FaultBounds> {
  /** A definition, or the path or URL of a module that exports one by default. It runs on each node. */
  readonly actor: Actor<State, Types> | string | URL;
  readonly config?: Types["config"];
  /** Write the counterexample to this file, for `replay`. If there is none, it gets one execution that was checked. */
  readonly trace?: string;
  readonly signal?: AbortSignal;
}

/** Whether the conditions hold, and all that this rests on. */
export interface ActorVerdict extends FaultBounds, Pick<Assumptions, "graph" | "constants"> {
  readonly holds: boolean;
  readonly violation?: ActorViolation;
  readonly actor: string;
  readonly nodes: number;
  readonly params: ParamValues;
  readonly links: DefinedActor["links"];
  /** The names of the conditions that were checked. */
  readonly conditions: readonly string[];
  readonly seed: number;
  readonly seconds: number;
}

export interface ActorViolation {
  /** The kind of condition; or `livelock`, a state with no end in reach; or `error`, a handler that threw. */
  readonly kind: "always" | "atEnd" | "sometimes" | "livelock" | "error";
  /** The condition's name, or the error's message. */
  readonly name: string;
  /** The steps that lead to it, in words. */
  readonly story: readonly string[];
}
