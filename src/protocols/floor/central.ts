import { type ActorContext, type DefinedActor, defineActor } from "../../model/actor.js";
import { nextHop } from "../acp/labels.js";
import { controllerOf, type FloorGrant, type FloorInput, type FloorTypes } from "./algorithm.js";
import { dequeue, emptyFifo, enqueue, type Fifo } from "./fifo.js";

/** It goes hop by hop to `target`, and no hop does more than pass it on. */
type CentralMessage = { readonly target: number; readonly origin: number; readonly body: FloorInput | FloorGrant };

type CentralTypes = FloorTypes<CentralMessage>;

interface Desk {
  held: boolean;
  fence: number;
  readonly queue: Fifo<{ readonly node: number; readonly request: number }>;
}

interface CentralState {
  /** By resource, at controllers only. */
  desks: Map<string, Desk> | null;
}

type Self = ActorContext<CentralTypes>;

function route(state: CentralState, message: CentralMessage, self: Self): void {
  const { target, origin, body } = message;
  if (target !== self.id) self.send(nextHop(self.config.tree, self.id, target), message);
  else if (body.type === "grant") self.emit(body);
  else serve(state, body, origin, self);
}

function serve(state: CentralState, input: FloorInput, node: number, self: Self): void {
  const { resource } = input;
  state.desks ??= new Map();
  const desk = state.desks.get(resource) ?? { held: false, fence: 0, queue: emptyFifo() };
  state.desks.set(resource, desk);
  if (input.type === "release") desk.held = false;
  const request = input.type === "release" ? input.next : input.request;
  if (request !== undefined) enqueue(desk.queue, { node, request });
  const next = desk.held ? undefined : dequeue(desk.queue);
  if (!next) return;
  desk.held = true;
  const grant: FloorGrant = { type: "grant", resource, request: next.request, fence: ++desk.fence };
  route(state, { target: next.node, origin: self.id, body: grant }, self);
}

/** A central controller with one FIFO queue, reached over the tree with no aggregation. */
export const central: DefinedActor<CentralState, CentralTypes> = defineActor<CentralState, CentralTypes>({
  name: "central",
  init: (): CentralState => ({ desks: null }),
  onMessage: (state: CentralState, message: CentralMessage, _: number, self: Self): void => route(state, message, self),
  onInput(state: CentralState, body: FloorInput, self: Self): void {
    route(state, { target: controllerOf(self.config, body.resource), origin: self.id, body }, self);
  },
});
