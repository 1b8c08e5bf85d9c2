import { shared } from "../shared-memory.js";
import type { Adjacency } from "./graph.js";

/**
 * A graph renumbered into slots, so that neighbours lie close in memory and a shard is a range of slots.
 * Each slot's neighbours stay in node order, so ports mean what they meant before.
 */
export interface Layout extends Adjacency {
  /** The node in each slot. */
  readonly order: Int32Array;
  /** The slot of each node. */
  readonly slots: Int32Array;
}

/** Every node in the slot of its own index. */
export function plainLayout({ nodes, offsets, targets }: Adjacency): Layout {
  const order = shared(Int32Array, nodes);
  for (let node = 0; node < nodes; node++) order[node] = node;
  return { nodes, offsets, targets, order, slots: order };
}

/**
 * Slots in preorder of a breadth-first spanning forest, with the heaviest child last. A prefix of that order is
 * joined to the rest by few edges, since only light ancestors still have children to come.
 */
export function preorderSlots({ nodes, offsets, targets }: Adjacency): Int32Array {
  const slots = shared(Int32Array, nodes);
  // The passes below work by place in the queue, where a node's children are side by side: no cache misses.
  const queue = new Int32Array(nodes);
  const parents = new Int32Array(nodes);
  const seen = new Uint8Array(nodes);
  for (let head = 0, tail = 0, root = 0; head < nodes; head++) {
    if (head === tail) {
      while (seen[root]) root++;
      seen[root] = 1;
      parents[tail] = -1;
      queue[tail++] = root;
    }
    const node = queue[head];
    for (let edge = offsets[node], end = offsets[node + 1]; edge < end; edge++) {
      const neighbor = targets[edge];
      if (seen[neighbor]) continue;
      seen[neighbor] = 1;
      parents[tail] = head;
      queue[tail++] = neighbor;
    }
  }
  const sizes = new Int32Array(nodes).fill(1);
  for (let place = nodes - 1; place > 0; place--) if (parents[place] >= 0) sizes[parents[place]] += sizes[place];

  // Once a place has its slot, that replaces its size.
  for (let first = 0, free = 0; first < nodes; ) {
    const parent = parents[first];
    let end = first + 1;
    let heaviest = first;
    for (; parent >= 0 && end < nodes && parents[end] === parent; end++)
      if (sizes[end] >= sizes[heaviest]) heaviest = end;
    let slot = parent < 0 ? free : sizes[parent] + 1;
    if (parent < 0) free += sizes[first];
    for (let child = first; child < end; child++) {
      if (child === heaviest) continue;
      const size = sizes[child];
      sizes[child] = slot;
      slot += size;
    }
    sizes[heaviest] = slot;
    first = end;
  }
  for (let place = 0; place < nodes; place++) slots[queue[place]] = sizes[place];
  return slots;
}

/** Puts each node in its slot. */
export function layOut(graph: Adjacency, slots: Int32Array = preorderSlots(graph)): Layout {
  const { nodes, offsets: oldOffsets, targets: oldTargets } = graph;
  const order = shared(Int32Array, nodes);
  const offsets = shared(Int32Array, nodes + 1);
  const targets = shared(Int32Array, oldTargets.length);
  for (let node = 0; node < nodes; node++) {
    order[slots[node]] = node;
    offsets[slots[node] + 1] = oldOffsets[node + 1] - oldOffsets[node];
  }
  for (let slot = 0; slot < nodes; slot++) offsets[slot + 1] += offsets[slot];
  for (let node = 0, edge = 0; node < nodes; node++) {
    for (let to = offsets[slots[node]], end = oldOffsets[node + 1]; edge < end; )
      targets[to++] = slots[oldTargets[edge++]];
  }
  return { nodes, offsets, targets, order, slots };
}

/** The port of slot `from` that leads to slot `to`, or -1. */
export function portTo({ offsets, targets, order }: Layout, from: number, to: number): number {
  let low = offsets[from];
  for (let high = offsets[from + 1]; low < high; ) {
    const middle = (low + high) >>> 1;
    if (order[targets[middle]] < order[to]) low = middle + 1;
    else high = middle;
  }
  return low < offsets[from + 1] && targets[low] === to ? low - offsets[from] : -1;
}
