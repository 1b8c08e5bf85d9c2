import type { Layout } from "../../../graph/layout.js";
import type { NodePolicy } from "../../../model/policy.js";
import { mix, seedKey } from "../../../random.js";

/**
 * Decides who moves under a policy of node scope. An answer depends only on the seed, the step and who is enabled, so
 * every shard can work it out alone, and all agree.
 */
export class Draw {
  private readonly layout: Layout;
  private readonly enabled: Uint8Array;
  private readonly yields: NodePolicy<unknown>["yields"];
  private readonly seedKey: number;
  /** A node is drawn if its hash is below this. */
  private readonly threshold: number;
  /** Under "to-moving", the answers so far: the step if the slot moves, and minus the step if not. */
  private readonly answers: Int32Array;
  private step = 0;
  private key = 0;

  constructor(
    layout: Layout,
    enabled: Uint8Array,
    yields: NodePolicy<unknown>["yields"],
    probability: number,
    seed: number,
  ) {
    this.layout = layout;
    this.enabled = enabled;
    this.yields = yields;
    this.seedKey = seedKey(seed, "daemon");
    this.threshold = probability * 2 ** 32 - 2 ** 31;
    this.answers = new Int32Array(yields === "to-moving" ? layout.nodes : 0);
  }

  begin(step: number): void {
    this.step = (step % 2 ** 30) + 1;
    this.key = mix(this.seedKey, step | 0);
  }

  /** No two nodes have the same. */
  hash(slot: number): number {
    return mix(this.key, this.layout.order[slot]);
  }

  /** Whether an enabled slot with this hash moves. */
  moves(slot: number, hash: number): boolean {
    if (!(hash < this.threshold)) return false;
    if (this.yields === "never") return true;
    if (this.yields === "to-drawn") return this.unopposed(slot, hash);
    if (Math.abs(this.answers[slot]) !== this.step)
      this.answers[slot] = this.unopposed(slot, hash) ? this.step : -this.step;
    return this.answers[slot] > 0;
  }

  /** A neighbour that moves too, or -1. */
  movingNeighbor(slot: number): number {
    const { offsets, targets } = this.layout;
    for (let edge = offsets[slot]; edge < offsets[slot + 1]; edge++) {
      const neighbor = targets[edge];
      if (this.enabled[neighbor] && this.moves(neighbor, this.hash(neighbor))) return neighbor;
    }
    return -1;
  }

  /** The recursion follows falling hashes, and such a chain is about as long as the logarithm of the graph's size. */
  private unopposed(slot: number, hash: number): boolean {
    const { offsets, targets } = this.layout;
    for (let edge = offsets[slot], end = offsets[slot + 1]; edge < end; edge++) {
      const neighbor = targets[edge];
      if (this.enabled[neighbor] === 0) continue;
      const rival = this.hash(neighbor);
      if (rival < hash && (this.yields === "to-drawn" || this.moves(neighbor, rival))) return false;
    }
    return true;
  }
}
