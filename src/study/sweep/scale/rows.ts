import { sum } from "../../../sums.js";
import { Pairs } from "../../statistics/pairs.js";
import { Sample } from "../../statistics/sample.js";
import type { Distribution, Interval } from "../../statistics/types.js";
import type { ScaleRow } from "./result.js";

/** What one run took. */
export type Measure = {
  readonly status: string;
  readonly seconds: number;
  /** These three are a rule protocol's. */
  readonly moves?: number;
  readonly cutEdges?: number;
  readonly permitWaits?: number;
  /** Summed over the workers. */
  readonly busySeconds: number;
  readonly idleSeconds: number;
  readonly blockedSeconds: number;
};

export type Timing = { readonly moveCostUs: number; readonly workers: number; readonly repeat: number } & Measure;

/** A few noisy runs can stretch an interval below zero, where no time, count or speed-up lies. */
function notBelowZero(interval: Interval | null): Interval | null {
  return interval && { low: Math.max(0, interval.low), high: interval.high };
}

/** Both lists are by repetition. Runs of one repetition are close in time, so pairing them cancels drift. */
export function scaleRow(timings: readonly Timing[], onOneWorker: readonly Timing[]): ScaleRow {
  const [{ moveCostUs, workers, cutEdges = 0 }] = timings;
  const succeeded = ({ status }: Timing): boolean => status === "converged";
  const good = timings.filter(succeeded);
  const distribution = (figure: "seconds" | "moves" | "permitWaits"): Distribution | null => {
    const sample = new Sample();
    for (const timing of good) if (timing[figure] !== undefined) sample.add(timing[figure]);
    const found = sample.distribution();
    return found && { ...found, meanInterval: notBelowZero(found.meanInterval) };
  };
  const pairs = new Pairs();
  for (const [repeat, timing] of timings.entries()) {
    if (succeeded(timing) && succeeded(onOneWorker[repeat])) pairs.add(onOneWorker[repeat].seconds, timing.seconds);
  }
  const ratio = pairs.test()?.ratio;
  const [busy, idle, blocked] = (["busySeconds", "idleSeconds", "blockedSeconds"] as const).map((kind) =>
    sum(good.map((timing) => timing[kind])),
  );
  const all = busy + idle + blocked;
  return {
    moveCostUs,
    workers,
    converged: good.length,
    cutEdges,
    seconds: distribution("seconds"),
    speedUp: ratio ? { value: ratio.value, interval: workers === 1 ? null : notBelowZero(ratio.interval) } : null,
    moves: distribution("moves"),
    permitWaits: distribution("permitWaits"),
    shares: all > 0 ? { busy: busy / all, idle: idle / all, blocked: blocked / all } : null,
  };
}
