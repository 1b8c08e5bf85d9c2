import { CoppiceError } from "../errors.js";
import type { Graph } from "../graph/graph.js";
import { strayKey, strayKeyOf } from "../known-options.js";
import type { ActorSystem } from "./actors/system.js";
import { type DeclaredParams, PARAM_KEYS, type ParamSpecs, type ParamsOf, type ParamValues } from "./params.js";
import type { ConstantSpec, OutputValue, Traits } from "./protocol.js";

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
export interface ActorContext<Types extends ActorTypes = ActorTypes, Params = ParamValues>
  extends ActorPlace<Types, Params> {
  /** Sends to any actor. On reliable links, one actor's messages to another arrive once each, in order, unless their link resets. */
  send(to: number, message: Types["message"]): void;
  /** Fires once, no sooner than `afterMs` by the actor's clock: with Infinity, never. It replaces a pending timer of the same name. */
  setTimer(timer: Types["timer"] & string, afterMs: number): void;
  clearTimer(timer: Types["timer"] & string): void;
  emit(event: Types["event"]): void;
  /** Starts a new actor with no neighbours, once this handler has returned. Returns its id. */
  spawn<Other extends ActorTypes>(actor: DefinedActor<unknown, Other>, config?: Other["config"]): number;
  /** Ends this actor for good, once this handler has returned. */
  stop(): void;
}

/** Handlers change `state` in place, and run one at a time, each to its end. */
interface Handlers<State, Types extends ActorTypes, Params> {
  /** Runs before any other handler, and again after a restart. */
  onStart(state: State, self: ActorContext<Types, Params>): void;
  onMessage(state: State, message: Types["message"], from: number, self: ActorContext<Types, Params>): void;
  onInput(state: State, input: Types["input"], self: ActorContext<Types, Params>): void;
  onTimer(state: State, timer: Types["timer"] & string, self: ActorContext<Types, Params>): void;
  /** The peer restarted or was out of reach for too long: earlier messages either way may be lost, and none will come. */
  onLinkReset(state: State, peer: number, self: ActorContext<Types, Params>): void;
  /** The peer has become a neighbour. */
  onLinkUp(state: State, peer: number, self: ActorContext<Types, Params>): void;
  /** The peer is no longer a neighbour. */
  onLinkDown(state: State, peer: number, self: ActorContext<Types, Params>): void;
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
  extends Partial<Handlers<State, Types, Params>>,
    Partial<Observations<State, Params>>,
    Partial<Settings> {
  readonly name: string;
  /** For the compiler only: `types: {} as { message: Ping | Pong; timer: "retry" }`. */
  readonly types?: Types;
  readonly params?: Specs;
  /** Works out the config, once for a run that is given none: a routing table, say. */
  defaultConfig?(graph: Graph, params: Params): Types["config"];
  init(place: ActorPlace<Types, Params>): State;
}

/** What `defineActor` returns: every handler and setting is there, so hosts use them without looking. */
export interface DefinedActor<State = unknown, Types extends ActorTypes = ActorTypes>
  extends Handlers<State, Types, ParamValues>,
    Observations<State, ParamValues>,
    Settings {
  readonly kind: "actor";
  readonly name: string;
  readonly types?: Types;
  readonly params: ParamSpecs;
  defaultConfig(graph: Graph, params: ParamValues): Types["config"];
  init(place: ActorPlace<Types>): State;
}

const HANDLERS = "onStart onMessage onInput onTimer onLinkReset onLinkUp onLinkDown";
const READINGS = ["always", "atEnd", "sometimes", "outputs", "metrics", "marks"] as const;
const SETTINGS = "topology minNodes links durable nodeConstants edgeConstants sampleMs";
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

const defaults: Omit<DefinedActor, "kind" | "name" | "init"> = {
  params: {},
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

function check(definition: object): DefinedActor {
  const given = Object.entries(definition ?? {}).filter(([, value]) => value !== undefined);
  const actor = { ...defaults, ...Object.fromEntries(given), kind: "actor" } as DefinedActor;
  if (typeof actor.name !== "string" || actor.name === "") {
    throw new CoppiceError("BAD_DEFINITION", "an actor needs a name");
  }
  const problem = handlerProblem(actor) ?? settingProblem(actor) ?? readingProblem(actor);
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
  const { links, durable, topology, sampleMs, nodeConstants, edgeConstants } = actor;
  if (links !== "reliable" && links !== "datagram") return `links must be "reliable" or "datagram", not ${links}`;
  if (!Array.isArray(durable) || durable.some((key) => typeof key !== "string")) {
    return "durable must be a list of the state's keys";
  }
  if (!["any", "connected", "tree", "ring"].includes(topology)) return `there is no topology ${topology}`;
  if (!(Number.isFinite(sampleMs) && sampleMs > 0)) return `sampleMs must be above 0, not ${sampleMs}`;
  return (
    strayKeyOf("constant", { ...nodeConstants, ...edgeConstants }, "default missing min max real unique sum") ??
    strayKeyOf("parameter", actor.params, PARAM_KEYS)
  );
}

function readingProblem(actor: DefinedActor): string | undefined {
  for (const key of READINGS) {
    // A bare function has no entries, so nothing would be checked.
    const named = typeof actor[key] === "object" && actor[key] !== null;
    if (named && Object.values(actor[key]).every((read) => typeof read === "function")) continue;
    return `${key} must hold named functions, as in { oneLeader: (system) => ... }`;
  }
  const clash = RESULT_MEMBERS.split(" ").find((member) => Object.hasOwn(actor.outputs, member));
  return clash && `an output cannot be called ${clash}, which every result has`;
}
