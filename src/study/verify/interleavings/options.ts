import type { ActorTypes, DefinedActor } from "../../../model/actor.js";
import type { ActorCheckOptions, ActorVerdict, ActorViolation, FaultBounds } from "../actor-options.js";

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

export interface ExploreOptions<State = unknown, Types extends ActorTypes = ActorTypes, Monitor = unknown>
  extends ActorCheckOptions<State, Types> {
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
  /** The values to try for each `random()` that has no bound. */
  readonly draws?: readonly number[];
  /** Accept an actor that reads `self.now`, and show it 0. The verdict then says nothing about deadlines. */
  readonly stoppedClock?: boolean;
  /** Past this many, the search is refused. Default: 50,000,000. */
  readonly maxStates?: number;
  onProgress?(progress: { readonly states: number }): void;
}

/** What a search takes to be possible. */
export interface Assumed extends FaultBounds, Pick<ExploreOptions, "draws"> {
  readonly links: DefinedActor["links"];
  readonly stoppedClock: boolean;
}

/** What makes an actor run. */
export type Stimulus<Types extends ActorTypes = ActorTypes> =
  /** A `restart` follows a crash. */
  | { readonly kind: "start" | "restart" }
  /** It learns that a peer has restarted. */
  | { readonly kind: "reset"; readonly peer: number }
  | { readonly kind: "message"; readonly from: number; readonly message: Types["message"] }
  | { readonly kind: "input"; readonly input: Types["input"] }
  | { readonly kind: "timer"; readonly timer: Types["timer"] & string };

export type ExploredStep<Types extends ActorTypes = ActorTypes> = (
  | Stimulus<Types>
  | { readonly kind: "drop" | "duplicate"; readonly from: number; readonly message: Types["message"] }
) & {
  /** The one that runs, or that the message is for. */
  readonly actor: number;
  readonly events: readonly Types["event"][];
  /** What the handler drew, if anything. */
  readonly draws?: readonly number[];
};

export interface ExploredViolation<State = unknown, Types extends ActorTypes = ActorTypes, Monitor = unknown>
  extends ActorViolation {
  /** A shortest way to it, after every actor's `onStart`. */
  readonly steps: readonly ExploredStep<Types>[];
  /** Where the steps lead; for an error, the state before the last. */
  readonly world: World<State, Types, Monitor>;
}

export interface Exploration<State = unknown, Types extends ActorTypes = ActorTypes, Monitor = unknown>
  extends ActorVerdict,
    Pick<Assumed, "stoppedClock" | "draws"> {
  /** How many graphs the file had, and which of them, from 0, the counterexample and the constants are of. */
  readonly graphs: number;
  readonly witnessGraph: number;
  /** How many ways for drawn constants to fall were searched. */
  readonly assignments: number;
  /** Counts are sums over those. The search stops at a violation, so they are then of what it had seen. */
  readonly states: number;
  readonly transitions: number;
  readonly endStates: number;
  readonly violation?: ExploredViolation<State, Types, Monitor>;
}
