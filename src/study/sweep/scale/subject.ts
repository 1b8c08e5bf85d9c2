import type { WorkerPool } from "../../../runtime/threads/pool.js";
import type { ScaleResult } from "./result.js";
import type { Measure } from "./rows.js";

/** A problem that has been loaded, and can be timed. */
export interface Subject {
  readonly nodes: number;
  readonly maxWorkers: number;
  /** Runs it once, to learn what the timed runs need. */
  rehearse(pool: WorkerPool): Promise<Rehearsed>;
}

export interface Rehearsed {
  readonly facts: Pick<ScaleResult, "protocol" | "policy" | "events" | "model">;
  /** The move costs to try, unless others were asked for. */
  readonly costsUs: readonly number[];
  time(workers: number, moveCostUs: number): Promise<Measure>;
}
