// Push-pull averaging: once a cycle, each node and a random peer both move to the mean of their two values.
// The variance shrinks by 1 / (2 sqrt e), about 0.303, a cycle when peers are uniform.
//
//   coppice run examples/averaging.ts --graph regular:100000,20 --delay uniform:1,10 --until 30000
import { type ActorSystem, defineActor } from "coppice";

interface State {
  value: number;
}

const CYCLE_MS = 1000;

function moments(system: ActorSystem<State>): { mean: number; variance: number } {
  const states = system.states();
  const mean = states.reduce((sum, { value }) => sum + value, 0) / states.length;
  return { mean, variance: states.reduce((sum, { value }) => sum + (value - mean) ** 2, 0) / states.length };
}

const mean = (system: ActorSystem<State>): number => moments(system).mean;
const variance = (system: ActorSystem<State>): number => moments(system).variance;

export default defineActor({
  name: "averaging",
  types: {} as { message: { type: "push" | "pull"; amount: number }; timer: "cycle" },
  links: "datagram",
  durable: ["value"],
  init: (place): State => ({ value: 100 * place.random() }),

  onStart: (_state, self): void => self.setTimer("cycle", CYCLE_MS * self.random()),

  onTimer(state, _timer, self): void {
    // A node with no neighbours, as on empty:N, picks among all the nodes.
    const peer = self.degree > 0 ? self.neighbor(self.random(self.degree)) : self.random(self.nodes);
    self.send(peer, { type: "push", amount: state.value });
    self.setTimer("cycle", CYCLE_MS);
  },

  onMessage(state, { type, amount }, from, self): void {
    // The answer is a difference, not a value, so the sum is kept even when two exchanges overlap.
    const gain = type === "push" ? (amount - state.value) / 2 : amount;
    state.value += gain;
    if (type === "push") self.send(from, { type: "pull", amount: -gain });
  },

  sampleMs: CYCLE_MS,
  metrics: { variance },
  outputs: { mean, variance },
});
