// Naimi and Trehel's mutual exclusion (1987). A request follows `last` pointers to the latest requester, and turns each
// pointer that it passes toward its own node. At light load an entry costs about H(n - 1) messages.
//
//   coppice floor --algorithm naimi-trehel.ts --graph star:100 --load light
//   coppice verify naimi-trehel.ts --graph path:3
import { type ActorContext, controllerOf, defineFloorAlgorithm, type FloorInput, type FloorTypes } from "coppice";

type Message =
  { type: "request"; resource: string; asker: number } | { type: "token"; resource: string; fence: number };
type Self = ActorContext<FloorTypes<Message>>;

interface Entry {
  /** Who asked last, as far as this node knows. It may be the node itself. */
  last: number;
  /** Who gets the token after this node. */
  next: number | null;
  /** The node's own request, while it waits or holds. */
  request: number | null;
  /** The last fence issued. It travels with the token. */
  fence: number;
}

type State = { entries: Record<string, Entry> };

function entryOf({ entries }: State, resource: string, self: Self): Entry {
  entries[resource] ??= { last: controllerOf(self.config, resource), next: null, request: null, fence: 0 };
  return entries[resource];
}

function enter(entry: Entry, resource: string, self: Self): void {
  self.emit({ type: "grant", resource, request: entry.request as number, fence: ++entry.fence });
}

export default defineFloorAlgorithm({
  name: "naimi-trehel",
  types: {} as FloorTypes<Message>,
  init: (): State => ({ entries: {} }),

  onInput(state: State, input: FloorInput, self: Self): void {
    const { resource } = input;
    const entry = entryOf(state, resource, self);
    if (input.type === "release" && entry.next !== null) {
      self.send(entry.next, { type: "token", resource, fence: entry.fence });
      entry.next = null;
    }
    entry.request = input.type === "request" ? input.request : (input.next ?? null);
    if (entry.request === null) return;
    if (entry.last === self.id) enter(entry, resource, self);
    else self.send(entry.last, { type: "request", resource, asker: self.id });
    entry.last = self.id;
  },

  onMessage(state: State, message: Message, _: number, self: Self): void {
    const { resource } = message;
    const entry = entryOf(state, resource, self);
    if (message.type === "token") {
      entry.fence = message.fence;
      enter(entry, resource, self);
      return;
    }
    if (entry.last !== self.id) self.send(entry.last, message);
    else if (entry.request !== null) entry.next = message.asker;
    else self.send(message.asker, { type: "token", resource, fence: entry.fence });
    entry.last = message.asker;
  },
});
