import { criticalT, fTail } from "./inference.js";
import { Moments } from "./moments.js";
import type { Estimate, PairedTest } from "./types.js";

/** Two things measured on the same cases. What the cases share cancels, so far fewer are needed. */
export class Pairs {
  private readonly first = new Moments();
  private readonly second = new Moments();
  private readonly difference = new Moments();
  private lower = 0;
  private higher = 0;

  add(first: number, second: number): void {
    this.first.add(first);
    this.second.add(second);
    this.difference.add(first - second);
    if (first < second) this.lower++;
    if (first > second) this.higher++;
  }

  /** Null without any pair. With `swapped`, the second is compared with the first. */
  test(swapped: boolean = false): PairedTest | null {
    const pairs = this.difference.count;
    if (pairs === 0) return null;
    const [first, second] = swapped ? [this.second, this.first] : [this.first, this.second];
    const [lower, higher] = swapped ? [this.higher, this.lower] : [this.lower, this.higher];
    const difference = swapped ? negated(this.difference.estimate()) : this.difference.estimate();
    const ratio = second.mean === 0 ? null : fieller(first, second, difference.value, this.difference.variance);
    return { pairs, difference, ratio, lower, equal: pairs - lower - higher, higher, p: this.p() };
  }

  private p(): number {
    const { mean, variance, count } = this.difference;
    if (mean === 0) return 1;
    // Identical differences would give an infinite t even from two pairs. The sign test is exact for them.
    return variance > 0 ? fTail(mean ** 2 / (variance / count), 1, count - 1) : 2 ** (1 - count);
  }
}

function negated({ value, interval }: Estimate): Estimate {
  return { value: 0 - value, interval: interval && { low: 0 - interval.high, high: 0 - interval.low } };
}

/**
 * Fieller's interval for a ratio of means: the ratios that a paired t-test would not reject. It is unbounded, and so
 * null, if the denominator may be 0. Solving for the ratio less 1 keeps it accurate when the two are close.
 */
function fieller(first: Moments, second: Moments, gap: number, gapVariance: number): Estimate {
  const { count, mean: base } = second;
  const value = first.mean / base;
  if (count < 2) return { value, interval: null };
  const scale = criticalT(count - 1) ** 2 / count;
  const covariance = (first.variance - second.variance - gapVariance) / 2;
  const a = base ** 2 - scale * second.variance;
  const b = gap * base - scale * covariance;
  const c = gap ** 2 - scale * gapVariance;
  const root = Math.sqrt(Math.max(0, b ** 2 - a * c));
  const [low, high] = [Math.min(value, 1 + (b - root) / a), Math.max(value, 1 + (b + root) / a)];
  return { value, interval: a > 0 ? { low, high } : null };
}
