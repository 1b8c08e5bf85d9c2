import type { Adjacency } from "../../../graph/graph.js";
import { layOutAs } from "../../../graph/layout.js";
import { type Partition, partitionSubtrees, shardOf } from "../../../graph/partition.js";
import { breadthFirstForest } from "../../../graph/search.js";
import { shared } from "../../../shared-memory.js";

/** Shards are subtrees. Mail is handled first in, first out, so within a shard breadth-first order suits the cache. */
export function placeActors(graph: Adjacency, shards: number): Partition & { readonly neighbors: Adjacency } {
  const subtrees = shards > 1 ? partitionSubtrees(graph, shards) : undefined;
  const bounds = subtrees?.bounds ?? Int32Array.of(0, graph.nodes);
  const free = bounds.slice();
  const slots = shared(Int32Array, graph.nodes);
  const order = breadthFirstForest(graph).queue;
  for (let at = 0; at < order.length; at++) {
    slots[order[at]] = free[subtrees ? shardOf(bounds, subtrees.layout.slots[order[at]]) : 0]++;
  }
  const layout = layOutAs(graph, slots);
  const targets = shared(Int32Array, layout.targets.length);
  for (let edge = 0; edge < targets.length; edge++) targets[edge] = layout.order[layout.targets[edge]];
  return { layout, bounds, neighbors: { nodes: graph.nodes, offsets: layout.offsets, targets } };
}
