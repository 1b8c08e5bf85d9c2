import type { Policy } from "../../../model/policy.js";
import { BUSY, type Burst, burstFor, type Core, type CoreOwner, newBurst, WOKEN } from "./loop.js";

/** About 150 ms of plain moves. A new loop loses some 15 ms to the JIT compiler, and is then up to a fifth faster. */
const BURSTS_BEFORE_OWN_LOOP = 16_384;
/** Beside other shards the compiler may have to wait for a core, and the new loop runs slowly until then. */
const BURSTS_AMONG_SHARDS = 4 * BURSTS_BEFORE_OWN_LOOP;

/** Runs a shard's interior nodes: on the loop that all runs share, and in a long run on one of its own. */
export class Interior implements CoreOwner {
  readonly core: Core;
  private burst: Burst;
  private burstsLeft: number;

  constructor(core: Core, policy: Policy, shards: number) {
    this.core = core;
    this.burstsLeft = shards === 1 ? BURSTS_BEFORE_OWN_LOOP : BURSTS_AMONG_SHARDS;
    this.burst = burstFor(core, policy, WOKEN);
  }

  run(picks: number): number {
    // Called so that it is not inlined here, which would use up the budget that it needs for the protocol.
    const pick: number = Reflect.apply(this.burst, undefined, [this, picks]);
    if (pick === BUSY && --this.burstsLeft === 0) this.burst = newBurst(this.core, WOKEN, this.core);
    return pick;
  }
}
