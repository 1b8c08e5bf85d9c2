import { availableParallelism } from "node:os";
import { CoppiceError, checkInteger } from "../../../errors.js";
import { checkKnown } from "../../../known-options.js";
import type { ActorTypes } from "../../../model/actor.js";
import { createActorSetup } from "../../../model/actors/setup.js";
import { chooseSeed } from "../../../random.js";
import { planRouter } from "../../router/router.js";
import { loadGraphFor, PROBLEM_OPTIONS, type ProblemOptions } from "../../rules/problem.js";
import { defaultPool, type WorkerPool } from "../../threads/pool.js";
import { loadActorModule } from "../load.js";
import { ActorRun } from "./actor-run.js";
import { placeActors } from "./placement.js";
import type { ActorModule, Supervision } from "./plan.js";

/** Any actor may send to any other, so every pair of shards has a link. */
const MAX_SHARDS = 64;
const ACTORS_TO_SHARE = 20_000;

export interface ActorRunOptions<Types extends ActorTypes = ActorTypes> extends ProblemOptions {
  /** It is copied to each thread, except for what is in shared memory. */
  readonly config?: Types["config"];
  /** Default: one for each 20,000 actors, up to the number of cores. */
  readonly workers?: number;
  /** Default: "fail". */
  readonly supervision?: Supervision;
  /** An actor that throws once more than this fails the run. Default: 10. */
  readonly maxRestarts?: number;
  /** The most that the mail waiting on one thread may take. Default: 512. */
  readonly mailBudgetMb?: number;
  readonly signal?: AbortSignal;
  readonly pool?: WorkerPool;
}

export async function startActorRun<State, Types extends ActorTypes>(
  module: ActorModule,
  options: ActorRunOptions<Types>,
): Promise<ActorRun<State, Types>> {
  const safeguards = ["supervision", "maxRestarts", "mailBudgetMb"] as const;
  checkKnown("startActors", options, [...PROBLEM_OPTIONS, "config", "workers", ...safeguards, "signal", "pool"]);
  const { config, supervision = "fail", maxRestarts = 10, mailBudgetMb = 512, pool = defaultPool, signal } = options;
  if (!["fail", "stop", "restart"].includes(supervision)) {
    throw new CoppiceError("USAGE", `supervision must be fail, stop or restart, not ${supervision}`);
  }
  checkInteger("maxRestarts", maxRestarts, 0, 1000_000_000);
  checkInteger("mailBudgetMb", mailBudgetMb, 1);
  const seed = chooseSeed(options.seed);
  const actor = await loadActorModule(module, config);
  const graph = await loadGraphFor(actor, options, seed);
  const setup = createActorSetup(actor, graph, { ...options, seed });
  const fitting = Math.min(Math.ceil(graph.nodes / ACTORS_TO_SHARE), availableParallelism(), MAX_SHARDS);
  const workers = checkInteger("workers", options.workers ?? fitting, 1, Math.min(graph.nodes, MAX_SHARDS));
  const pairs: [number, number][] = [];
  for (let one = 0; one < workers; one++) for (let other = one + 1; other <= workers; other++) pairs.push([one, other]);
  const router = planRouter(workers + 1, pairs);
  const settings = { module, setup, supervision, maxRestarts, mailBudgetMb };
  return new ActorRun<State, Types>({ ...settings, ...placeActors(graph, workers), router }, pool, signal).open();
}
