import type { Adjacency } from "../../../graph/graph.js";
import { layOutAs } from "../../../graph/layout.js";
import { type Partition, partitionSubtrees, shardOf } from "../../../graph/partition.js";
import { breadthFirstForest } from "../../../graph/search.js";
import { shared } from "../../../shared-memory.js";
import type { Site } from "./border.js";

/** Shards are subtrees. Mail is handled first in, first out, so within a shard breadth-first order suits the cache. */
export function placeActors(
  graph: Adjacency,
  workers: number,
  site: Site | undefined,
): Partition & { readonly neighbors: Adjacency } {
  const order = breadthFirstForest(graph).queue;
  const shards = site ? shardsAtSite(order, workers, site) : subtreeShards(graph, Math.min(workers, graph.nodes));
  const bounds = new Int32Array(workers + 2);
  for (let node = 0; node < shards.length; node++) bounds[shards[node] + 1]++;
  for (let shard = 1; shard < bounds.length; shard++) bounds[shard] += bounds[shard - 1];
  const free = bounds.slice();
  const slots = shared(Int32Array, graph.nodes);
  for (let at = 0; at < order.length; at++) slots[order[at]] = free[shards[order[at]]]++;
  const layout = layOutAs(graph, slots);
  const targets = shared(Int32Array, layout.targets.length);
  for (let edge = 0; edge < targets.length; edge++) targets[edge] = layout.order[layout.targets[edge]];
  return { layout, bounds, neighbors: { nodes: graph.nodes, offsets: layout.offsets, targets } };
}

function subtreeShards(graph: Adjacency, count: number): Uint8Array {
  const shards = new Uint8Array(graph.nodes);
  if (count <= 1) return shards;
  const { bounds, layout } = partitionSubtrees(graph, count);
  return shards.map((_, node) => shardOf(bounds, layout.slots[node]));
}

/** This process's nodes are dealt out in runs, and the others go to the main thread. */
function shardsAtSite(order: Int32Array, workers: number, { owners, index }: Site): Uint8Array {
  const shards = new Uint8Array(order.length).fill(workers);
  const own = order.filter((node) => owners[node] === index);
  for (let at = 0; at < own.length; at++) shards[own[at]] = Math.floor((at * workers) / own.length);
  return shards;
}
