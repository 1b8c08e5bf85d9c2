// PHOLD, the usual benchmark of parallel simulators: each event makes one more, for its own actor or a random one.
//
//   coppice run examples/phold.ts --graph empty:262144 --delay exponential:1,1 --until 100
import { defineActor } from "coppice";

export default defineActor({
  name: "phold",
  params: { remote: { default: 0.25, min: 0, max: 1, real: true } },
  links: "datagram",
  init: (): { handled: number } => ({ handled: 0 }),

  onStart: (_state, self): void => self.send(self.id, null),

  onMessage(state, _message, _from, self): void {
    state.handled++;
    self.send(self.random() < self.params.remote ? self.random(self.nodes) : self.id, null);
  },

  outputs: { handled: (system): number => system.sum(({ handled }) => handled) },
});
