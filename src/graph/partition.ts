import { CoppiceError } from "../errors.js";
import { Random } from "../random.js";
import type { Adjacency } from "./graph.js";
import { type Layout, layOut, layOutAs } from "./layout.js";

/** Shard `s` holds the slots from `bounds[s]` up to, but not including, `bounds[s + 1]`. */
export interface Partition {
  readonly layout: Layout;
  readonly bounds: Int32Array;
}

export interface PartitionInput {
  readonly graph: Adjacency;
  readonly shards: number;
  readonly seed: number;
}

/** Returns each node's shard, in node order. */
export type Partitioner = (input: PartitionInput) => ArrayLike<number>;

/** The simple partitioners, there to be compared with the default. */
export const partitioners: Readonly<Record<string, Partitioner>> = {
  blocks: ({ graph: { nodes }, shards }) => new Int32Array(nodes).map((_, node) => (node * shards) / nodes),
  stripes: ({ graph: { nodes }, shards }) => new Int32Array(nodes).map((_, node) => node % shards),
  random: ({ graph, shards, seed }) => new Random(seed, "partition").permutation(graph.nodes).map((at) => at % shards),
};

/** With free moves, a cut edge costs about as much as this many nodes. */
const CUT_COST = 64;

/**
 * Cuts the preorder into ranges, giving up some balance for fewer cut edges: a big star stays almost whole.
 * `evenly` keeps the balance instead, for work that costs more than its messages.
 */
export function partitionSubtrees(graph: Adjacency, shards: number, evenly: boolean = false): Partition {
  const layout = layOut(graph);
  const { nodes } = layout;
  const bounds = new Int32Array(shards + 1).map((_, shard) => (shard * nodes) / shards);
  const cutCost = evenly ? 0 : Math.min(CUT_COST, Math.floor(nodes / shards / 500));
  if (shards === 1 || cutCost === 0) return { layout, bounds };

  let [counted, crossing] = [0, 0];
  const crossingAt = (at: number): number => {
    crossing += at < counted ? -crossingsGained(layout, at, counted) : crossingsGained(layout, counted, at);
    counted = at;
    return crossing;
  };
  for (let shard = 1; shard < shards; shard++) {
    const start = bounds[shard - 1];
    const ideal = start + Math.floor((nodes - start) / (shards - shard + 1));
    const costAt = (at: number): number => Math.abs(at - ideal) + cutCost * crossingAt(at);
    const reach = costAt(ideal);
    const last = Math.min(nodes - (shards - shard), ideal + reach);
    let least = reach;
    bounds[shard] = ideal;
    for (let at = Math.max(start + 1, ideal - reach); at <= last; at++) {
      const cost = costAt(at);
      if (cost < least) [least, bounds[shard]] = [cost, at];
    }
  }
  return { layout, bounds };
}

/** How many more edges join the slots below `end` to the rest than join those below `start`. */
function crossingsGained({ offsets, targets }: Layout, start: number, end: number): number {
  let gained = 0;
  for (let edge = offsets[start], stop = offsets[end]; edge < stop; edge++)
    gained += +(targets[edge] >= end) - +(targets[edge] < start);
  return gained;
}

/** Follows a partitioner's choice, and keeps the preorder within each shard. */
export function partitionBy(partitioner: Partitioner, input: PartitionInput): Partition {
  const { graph, shards } = input;
  const chosen = partitioner(input);
  const bounds = new Int32Array(shards + 1);
  const { order, slots } = layOut(graph);
  for (let node = 0; node < graph.nodes; node++) {
    const shard = chosen?.[node];
    if (!(Number.isInteger(shard) && shard >= 0 && shard < shards)) {
      throw new CoppiceError(
        "USAGE",
        `the partition puts node number ${node} in shard ${shard}, outside 0 to ${shards - 1}`,
      );
    }
    bounds[shard + 1]++;
  }
  for (let shard = 0; shard < shards; shard++) bounds[shard + 1] += bounds[shard];
  const free = bounds.slice();
  for (const node of order) slots[node] = free[chosen[node]]++;
  return { layout: layOutAs(graph, slots), bounds };
}

export function shardOf(bounds: Int32Array, slot: number): number {
  let low = 0;
  for (let high = bounds.length - 1; high - low > 1; ) {
    const middle = (low + high) >>> 1;
    if (bounds[middle] <= slot) low = middle;
    else high = middle;
  }
  return low;
}

/** The edges between shards, each once, as pairs of slots: the lower, then the higher. */
export function cutEdges({ layout: { offsets, targets }, bounds }: Partition): Int32Array {
  const ends: number[] = [];
  for (let shard = 0; shard < bounds.length - 2; shard++) {
    const limit = bounds[shard + 1];
    for (let slot = bounds[shard], edge = offsets[slot], end = offsets[limit]; edge < end; edge++) {
      if (targets[edge] < limit) continue;
      while (offsets[slot + 1] <= edge) slot++;
      ends.push(slot, targets[edge]);
    }
  }
  return Int32Array.from(ends);
}

/** The pairs of shards that cut edges join, each once. */
export function adjacentShards(bounds: Int32Array, cut: Int32Array): [number, number][] {
  const shards = bounds.length - 1;
  const pairs = new Set<number>();
  for (let at = 0; at < cut.length; at += 2)
    pairs.add(shardOf(bounds, cut[at]) * shards + shardOf(bounds, cut[at + 1]));
  return Array.from(pairs, (pair) => [Math.floor(pair / shards), pair % shards]);
}
