import { defineProtocol } from "../model/define-protocol.js";
import type { NodeView } from "../model/node-view.js";
import type { Protocol } from "../model/protocol.js";

export interface BfsState {
  distance: number;
  parent: number | null;
}

/** A breadth-first spanning tree of any connected graph, after Dolev, Israeli and Moran. */
export const bfsTree: Protocol<BfsState, unknown, "root", never> = defineProtocol({
  name: "bfs-tree",
  exclusive: false,
  nodeConstants: { root: { default: ({ index }) => (index === 0 ? 1 : 0), missing: 0, min: 0, max: 1, sum: 1 } },
  fields: { distance: { max: ({ nodes }) => nodes - 1 }, parent: "pointer" },
  rules: ["attach"],

  move(node, next) {
    // A parent stays for as long as it is one of the nearest, so that a fault changes no more edges than it must.
    let parent = node.root ? null : (node.parent ?? 0);
    for (let port = 0; parent !== null && port < node.degree; port++) {
      if (node.neighbor(port).distance < node.neighbor(parent).distance) parent = port;
    }
    const distance = parent === null ? 0 : Math.min(node.neighbor(parent).distance + 1, node.max.distance);
    if (node.distance === distance && node.parent === parent) return;
    next.distance = distance;
    next.parent = parent;
    return "attach";
  },

  legitimate: (system) => system.enabled === 0,
  property: (system) =>
    system.every((node) => (node.parent === null ? node.root === 1 : isTreeEdge(node, node.parent))),
});

/** Both ends agree on this in every state. It asks that the child be the farther, so these edges never form a cycle. */
export function isTreeEdge(node: NodeView<BfsState>, port: number): boolean {
  const other = node.neighbor(port);
  return other.distance < node.distance
    ? node.parent === port
    : other.distance > node.distance && other.parent === other.back;
}
