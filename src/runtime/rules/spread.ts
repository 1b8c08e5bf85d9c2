import type { Adjacency } from "../../graph/graph.js";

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

/** How far the moves after a fault reached. */
export function spreadOf(
  layout: Adjacency,
  hit: Int32Array,
  movers: Uint8Array,
): { nodesMoved: number; radius: number } {
  const distances = distancesFrom(layout, hit);
  let nodesMoved = 0;
  let radius = 0;
  for (let slot = movers.indexOf(1); slot >= 0; slot = movers.indexOf(1, slot + 1)) {
    nodesMoved++;
    radius = Math.max(radius, distances[slot]);
  }
  return { nodesMoved, radius };
}
