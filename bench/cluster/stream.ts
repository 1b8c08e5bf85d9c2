// Node 0 sends readings to node 1, which adds them up and says when it has them all.
import { defineActor } from "coppice";

export interface Reading {
  readonly type: "reading";
  readonly number: number;
  readonly left: number;
  readonly value: number;
}

const BURST = 256;

export function readingOf(number: number, count: number): Reading {
  return { type: "reading", number, left: count - 1 - number, value: number / 8 };
}

export default defineActor({
  name: "stream",
  types: {} as { message: Reading | number; input: number; event: number; timer: "more" },
  init: () => ({ sent: 0, count: 0, sum: 0 }),
  onInput(state, count, self): void {
    Object.assign(state, { sent: 0, count });
    self.setTimer("more", 0);
  },
  onTimer(state, _, self): void {
    const end = Math.min(state.count, state.sent + BURST);
    while (state.sent < end) self.send(1, readingOf(state.sent++, state.count));
    if (end < state.count) self.setTimer("more", 0);
  },
  onMessage(state, message, from, self): void {
    if (typeof message === "number") {
      self.emit(message);
      return;
    }
    state.sum = (message.number === 0 ? 0 : state.sum) + message.value;
    if (message.left === 0) self.send(from, state.sum);
  },
});
