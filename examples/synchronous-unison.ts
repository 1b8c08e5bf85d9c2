// Clocks that come to agree, after Arora, Dolev and Gouda: coppice run examples/synchronous-unison.ts --graph grid:100
import { defineProtocol } from "coppice";

export default defineProtocol({
  name: "synchronous-unison",
  policy: "synchronous",
  exclusive: false,
  silent: false,
  // The period must be at least twice the diameter, less one.
  params: { period: { default: ({ nodes }) => Math.max(2, 2 * nodes - 3), min: 2 } },
  fields: { clock: { max: ({ params }) => params.period - 1 } },
  rules: ["tick"],

  move(node, next) {
    let least = node.clock;
    for (let port = 0; port < node.degree; port++) least = Math.min(least, node.neighbor(port).clock);
    next.clock = (least + 1) % node.params.period;
    return "tick";
  },

  legitimate(system) {
    const { clock } = system.node(0);
    return system.every((node) => node.clock === clock);
  },
});
