import { shared } from "../shared-memory.js";
import type { Adjacency } from "./graph.js";
import { breadthFirstForest } from "./search.js";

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

/** Each place's number in a preorder that takes the heaviest child last. */
function numberInPreorder(parents: Int32Array): Int32Array {
  const nodes = parents.length;
  const sizes = new Int32Array(nodes).fill(1);
  for (let place = nodes - 1; place > 0; place--) if (parents[place] >= 0) sizes[parents[place]] += sizes[place];

  // Once a place has its number, that replaces its size.
  for (let first = 0, free = 0; first < nodes; ) {
    const parent = parents[first];
    let end = first + 1;
    let heaviest = first;
    for (; parent >= 0 && end < nodes && parents[end] === parent; end++)
      if (sizes[end] >= sizes[heaviest]) heaviest = end;
    let number = parent < 0 ? free : sizes[parent] + 1;
    if (parent < 0) free += sizes[first];
    for (let child = first; child < end; child++) {
      if (child === heaviest) continue;
      const size = sizes[child];
      sizes[child] = number;
      number += size;
    }
    sizes[heaviest] = number;
    first = end;
  }
  return sizes;
}

/**
 * Slots in preorder of a breadth-first spanning forest, with the heaviest child last. A prefix of that order is
 * joined to the rest by few edges, since only light ancestors still have children to come.
 */
export function preorderSlots(graph: Adjacency): Int32Array {
  const { queue, parents } = breadthFirstForest(graph);
  const numbers = numberInPreorder(parents);
  const slots = shared(Int32Array, graph.nodes);
  for (let place = 0; place < graph.nodes; place++) slots[queue[place]] = numbers[place];
  return slots;
}

function gather(values: Int32Array, places: Int32Array): Int32Array {
  const gathered = new Int32Array(places.length);
  for (let at = 0; at < places.length; at++) gathered[at] = values[places[at]];
  return gathered;
}

/** Puts each node in its slot. */
export function layOut(graph: Adjacency, slots: Int32Array = preorderSlots(graph)): Layout {
  const { nodes, offsets: oldOffsets } = graph;
  const order = shared(Int32Array, nodes);
  const offsets = shared(Int32Array, nodes + 1);
  const targets = shared(Int32Array, graph.targets.length);
  for (let node = 0; node < nodes; node++) {
    order[slots[node]] = node;
    offsets[slots[node] + 1] = oldOffsets[node + 1] - oldOffsets[node];
  }
  for (let slot = 0; slot < nodes; slot++) offsets[slot + 1] += offsets[slot];
  moveRows(gather(slots, graph.targets), oldOffsets, gather(offsets, slots), targets);
  return { nodes, offsets, targets, order, slots };
}

function moveRows(rows: Int32Array, offsets: Int32Array, destinations: Int32Array, into: Int32Array): void {
  for (let row = 0, from = 0; row < destinations.length; row++) {
    for (let to = destinations[row], end = offsets[row + 1]; from < end; ) into[to++] = rows[from++];
  }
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
