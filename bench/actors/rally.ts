import { type ActorContext, defineActor } from "coppice";

type Ball = number | { readonly type: "ball"; readonly left: number; readonly score: number };

interface Types {
  message: Ball;
  input: { balls: number; hits: number; objects: boolean };
}

function ball(left: number, objects: boolean): Ball {
  return objects ? { type: "ball", left, score: left / 3 } : left;
}

/** Two actors hit some balls back and forth: one ball times a round trip, and many measure throughput. */
export default defineActor({
  name: "rally",
  types: {} as Types,
  init: (): null => null,
  onInput(_: null, { balls, hits, objects }: Types["input"], self: ActorContext<Types>): void {
    for (let served = 0; served < balls; served++) self.send(self.neighbor(0), ball(hits - 1, objects));
  },
  onMessage(_: null, message: Ball, from: number, self: ActorContext<Types>): void {
    const left = typeof message === "number" ? message : message.left;
    if (left > 0) self.send(from, ball(left - 1, typeof message !== "number"));
  },
});
