import type { Adjacency } from "../../graph/graph.js";
import { distancesFrom } from "../../graph/search.js";

export interface Spread {
  readonly nodesMoved: number;
  readonly radius: number;
}

/** How far the moves after a fault reached. */
export function spreadOf(layout: Adjacency, hit: Int32Array, movers: Uint8Array): Spread {
  const distances = distancesFrom(layout, hit);
  let nodesMoved = 0;
  let radius = 0;
  for (let slot = movers.indexOf(1); slot >= 0; slot = movers.indexOf(1, slot + 1)) {
    nodesMoved++;
    radius = Math.max(radius, distances[slot]);
  }
  return { nodesMoved, radius };
}
