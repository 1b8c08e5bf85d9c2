import { availableParallelism, cpus } from "node:os";
import { checkInteger, usage } from "../../../errors.js";
import { chooseSeed } from "../../../random.js";
import { isActor } from "../../../runtime/definitions.js";
import { isNamed } from "../../../runtime/modules.js";
import { checkMoveOptions } from "../../../runtime/rules/options.js";
import { WorkerPool } from "../../../runtime/threads/pool.js";
import { engineCode } from "../code.js";
import type { Axis } from "../options.js";
import { actorSubject } from "./actors.js";
import { claimFolder, writeScaleFiles } from "./files.js";
import type { ScaleOptions } from "./options.js";
import type { ScaleResult } from "./result.js";
import { scaleRow, type Timing } from "./rows.js";
import { ruleSubject } from "./rules.js";

const MAX_RUNS = 100_000;

function rising(name: string, axis: Axis<number>): number[] {
  const values = [...new Set([axis].flat())].sort((one, other) => one - other);
  if (values.length === 0) usage(`the list of ${name} is empty`);
  return values;
}

function workerCounts(given: Axis<number> | undefined, most: number): number[] {
  const cores = Math.min(availableParallelism(), most);
  const powers = Array.from({ length: Math.floor(Math.log2(cores)) }, (_, power) => 2 << power);
  const counts = rising("worker counts", [1, given ?? [...powers, cores]].flat());
  return counts.map((count) => checkInteger("a worker count", count, 1, most));
}

/** Times one problem on each number of workers, one run at a time, and writes all but the report. */
export async function runScale(options: ScaleOptions): Promise<ScaleResult> {
  const { out, onProgress, moveCostsUs, repeats = 10, warmups = 2 } = options;
  if (!isNamed(options.protocol)) usage("scale runs on workers, so give its protocol by name or by its module's path");
  checkInteger("repeats", repeats, 1, MAX_RUNS);
  checkInteger("warmups", warmups, 0, MAX_RUNS);
  const asked = moveCostsUs === undefined ? undefined : rising("move costs", moveCostsUs);
  for (const moveCostUs of asked ?? []) checkMoveOptions({ moveCostUs });
  const seed = chooseSeed(options.seed);
  const subject = await ((await isActor(options.protocol)) ? actorSubject : ruleSubject)(options, seed);
  const counts = workerCounts(options.workers, Math.min(subject.nodes, subject.maxWorkers));
  if (out !== undefined) claimFolder(out, options);

  const pool = new WorkerPool({ keep: Math.max(...counts) + 1 });
  try {
    const { facts, costsUs, time } = await subject.rehearse(pool);
    const costs = asked ?? costsUs;
    const total = costs.length * counts.length * (warmups + repeats);
    const timings = costs.map(() => counts.map((): Timing[] => []));
    let done = 0;
    for (const [row, cost] of costs.entries()) {
      for (let repeat = 1 - warmups; repeat <= repeats; repeat++) {
        // The order rotates, so that no count always runs after the same other.
        for (let turn = 0; turn < counts.length; turn++) {
          const column = (turn + repeat + warmups) % counts.length;
          const workers = counts[column];
          const measure = await time(workers, cost);
          if (repeat > 0) timings[row][column].push({ moveCostUs: cost, workers, repeat, ...measure });
          onProgress?.(++done, total);
        }
      }
    }
    const rows = timings.flatMap((byCount) => byCount.map((runs) => scaleRow(runs, byCount[0])));
    const result: ScaleResult = {
      ...facts,
      graph: isNamed(options.graph) ? String(options.graph) : "a graph",
      nodes: subject.nodes,
      seed,
      repeats,
      warmups,
      converged: rows.every(({ converged }) => converged === repeats),
      machine: {
        cores: availableParallelism(),
        cpu: `${cpus()[0]?.model ?? "unknown"} (${process.arch})`,
        node: process.version,
        coppice: engineCode().version,
      },
      rows,
    };
    if (out !== undefined) await writeScaleFiles(out, options, result, timings.flat(2));
    return result;
  } finally {
    await pool.close();
  }
}
