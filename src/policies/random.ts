import { definePolicy, type LazyContext, type LazyScheduler, type Policy } from "../model/policy.js";
import { scratch } from "../shared-memory.js";
import { CACHED_NODES } from "./cache.js";

/** How many picks to fetch together. */
const AHEAD = 32;
/** How much the urn may grow while the places drawn ahead stay good. */
const SLACK = 4 * AHEAD;
/** Fewer woken nodes than this stay in the cache. */
const MANY = 4096;

/**
 * A large urn draws places ahead, so that their nodes can be fetched together. They are uniform below a bound that is
 * at least the count, and one past the count is rejected, so each pick is still exactly uniform.
 */
class Urn implements LazyScheduler {
  readonly sifted: boolean;
  private readonly context: LazyContext<unknown>;
  private readonly nodes: Int32Array;
  private readonly random: LazyContext<unknown>["random"];
  /** The count from which it draws ahead. */
  private readonly many: number;
  private readonly places: Int32Array;
  private readonly coming: Int32Array;
  private placesLeft = 0;
  private count = 0;
  private bound = 0;

  constructor(context: LazyContext<unknown>) {
    this.context = context;
    this.nodes = scratch(Int32Array, context.size);
    this.random = context.random;
    const isLarge = context.size > CACHED_NODES;
    this.sifted = isLarge;
    this.many = isLarge ? MANY : context.size + 1;
    this.places = new Int32Array(isLarge ? AHEAD : 0);
    this.coming = new Int32Array(this.places.length);
  }

  woke(node: number): void {
    this.nodes[this.count++] = node;
  }

  pick(): number {
    if (this.count === 0) return -1;
    const at = this.count < this.many ? this.random.below(this.count) : this.placeDrawnAhead();
    const node = this.nodes[at];
    this.nodes[at] = this.nodes[--this.count];
    return node;
  }

  private placeDrawnAhead(): number {
    for (;;) {
      if (this.placesLeft === 0 || this.count > this.bound) this.drawAhead();
      const at = this.places[--this.placesLeft];
      if (at < this.count) return at;
    }
  }

  private drawAhead(): void {
    const { places, coming, nodes, random } = this;
    const bound = Math.min(this.count + SLACK, nodes.length);
    for (let at = 0; at < AHEAD; at++) places[at] = random.below(bound);
    for (let at = 0; at < AHEAD; at++) coming[at] = nodes[places[at]];
    this.context.prefetch(coming);
    this.bound = bound;
    this.placesLeft = AHEAD;
  }
}

/** Uniform over the enabled nodes: every one of them is in the urn, and drawing any other is a rejection. */
export const random: Policy = definePolicy({
  name: "random",
  scope: "shard",
  lazy: true,
  create: (context) => new Urn(context),
});
