import { availableParallelism, cpus } from "node:os";
import { CoppiceError, checkInteger } from "../../../errors.js";
import { checkKnown } from "../../../known-options.js";
import { chooseSeed } from "../../../random.js";
import { loadProtocol } from "../../../runtime/rules/definitions.js";
import { checkMoveOptions } from "../../../runtime/rules/leg.js";
import { loadGraphFor } from "../../../runtime/rules/problem.js";
import { run } from "../../../runtime/rules/run.js";
import { MAX_WORKERS, WorkerPool } from "../../../runtime/threads/pool.js";
import { engineCode } from "../code.js";
import type { Axis } from "../options.js";
import { defaultBudget } from "../plan.js";
import { claimFolder, writeScaleFiles } from "./files.js";
import { MEASURING, PROBLEM, RUNNING, type ScaleOptions } from "./options.js";
import type { ScaleResult } from "./result.js";
import { scaleRow, type Timing, timingOf } from "./rows.js";

const DEFAULT_COSTS_US = [0, 0.1, 1, 10];
/** A default cost is left out if it would add more than this to each run. */
const LONGEST_DEFAULT_SECONDS = 2;
const MAX_RUNS = 100_000;

function rising(name: string, axis: Axis<number>): number[] {
  const values = [...new Set([axis].flat())].sort((one, other) => one - other);
  if (values.length === 0) throw new CoppiceError("USAGE", `the list of ${name} is empty`);
  return values;
}

function workerCounts(given: Axis<number> | undefined, nodes: number): number[] {
  const most = Math.min(nodes, MAX_WORKERS);
  const cores = Math.min(availableParallelism(), most);
  const powers = Array.from({ length: Math.floor(Math.log2(cores)) }, (_, power) => 2 << power);
  const counts = rising("worker counts", [1, given ?? [...powers, cores]].flat());
  return counts.map((count) => checkInteger("a worker count", count, 1, most));
}

/** Times one problem on each number of workers, one run at a time, and writes all but the report. */
export async function runScale(options: ScaleOptions): Promise<ScaleResult> {
  checkKnown("scale", options, [...PROBLEM, ...RUNNING, ...MEASURING]);
  const { out, onProgress, workers: _counts, moveCostsUs, repeats = 10, warmups = 2, ...problem } = options;
  checkInteger("repeats", repeats, 1, MAX_RUNS);
  checkInteger("warmups", warmups, 0, MAX_RUNS);
  const asked = moveCostsUs === undefined ? undefined : rising("move costs", moveCostsUs);
  for (const moveCostUs of asked ?? []) checkMoveOptions({ moveCostUs });
  const seed = chooseSeed(options.seed);
  const graph = await loadGraphFor(await loadProtocol(options.protocol), options, seed);
  const counts = workerCounts(options.workers, graph.nodes);
  if (out !== undefined) claimFolder(out, options);

  // The graph is loaded once: a file may be a pipe, and its constants already have their own names.
  const { spanningTree, constants, ...rest } = problem;
  const pool = new WorkerPool({ keep: Math.max(...counts) + 1 });
  const fixed = { ...rest, graph, seed, pool };
  try {
    const budget = options.maxMoves ?? defaultBudget(graph.nodes);
    const { protocol, policy, moves, converged } = await run({ ...fixed, workers: 1, maxMoves: budget });
    // Workers contend for a budget, which would show in their times. A problem that has converged needs none.
    const maxMoves = converged ? options.maxMoves : budget;
    const costs = asked ?? DEFAULT_COSTS_US.filter((cost) => (cost * moves) / 1e6 <= LONGEST_DEFAULT_SECONDS);
    const total = costs.length * counts.length * (warmups + repeats);
    const timings = costs.map(() => counts.map((): Timing[] => []));
    let done = 0;
    for (const [row, cost] of costs.entries()) {
      for (let repeat = 1 - warmups; repeat <= repeats; repeat++) {
        // The order rotates, so that no count always runs after the same other.
        for (let turn = 0; turn < counts.length; turn++) {
          const column = (turn + repeat + warmups) % counts.length;
          const result = await run({ ...fixed, workers: counts[column], moveCostUs: cost, maxMoves });
          if (repeat > 0) timings[row][column].push(timingOf(cost, repeat, result));
          onProgress?.(++done, total);
        }
      }
    }
    const rows = timings.flatMap((byCount) => byCount.map((runs) => scaleRow(runs, byCount[0])));
    const result: ScaleResult = {
      protocol,
      policy,
      graph: typeof options.graph === "string" || options.graph instanceof URL ? String(options.graph) : "a graph",
      nodes: graph.nodes,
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
