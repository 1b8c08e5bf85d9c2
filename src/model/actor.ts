import { CoppiceError } from "../errors.js";

/** What an actor exchanges with the world. Leave out whatever it does not use. */
export interface ActorTypes {
  /** Between actors. Plain data that nobody changes once it is sent: within a thread it is passed by reference. */
  readonly message?: unknown;
  /** From the outside, or from the actor that embeds this one. */
  readonly input?: unknown;
  /** To the outside, or to the actor that embeds this one. */
  readonly event?: unknown;
  /** The names of its timers. */
  readonly timer?: string;
  /** Read-only settings, shared by all the actors of a run. */
  readonly config?: unknown;
}

/** Where an actor stands. Hosts reuse this object, so never keep it in state. */
export interface ActorPlace<Types extends ActorTypes = ActorTypes> {
  /** Its address. On a graph, that is the index of its node in node order. */
  readonly id: number;
  readonly config: Types["config"];
  /** Rises each time that the actor is restarted. */
  readonly incarnation: number;
  /** Its own monotonic clock, in milliseconds. Other actors' clocks have other origins, and may drift. */
  readonly now: number;
  /** How many neighbours it has in the host's graph: none, if the host has no graph. */
  readonly degree: number;
  /** The id of a neighbour. Ports count from 0, in node order. */
  neighbor(port: number): number;
  /** The port that leads to an actor, or -1 if that is no neighbour. */
  portOf(id: number): number;
  /** A seeded draw from [0, 1). */
  random(): number;
}

/** All that a handler can do, besides changing its own state. */
export interface ActorContext<Types extends ActorTypes = ActorTypes> extends ActorPlace<Types> {
  /** Sends to any actor. Messages from one actor to another arrive once each, in order, unless their link resets. */
  send(to: number, message: Types["message"]): void;
  /** Fires once, no sooner than `afterMs` by the actor's clock. It replaces a pending timer of the same name. */
  setTimer(timer: Types["timer"] & string, afterMs: number): void;
  clearTimer(timer: Types["timer"] & string): void;
  emit(event: Types["event"]): void;
}

/**
 * A pure state machine. Handlers change `state` in place, and run one at a time, each to its end.
 * State is plain data (objects, arrays, maps, sets, primitives), so that a host can clone and compare it.
 */
export interface Actor<State = unknown, Types extends ActorTypes = ActorTypes> {
  readonly name: string;
  /** For the compiler only: `types: {} as { message: Ping | Pong; timer: "retry" }`. */
  readonly types?: Types;
  init(place: ActorPlace<Types>): State;
  /** Runs before any other handler, and again after a restart. */
  onStart?(state: State, self: ActorContext<Types>): void;
  onMessage?(state: State, message: Types["message"], from: number, self: ActorContext<Types>): void;
  onInput?(state: State, input: Types["input"], self: ActorContext<Types>): void;
  onTimer?(state: State, timer: Types["timer"] & string, self: ActorContext<Types>): void;
  /** The peer restarted or was out of reach for too long: earlier messages either way may be lost, and none will come. */
  onLinkReset?(state: State, peer: number, self: ActorContext<Types>): void;
}

/** What `defineActor` returns: every handler is there, so hosts call them without looking. */
export interface DefinedActor<State = unknown, Types extends ActorTypes = ActorTypes>
  extends Required<Omit<Actor<State, Types>, "types">> {
  readonly types?: Types;
}

const handlers = ["onStart", "onMessage", "onInput", "onTimer", "onLinkReset"] as const;

function ignore(): void {}

function refuse(handler: string, what: string): () => never {
  return (): never => {
    throw new CoppiceError("BAD_DEFINITION", `it got ${what}, but has no ${handler} handler`);
  };
}

/** Checks a definition, and infers its state from `init` and all else from `types`. */
export function defineActor<State, Types extends ActorTypes = ActorTypes>(
  definition: Actor<State, Types>,
): DefinedActor<State, Types> {
  const fail = (problem: string): never => {
    throw new CoppiceError("BAD_DEFINITION", problem);
  };
  if (typeof definition?.name !== "string" || definition.name === "") fail("an actor needs a name");
  const { name, init, onStart, onMessage, onInput, onTimer, onLinkReset } = definition;
  if (typeof init !== "function") fail(`actor "${name}" needs an init function that returns its state`);
  for (const [key, value] of Object.entries(definition)) {
    // Hosts reuse the context, so after an await it would speak for some other actor.
    if (value?.[Symbol.toStringTag] === "AsyncFunction") fail(`${key} of actor "${name}" cannot be async`);
    if (!/^on[A-Z]/.test(key) || value === undefined) continue;
    if (!handlers.some((handler) => handler === key)) {
      fail(`actor "${name}" has an unknown handler ${key}; the handlers are ${handlers.join(", ")}`);
    }
    if (typeof value !== "function") fail(`${key} of actor "${name}" must be a function`);
  }
  return {
    name,
    init,
    onStart: onStart ?? ignore,
    onMessage: onMessage ?? refuse("onMessage", "a message"),
    onInput: onInput ?? refuse("onInput", "an input"),
    onTimer: onTimer ?? refuse("onTimer", "a timer"),
    onLinkReset: onLinkReset ?? ignore,
  };
}
