import { medianDepth } from "./inference.js";
import { Moments } from "./moments.js";
import { quantile } from "./quantile.js";
import type { Distribution } from "./types.js";

/** Past this many distinct values, further new ones are rounded before they are tallied. */
const EXACT_VALUES = 65_536;
const ROUNDED_DIGITS = 5;

/** A sample kept as a tally of its distinct values, so that more trials take no more memory. */
export class Sample {
  private readonly moments = new Moments();
  private readonly tally = new Map<number, number>();
  private min = Number.POSITIVE_INFINITY;
  private max = Number.NEGATIVE_INFINITY;

  add(value: number): void {
    const { tally } = this;
    this.moments.add(value);
    this.min = Math.min(this.min, value);
    this.max = Math.max(this.max, value);
    const key = tally.size < EXACT_VALUES || tally.has(value) ? value : Number(value.toPrecision(ROUNDED_DIGITS));
    tally.set(key, (tally.get(key) ?? 0) + 1);
  }

  /** Null if the sample is empty. */
  distribution(): Distribution | null {
    const { count, variance } = this.moments;
    if (count === 0) return null;
    const { value: mean, interval: meanInterval } = this.moments.estimate();
    const valueAt = this.sorted();
    const [p5, p25, median, p75, p95, p99] = [0.05, 0.25, 0.5, 0.75, 0.95, 0.99].map((share) =>
      quantile(share, count, valueAt),
    );
    const depth = medianDepth(count);
    const medianInterval = depth === 0 ? null : { low: valueAt(depth - 1), high: valueAt(count - depth) };
    const sd = count < 2 ? null : Math.sqrt(variance);
    const { min, max } = this;
    return { count, mean, meanInterval, sd, min, p5, p25, median, medianInterval, p75, p95, p99, max };
  }

  /** None if the sample is empty. */
  quantiles(shares: readonly number[]): number[] {
    const { count } = this.moments;
    const valueAt = this.sorted();
    return count === 0 ? [] : shares.map((share) => quantile(share, count, valueAt));
  }

  /** Gives the value at each place, counted from 0, of the sorted sample. */
  private sorted(): (rank: number) => number {
    const values = Float64Array.from(this.tally.keys()).sort();
    let passed = 0;
    const ends = values.map((value) => (passed += this.tally.get(value) as number));
    return (rank) => Math.min(this.max, Math.max(this.min, values[ends.findIndex((end) => end > rank)]));
  }
}
