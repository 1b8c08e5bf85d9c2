import { sum } from "../../sums.js";
import { ALPHA, fTail, tInterval } from "./inference.js";
import { covariance } from "./moments.js";
import type { Distribution, Interval, PowerLaw } from "./types.js";

export interface SizedMean extends Pick<Distribution, "count" | "mean" | "sd"> {
  readonly nodes: number;
}

/** Residuals below this are rounding. */
const EXACT_FIT = 1e-20;

/** The variance of a sum of independent terms, with Satterthwaite's degrees of freedom. */
function pooled(terms: readonly number[], points: readonly SizedMean[]): { variance: number; freedom: number } {
  const variance = sum(terms);
  return { variance, freedom: variance ** 2 / sum(terms.map((term, at) => term ** 2 / (points[at].count - 1))) };
}

function widest(intervals: readonly Interval[]): Interval | null {
  return intervals.toSorted((one, other) => one.low - other.low)[0] ?? null;
}

/**
 * Least squares of log mean on log size, over two or more rising sizes that were sampled independently.
 *
 * More trials shrink the sampling error of the slope to nothing even where the points lie on a curve. So when they
 * stray from the line by more than chance explains, the interval also answers for that scatter.
 */
export function fitPowerLaw(points: readonly SizedMean[]): PowerLaw {
  const xs = points.map(({ nodes }) => Math.log(nodes));
  const ys = points.map((point) => Math.log(point.mean));
  const slope = covariance(xs, ys) / covariance(xs, xs);
  const centre = sum(xs) / xs.length;
  const intercept = sum(ys) / ys.length - slope * centre;
  const spread = sum(xs.map((x) => (x - centre) ** 2));
  const scatter = sum(xs.map((x, at) => (ys[at] - intercept - slope * x) ** 2));
  const spare = points.length - 2;
  const sampled = points.every(({ sd }) => sd !== null);
  const intervals: Interval[] = [];
  let curved: boolean | null = null;

  if (sampled) {
    const logVariances = points.map((point) => ((point.sd as number) / point.mean) ** 2 / point.count);
    const weighted = (weight: (offset: number) => number): ReturnType<typeof pooled> =>
      pooled(
        logVariances.map((variance, at) => variance * weight(xs[at] - centre)),
        points,
      );
    const ofSlope = weighted((offset) => (offset / spread) ** 2);
    intervals.push(tInterval(slope, Math.sqrt(ofSlope.variance), ofSlope.freedom));
    if (spare > 0) {
      const chance = weighted((offset) => 1 - 1 / points.length - offset ** 2 / spread);
      const unlikely = chance.variance === 0 || fTail(scatter / chance.variance, spare, chance.freedom) < ALPHA;
      curved = scatter > EXACT_FIT && unlikely;
    }
  }
  if (spare > 0 && curved !== false) intervals.push(tInterval(slope, Math.sqrt(scatter / spare / spread), spare));

  const last = points.length - 1;
  return {
    exponent: { value: slope, interval: widest(intervals) },
    coefficient: Math.exp(intercept),
    lastExponent: (ys[last] - ys[last - 1]) / (xs[last] - xs[last - 1]),
    curved,
  };
}
