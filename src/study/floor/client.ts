// The application that the measured algorithms serve: the same actor in virtual time and on threads.
import { type ActorContext, type ActorPlace, type DefinedActor, defineActor } from "../../model/actor.js";
import { embed } from "../../model/actor-part.js";
import { acp } from "../../protocols/acp/actor.js";
import type { AcpConfig } from "../../protocols/acp/config.js";
import { central } from "../../protocols/baselines/central.js";
import { piggybackedRaymond, raymond } from "../../protocols/baselines/raymond.js";
import type { FloorGrant, FloorInput } from "../../protocols/floor-client.js";
import type { FloorAlgorithm, FloorLoad } from "./options.js";

// The words of `tallies`.
const TICKETS = 0;
const GRANTS = 1;
const STARTED = 2;
export const TALLIES = 3;

/** Above 0, or virtual time would stand still while a node that was paused before its start stays paused. */
const START_POLL_MS = 0.1;

/** The arrays are instruments in shared memory, which the algorithms never see. */
export interface ClientConfig {
  readonly algorithm: FloorAlgorithm;
  readonly floor: AcpConfig;
  readonly load: FloorLoad;
  readonly twoSteps: boolean;
  readonly holdMs: number;
  readonly grants: number;
  readonly resources: readonly string[];
  readonly isController: Uint8Array;
  readonly tallies: Int32Array;
  /** By node: the messages that it got, and how many of those a controller sent or got. */
  readonly received: Float64Array;
  readonly controlled: Float64Array;
  /** By resource. A holder reads it when granted and writes it back, one higher, as it releases, with no atomics. */
  readonly counters: Float64Array;
}

export interface ClientEvent {
  readonly type: "request" | "grant" | "release";
  /** Its place among the events of all threads. */
  readonly ticket: number;
  readonly node: number;
  /** An index into `resources`. */
  readonly resource: number;
  readonly request: number;
  readonly fence: number;
  /** On the node's clock. */
  readonly clock: number;
}

export interface ClientTypes {
  /** The index of a resource to ask for. */
  readonly input: number;
  readonly event: ClientEvent;
  readonly config: ClientConfig;
}

export type Algorithm = DefinedActor<unknown, { input: FloorInput; event: FloorGrant; config: AcpConfig }>;

interface Hold {
  readonly request: number;
  readonly counter: number;
}

interface ClientState {
  readonly floor: unknown;
  requests: number;
  /** By resource, while it is held. */
  readonly holds: (Hold | undefined)[];
}

type Self = ActorContext<ClientTypes>;

function note(self: Self, type: ClientEvent["type"], resource: number, request: number, fence: number = 0): void {
  const ticket = Atomics.add(self.config.tallies, TICKETS, 1);
  self.emit({ type, ticket, node: self.id, resource, request, fence, clock: self.now });
}

/** A timer's name is the index of its resource; it ends a hold if there is one, and a think time otherwise. */
function think(resource: number, rate: number, self: Self): void {
  const { isController, resources } = self.config;
  self.setTimer(String(resource), (-Math.log(1 - self.random()) * isController.length * resources.length) / rate);
}

function onGrant(state: ClientState, grant: FloorGrant, self: Self): void {
  const { tallies, grants, resources, counters, holdMs } = self.config;
  // Past the last grant that counts, a holder keeps the floor, and so the run dies down.
  if (grant.type !== "grant" || Atomics.add(tallies, GRANTS, 1) >= grants) return;
  const resource = resources.indexOf(grant.resource);
  note(self, "grant", resource, grant.request, grant.fence);
  state.holds[resource] = { request: grant.request, counter: counters[resource] };
  self.setTimer(String(resource), holdMs);
}

export function defineClient(algorithm: Algorithm): DefinedActor<unknown, ClientTypes> {
  const floor = embed(algorithm, {
    state: (state: ClientState): unknown => state.floor,
    config: (config: ClientConfig): AcpConfig => config.floor,
    onEvent: onGrant,
  });

  function ask(state: ClientState, resource: number, self: Self): void {
    const request = ++state.requests;
    note(self, "request", resource, request);
    floor.onInput(state, { type: "request", resource: self.config.resources[resource], request }, self);
  }

  function release(state: ClientState, index: number, { request, counter }: Hold, self: Self): void {
    const { load, twoSteps, resources, counters } = self.config;
    state.holds[index] = undefined;
    counters[index] = counter + 1;
    note(self, "release", index, request);
    const next = load === "saturated" && !twoSteps ? ++state.requests : undefined;
    if (next !== undefined) note(self, "request", index, next);
    floor.onInput(state, { type: "release", resource: resources[index], request, next }, self);
    if (twoSteps) ask(state, index, self);
    if (typeof load === "number") think(index, load, self);
  }

  return defineActor<ClientState, ClientTypes>({
    name: algorithm.name,
    init: (place: ActorPlace<ClientTypes>): ClientState => ({ floor: floor.init(place), requests: 0, holds: [] }),
    onStart(state: ClientState, self: Self): void {
      const { load, resources, tallies } = self.config;
      floor.onStart(state, self);
      for (let resource = 0; resource < resources.length; resource++) {
        if (load === "saturated") ask(state, resource, self);
        if (typeof load === "number") think(resource, load, self);
      }
      Atomics.add(tallies, STARTED, 1);
    },
    onInput: ask,
    onMessage(state: ClientState, message: unknown, from: number, self: Self): void {
      const { received, controlled, isController } = self.config;
      received[self.id]++;
      controlled[self.id] += isController[self.id] | isController[from];
      floor.onMessage(state, message, from, self);
    },
    onTimer(state: ClientState, timer: string, self: Self): void {
      if (floor.onTimer(state, timer, self)) return;
      const { tallies, isController } = self.config;
      const resource = Number(timer);
      const hold = state.holds[resource];
      if (!hold) ask(state, resource, self);
      // The nodes of a thread that starts early would otherwise have the floor to themselves.
      else if (Atomics.load(tallies, STARTED) < isController.length) self.setTimer(timer, START_POLL_MS);
      else release(state, resource, hold, self);
    },
    onLinkReset: (state: ClientState, peer: number, self: Self): void => floor.onLinkReset(state, peer, self),
  });
}

const algorithms = { acp, raymond, "raymond-piggybacked": piggybackedRaymond, central };
const clients = new Map<FloorAlgorithm, DefinedActor<unknown, ClientTypes>>();

export function createActor({ algorithm }: ClientConfig): DefinedActor<unknown, ClientTypes> {
  const client = clients.get(algorithm) ?? defineClient(algorithms[algorithm] as unknown as Algorithm);
  clients.set(algorithm, client);
  return client;
}
