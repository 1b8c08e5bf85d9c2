import { type CoppiceError, usage } from "../../errors.js";
import { workerCount } from "../../runtime/threads/worker-group.js";
import { Analysis } from "./analysis.js";
import { inputsOf } from "./batch.js";
import { codeOf, pathsOf } from "./code.js";
import { gridOf, namesOf } from "./grid.js";
import type { Inputs } from "./inputs.js";
import {
  createManifest,
  readManifest,
  replaceManifest,
  requireNotExtended,
  requireSameEngine,
  requireSameFiles,
  requireSameGrid,
  requireStillNew,
} from "./manifest.js";
import type { SweepOptions } from "./options.js";
import { checkGridSize, measuredColumns, type Plan } from "./plan.js";
import { TrialPool } from "./pool.js";
import { type Executor, runRows } from "./schedule.js";
import type { SweepResult } from "./summary.js";
import { writeTables } from "./tables.js";
import { readTrials, TrialsWriter } from "./trials-file.js";

/** Runs or resumes a sweep, and writes all but its report. */
export async function runSweep(options: SweepOptions): Promise<SweepResult> {
  const began = performance.now();
  const names = namesOf(options);
  const { out, signal } = options;
  if (typeof out !== "string" || out === "") usage("a sweep needs a folder for its results");
  signal?.throwIfAborted();
  const stored = await readManifest(out);
  const code = codeOf(names, options.inits);
  const pool = TrialPool.take(
    options.nats === undefined ? workerCount(options.workers, false) : 1,
    pathsOf(code.modules),
  );
  const stop = (): Promise<void> => pool.close();
  signal?.addEventListener("abort", stop);
  try {
    const kind = await pool.run("kindOf", [names.protocol, code.modules, pool.paths]);
    const grid = gridOf(options, names, kind, stored?.grid);
    checkGridSize(grid);
    if (stored) requireSameGrid(out, stored.grid, grid, options.extend);
    const { survey, inputs } = await pool.run("survey", [grid, code.modules, pool.paths]);
    await pool.run("probe", [{ grid, survey, code }, pool.paths, inputs]).catch((error: CoppiceError) => {
      // A state that kills its thread is for the trials that reach it to report.
      if (error.code !== "WORKER_FAILED") throw error;
    });
    const { analysis, resumed } = await fill({ grid, survey, code }, stored, inputs, pool, options);
    const summary = analysis.summary(options.better);
    await writeTables(out, summary);
    return { ...summary, out, resumed, seconds: (performance.now() - began) / 1000 };
  } catch (error) {
    signal?.throwIfAborted();
    throw error;
  } finally {
    signal?.removeEventListener("abort", stop);
    await pool.release();
  }
}

/** Brings trials.csv to its full length. The folder is left untouched until nothing remains to refuse. */
async function fill(
  fresh: Plan,
  stored: Plan | undefined,
  inputs: Inputs,
  pool: TrialPool,
  options: SweepOptions,
): Promise<{ analysis: Analysis; resumed: number }> {
  const { out, signal } = options;
  if (stored) requireSameFiles(out, stored, fresh);
  else await requireStillNew(out);
  const plan = stored ? { ...stored, grid: { ...stored.grid, trials: fresh.grid.trials } } : fresh;
  const measured = measuredColumns(plan.survey, options.metric);
  const analysis = new Analysis(plan, measured);
  const { rows: resumed, bytes } = await readTrials(out, plan, measured, (rows) => analysis.add(rows), signal);
  if (analysis.trials === plan.grid.trials) return { analysis, resumed };
  requireSameEngine(out, plan, fresh);

  const queue =
    options.nats === undefined
      ? undefined
      : await (await import("./nats/queue.js")).openQueue(options.nats, plan.code, inputs, options);
  let writer: TrialsWriter | undefined;
  try {
    if (!stored) createManifest(out, plan);
    else if (stored.grid.trials < plan.grid.trials) await replaceManifest(out, plan);
    writer = new TrialsWriter(out, plan.survey.columns, bytes);
    options.onProgress?.(resumed, analysis.cells * plan.grid.trials);
    for await (const rows of runRows(plan, measured, resumed, queue ?? localExecutor(pool, inputs), options)) {
      writer.write(rows.text);
      analysis.add(rows);
    }
    await requireNotExtended(out, plan);
    writer.finish();
    return { analysis, resumed };
  } finally {
    writer?.close();
    await queue?.close();
  }
}

function localExecutor(pool: TrialPool, inputs: Inputs): Executor {
  return {
    lanes: pool.threads,
    batchSeconds: 0.05,
    run(batch) {
      const needed = Object.fromEntries(inputsOf(batch).map((digest) => [digest, inputs[digest]]));
      return pool.run("runBatch", [batch, pool.paths, needed]);
    },
  };
}
