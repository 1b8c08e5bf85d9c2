import { definePolicy, type LazyScheduler, type Policy, type PolicyContext } from "../model/policy.js";

class Urn implements LazyScheduler {
  private readonly nodes: Int32Array;
  private readonly random: PolicyContext<unknown>["random"];
  private count = 0;

  constructor({ size, random }: PolicyContext<unknown>) {
    this.nodes = new Int32Array(size);
    this.random = random;
  }

  woke(node: number): void {
    this.nodes[this.count++] = node;
  }

  pick(): number {
    if (this.count === 0) return -1;
    const at = this.random.below(this.count);
    const node = this.nodes[at];
    this.nodes[at] = this.nodes[--this.count];
    return node;
  }
}

/** Uniform over the enabled nodes: every one of them is in the urn, and drawing any other is a rejection. */
export const random: Policy = definePolicy({
  name: "random",
  scope: "shard",
  lazy: true,
  create: (context) => new Urn(context),
});
