import { medianDepth } from "./inference.js";
import { Moments } from "./moments.js";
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
    const [p5, p25, median, p75, p95, p99] = this.quantiles([0.05, 0.25, 0.5, 0.75, 0.95, 0.99]);
    const depth = medianDepth(count);
    const [low, high] = depth === 0 ? [] : this.atRanks([depth - 1, count - depth]);
    const medianInterval = depth === 0 ? null : { low, high };
    const sd = count < 2 ? null : Math.sqrt(variance);
    const { min, max } = this;
    return { count, mean, meanInterval, sd, min, p5, p25, median, medianInterval, p75, p95, p99, max };
  }

  /** For rising shares. Interpolates between neighbouring values, as R and NumPy do by default. */
  quantiles(shares: readonly number[]): number[] {
    if (this.moments.count === 0) return [];
    const ranks = shares.map((share) => share * (this.moments.count - 1));
    const [below, above] = [Math.floor, Math.ceil].map((round) => this.atRanks(ranks.map(round)));
    return ranks.map((rank, at) => below[at] + (rank % 1) * (above[at] - below[at]));
  }

  /** The values at rising places, counted from 0, of the sorted sample. */
  private atRanks(ranks: readonly number[]): number[] {
    const values = Float64Array.from(this.tally.keys()).sort();
    let [at, passed] = [-1, 0];
    return ranks.map((rank) => {
      while (passed <= rank) passed += this.tally.get(values[++at]) as number;
      return Math.min(this.max, Math.max(this.min, values[at]));
    });
  }
}
