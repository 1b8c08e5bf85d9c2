import { availableParallelism } from "node:os";
import { checkConfigCopy } from "../../../copying.js";
import { checkInteger, usage } from "../../../errors.js";
import { checkKnown } from "../../../known-options.js";
import type { ActorTypes } from "../../../model/actor.js";
import { createActorSetup } from "../../../model/actors/setup.js";
import { type Supervision, supervisionProblem } from "../../../model/actors/supervision.js";
import { chooseSeed } from "../../../random.js";
import { shared } from "../../../shared-memory.js";
import { loadGraphFor } from "../../problem.js";
import { PROBLEM_OPTIONS, type ProblemOptions } from "../../problem-options.js";
import { everyPair, planRouter } from "../../router/router.js";
import { defaultPool, type WorkerPool } from "../../threads/pool.js";
import { loadKinds } from "../load.js";
import { ActorRun } from "./actor-run.js";
import { populationMemory } from "./balancer.js";
import type { Border, BorderRequest } from "./border.js";
import { checkEffects, type Effects } from "./effects.js";
import { idMemory } from "./ids.js";
import { placeActors } from "./placement.js";
import type { ActorModule } from "./plan.js";

/** Any actor may send to any other, so every pair of shards has a link. */
const MAX_SHARDS = 64;
const ACTORS_TO_SHARE = 20_000;
/** The most threads that a module with several kinds gets by default. */
const THREADS_FOR_KINDS = 8;

export interface ThreadOptions<Types extends ActorTypes = ActorTypes> extends Partial<ProblemOptions> {
  /** It is copied to each thread, except for what is in shared memory. */
  readonly config?: Types["config"];
  /** Default: one for each 20,000 nodes, or 8 for a module with several kinds, up to the number of cores. */
  readonly workers?: number;
  /** Carry out the effects that the actors perform, on this thread. */
  readonly effects?: Effects<Types>;
  /** For the kinds that have none of their own. Default: "fail". */
  readonly supervision?: Supervision;
  /** With "restart": each actor is restarted at once, and this many times in all. */
  readonly maxRestarts?: number;
  /** The most that the mail waiting on one thread may take. Default: 512. */
  readonly mailBudgetMb?: number;
  readonly signal?: AbortSignal;
  readonly pool?: WorkerPool;
}

export async function startActorRun<State, Types extends ActorTypes>(
  module: ActorModule,
  options: ThreadOptions<Types>,
  join?: (request: BorderRequest) => Promise<Border>,
): Promise<ActorRun<State, Types>> {
  const own = ["config", "effects", "workers", "supervision", "maxRestarts", "mailBudgetMb", "signal", "pool"] as const;
  checkKnown<typeof options & { cluster?: unknown }>("startActors", options, [...PROBLEM_OPTIONS, ...own, "cluster"]);
  const { config, effects = {}, mailBudgetMb = 512, pool = defaultPool, signal } = options;
  const supervision = supervisionOf(options);
  checkInteger("mailBudgetMb", mailBudgetMb, 1);
  const seed = chooseSeed(options.seed);
  const kinds = await loadKinds(module, config);
  checkEffects(kinds, effects);
  const graph = await loadGraphFor(kinds[0], { ...options, graph: options.graph ?? "empty:1" }, seed);
  const setup = createActorSetup(kinds[0], graph, { ...options, seed });
  checkConfigCopy(setup.config);
  const wanted = Math.max(Math.ceil(graph.nodes / ACTORS_TO_SHARE), kinds.length > 1 ? THREADS_FOR_KINDS : 1);
  const fitting = Math.min(wanted, availableParallelism(), MAX_SHARDS);
  // What several threads had stored might not be a state that they were ever in together.
  const stores = join !== undefined && kinds[0].durable.length > 0;
  const workers = checkInteger("workers", options.workers ?? (stores ? 1 : fitting), 1, MAX_SHARDS);
  if (stores && workers > 1) usage("in a cluster, actors with durable keys run on one thread a process: add processes");
  const border = await join?.({ actor: kinds[0], setup, mailBudgetMb, signal });
  const site = border?.site;
  const placement = placeActors(graph, workers, site);
  const memory = {
    router: planRouter(workers + 1, everyPair(workers + 1)),
    issued: idMemory(workers),
    populations: populationMemory(placement.bounds, workers),
    permit: shared(Float64Array, 2),
  };
  const plan = { module, setup, supervision, mailBudgetMb, site, ...placement, ...memory };
  const names = kinds.map(({ name }) => name);
  return new ActorRun<State, Types>(plan, { names, effects, border, pool, signal }).open();
}

function supervisionOf({
  supervision = "fail",
  maxRestarts,
}: Pick<ThreadOptions, "supervision" | "maxRestarts">): Supervision {
  const problem = supervisionProblem(supervision);
  if (problem) usage(problem);
  if (maxRestarts === undefined) return supervision;
  checkInteger("maxRestarts", maxRestarts, 0, 1000_000_000);
  if (typeof supervision === "object") usage("put maxRestarts inside the supervision object");
  return supervision === "restart" ? { maxRestarts, withinMs: Number.POSITIVE_INFINITY, backoffMs: 0 } : supervision;
}
