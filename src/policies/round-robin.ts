import { definePolicy, type LazyScheduler, type Policy, type PolicyContext } from "../model/policy.js";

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

/** Visits the nodes cyclically in node order, skipping those that nothing has woken. */
export const roundRobin: Policy = definePolicy({
  name: "round-robin",
  scope: "shard",
  lazy: true,
  create: (context) => new Rota(context),
});
