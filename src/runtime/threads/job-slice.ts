import { setImmediate } from "node:timers/promises";
import { requireOngoing } from "./thread-lease.js";

/** What one thread needs to do its part of a job beside the others. The arrays are shared. */
export interface JobSlice {
  readonly worker: number;
  readonly workers: number;
  /** GAUGES numbers for each worker, in which it shows how far it has come. */
  readonly gauges: Float64Array;
  /** Hands out the pieces of the job. */
  readonly tickets: Int32Array;
  /** Not zero once nobody waits for the result. */
  readonly ended: Int32Array;
}

export const GAUGES = 3;
const TURN_MS = 10;

/** Returns a function to await often in a long computation: it lets the thread's event loop turn now and then. */
export function pacer(onTurn?: () => void): () => Promise<void> | undefined {
  let due = performance.now() + TURN_MS;
  return () => {
    if (performance.now() < due) return undefined;
    onTurn?.();
    return setImmediate().then(() => {
      due = performance.now() + TURN_MS;
    });
  };
}

export function showGauges(
  { worker, gauges, ended }: JobSlice,
  first: number,
  second: number = 0,
  third: number = 0,
): void {
  requireOngoing(ended);
  gauges[worker * GAUGES] = first;
  gauges[worker * GAUGES + 1] = second;
  gauges[worker * GAUGES + 2] = third;
}
