import { CoppiceError } from "../../errors.js";
import { type Batch, batchOf, failure, type Rows, rowsOf } from "./batch.js";
import type { SweepOptions } from "./options.js";
import { type Plan, scenariosOf } from "./plan.js";

/** Where batches run. */
export interface Executor {
  /** How many it can run at once just now. */
  readonly lanes: number;
  /** The work that makes a batch worth sending. */
  readonly batchSeconds: number;
  /** Rejects with `WORKER_FAILED` if the batch killed its thread. Any other error ends the sweep. */
  run(batch: Batch): Promise<Rows>;
}

export const MAX_BATCH_ROWS = 2000;
/** How far later rows may run ahead of a slow one, which they wait for in memory. */
const MAX_ROWS_AHEAD = 200_000;
/** Lanes can appear while no batch ends. */
const RECHECK_MS = 250;

/** Runs the rows from `from` on, and yields them in order, whatever the order in which they finish. */
export async function* runRows(
  plan: Plan,
  measured: readonly string[],
  from: number,
  executor: Executor,
  { signal, onProgress }: Pick<SweepOptions, "signal" | "onProgress">,
): AsyncIterable<Rows> {
  const scenarios = scenariosOf(plan);
  const cells = scenarios.length * plan.survey.contenders.length;
  const total = cells * plan.grid.trials;
  /** The recent seconds a trial in each cell; 0 until one has run. */
  const costs = new Float64Array(cells);
  const finished = new Map<number, Rows[]>();
  let [sent, done, yielded, running] = [from, from, from, 0];
  let failed: { readonly error: unknown } | undefined;
  let wake = (): void => {};

  const nextCount = (): number => {
    const { batchSeconds, lanes } = executor;
    const cost = (offset: number): number => costs[(sent + offset) % cells] || batchSeconds;
    // Batches shrink toward the end, so that all lanes finish together, but not so far that sending is all they cost.
    const share = (total - sent) / (2 * lanes);
    let count = 1;
    for (let seconds = cost(0); count < Math.min(MAX_BATCH_ROWS, total - sent); count++) {
      seconds += cost(count);
      if (seconds > (count < share ? batchSeconds : batchSeconds / 20)) break;
    }
    return count;
  };

  /** Halves a batch until the trial that kills its thread stands alone, and records that one as failed. */
  const attempt = async (first: number, count: number): Promise<Rows[]> => {
    const batch = batchOf(plan, scenarios, measured, first, count);
    try {
      return [await executor.run(batch)];
    } catch (error) {
      if (!(error instanceof CoppiceError && error.code === "WORKER_FAILED")) throw error;
      if (count === 1) return [rowsOf(batch, [failure(error.message)], [executor.batchSeconds])];
      const half = Math.floor(count / 2);
      return [...(await attempt(first, half)), ...(await attempt(first + half, count - half))];
    }
  };

  const launch = async (first: number, count: number): Promise<void> => {
    running++;
    try {
      const parts = await attempt(first, count);
      let row = first;
      for (const { seconds } of parts) {
        for (const taken of seconds) {
          const cell = row++ % cells;
          costs[cell] = costs[cell] === 0 ? taken : 0.75 * costs[cell] + 0.25 * taken;
        }
      }
      finished.set(first, parts);
      done += count;
    } catch (error) {
      failed ??= { error };
    }
    running--;
    wake();
  };

  const alarm = (): void => wake();
  const timer = setInterval(alarm, RECHECK_MS);
  signal?.addEventListener("abort", alarm);
  try {
    while (yielded < total) {
      signal?.throwIfAborted();
      if (failed) throw failed.error;
      while (running < 2 * executor.lanes && sent < Math.min(total, yielded + MAX_ROWS_AHEAD)) {
        const count = nextCount();
        void launch(sent, count);
        sent += count;
      }
      if (!finished.has(yielded)) await new Promise<void>((resolve) => (wake = resolve));
      for (let parts = finished.get(yielded); parts; parts = finished.get(yielded)) {
        finished.delete(yielded);
        for (const rows of parts) yielded += rows.seconds.length;
        yield* parts;
      }
      onProgress?.(done, total);
    }
  } finally {
    clearInterval(timer);
    signal?.removeEventListener("abort", alarm);
  }
}
