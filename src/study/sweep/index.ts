import { importOwn } from "../../own-files.js";
import type { SweepWorkerOptions, SweepWorkerResult } from "./nats/options.js";
import type { Ranking } from "./options.js";
import type { SweepSummary } from "./summary.js";

export type { Distribution, Estimate, Interval } from "../statistics/types.js";
export type { SweepOptions } from "./options.js";
export type { ScaleOptions } from "./scale/options.js";
export type { ScaleResult, ScaleRow } from "./scale/result.js";
export type { SweepCell, SweepComparison, SweepGrowth, SweepResult, SweepScenario } from "./summary.js";
export type { SweepSummary, SweepWorkerOptions, SweepWorkerResult };

/** Summarizes a sweep's folder, finished or not, without running or changing anything. */
export async function readSweep(folder: string, options: Ranking = {}): Promise<SweepSummary> {
  return (await importOwn<typeof import("./read.js")>("./read.js", import.meta.url)).readSweep(folder, options);
}

/** Runs trials for the sweeps on a NATS server, until the signal aborts. */
export async function sweepWorker(options: SweepWorkerOptions): Promise<SweepWorkerResult> {
  return (await importOwn<typeof import("./nats/worker.js")>("./nats/worker.js", import.meta.url)).runSweepWorker(
    options,
  );
}
