// Chang and Roberts's election, in which any node may wake up by itself until it has heard of another.
import { type ActorContext, defineActor } from "coppice";

interface Types {
  message: number;
  timer: "wake";
}

function pass(candidate: number, self: ActorContext<Types>): void {
  self.send((self.id + self.nodes - 1) % self.nodes, candidate);
}

export default defineActor({
  name: "ring-election",
  types: {} as Types,
  init: () => ({ best: -1, leads: false }),
  onStart: (_, self): void => self.setTimer("wake", 1),
  onTimer(state, _, self): void {
    state.best = self.id;
    pass(self.id, self);
  },
  onMessage(state, candidate, _, self): void {
    self.clearTimer("wake");
    if (candidate === self.id) state.leads = true;
    else if (Math.max(candidate, self.id) > state.best) {
      state.best = Math.max(candidate, self.id);
      pass(state.best, self);
    }
  },
  always: { oneLeader: (system): boolean => system.count(({ leads }) => leads) <= 1 },
});
