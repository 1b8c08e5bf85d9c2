import { withDraft } from "../../../draft.js";
import { checkInteger, usage } from "../../../errors.js";
import { checkKnown } from "../../../known-options.js";
import type { ParamValues } from "../../../model/params.js";
import { ownModule } from "../../../own-files.js";
import { chooseSeed } from "../../../random.js";
import { splitPolicy } from "../../../runtime/definitions.js";
import { requireDistinctFiles } from "../../../runtime/distinct-files.js";
import { isNamed, pinned, portable } from "../../../runtime/modules.js";
import { graphName } from "../../../runtime/rules/assumptions.js";
import { type WorkerGroup, withWorkers, workerCount } from "../../../runtime/threads/worker-group.js";
import { shared } from "../../../shared-memory.js";
import { sum, sumOf } from "../../../sums.js";
import { CHECK_OPTIONS, faultBounds } from "../actor-check.js";

import type { Plan } from "./campaign.js";
import type { Tally, Totals } from "./jobs.js";
import type { FuzzOptions, FuzzResult } from "./options.js";

type Jobs = typeof import("./jobs.js");

const DEFAULT_RUNS = 20_000;
const MOST_RUNS = 2_000_000_000;
/** No one policy finds every kind of bug soonest. */
const TURNS = ["pct", "random", "time"];
const OWN_OPTIONS = ["runs", "maxSteps", "policy", "policyParams", "delay", "workers", "pool", "onProgress"] as const;

function policiesOf({ policy, policyParams }: FuzzOptions): Pick<Plan, "policies"> & { policyParams?: ParamValues } {
  if (policy === undefined && policyParams) usage("policyParams need a policy");
  if (policy === undefined) return { policies: TURNS };
  const { source, params } = splitPolicy(policy);
  return { policies: [pinned(source)], policyParams: { ...params, ...policyParams } };
}

function totalsOf(tallies: readonly Tally[]): Totals {
  const names = ["steps", "drops", "duplicates", "crashes", "cutOff"] as const;
  return Object.fromEntries(names.map((name) => [name, sumOf(tallies, name)])) as Totals;
}

export async function fuzz(options: FuzzOptions): Promise<FuzzResult> {
  checkKnown("fuzz", options, [...CHECK_OPTIONS, ...OWN_OPTIONS]);
  const began = performance.now();
  const { format, spanningTree, constants, params, config, delay = "exponential:10", trace, onProgress } = options;
  const total = checkInteger("runs", options.runs ?? DEFAULT_RUNS, 1, MOST_RUNS);
  const maxSteps = options.maxSteps === undefined ? undefined : checkInteger("maxSteps", options.maxSteps, 1);
  const [actor, seed] = [pinned(options.actor) as Plan["actor"], chooseSeed(options.seed)];
  const given = { actor, seed, params, config, delay, ...faultBounds(options), ...policiesOf(options) };
  const local = [options.actor, options.policy ?? ""].some((source) => !isNamed(source));
  const workers = Math.min(total, workerCount(options.workers, local));
  requireDistinctFiles([trace], [options.actor, options.graph, options.policy]);
  const url = ownModule("./jobs.js", import.meta.url);
  return withDraft(trace, (draft) =>
    withWorkers(url, { ...options, local }, async (group: WorkerGroup<Jobs>) => {
      const problem = { graph: portable(options.graph), format, spanningTree, constants };
      // The others load the actor meanwhile.
      const [graph] = await group.together(workers, (jobs, { worker }) =>
        jobs.load(actor, worker === 0 ? problem : undefined, seed),
      );
      const plan = { ...given, graph } as Plan;
      const lengths = await group.worker(0).measure(plan, maxSteps);
      const limit = shared(Int32Array, 1).fill(total);
      const tallies = await group.together(
        workers,
        (jobs, slice) => jobs.search(plan, lengths, limit, slice),
        onProgress && ((gauges) => onProgress({ runs: sum(gauges.map(([runs]) => runs)), total })),
      );
      const [failed, runs, totals] = [limit[0] < total, Math.min(total, limit[0] + 1), totalsOf(tallies)];
      const unmet = failed
        ? undefined
        : tallies[0].unmet.find((name) => tallies.every(({ unmet }) => unmet.includes(name)));
      const ending = { runs, failed, unmet, noneEnded: totals.cutOff === total, ended: group.lease.ended };
      const conclusion = await group.worker(0).conclude(plan, lengths, ending, graphName(options), draft);
      return { ...conclusion, runs, ...(!failed && { totals }), workers, seconds: (performance.now() - began) / 1000 };
    }),
  );
}
