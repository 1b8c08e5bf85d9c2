import { definePolicy, type LazyScheduler, type Policy } from "../model/policy.js";
import { scratch } from "../shared-memory.js";

class Queue implements LazyScheduler {
  private readonly nodes: Int32Array;
  private readonly mask: number;
  private head = 0;
  private tail = 0;

  constructor(size: number) {
    this.nodes = scratch(Int32Array, 2 << (31 - Math.clz32(size | 1)));
    this.mask = this.nodes.length - 1;
  }

  woke(node: number): void {
    this.nodes[this.tail] = node;
    this.tail = (this.tail + 1) & this.mask;
  }

  pick(): number {
    const { head } = this;
    if (head === this.tail) return -1;
    this.head = (head + 1) & this.mask;
    return this.nodes[head];
  }
}

/** Nodes take turns in the order in which they woke. */
export const fifo: Policy = definePolicy({
  name: "fifo",
  scope: "shard",
  lazy: true,
  create: ({ size }) => new Queue(size),
});
