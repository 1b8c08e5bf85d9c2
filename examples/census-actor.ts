// Flood and echo: the node that is asked counts a network, with or without cycles, along the tree that the flood makes.
import { type ActorContext, defineActor } from "coppice";

interface Types {
  message: { type: "flood" } | { type: "echo"; nodes: number };
  input: "count";
  event: { nodes: number };
}

interface State {
  /** Who the flood came from: the node itself where it started, and null until it comes. */
  parent: number | null;
  heard: number;
  nodes: number;
}

function flood(state: State, parent: number, self: ActorContext<Types>): void {
  state.parent = parent;
  for (let port = 0; port < self.degree; port++) {
    if (self.neighbor(port) !== parent) self.send(self.neighbor(port), { type: "flood" });
  }
}

function echoIfDone({ parent, heard, nodes }: State, self: ActorContext<Types>): void {
  if (parent === null || heard < self.degree) return;
  if (parent === self.id) self.emit({ nodes });
  else self.send(parent, { type: "echo", nodes });
}

export default defineActor({
  name: "census",
  types: {} as Types,
  init: (): State => ({ parent: null, heard: 0, nodes: 1 }),

  onInput(state: State, _: "count", self: ActorContext<Types>): void {
    flood(state, self.id, self);
    echoIfDone(state, self);
  },

  // Each neighbour sends one message: an echo if it is a child, and a flood otherwise.
  onMessage(state: State, message: Types["message"], from: number, self: ActorContext<Types>): void {
    state.heard++;
    if (message.type === "echo") state.nodes += message.nodes;
    else if (state.parent === null) flood(state, from, self);
    echoIfDone(state, self);
  },
});
