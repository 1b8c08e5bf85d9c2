// The application that a floor-control algorithm serves: it asks, holds and releases. With it, any algorithm is an
// ordinary actor with a workload, conditions and outputs.
import { CoppiceError } from "../../errors.js";
import type { Graph } from "../../graph/graph.js";
import { type Actor, type ActorContext, type ActorPlace, type DefinedActor, defineActor } from "../../model/actor.js";
import { embed } from "../../model/actor-part.js";
import type { DeclaredParams, ParamsOf, ParamValues } from "../../model/params.js";
import { type AcpConfig, fixedTreeConfig } from "../acp/config.js";
import type { FloorGrant, FloorTypes } from "./algorithm.js";
import { type ClientState, floorConditions, type Turn } from "./conditions.js";
import { allStarted, countGrant, countMessage, countStart, type Meter, takeTicket } from "./meter.js";

export const MAX_RESOURCES = 1000;
/** Above 0, or virtual time would stand still while a node that was paused before its start stays paused. */
const START_POLL_MS = 0.1;

const WORKLOAD = {
  /** How often each node asks for each resource. */
  requests: { default: 1, min: 0 },
  /** Requests a millisecond from all nodes together. With 0, each asks at the start and again as it releases. */
  rate: { default: 0, min: 0, real: true },
  holdMs: { default: 1, min: 0, real: true },
  resources: { default: 1, min: 1, max: MAX_RESOURCES },
  /** Release and ask again in two steps rather than one. */
  twoSteps: { default: false },
};

export type Workload = Readonly<Record<Exclude<keyof typeof WORKLOAD, "twoSteps">, number>> & {
  readonly twoSteps: boolean;
};

export interface ClientConfig {
  readonly floor: AcpConfig;
  readonly resources: readonly string[];
  readonly meter: Meter | undefined;
}

export interface ClientEvent {
  readonly type: "request" | "grant" | "release";
  /** An index into `resources`. */
  readonly resource: number;
  readonly request: number;
  readonly fence: number;
  readonly node: number;
  /** Under a meter: its place among the events of all threads, and the node's clock. */
  readonly ticket: number;
  readonly clock: number;
}

export interface ClientTypes {
  /** The index of a resource to ask for. */
  readonly input: number;
  readonly event: ClientEvent;
  readonly config: ClientConfig;
}

export type FloorActor = DefinedActor<ClientState, ClientTypes>;
type Self = ActorContext<ClientTypes>;

const clients = new WeakMap<object, FloorActor>();

export function resourceNames(count: number): string[] {
  return Array.from({ length: count }, (_, index) => (count === 1 ? "r" : `r${index + 1}`));
}

function workloadOf({ params }: Self): Workload {
  return params as unknown as Workload;
}

function note(self: Self, type: ClientEvent["type"], resource: number, request: number, fence: number = 0): void {
  const { meter } = self.config;
  const [ticket, clock] = meter ? [takeTicket(meter), self.now] : [0, 0];
  self.emit({ type, resource, request, fence, node: self.id, ticket, clock });
}

/** A timer's name is the index of its resource; it ends a hold if there is one, and a think time otherwise. */
function think(resource: number, self: Self): void {
  const { rate, resources } = workloadOf(self);
  self.setTimer(String(resource), (-Math.log(1 - self.random()) * self.nodes * resources) / rate);
}

function onGrant({ client }: ClientState, grant: FloorGrant, self: Self): void {
  const { meter, resources } = self.config;
  // Past the last grant that counts, a holder keeps the floor, and so the run dies down.
  if (grant?.type !== "grant" || (meter && !countGrant(meter))) return;
  const { request, fence } = grant;
  const resource = resources.indexOf(grant.resource);
  if (resource < 0 || !Number.isSafeInteger(request) || !Number.isSafeInteger(fence)) {
    throw new TypeError("a grant needs the resource and the request that it answers, and a whole number as its fence");
  }
  note(self, "grant", resource, request, fence);
  const nth = (client.turns[resource]?.nth ?? 0) + 1;
  client.turns[resource] = { nth, request, fence, counter: meter ? meter.counters[resource] : 0, held: true };
  client.grants++;
  self.setTimer(String(resource), workloadOf(self).holdMs);
}

function refuseClash(algorithm: DefinedActor, key: "params" | "always" | "atEnd" | "outputs", own: object): void {
  const clash = Object.keys(own).find((name) => Object.hasOwn(algorithm[key], name));
  if (!clash) return;
  throw new CoppiceError("BAD_DEFINITION", `actor "${algorithm.name}": floor control has its own ${key}.${clash}`);
}

/** `treeOptions` gives ACP's settings from the parameters. */
export function withClients(
  algorithm: DefinedActor<unknown, FloorTypes>,
  treeOptions: (params: ParamValues) => Parameters<typeof fixedTreeConfig>[1] = () => ({}),
): FloorActor {
  const known = clients.get(algorithm);
  if (known) return known;
  const added = { params: WORKLOAD, ...floorConditions };
  for (const key of ["params", "always", "atEnd", "outputs"] as const) refuseClash(algorithm, key, added[key]);
  // The two share one state, so the algorithm's own conditions and durable keys need no translation.
  const floor = embed(algorithm, {
    state: (state: ClientState): unknown => state,
    config: (config: ClientConfig): AcpConfig => config.floor,
    onEvent: onGrant,
  });

  function ask(state: ClientState, resource: number, self: Self): void {
    const request = ++state.client.requests;
    note(self, "request", resource, request);
    floor.onInput(state, { type: "request", resource: self.config.resources[resource], request }, self);
  }

  function release(state: ClientState, index: number, turn: Turn, self: Self): void {
    const { requests, rate, twoSteps } = workloadOf(self);
    const { resources, meter } = self.config;
    const { request, nth } = turn;
    turn.held = false;
    if (meter) meter.counters[index] = turn.counter + 1;
    note(self, "release", index, request);
    const atOnce = nth < requests && rate === 0;
    const next = atOnce && !twoSteps ? ++state.client.requests : undefined;
    if (next !== undefined) note(self, "request", index, next);
    floor.onInput(state, { type: "release", resource: resources[index], request, next }, self);
    if (atOnce && twoSteps) ask(state, index, self);
    if (nth < requests && rate > 0) think(index, self);
  }

  const client = defineActor<ClientState, ClientTypes>({
    ...(algorithm as unknown as FloorActor),
    topology: "tree",
    params: { ...added.params, ...algorithm.params },
    always: { ...added.always, ...algorithm.always },
    atEnd: { ...added.atEnd, ...algorithm.atEnd },
    outputs: { ...added.outputs, ...algorithm.outputs },
    marks: {
      holder: ({ client }: ClientState): boolean => client.turns.some((turn) => turn?.held),
      ...algorithm.marks,
    },
    defaultConfig: (graph: Graph, params: ParamValues): ClientConfig => ({
      floor: fixedTreeConfig(graph, treeOptions(params)),
      resources: resourceNames(params.resources as number),
      meter: undefined,
    }),
    init(place: ActorPlace<ClientTypes>): ClientState {
      const state = floor.init(place);
      if (Object.getPrototypeOf(state ?? 0) !== Object.prototype || "client" in (state as object)) {
        throw new TypeError("a floor-control algorithm's state must be a plain object with no key called client");
      }
      return Object.assign(state as object, { client: { requests: 0, grants: 0, turns: [] } });
    },
    onStart(state: ClientState, self: Self): void {
      const { requests, rate, resources } = workloadOf(self);
      floor.onStart(state, self);
      for (let resource = 0; requests > 0 && resource < resources; resource++) {
        if (rate === 0) ask(state, resource, self);
        else think(resource, self);
      }
      if (self.config.meter) countStart(self.config.meter);
    },
    onInput: ask,
    onMessage(state: ClientState, message: unknown, from: number, self: Self): void {
      const { meter } = self.config;
      if (meter) countMessage(meter, from, self.id);
      floor.onMessage(state, message, from, self);
    },
    onTimer(state: ClientState, timer: string, self: Self): void {
      if (floor.onTimer(state, timer, self)) return;
      const { meter } = self.config;
      const resource = Number(timer);
      const turn = state.client.turns[resource];
      if (!turn?.held) ask(state, resource, self);
      // The nodes of a thread that starts early would otherwise have the floor to themselves.
      else if (meter && !allStarted(meter)) self.setTimer(timer, START_POLL_MS);
      else release(state, resource, turn, self);
    },
    onLinkReset: floor.onLinkReset,
    onLinkUp: floor.onLinkUp,
    onLinkDown: floor.onLinkDown,
  } as FloorActor);
  clients.set(algorithm, client).set(client, client);
  return client;
}

/**
 * Defines an actor that takes requests and releases as inputs and emits grants, and gives it clients that ask for
 * the floor and conditions that check it. The result runs under `floor`, and under every tool for actors.
 */
export function defineFloorAlgorithm<
  State extends object,
  Types extends FloorTypes = FloorTypes,
  Param extends string = never,
  const Values = unknown,
>(
  definition: Actor<State, Types, NoInfer<ParamsOf<Param, Values>>, DeclaredParams<Param, Values>>,
): DefinedActor<State & ClientState, ClientTypes> {
  const algorithm = defineActor(definition) as unknown as DefinedActor<unknown, FloorTypes>;
  return withClients(algorithm) as DefinedActor<State & ClientState, ClientTypes>;
}
