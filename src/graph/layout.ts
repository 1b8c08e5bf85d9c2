import { scratch, shared, sharedPart } from "../shared-memory.js";
import type { Adjacency } from "./graph.js";
import { breadthFirstForest, type Forest } from "./search.js";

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
  const sizes = scratch(Int32Array, nodes).fill(1);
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
export function layOut(graph: Adjacency): Layout {
  const forest = breadthFirstForest(graph);
  return arrange(forest, numberInPreorder(forest.parents));
}

/** Puts each node in the given slot. */
export function layOutAs({ offsets, targets }: Adjacency, slots: Int32Array): Layout {
  return arrange({ queue: slots.map((_, node) => node), rows: targets, rowEnds: offsets.subarray(1) }, slots);
}

/** Moves each place's row to the slot of its number. */
function arrange({ queue, rows, rowEnds }: Omit<Forest, "parents">, numbers: Int32Array): Layout {
  const nodes = queue.length;
  const [order, slots] = [scatter(queue, numbers), scatter(numbers, queue)];
  const layout = {
    nodes,
    offsets: rowStarts(rowEnds, numbers),
    targets: sharedPart(Int32Array, rows.length),
    order,
    slots,
  };
  moveRows(rows, rowEnds, numbers, layout);
  return layout;
}

function scatter(values: Int32Array, places: Int32Array): Int32Array {
  const scattered = sharedPart(Int32Array, places.length);
  for (let at = 0; at < places.length; at++) scattered[places[at]] = values[at];
  return scattered;
}

function rowStarts(rowEnds: Int32Array, numbers: Int32Array): Int32Array {
  const offsets = sharedPart(Int32Array, numbers.length + 1);
  for (let place = 0, start = 0; place < numbers.length; start = rowEnds[place++])
    offsets[numbers[place] + 1] = rowEnds[place] - start;
  accumulate(offsets);
  return offsets;
}

function accumulate(lengths: Int32Array): void {
  for (let at = 1; at < lengths.length; at++) lengths[at] += lengths[at - 1];
}

function moveRows(rows: Int32Array, rowEnds: Int32Array, numbers: Int32Array, layout: Layout): void {
  const { offsets, targets, slots } = layout;
  // One loop, since the ends of short rows are too hard to predict.
  for (let from = 0, place = 0; from < rows.length; from++) {
    place += +(from === rowEnds[place]);
    while (from === rowEnds[place]) place++;
    targets[offsets[numbers[place] + 1] - rowEnds[place] + from] =
      rows[from] < 0 ? slots[~rows[from]] : numbers[rows[from]];
  }
}

/** Each step of a binary search may miss the cache, so this many are scanned instead. */
const SCANNED_PORTS = 16;

/** The port of slot `from` that leads to slot `to`, or -1. */
export function portTo({ offsets, targets, order }: Layout, from: number, to: number): number {
  let low = offsets[from];
  let high = offsets[from + 1];
  while (high - low > SCANNED_PORTS) {
    const middle = (low + high) >>> 1;
    if (order[targets[middle]] <= order[to]) low = middle;
    else high = middle;
  }
  for (; low < high; low++) if (targets[low] === to) return low - offsets[from];
  return -1;
}
