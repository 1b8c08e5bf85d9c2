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
}

/** Cache misses overlap only in loops that do not branch on them, so each block of nodes is fetched before it is used. */
const BLOCK = 128;

export function breadthFirstForest({ nodes, offsets, targets }: Adjacency): Forest {
  const queue = new Int32Array(nodes);
  const parents = new Int32Array(nodes);
  const seen = new Uint8Array(nodes);
  const fetched = new Int32Array(1);
  for (let head = 0, tail = 0, root = 0; head < nodes; ) {
    if (head === tail) {
      while (seen[root]) root++;
      seen[root] = 1;
      parents[tail] = -1;
      queue[tail++] = root;
    }
    const last = Math.min(tail, head + BLOCK);
    for (let place = head; place < last; place++) {
      const first = offsets[queue[place]];
      const end = offsets[queue[place] + 1];
      if (first < end) fetched[0] = seen[targets[first]] + seen[targets[end - 1]];
    }
    for (; head < last; head++) {
      for (let edge = offsets[queue[head]], end = offsets[queue[head] + 1]; edge < end; edge++) {
        const neighbor = targets[edge];
        if (seen[neighbor]) continue;
        seen[neighbor] = 1;
        parents[tail] = head;
        queue[tail++] = neighbor;
      }
    }
  }
  return { queue, parents };
}
