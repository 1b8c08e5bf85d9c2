import { CoppiceError } from "../errors.js";
import type { Graph } from "../graph/graph.js";
import { strayKey, strayKeyOf } from "../known-options.js";
import type { PackedError } from "../packed-error.js";
import type { Settled } from "./actors/letters.js";
import { type Supervision, supervisionProblem } from "./actors/supervision.js";
import { declarationProblem } from "./declarations.js";
import type { DeclaredParams, ParamSpecs, ParamsOf, ParamValues } from "./params.js";
import type { ConstantSpec, OutputValue, Traits } from "./protocol.js";

/** What an actor exchanges with the world. Leave out whatever it does not use. */
export interface ActorTypes {
  /** Between actors. Plain data that nobody changes once it is sent: within a thread it is passed by reference. */
  readonly message?: unknown;
  /** From the outside, or from the actor that embeds this one. */
  readonly input?: unknown;
  /** What `onInput` gives to whoever asked. */
  readonly reply?: unknown;
  /** The replies that its own asks get. */
  readonly answer?: unknown;
  /** Its effects, as the functions that carry them out: `{ fetch(url: string): Page }`. */
  readonly effects?: unknown;
  /** To the outside, or to the actor that embeds this one. */
  readonly event?: unknown;
  /** The names of its timers. */
  readonly timer?: string;
  /** Read-only settings, shared by all the actors of a run. */
  readonly config?: unknown;
}

declare const typesOfAddress: unique symbol;
declare const stateOfAddress: unique symbol;

/** An actor's id, from which the compiler knows what the actor takes and replies. */
export type Address<Types extends ActorTypes = ActorTypes, State = unknown> = number & {
  readonly [typesOfAddress]: Types;
  readonly [stateOfAddress]: State;
};

/** The state of an id's actor, or `Otherwise` for a bare number. */
export type StateAt<Id, Otherwise> = Id extends Address<ActorTypes, infer State> ? State : Otherwise;

/** One of the types of an id's actor, or `Otherwise` for a bare number. */
export type TypeAt<Id, Key extends keyof ActorTypes, Otherwise> =
  Id extends Address<infer Types> ? Types[Key] : Otherwise;

/** A bare number is taken for the id of an actor of the sender's own kind. */
type OwnMessage<Id> = Id extends Address ? never : unknown;

/** Each effect's input and value, by name. */
export type EffectTypes = Record<string, { readonly input: unknown; readonly value: unknown }>;

type Signatures<Functions> = {
  [Name in keyof Functions & string]: Functions[Name] extends (input: infer Input) => infer Value
    ? { readonly input: Input; readonly value: Awaited<Value> }
    : never;
};

export type EffectsOf<Types extends ActorTypes> = unknown extends Types["effects"]
  ? EffectTypes
  : Signatures<Types["effects"]>;

export interface AskOptions {
  /** Comes back with the reply, to tell it from others. */
  readonly tag?: unknown;
  /** Default: it waits for as long as the other actor lives. */
  readonly timeoutMs?: number;
}

export type Reply<Value = unknown> = { readonly from: number; readonly tag: unknown } & Settled<Value>;

type ResultOf<Effects extends EffectTypes> = {
  [Name in keyof Effects]: {
    readonly effect: Name;
    readonly input: Effects[Name]["input"];
    readonly tag: unknown;
  } & Settled<Effects[Name]["value"]>;
}[keyof Effects];

export type EffectResult<Types extends ActorTypes = ActorTypes> = ResultOf<EffectsOf<Types>>;

/** What a simulation does in place of an effect. */
export interface EffectSpec<Input = unknown, Value = unknown> {
  /** Returns the effect's value, or throws its error. It is as pure as a handler. */
  standIn?(input: Input, place: ActorPlace): Value;
  /** How long it takes, or the least and the most. Default: 1. */
  readonly delayMs?: number | readonly [number, number];
  /** The chance that it fails instead. Default: 0. */
  readonly failureRate?: number;
}

type SpecsOf<Effects extends EffectTypes> = {
  readonly [Name in keyof Effects]: EffectSpec<Effects[Name]["input"], Effects[Name]["value"]>;
};

/** Where an actor stands. Hosts reuse this object, so never keep it in state. */
export interface ActorPlace<Types extends ActorTypes = ActorTypes, Params = ParamValues> {
  /** Its address. On a graph, that is the index of its node in node order. */
  readonly id: number;
  /** The name of its node, or its id as text. */
  readonly name: string;
  /** How many nodes the graph has. */
  readonly nodes: number;
  readonly params: Params;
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
  nameOf(id: number): string;
  /** One of its node's constants. */
  constant(name: string): number;
  /** A constant of the edge at one of its ports. */
  edgeConstant(name: string, port: number): number;
  /** A seeded draw from [0, 1) or, given a bound, a whole number below it. Exhaustive checks try each of the latter. */
  random(bound?: number): number;
}

/** All that a handler can do, besides changing its own state. */
export interface ActorContext<
  Types extends ActorTypes = ActorTypes,
  Params = ParamValues,
  Effects extends EffectTypes = EffectsOf<Types>,
> extends ActorPlace<Types, Params> {
  /** Sends to any actor. On reliable links, one actor's messages to another arrive once each, in order, unless their link resets. */
  send<Id extends number>(to: Id, message: TypeAt<Id, "message", never> | (OwnMessage<Id> & Types["message"])): void;
  /** Fires once, no sooner than `afterMs` by the actor's clock: with Infinity, never. It replaces a pending timer of the same name. */
  setTimer(timer: Types["timer"] & string, afterMs: number): void;
  clearTimer(timer: Types["timer"] & string): void;
  emit(event: Types["event"]): void;
  /** Starts a new actor with no neighbours, once this handler has returned. Returns its id. */
  spawn<Other extends ActorTypes>(actor: DefinedActor<unknown, Other>, config?: Other["config"]): Address<Other>;
  /** Ends this actor for good, once this handler has returned. */
  stop(): void;
  /** Gives another actor an input. `onReply` gets exactly one reply or error for it. */
  ask<Id extends number>(to: Id, input: TypeAt<Id, "input", unknown>, options?: AskOptions): void;
  /** In `onInput`: the reply is to come later, from `reply` or `reject` with the ticket that this returns. */
  defer(): number;
  reply(ticket: number, value: Types["reply"]): void;
  reject(ticket: number, error: unknown): void;
  /** `onEnd` runs once that actor has stopped, even if it has already. */
  watch(id: number): void;
  unwatch(id: number): void;
  /** Has the host carry out one of the definition's `effects`. `onResult` gets its value or error. */
  perform<Name extends keyof Effects & string>(effect: Name, input: Effects[Name]["input"], tag?: unknown): void;
}

/** Handlers change `state` in place, and run one at a time, each to its end. */
interface Handlers<State, Types extends ActorTypes, Params, Effects extends EffectTypes> {
  /** Runs before any other handler, and again after a restart. */
  onStart(state: State, self: ActorContext<Types, Params, Effects>): void;
  onMessage(state: State, message: Types["message"], from: number, self: ActorContext<Types, Params, Effects>): void;
  /** What it returns is the reply, if the input was an ask. */
  // biome-ignore lint/suspicious/noConfusingVoidType: one that defers its reply returns nothing
  onInput(state: State, input: Types["input"], self: ActorContext<Types, Params, Effects>): Types["reply"] | void;
  onReply(state: State, reply: Reply<Types["answer"]>, self: ActorContext<Types, Params, Effects>): void;
  onResult(state: State, result: ResultOf<Effects>, self: ActorContext<Types, Params, Effects>): void;
  /** An actor that it watches has stopped, with the error that it threw if that is why. */
  onEnd(state: State, id: number, error: PackedError | undefined, self: ActorContext<Types, Params, Effects>): void;
  onTimer(state: State, timer: Types["timer"] & string, self: ActorContext<Types, Params, Effects>): void;
  /** The peer restarted or was out of reach for too long: earlier messages either way may be lost, and none will come. */
  onLinkReset(state: State, peer: number, self: ActorContext<Types, Params, Effects>): void;
  /** The peer has become a neighbour. */
  onLinkUp(state: State, peer: number, self: ActorContext<Types, Params, Effects>): void;
  /** The peer is no longer a neighbour. */
  onLinkDown(state: State, peer: number, self: ActorContext<Types, Params, Effects>): void;
}

/** Named functions of the whole system. They are written as methods so that any definition fits `DefinedActor`. */
type Readings<State, Params, Value> = Readonly<
  Record<string, { read(system: ActorSystem<State, Params>): Value }["read"]>
>;

/** What tools check and measure. */
interface Observations<State, Params> {
  /** Must hold in every state. */
  readonly always: Readings<State, Params, boolean>;
  /** Must hold once nothing more can happen. */
  readonly atEnd: Readings<State, Params, boolean>;
  /** Must hold in some state of a search, to show that it met what it was meant to test. */
  readonly sometimes: Readings<State, Params, boolean>;
  /** Results of the final state. */
  readonly outputs: Readings<State, Params, OutputValue>;
  /** Figures that a run samples as time passes. */
  readonly metrics: Readings<State, Params, number>;
  /** What a report marks, by name: the actor's node for true, or the way to another for its id. */
  readonly marks: Readonly<Record<string, { read(state: State): boolean | number | null }["read"]>>;
}

interface Settings extends Required<Pick<Traits, "topology" | "minNodes">> {
  /** On datagram links an actor sees every loss, duplicate and reordering. Default: "reliable". */
  readonly links: "reliable" | "datagram";
  /** The keys of the state that a restart keeps. */
  readonly durable: readonly string[];
  readonly nodeConstants: Readonly<Record<string, ConstantSpec>>;
  readonly edgeConstants: Readonly<Record<string, ConstantSpec>>;
  /** The virtual time between samples of the metrics, unless a run says otherwise. Default: 1000. */
  readonly sampleMs: number;
}

/** A pure state machine. State is plain data (objects, arrays, maps, sets, primitives), so that a host can clone and compare it. */
export interface Actor<State = unknown, Types extends ActorTypes = ActorTypes, Params = ParamValues, Specs = ParamSpecs>
  extends Partial<Handlers<State, Types, Params, EffectsOf<Types>>>,
    Partial<Observations<State, Params>>,
    Partial<Settings> {
  readonly name: string;
  /** For the compiler only: `types: {} as { message: Ping | Pong; timer: "retry" }`. */
  readonly types?: Types;
  readonly params?: Specs;
  readonly effects?: NoInfer<SpecsOf<EffectsOf<Types>>>;
  /** On threads. Default: the run's. */
  readonly supervision?: Supervision;
  /** Works out the config, once for a run that is given none: a routing table, say. */
  defaultConfig?(graph: Graph, params: Params): Types["config"];
  init(place: ActorPlace<Types, Params>): State;
}

/** What `defineActor` returns: every handler and setting is there, so hosts use them without looking. */
export interface DefinedActor<State = unknown, Types extends ActorTypes = ActorTypes>
  extends Handlers<State, Types, ParamValues, EffectTypes>,
    Observations<State, ParamValues>,
    Settings {
  readonly kind: "actor";
  readonly name: string;
  readonly types?: Types;
  readonly params: ParamSpecs;
  readonly effects: Readonly<Record<string, EffectSpec>>;
  readonly supervision?: Supervision;
  /** Which of these handlers it was given. */
  readonly handles: { readonly onReply: boolean; readonly onEnd: boolean };
  /** Whether it, or another kind in its run, asks, watches or performs effects. */
  readonly converses: boolean;
  defaultConfig(graph: Graph, params: ParamValues): Types["config"];
  init(place: ActorPlace<Types>): State;
}

const HANDLERS = "onStart onMessage onInput onReply onResult onEnd onTimer onLinkReset onLinkUp onLinkDown";
const READINGS = ["always", "atEnd", "sometimes", "outputs", "metrics", "marks"] as const;
const SETTINGS =
  "topology minNodes links durable nodeConstants edgeConstants sampleMs effects supervision handles converses";
const KEYS = `kind name types params defaultConfig init ${HANDLERS} ${READINGS.join(" ")} ${SETTINGS}`;
/** Outputs stand beside these in a result. */
const RESULT_MEMBERS =
  "actor policy params graph seed trial status error stopped holds violation nodes edges links events messages " +
  "timeMs traffic faults workers serial seconds samples outputs";

function ignore(): void {}

function refuse(handler: string, what: string): () => never {
  return (): never => {
    throw new CoppiceError("BAD_DEFINITION", `it got ${what}, but has no ${handler} handler`);
  };
}

const defaults: Omit<DefinedActor, "kind" | "name" | "init" | "handles" | "converses"> = {
  params: {},
  effects: {},
  defaultConfig: ignore,
  topology: "any",
  minNodes: 1,
  links: "reliable",
  durable: [],
  nodeConstants: {},
  edgeConstants: {},
  sampleMs: 1000,
  onStart: ignore,
  onMessage: refuse("onMessage", "a message"),
  onInput: refuse("onInput", "an input"),
  onReply: ignore,
  onResult: ignore,
  onEnd: ignore,
  onTimer: refuse("onTimer", "a timer"),
  onLinkReset: ignore,
  onLinkUp: ignore,
  onLinkDown: ignore,
  always: {},
  atEnd: {},
  sometimes: {},
  outputs: {},
  metrics: {},
  marks: {},
};

const defined = new WeakMap<object, DefinedActor>();

/** Checks a definition, and infers its state from `init`, its parameters from `params`, and all else from `types`. */
export function defineActor<
  State,
  Types extends ActorTypes = ActorTypes,
  Param extends string = never,
  const Values = unknown,
>(
  definition: Actor<State, Types, NoInfer<ParamsOf<Param, Values>>, DeclaredParams<Param, Values>>,
): DefinedActor<State, Types> {
  // One result for each definition, so that a warm thread keeps the loop that it compiled for it.
  const actor = defined.get(definition) ?? check(definition);
  defined.set(definition, actor).set(actor, actor);
  return actor as DefinedActor<State, Types>;
}

const conversing = new WeakMap<DefinedActor, DefinedActor>();

/** The same actor, ready to be asked and watched in a simulation. */
export function conversant(actor: DefinedActor): DefinedActor {
  if (actor.converses) return actor;
  const ready = conversing.get(actor) ?? { ...actor, converses: true };
  conversing.set(actor, ready);
  defined.set(ready, ready);
  return ready;
}

function check(definition: object): DefinedActor {
  const given = Object.entries(definition ?? {}).filter(([, value]) => value !== undefined);
  const filled = { ...defaults, ...Object.fromEntries(given) };
  const handles = { onReply: filled.onReply !== ignore, onEnd: filled.onEnd !== ignore };
  const converses = handles.onReply || handles.onEnd || filled.onResult !== ignore || Reflect.get(filled, "converses");
  const actor = { ...filled, kind: "actor", handles, converses: converses === true } as DefinedActor;
  if (typeof actor.name !== "string" || actor.name === "") {
    throw new CoppiceError("BAD_DEFINITION", "an actor needs a name");
  }
  const problem =
    handlerProblem(actor) ??
    settingProblem(actor) ??
    effectProblem(actor) ??
    declarationProblem(actor, READINGS, RESULT_MEMBERS);
  if (problem) throw new CoppiceError("BAD_DEFINITION", `actor "${actor.name}": ${problem}`);
  return actor;
}

function handlerProblem(actor: DefinedActor): string | undefined {
  if (typeof actor.init !== "function") return "it needs an init function that returns its state";
  const stray = strayKey(actor, KEYS);
  if (stray && /^on[A-Z]/.test(stray)) {
    return `it has an unknown handler ${stray}; the handlers are ${HANDLERS.replaceAll(" ", ", ")}`;
  }
  if (stray) return `a definition has no key ${stray}`;
  for (const key of `defaultConfig init ${HANDLERS}`.split(" ")) {
    const handler: unknown = actor[key as keyof DefinedActor];
    if (typeof handler !== "function") return `${key} must be a function`;
    // Hosts reuse the context, so after an await it would speak for some other actor. A generator would never run.
    if (Symbol.toStringTag in handler) return `${key} cannot be async, or a generator`;
  }
  return undefined;
}

function settingProblem(actor: DefinedActor): string | undefined {
  const { links, durable, sampleMs, supervision } = actor;
  if (links !== "reliable" && links !== "datagram") return `links must be "reliable" or "datagram", not ${links}`;
  if (!Array.isArray(durable) || durable.some((key) => typeof key !== "string")) {
    return "durable must be a list of the state's keys";
  }

  if (!(Number.isFinite(sampleMs) && sampleMs > 0)) return `sampleMs must be above 0, not ${sampleMs}`;
  return supervisionProblem(supervision ?? "fail");
}

function effectProblem({ effects, onResult }: DefinedActor): string | undefined {
  if (typeof effects !== "object" || effects === null) return "effects must be an object, as in { fetch: { standIn } }";
  for (const [name, spec] of Object.entries(effects)) {
    if (typeof spec !== "object" || spec === null) return `the effect ${name} must be an object, as in { standIn }`;
    const { standIn = ignore, delayMs = 0, failureRate = 0 } = spec;
    const [least, most = least] = [delayMs].flat();
    if (onResult === ignore) return "it has effects, but no onResult handler";
    if (typeof standIn !== "function" || Symbol.toStringTag in standIn) {
      return `the standIn of ${name} must be a function, and not async: the real one goes to startActors`;
    }
    if (!(Number.isFinite(least) && Number.isFinite(most) && least >= 0 && most >= least)) {
      return `the delayMs of ${name} must be a number of at least 0, or [least, most]`;
    }
    if (!(failureRate >= 0 && failureRate <= 1)) return `the failureRate of ${name} must be from 0 to 1`;
  }
  return strayKeyOf("effect", effects, "standIn delayMs failureRate");
}

/** The whole system, for conditions, outputs and metrics. It is for reading only. */
export interface ActorSystem<State = unknown, Params = ParamValues> {
  readonly params: Params;
  /** How many nodes the graph has. */
  readonly nodes: number;
  /** Virtual time, in milliseconds. */
  readonly now: number;
  /** How many messages the actors have sent. */
  readonly messages: number;
  /** The state of a node's actor; if that is down, as it was left. */
  node(index: number): State;
  isUp(index: number): boolean;
  name(index: number): string;
  degree(index: number): number;
  neighbor(index: number, port: number): number;
  constant(name: string, index: number): number;
  edgeConstant(name: string, index: number, port: number): number;
  /** This and the next four cover the nodes that are up, in node order. */
  states(): State[];
  every(test: (state: State, index: number) => boolean): boolean;
  count(test: (state: State, index: number) => boolean): number;
  names(test: (state: State, index: number) => boolean): string[];
  sum(value: (state: State, index: number) => number): number;
  /** The states of the running actors that were spawned from a definition of this one's name, in order of id. */
  spawned<Own, Types extends ActorTypes>(actor: DefinedActor<Own, Types>): Own[];
}
