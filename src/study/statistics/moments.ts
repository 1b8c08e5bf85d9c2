import { incrcovariance } from "../../bundled/statistics.js";
import { tInterval } from "./inference.js";
import type { Estimate } from "./types.js";

/** A mean and a variance in constant memory, by Welford's update, which large values do not swamp. */
export class Moments {
  count = 0;
  private sum = 0;
  private centre = 0;
  private squares = 0;

  add(value: number): void {
    const step = value - this.centre;
    this.sum += value;
    this.centre += step / ++this.count;
    this.squares += step * (value - this.centre);
  }

  /** The sum is exact for integers, and the running centre for a constant. */
  get mean(): number {
    return this.squares === 0 ? this.centre : this.sum / this.count;
  }

  /** NaN for fewer than two values. */
  get variance(): number {
    return this.count < 2 ? Number.NaN : this.squares / (this.count - 1);
  }

  estimate(): Estimate {
    const { mean, variance, count } = this;
    return { value: mean, interval: count < 2 ? null : tInterval(mean, Math.sqrt(variance / count), count - 1) };
  }
}

/** The sample covariance, which is 0 for a single pair. */
export function covariance(xs: readonly number[], ys: readonly number[]): number {
  const add = incrcovariance();
  return xs.reduce((_, x, at) => add(x, ys[at]) as number, 0);
}
