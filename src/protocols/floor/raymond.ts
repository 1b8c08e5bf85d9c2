import { type ActorContext, type DefinedActor, defineActor } from "../../model/actor.js";
import { nextHop } from "../acp/labels.js";
import { controllerOf, type FloorInput, type FloorTypes } from "./algorithm.js";
import { dequeue, emptyFifo, enqueue, type Fifo, isEmpty } from "./fifo.js";

type RaymondMessage =
  | { readonly type: "request"; readonly resource: string }
  /** `wanted` is a piggybacked request to have it back. */
  | { readonly type: "token"; readonly resource: string; readonly fence: number; readonly wanted: boolean };

type RaymondTypes = FloorTypes<RaymondMessage>;

interface Entry {
  /** The neighbour that lies toward the token, or the node itself. */
  holder: number;
  using: boolean;
  asked: boolean;
  /** The last fence issued; it travels with the token. */
  fence: number;
  /** Neighbours that want the token, and the node itself with the number of its request. */
  readonly queue: Fifo<{ readonly node: number; readonly request: number }>;
}

interface RaymondState {
  entries: Map<string, Entry> | null;
}

type Self = ActorContext<RaymondTypes>;

function entryOf(state: RaymondState, resource: string, { id, config }: Self): Entry {
  state.entries ??= new Map();
  const known = state.entries.get(resource);
  if (known) return known;
  const home = controllerOf(config, resource);
  const holder = home === id ? id : nextHop(config.tree, id, home);
  const entry: Entry = { holder, using: false, asked: false, fence: 0, queue: emptyFifo() };
  state.entries.set(resource, entry);
  return entry;
}

/** Passes an idle token to the head of the queue, then asks for it if anyone is left waiting. */
function advance(entry: Entry, resource: string, piggyback: boolean, self: Self): void {
  const head = entry.holder === self.id && !entry.using ? dequeue(entry.queue) : undefined;
  if (head?.node === self.id) {
    entry.using = true;
    self.emit({ type: "grant", resource, request: head.request, fence: ++entry.fence });
  } else if (head) {
    entry.holder = head.node;
    entry.asked = piggyback && !isEmpty(entry.queue);
    self.send(head.node, { type: "token", resource, fence: entry.fence, wanted: entry.asked });
  }
  if (entry.holder === self.id || entry.asked || isEmpty(entry.queue)) return;
  entry.asked = true;
  self.send(entry.holder, { type: "request", resource });
}

function defineRaymond(name: string, piggyback: boolean): DefinedActor<RaymondState, RaymondTypes> {
  return defineActor<RaymondState, RaymondTypes>({
    name,
    init: (): RaymondState => ({ entries: null }),
    onMessage(state: RaymondState, message: RaymondMessage, from: number, self: Self): void {
      const entry = entryOf(state, message.resource, self);
      if (message.type === "token") {
        entry.holder = self.id;
        entry.fence = message.fence;
      }
      if (message.type === "request" || message.wanted) enqueue(entry.queue, { node: from, request: 0 });
      advance(entry, message.resource, piggyback, self);
    },
    onInput(state: RaymondState, input: FloorInput, self: Self): void {
      const entry = entryOf(state, input.resource, self);
      if (input.type === "release") entry.using = false;
      const request = input.type === "release" ? input.next : input.request;
      if (request !== undefined) enqueue(entry.queue, { node: self.id, request });
      advance(entry, input.resource, piggyback, self);
    },
  });
}

/** Raymond's tree-based mutual exclusion (1989). */
export const raymond: DefinedActor<RaymondState, RaymondTypes> = defineRaymond("raymond", false);

/** The same, with a request for the token's return riding on the token. */
export const piggybackedRaymond: DefinedActor<RaymondState, RaymondTypes> = defineRaymond("raymond-piggybacked", true);
