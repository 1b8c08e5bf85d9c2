// A protocol of your own: coppice run examples/coloring.ts --graph grid:100
import { defineProtocol } from "coppice";

export default defineProtocol({
  name: "coloring",
  topology: "any",
  // One colour more than a node has neighbours is always enough.
  fields: { color: { max: ({ degree }) => degree } },
  rules: ["recolor"],

  // A node takes the least colour that no neighbour has.
  move(node, next) {
    let color = 0;
    for (let port = 0; port < node.degree; port++) {
      if (node.neighbor(port).color !== color) continue;
      color++;
      port = -1;
    }
    if (color === node.color) return;
    next.color = color;
    return "recolor";
  },

  legitimate: (system) => system.enabled === 0,
  property: (system) =>
    system.every((node) => {
      for (let port = 0; port < node.degree; port++) if (node.neighbor(port).color === node.color) return false;
      return true;
    }),
  outputs: {
    colors(system) {
      let most = 0;
      for (let index = 0; index < system.nodes; index++) most = Math.max(most, system.node(index).color);
      return most + 1;
    },
  },
});
