import type { GraphSource } from "../../../graph/load.js";
import type { Actor, ActorTypes } from "../../../model/actor.js";

/** One global state, for reading only. */
export interface World<State = unknown, Types extends ActorTypes = ActorTypes, Monitor = unknown> {
  /** By id. */
  readonly actors: readonly State[];
  readonly monitor: Monitor;
  readonly inFlight: readonly { readonly from: number; readonly to: number; readonly message: Types["message"] }[];
}

type Conditions<State, Types extends ActorTypes, Monitor> = Readonly<
  Record<string, (world: World<State, Types, Monitor>) => boolean>
>;

export interface ExploreOptions<State = unknown, Types extends ActorTypes = ActorTypes, Monitor = unknown> {
  readonly actor: Actor<State, Types>;
  /** One actor on each node. */
  readonly graph: GraphSource;
  /** Fixes a generated graph. Default: 0. */
  readonly seed?: number;
  readonly config?: Types["config"];
  /** Plain data that stands for the world outside the actors. It is part of every state, so keep it small. */
  readonly monitor?: Monitor;
  /** The inputs that the outside may give now. Each is tried, and so is giving none yet. */
  inputs?(monitor: Monitor): Iterable<{ readonly to: number; readonly input: Types["input"] }>;
  /** These two change the monitor in place. */
  onInput?(monitor: Monitor, input: Types["input"], id: number): void;
  onEvent?(monitor: Monitor, event: Types["event"], id: number): void;
  /** Must hold in every state. */
  readonly always?: Conditions<State, Types, Monitor>;
  /** Must hold in every state where nothing more can happen; and from every state, one of those must be in reach. */
  readonly atEnd?: Conditions<State, Types, Monitor>;
  /** Must hold in some state, to show that the search met what it was meant to test. */
  readonly sometimes?: Conditions<State, Types, Monitor>;
  /** The values to try for each `random()`. */
  readonly draws?: readonly number[];
  /** Past this many, the search is refused. Default: 2,000,000. */
  readonly maxStates?: number;
  readonly signal?: AbortSignal;
  onProgress?(progress: { readonly states: number }): void;
}

/** What makes an actor run. */
export type Stimulus<Types extends ActorTypes = ActorTypes> =
  | { readonly kind: "start" }
  | { readonly kind: "message"; readonly from: number; readonly message: Types["message"] }
  | { readonly kind: "input"; readonly input: Types["input"] }
  | { readonly kind: "timer"; readonly timer: Types["timer"] & string };

export type ExploredStep<Types extends ActorTypes = ActorTypes> = Stimulus<Types> & {
  readonly actor: number;
  readonly events: readonly Types["event"][];
};

export interface ExploredViolation<State = unknown, Types extends ActorTypes = ActorTypes, Monitor = unknown> {
  /** The kind of condition; or `livelock`, a state with no end in reach; or `error`, a handler that threw. */
  readonly kind: "always" | "atEnd" | "sometimes" | "livelock" | "error";
  /** The condition's name, or the error's message. */
  readonly name: string;
  /** A shortest way to it, after every actor's `onStart`. */
  readonly steps: readonly ExploredStep<Types>[];
  /** Where the steps lead; for an error, the state before the last. */
  readonly world: World<State, Types, Monitor>;
}

export interface Exploration<State = unknown, Types extends ActorTypes = ActorTypes, Monitor = unknown> {
  readonly holds: boolean;
  /** The search stops at a violation, so the counts are then of what it had seen. */
  readonly states: number;
  readonly transitions: number;
  readonly endStates: number;
  readonly violation?: ExploredViolation<State, Types, Monitor>;
}
