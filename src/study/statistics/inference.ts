import { betainc, betaincinv } from "../../bundled/statistics.js";
import type { Estimate, Interval } from "./types.js";

/** One less the confidence of every interval. */
export const ALPHA = 0.05;
/** The standard normal quantile at 1 − ALPHA / 2. */
const Z = 1.959963984540054;

export function criticalT(freedom: number): number {
  // t² / (t² + freedom) has a beta distribution.
  const share = betaincinv(1 - ALPHA, 1 / 2, freedom / 2);
  return Math.sqrt((freedom * share) / (1 - share));
}

export function tInterval(value: number, standardError: number, freedom: number): Interval {
  const margin = standardError === 0 ? 0 : criticalT(freedom) * standardError;
  return { low: value - margin, high: value + margin };
}

/** The chance of an F this large. Taking the tail itself, not one less the rest, keeps small chances accurate. */
export function fTail(f: number, numerator: number, denominator: number): number {
  return betainc(denominator / (denominator + numerator * f), denominator / 2, numerator / 2);
}

/** Wilson's interval, which stays honest when every trial succeeds. */
export function proportion(successes: number, trials: number): Estimate {
  const centre = (successes + Z ** 2 / 2) / (trials + Z ** 2);
  const margin = (Z * Math.sqrt((successes * (trials - successes)) / trials + Z ** 2 / 4)) / (trials + Z ** 2);
  const interval = { low: successes === 0 ? 0 : centre - margin, high: successes === trials ? 1 : centre + margin };
  return { value: successes / trials, interval };
}

/** The largest k for which the kth values from each end enclose the median with the confidence asked; 0 if none. */
export function medianDepth(count: number): number {
  let depth = Math.min(Math.ceil((count - Z * Math.sqrt(count)) / 2) + 2, Math.floor(count / 2));
  // The chance that fewer than `depth` of the values lie below the median.
  while (depth > 0 && betainc(0.5, count - depth + 1, depth) > ALPHA / 2) depth--;
  return depth;
}

/** Holm's step-down correction: the chance of any false finding among these is at most the level applied to them. */
export function holm(ps: readonly number[]): number[] {
  const adjusted = new Array<number>(ps.length);
  let floor = 0;
  for (const [rank, index] of [...ps.keys()].sort((one, other) => ps[one] - ps[other]).entries()) {
    floor = Math.max(floor, Math.min(1, (ps.length - rank) * ps[index]));
    adjusted[index] = floor;
  }
  return adjusted;
}
