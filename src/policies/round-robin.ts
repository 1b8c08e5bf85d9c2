import {
  definePolicy,
  type LazyContext,
  type LazyScheduler,
  type Policy,
  type PolicyContext,
} from "../model/policy.js";
import { CACHED_NODES } from "./cache.js";

/** A set of indices as a tree of 32-bit words, each marking the words below it that are not empty. */
class IndexSet {
  private readonly words: Int32Array;
  private readonly above: IndexSet | undefined;

  constructor(size: number) {
    this.words = new Int32Array((size >> 5) + 1);
    this.above = size < 32 ? undefined : new IndexSet(this.words.length);
  }

  add(index: number): void {
    if (this.words[index >> 5] === 0) this.above?.add(index >> 5);
    this.words[index >> 5] |= 1 << index;
  }

  delete(index: number): void {
    this.words[index >> 5] &= ~(1 << index);
    if (this.words[index >> 5] === 0) this.above?.delete(index >> 5);
  }

  /** The least member that is at least `index`, or -1. `index` may equal the size. */
  from(index: number): number {
    let word = index >> 5;
    let bits = this.words[word] & (-1 << index);
    if (bits === 0) {
      word = this.above ? this.above.from(word + 1) : -1;
      if (word < 0) return -1;
      bits = this.words[word];
    }
    return (word << 5) + 31 - Math.clz32(bits & -bits);
  }
}

class Rota implements LazyScheduler {
  private readonly context: PolicyContext<unknown>;
  private readonly woken: IndexSet;
  private cursor = 0;

  constructor(context: PolicyContext<unknown>) {
    this.context = context;
    this.woken = new IndexSet(context.nodes);
  }

  woke(node: number): void {
    this.woken.add(this.context.index(node));
  }

  pick(): number {
    let index = this.woken.from(this.cursor);
    if (index < 0) index = this.woken.from(0);
    if (index < 0) return -1;
    this.woken.delete(index);
    this.cursor = index + 1;
    return this.context.nodeAt(index);
  }
}

const UNRANKED = -1;

/**
 * What a cycle does depends only on the order of each pair of neighbours. This keeps those, and otherwise goes through
 * memory from end to end, where node order would miss the cache at every pick.
 */
class LocalRota implements LazyScheduler {
  private readonly context: LazyContext<unknown>;
  /** The shard's nodes: as they first woke, and from the first pick on by rank. */
  private nodes: Int32Array;
  private readonly ranks: Int32Array;
  private readonly woken: IndexSet;
  private unranked = 0;
  private cursor: number;
  private isRanked = false;
  /** Takes over for a cycle that the move limit may cut short. */
  private plain: Rota | undefined;

  constructor(context: LazyContext<unknown>) {
    this.context = context;
    this.nodes = new Int32Array(context.size);
    this.ranks = new Int32Array(context.nodes);
    this.woken = new IndexSet(context.size);
    this.cursor = context.size;
  }

  woke(node: number): void {
    if (this.isRanked) this.woken.add(this.ranks[node]);
    else if (this.plain) this.plain.woke(node);
    else this.nodes[this.unranked++] = node;
  }

  pick(): number {
    let rank = this.woken.from(this.cursor);
    if (rank < 0) rank = this.beginCycle();
    if (rank < 0) return this.plain ? this.plain.pick() : -1;
    this.woken.delete(rank);
    this.cursor = rank + 1;
    return this.nodes[rank];
  }

  private beginCycle(): number {
    const { context, woken } = this;
    if (this.plain) return -1;
    if (!this.isRanked) this.rank();
    if (context.canReorder(context.size)) return woken.from(0);
    this.isRanked = false;
    this.plain = new Rota(context);
    for (let rank = woken.from(0); rank >= 0; rank = woken.from(rank)) {
      woken.delete(rank);
      this.plain.woke(this.nodes[rank]);
    }
    return -1;
  }

  /** Ranks each node as soon as its earlier neighbours are, by a depth-first search. */
  private rank(): void {
    const { context, nodes, ranks } = this;
    const ranked = new Int32Array(nodes.length);
    // Pairs of a node and the port to go on from.
    const stack = new Int32Array(2 * nodes.length);
    for (let at = 0; at < nodes.length; at++) ranks[nodes[at]] = UNRANKED;
    for (let at = 0, count = 0; at < nodes.length; at++) {
      if (ranks[nodes[at]] !== UNRANKED) continue;
      stack[0] = nodes[at];
      stack[1] = 0;
      for (let top = 0; top >= 0; ) {
        const node = stack[top];
        const port = stack[top + 1]++;
        // Ports are in node order, so the earlier neighbours come first.
        const neighbor = port < context.degree(node) ? context.neighbor(node, port) : node;
        if (context.index(neighbor) >= context.index(node)) {
          ranked[count] = node;
          ranks[node] = count;
          this.woken.add(count++);
          top -= 2;
        } else if (ranks[neighbor] === UNRANKED) {
          top += 2;
          stack[top] = neighbor;
          stack[top + 1] = 0;
        }
      }
    }
    this.nodes = ranked;
    this.isRanked = true;
  }
}

/** Visits the nodes cyclically in node order, skipping those that nothing has woken. */
export const roundRobin: Policy = definePolicy({
  name: "round-robin",
  scope: "shard",
  lazy: true,
  create: (context) =>
    context.size > CACHED_NODES && context.canReorder(context.size) ? new LocalRota(context) : new Rota(context),
});
