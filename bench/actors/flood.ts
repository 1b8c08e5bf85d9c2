import { type ActorContext, defineActor } from "coppice";

interface Types {
  /** 0 floods; any other number is an echo that counts the sender's subtree. */
  message: number;
  /** For the root: how many rounds to run. */
  input: number;
  config: { nodes: number };
}

interface State {
  parent: number;
  waiting: number;
  sum: number;
  rounds: number;
}

const FLOOD = 0;

function flood(state: State, parent: number, self: ActorContext<Types>): void {
  state.parent = parent;
  state.sum = 1;
  for (let port = 0, { degree } = self; port < degree; port++) {
    const neighbour = self.neighbor(port);
    if (neighbour === parent) continue;
    state.waiting++;
    self.send(neighbour, FLOOD);
  }
}

export default defineActor({
  name: "flood",
  types: {} as Types,
  init: (): State => ({ parent: -1, waiting: 0, sum: 0, rounds: 0 }),
  onInput(state: State, rounds: number, self: ActorContext<Types>): void {
    state.rounds = rounds;
    flood(state, -1, self);
  },
  onMessage(state: State, message: number, from: number, self: ActorContext<Types>): void {
    if (message === FLOOD) flood(state, from, self);
    else {
      state.waiting--;
      state.sum += message;
    }
    if (state.waiting > 0) return;
    if (state.parent >= 0) self.send(state.parent, state.sum);
    else if (state.sum !== self.config.nodes) throw new Error(`the echo counted ${state.sum} nodes`);
    else if (--state.rounds > 0) flood(state, -1, self);
  },
});
