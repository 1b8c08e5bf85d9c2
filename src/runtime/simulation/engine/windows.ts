import { leastDelay, longDelay } from "../../../model/actors/delay.js";
import type { Wire } from "../../../model/actors/wire.js";

/** With no more nodes than this, one heap is faster than windows. */
const FEW_NODES = 32;
/** A least delay below this share of a long one, for each node, leaves about one event to a window. */
const EVENTS_WORTH_A_WINDOW = 2;
/** Without windows, buckets are sized for about this many messages. */
const BUCKET_EVENTS = 16;
const FITTING_STEPS = 64;

export const NO_LEAST_DELAY = "a message may arrive with no delay: give the delay a least value";
export const SPARSE_WINDOWS = "too little happens within one least delay to share out";

const double = new Float64Array(1);
const doubleBits = new BigInt64Array(double.buffer);

/** The least time that is later. */
export function justAfter(time: number): number {
  if (time === Number.POSITIVE_INFINITY) return time;
  double[0] = Math.abs(time);
  doubleBits[0]++;
  return double[0];
}

function powerOfTwoUpTo(value: number): number {
  const power = 2 ** Math.floor(Math.log2(value));
  return power > value ? power / 2 : power;
}

/** Whether a window is likely to hold more than one event. */
export function fillsWindows(delay: Wire["delay"], nodes: number): boolean {
  return nodes * leastDelay(delay) >= EVENTS_WORTH_A_WINDOW * (longDelay(delay) || 1);
}

/** How a run cuts time up. */
export class Windows {
  /** No message arrives sooner than this after it was sent. */
  readonly leastMs: number;
  /** Whether a window is short enough for its events to be taken in any order of receivers. */
  independent: boolean;
  bucketMs: number;
  readonly buckets: number;
  private readonly endless: boolean;
  private readonly first: Pick<Windows, "independent" | "bucketMs">;

  /** With `inOrder`, something watches each step. With `shared`, windows are kept however little they hold. */
  constructor({ delay }: Wire, nodes: number, inOrder: boolean, shared: boolean) {
    const longMs = longDelay(delay) || 1;
    this.leastMs = leastDelay(delay);
    const worthIt = nodes > FEW_NODES && fillsWindows(delay, nodes);
    this.independent = !inOrder && this.leastMs > 0 && (shared || worthIt);
    this.endless = !this.independent && nodes <= FEW_NODES;
    this.bucketMs = powerOfTwoUpTo(
      this.independent ? this.leastMs : Math.max((longMs * BUCKET_EVENTS) / nodes, 2 ** -60),
    );
    this.buckets = powerOfTwoUpTo(Math.min(Math.max(4 * nodes, 32), 2 ** 16)) | 0;
    this.first = { independent: this.independent, bucketMs: this.bucketMs };
  }

  /**
   * For a lone shard, which can take a window of any length in order: stretches windows that have held too few steps to
   * pay for themselves, or shrinks them back. Returns whether the buckets' length has changed.
   */
  fit(stepsEach: number): boolean {
    const { first, bucketMs } = this;
    if (this.endless || (stepsEach >= FITTING_STEPS / 8 && stepsEach <= FITTING_STEPS * 8)) return false;
    const wanted = powerOfTwoUpTo(Math.min((bucketMs * FITTING_STEPS) / Math.max(stepsEach, 1), 2 ** 60));
    this.bucketMs = Math.max(wanted, first.bucketMs);
    this.independent = first.independent && this.bucketMs === first.bucketMs;
    return this.bucketMs !== bucketMs;
  }

  /** The end of the window that starts then. It is the start itself where times are too large to tell the two apart. */
  endOf(start: number): number {
    const { bucketMs } = this;
    if (this.endless) return Number.POSITIVE_INFINITY;
    const end = Math.floor((start + (this.independent ? this.leastMs : bucketMs)) / bucketMs) * bucketMs;
    return end < Number.POSITIVE_INFINITY ? end : start;
  }
}
