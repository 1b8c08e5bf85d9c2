import { usage } from "../../../errors.js";
import { checkKnown } from "../../../known-options.js";
import { loadProtocol } from "../../../runtime/definitions.js";
import { loadGraphFor } from "../../../runtime/problem.js";
import { run } from "../../../runtime/rules/run.js";
import { MAX_WORKERS, type WorkerPool } from "../../../runtime/threads/pool.js";
import { sum, sumOf } from "../../../sums.js";
import { defaultBudget } from "../plan.js";
import { MEASURING, PROBLEM, RUNNING, type ScaleOptions } from "./options.js";
import type { Measure } from "./rows.js";
import type { Rehearsed, Subject } from "./subject.js";

const DEFAULT_COSTS_US = [0, 0.1, 1, 10];
/** A default cost is left out if it would add more than this to each run. */
const LONGEST_DEFAULT_SECONDS = 2;

export async function ruleSubject(options: ScaleOptions, seed: number): Promise<Subject> {
  checkKnown("scale", options, [...PROBLEM, ...RUNNING, "moveCostsUs", ...MEASURING]);
  const graph = await loadGraphFor(await loadProtocol(options.protocol), options, seed);
  // The graph is loaded once: a file may be a pipe, and its constants already have their own names.
  const { protocol, params } = options;
  const running = Object.fromEntries(RUNNING.map((name) => [name, options[name]]));

  async function rehearse(pool: WorkerPool): Promise<Rehearsed> {
    const fixed = { ...running, protocol, params, graph, seed, pool };
    const budget = options.maxMoves ?? defaultBudget(graph.nodes);
    const first = await run({ ...fixed, workers: 1, maxMoves: budget });
    // Workers contend for a budget, which would show in their times. A problem that has converged needs none.
    const maxMoves = first.converged ? options.maxMoves : budget;
    const affordable = DEFAULT_COSTS_US.filter((cost) => (cost * first.moves) / 1e6 <= LONGEST_DEFAULT_SECONDS);
    const time = async (count: number, moveCostUs: number): Promise<Measure> => {
      const result = await run({ ...fixed, workers: count, moveCostUs, maxMoves });
      const { stopped: status, seconds, moves, cutEdges, workers, serial } = result;
      if (serial) usage(`this run keeps to one worker, since ${serial}`);
      const spent = (kind: "busy" | "idle" | "blocked"): number => sum(workers.map((worker) => worker.seconds[kind]));
      const permitWaits = sumOf(workers, "permitWaits");
      return {
        status,
        seconds: seconds.run,
        moves,
        cutEdges,
        permitWaits,
        busySeconds: spent("busy"),
        idleSeconds: spent("idle"),
        blockedSeconds: spent("blocked"),
      };
    };
    return {
      facts: { protocol: first.protocol, policy: first.policy },
      costsUs: options.network ? [0] : affordable,
      time,
    };
  }

  return { nodes: graph.nodes, maxWorkers: MAX_WORKERS, rehearse };
}
