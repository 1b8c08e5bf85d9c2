import { usage } from "../../../errors.js";
import type { Graph } from "../../../graph/graph.js";
import { checkKnown } from "../../../known-options.js";
import type { ActorTypes } from "../../../model/actor.js";
import type { Delay } from "../../../model/actors/delay.js";
import type { ParamValues } from "../../../model/params.js";

/** What the network does to frames and clocks. With any of this, even `{}`, messages go through the link layer. */
export interface NetworkFaults {
  /** The chance that a frame is lost. */
  readonly loss?: number;
  /** The chance that a frame arrives twice. */
  readonly duplication?: number;
  /** The chance that a frame is held back, by up to two resend periods. */
  readonly reordering?: number;
  /** Each clock runs fast or slow by up to this fraction; a function gives each actor's, with its sign. */
  readonly drift?: number | ((id: number) => number);
  /** How long the link layer waits before its first resend. Default: three long delays. */
  readonly resendMs?: number;
}

export interface NetworkOptions<Types extends ActorTypes = ActorTypes> {
  /** Each node gets an actor. */
  readonly graph?: Graph;
  /** Without a graph: how many actors, none with neighbours. */
  readonly size?: number;
  readonly params?: ParamValues;
  readonly config?: Types["config"];
  readonly seed?: number;
  /** Default: 1 ms. A function scripts it; the link layer's own frames have no `message`. */
  readonly delay?: Delay | ((from: number, to: number, message: Types["message"] | undefined) => number);
  readonly faults?: NetworkFaults;
  /** Called once the handler that emitted the event has returned. */
  onEvent?(event: Types["event"], id: number, time: number): void;
  /** Sees each message once, however often the link layer resends it. */
  onSend?(from: number, to: number, message: Types["message"]): void;
  /** Called after every handler and its events: the place to check invariants. */
  afterStep?(id: number): void;
}

export interface RunLimits {
  /** The virtual time to stop at. */
  readonly until?: number;
  readonly maxEvents?: number;
}

/** Counts of what the actors sent and, apart from that, of what the link layer and the faults added. */
export interface Traffic {
  messages: number;
  /** Frames that the link layer sent again. */
  resends: number;
  /** Its greetings and bare acknowledgements. */
  control: number;
  /** Frames lost by chance. */
  lost: number;
  /** Frames that met a partition, a cut or a crashed actor. */
  blocked: number;
  duplicated: number;
  reordered: number;
  linkResets: number;
  /** Inputs for an actor that was down. */
  missedInputs: number;
}

export function checkNetworkOptions(options: Partial<Record<keyof NetworkOptions, unknown>>): void {
  const hooks = ["onEvent", "onSend", "afterStep"] as const;
  checkKnown("createNetwork", options, ["graph", "size", "params", "config", "seed", "delay", "faults", ...hooks]);
  const { graph, size, faults } = options;
  if (faults) checkKnown<NetworkFaults>("faults", faults, ["loss", "duplication", "reordering", "drift", "resendMs"]);
  if ((graph === undefined) === (size === undefined)) usage("createNetwork needs either a graph or a size");
}

export function checkLimits(limits: RunLimits): Required<RunLimits> {
  checkKnown("a network's run", limits, ["until", "maxEvents"]);
  const { until = Number.POSITIVE_INFINITY, maxEvents = Number.POSITIVE_INFINITY } = limits;
  if ([until, maxEvents].every((limit) => typeof limit === "number" && limit >= 0)) return { until, maxEvents };
  usage("run() takes { until, maxEvents }, each a number that is not negative");
}
