import type { Adjacency } from "../../../graph/graph.js";
import { layOut } from "../../../graph/layout.js";
import { type Partition, partitionSubtrees, shardOf } from "../../../graph/partition.js";
import { shared } from "../../../shared-memory.js";

/** Every node, in the order of a breadth-first search from `root` and then from each node that it has not reached. */
export function breadthFirstOrder({ nodes, offsets, targets }: Adjacency, root: number): Int32Array {
  const order = new Int32Array(nodes).fill(root, 0, 1);
  const seen = new Uint8Array(nodes).fill(1, root, root + 1);
  for (let head = 0, tail = 1, unseen = 0; head < nodes; head++) {
    if (head === tail) {
      unseen = seen.indexOf(0, unseen);
      seen[unseen] = 1;
      order[tail++] = unseen;
    }
    for (let edge = offsets[order[head]], end = offsets[order[head] + 1]; edge < end; edge++) {
      if (seen[targets[edge]]) continue;
      seen[targets[edge]] = 1;
      order[tail++] = targets[edge];
    }
  }
  return order;
}

/** Shards are subtrees. Mail is handled first in, first out, so within a shard breadth-first order suits the cache. */
export function placeActors(graph: Adjacency, shards: number): Partition {
  const subtrees = shards > 1 ? partitionSubtrees(graph, shards) : undefined;
  const bounds = subtrees?.bounds ?? Int32Array.of(0, graph.nodes);
  const free = bounds.slice();
  const slots = shared(Int32Array, graph.nodes);
  const order = breadthFirstOrder(graph, 0);
  for (let at = 0; at < order.length; at++) {
    slots[order[at]] = free[subtrees ? shardOf(bounds, subtrees.layout.slots[order[at]]) : 0]++;
  }
  return { layout: layOut(graph, slots), bounds };
}
