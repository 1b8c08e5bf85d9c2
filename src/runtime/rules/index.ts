import { importOwn } from "../../own-files.js";
import type { RunResult } from "./options.js";
import type { SimulateOptions } from "./simulate.js";
import type { RunSummary } from "./summary.js";

export type { AssumedConstant, Assumptions } from "../../model/assumptions.js";
export type { Move } from "../trace/format.js";
export type { Fault } from "./fault-kinds.js";
export type { Recovery, RunEvents, RunOptions, RunResult } from "./options.js";
export { type RunHandle, run } from "./run.js";
export type { StartFunction, StartingNode } from "./start.js";
export type { Activity, RuleSample, WorkerSummary } from "./summary.js";
export type { RunSummary, SimulateOptions };

/** Runs a protocol on the calling thread, as `run` does on one worker. It takes definitions as well as paths. */
export async function simulate(options: SimulateOptions): Promise<RunResult> {
  return (await importOwn<typeof import("./simulate.js")>("./simulate.js", import.meta.url)).simulate(options);
}
