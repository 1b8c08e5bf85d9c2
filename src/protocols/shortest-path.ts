import { defineProtocol } from "../model/define-protocol.js";
import type { NodeView } from "../model/node-view.js";
import type { Protocol } from "../model/protocol.js";

type Node = NodeView<{ distance: number; parent: number | null }, unknown, "root", "weight">;

/** A shortest-path tree toward one root, by Bellman and Ford's relaxation. */
export const shortestPath: Protocol<{ distance: number; parent: number | null }, unknown, "root", "weight"> =
  defineProtocol({
    name: "shortest-path",
    exclusive: false,
    nodeConstants: { root: { default: ({ index }) => (index === 0 ? 1 : 0), missing: 0, min: 0, max: 1, sum: 1 } },
    edgeConstants: { weight: { default: 1, min: 1 } },
    // No path is longer than this, and the cap keeps false distances from growing without end.
    fields: { distance: { max: ({ nodes, largest }) => (nodes - 1) * largest.weight }, parent: "pointer" },
    rules: ["anchor", "relax"],

    move(node, next) {
      const parent = nearest(node);
      const distance = Math.min(distanceVia(node, parent), node.max.distance);
      if (node.distance === distance && node.parent === parent) return;
      next.distance = distance;
      next.parent = parent;
      return node.root ? "anchor" : "relax";
    },

    legitimate: (system) =>
      system.every((node) => node.parent === nearest(node) && node.distance === distanceVia(node, node.parent)),
    property: (system) =>
      system.every((node) =>
        node.parent === null ? node.root === 1 : node.neighbor(node.parent).distance < node.distance,
      ),
    tally: (node) => node.distance,
    outputs: { totalDistance: (system) => system.tally },
  });

function distanceVia(node: Node, port: number | null): number {
  return port === null ? 0 : node.neighbor(port).distance + node.neighbor(port).weight;
}

/** The first port on a shortest route, or null at the root. */
function nearest(node: Node): number | null {
  if (node.root) return null;
  let best = 0;
  for (let port = 1; port < node.degree; port++) if (distanceVia(node, port) < distanceVia(node, best)) best = port;
  return best;
}
