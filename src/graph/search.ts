import { scratch } from "../shared-memory.js";
import type { Adjacency } from "./graph.js";

/** Each node's parent in a breadth-first search from the root, which is its own; -1 where it does not reach. */
export function breadthFirstParents({ nodes, offsets, targets }: Adjacency, root: number = 0): Int32Array {
  const parents = new Int32Array(nodes).fill(-1);
  const queue = new Int32Array(nodes);
  parents[root] = queue[0] = root;
  for (let head = 0, tail = 1; head < tail; head++) {
    const node = queue[head];
    for (let slot = offsets[node]; slot < offsets[node + 1]; slot++) {
      if (parents[targets[slot]] >= 0) continue;
      parents[targets[slot]] = node;
      queue[tail++] = targets[slot];
    }
  }
  return parents;
}

/** Each node's distance in edges from the nearest source, or -1 where none reaches. */
export function distancesFrom({ nodes, offsets, targets }: Adjacency, sources: ArrayLike<number>): Int32Array {
  const distances = new Int32Array(nodes).fill(-1);
  const queue = new Int32Array(nodes);
  queue.set(sources);
  for (let at = 0; at < sources.length; at++) distances[sources[at]] = 0;
  for (let head = 0, tail = sources.length; head < tail; head++) {
    const node = queue[head];
    for (let edge = offsets[node]; edge < offsets[node + 1]; edge++) {
      if (distances[targets[edge]] >= 0) continue;
      distances[targets[edge]] = distances[node] + 1;
      queue[tail++] = targets[edge];
    }
  }
  return distances;
}

/** A breadth-first spanning forest, by place in its queue, where each node's children are side by side. */
export interface Forest {
  readonly queue: Int32Array;
  /** The parent's place, or -1. */
  readonly parents: Int32Array;
  /** The graph's rows in the order of the queue. A parent or child is given by its place, and any other as `~node`. */
  readonly rows: Int32Array;
  readonly rowEnds: Int32Array;
}

/** Cache misses overlap only in loops that do not branch on them, so each block of nodes is fetched before it is used. */
const BLOCK = 128;
/** The bounds of each row of a block, and a place for what was fetched. */
const spans = new Int32Array(2 * BLOCK + 1);

export function breadthFirstForest(graph: Adjacency): Forest {
  const { nodes } = graph;
  const [queue, parents, rowEnds] = [
    scratch(Int32Array, nodes),
    scratch(Int32Array, nodes),
    scratch(Int32Array, nodes),
  ];
  const forest = { queue, parents, rowEnds, rows: scratch(Int32Array, graph.targets.length) };
  // One bit for each node stays in the cache.
  const seen = new Int32Array((nodes >> 5) + 1);
  for (let head = 0, tail = 0, root = 0; head < nodes; ) {
    if (head === tail) {
      while ((seen[root >> 5] >> root) & 1) root++;
      seen[root >> 5] |= 1 << root;
      parents[tail] = -1;
      queue[tail++] = root;
    }
    const last = Math.min(tail, head + BLOCK);
    tail = searchBlock(graph, forest, seen, head, last, tail);
    head = last;
  }
  return forest;
}

/** Returns the queue's new tail. */
function searchBlock(
  graph: Adjacency,
  forest: Forest,
  seen: Int32Array,
  head: number,
  last: number,
  end: number,
): number {
  const { offsets, targets } = graph;
  const { queue, parents, rows, rowEnds } = forest;
  for (let place = head, at = 0; place < last; place++, at += 2) {
    spans[at] = offsets[queue[place]];
    spans[at + 1] = offsets[queue[place] + 1];
  }
  let fetched = 0;
  for (let at = 0, stop = targets.length > 0 ? 2 * (last - head) : 0; at < stop; at += 2)
    fetched ^= targets[Math.min(spans[at], targets.length - 1)];
  spans[2 * BLOCK] = fetched;
  let tail = end;
  for (let place = head, at = 0, to = head === 0 ? 0 : rowEnds[head - 1]; place < last; place++, at += 2) {
    const parent = parents[place];
    const above = parent < 0 ? -1 : queue[parent];
    for (let edge = spans[at], stop = spans[at + 1]; edge < stop; edge++) {
      const neighbor = targets[edge];
      if (neighbor === above) rows[to++] = parent;
      else if ((seen[neighbor >> 5] >> neighbor) & 1) rows[to++] = ~neighbor;
      else {
        seen[neighbor >> 5] |= 1 << neighbor;
        rows[to++] = tail;
        parents[tail] = place;
        queue[tail++] = neighbor;
      }
    }
    rowEnds[place] = to;
  }
  return tail;
}

/** The greatest distance from a node. */
export function heightOf(graph: Adjacency, root: number = 0): number {
  return distancesFrom(graph, [root]).reduce((deepest, distance) => Math.max(deepest, distance));
}
