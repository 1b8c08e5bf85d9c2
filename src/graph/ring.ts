import { shared } from "../shared-memory.js";
import type { Adjacency, Graph } from "./graph.js";
import { type Layout, plainLayout } from "./layout.js";

/** Each slot's port to its successor. Forward is from the first node toward the earlier of its neighbours. */
export function orient({ nodes, offsets, targets, slots }: Layout, arrows?: Graph["arrows"]): Uint8Array {
  const successors = shared(Uint8Array, nodes);
  successors[slots[0]] = arrows === "backward" ? 1 : 0;
  for (let step = 1, from = slots[0]; step < nodes; step++) {
    const slot = targets[offsets[from] + successors[from]];
    successors[slot] = targets[offsets[slot]] === from ? 1 : 0;
    from = slot;
  }
  return successors;
}

/** How directed edges lie along a ring. A pair of arrows both ways says nothing. */
export function arrowsOf(graph: Adjacency, from: ArrayLike<number>, to: ArrayLike<number>): Graph["arrows"] {
  const { nodes, offsets, targets } = graph;
  if (!offsets.every((offset, node) => offset === 2 * node)) return undefined;
  const successors = orient(plainLayout(graph));
  const [FORWARD, BACKWARD] = [1, 2];
  // By the node that each edge of the ring leaves when it runs forward.
  const ways = new Uint8Array(nodes);
  for (let edge = 0; edge < from.length; edge++) {
    if (targets[2 * from[edge] + successors[from[edge]]] === to[edge]) ways[from[edge]] |= FORWARD;
    else if (from[edge] !== to[edge]) ways[to[edge]] |= BACKWARD;
  }
  if (!ways.includes(BACKWARD)) return undefined;
  return ways.includes(FORWARD) ? "opposed" : "backward";
}
