// The fences of the names that the name table serves. Every grant of such a name draws here, even during a visit, so
// they rise whichever way it is taken. Names that share a counter only make each other's fences skip.
import { shared } from "../shared-memory.js";
import { monotonicMs } from "./clock.js";

/** How far a fence may be ahead of the clock: less than it takes to open the next session. */
const SLACK = 4096;

export interface FenceMemory {
  readonly counters: BigInt64Array;
  /** One number: the fence that was due when the monotonic clock showed 0. One more is due each microsecond. */
  readonly origin: Float64Array;
}

/** `counters` is a power of two. */
export function fenceMemory(counters: number): FenceMemory {
  return { counters: shared(BigInt64Array, counters), origin: shared(Float64Array, 1) };
}

export class FenceCounters {
  private readonly counters: BigInt64Array;
  private readonly origin: Float64Array;
  private readonly mask: number;
  /** No fence up to this one is ahead of the clock. */
  private due = 0;

  /** Every fence drawn through this object is above `floor`. */
  constructor(
    { counters, origin }: FenceMemory,
    private readonly floor: number,
  ) {
    this.counters = counters;
    this.origin = origin;
    this.mask = counters.length - 1;
  }

  /** Returns the first of `count` fences in a row, or 0 once the safe integers have run out. */
  draw(hash: number, count: bigint = 1n): number {
    const at = hash & this.mask;
    for (;;) {
      const last = Number(Atomics.add(this.counters, at, count));
      if (last >= this.floor) return last < Number.MAX_SAFE_INTEGER ? last + 1 : 0;
      Atomics.compareExchange(this.counters, at, BigInt(last) + count, BigInt(this.floor));
    }
  }

  isSpent(hash: number): boolean {
    return Atomics.load(this.counters, hash & this.mask) >= Number.MAX_SAFE_INTEGER;
  }

  /** Makes the floor due now, if it is ahead of the clock. */
  startClock(): void {
    this.origin[0] = Math.max(this.origin[0], this.floor - monotonicMs() * 1000);
  }

  /** How long to wait before giving a fence out, since the next session starts its own at the clock. */
  delayOf(fence: number): number {
    if (fence <= this.due) return 0;
    this.due = this.origin[0] + monotonicMs() * 1000 + SLACK;
    return Math.max(0, (fence - this.due) / 1000);
  }
}
