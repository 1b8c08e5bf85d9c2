// Runs the shards of a simulation in turns, between which the caller hears what happened and may abort.

import { availableParallelism } from "node:os";
import { checkConfigCopy } from "../../../copying.js";
import type { DefinedActor } from "../../../model/actor.js";
import { ownModule } from "../../../own-files.js";
import { type PackedError, unpackError } from "../../../packed-error.js";
import { sumOf } from "../../../sums.js";
import type { ActorModule } from "../../actors/threads/plan.js";
import { everyPair, planRouter } from "../../router/router.js";
import { withWorkers } from "../../threads/worker-group.js";
import type { SimulationOptions } from "../options.js";
import type * as Job from "./job.js";
import { compareKeys, JournalReader, type Listeners } from "./journal.js";
import { MAX_SHARDS, type SimulationPlan } from "./plan.js";
import { type Ending, type Failure, isLast, ShardRun, type TurnReport } from "./shard-run.js";

const NODES_WORTH_A_SHARD = 1024;
const OWN_TURN_MS = 10;
const WORKER_TURN_MS = 250;
const COUNTS = ["events", "messages", "lost", "duplicated", "undelivered", "waitedMs"] as const;

export interface Hooks extends Listeners, Pick<SimulationOptions, "onProgress" | "signal" | "pool"> {}

export type Task = Pick<SimulationPlan, "setup" | "settings" | "modelled">;

export interface Outcome extends Ending, Pick<TurnReport, (typeof COUNTS)[number]> {
  readonly workers: number;
  readonly serial?: string;
  readonly seconds: number;
}

function outcomeOf(reports: readonly TurnReport[], began: number): Outcome {
  const counts = Object.fromEntries(COUNTS.map((count) => [count, sumOf(reports, count)]));
  return {
    ...reports[0].ending,
    ...counts,
    workers: reports.length,
    seconds: (performance.now() - began) / 1000,
  } as Outcome;
}

function planOf({ setup, settings, modelled }: Task, { onEvent, onStep }: Hooks): SimulationPlan {
  return { setup, settings, modelled, wantsEvents: onEvent !== undefined, wantsSteps: onStep !== undefined };
}

function firstFailure(reports: readonly TurnReport[]): Failure | undefined {
  const failures = reports.flatMap(({ failure }) => (failure?.error ? [failure] : []));
  return failures.sort((one, other) => (one.place && other.place ? compareKeys(one.place, other.place) : 0))[0];
}

/** If a handler threw in a window that was not taken in order, the run is made again to find which is the first. */
async function findFirstFailure(
  reports: readonly TurnReport[],
  repeat: (suspect: number) => Promise<TurnReport[]>,
): Promise<unknown> {
  const found = firstFailure(reports) as Failure;
  // A slip that a spot check caught may not be caught again.
  return ((!found.inOrder && firstFailure(await repeat(found.window))) || found).error;
}

function tell(reports: readonly TurnReport[], reader: JournalReader, { onProgress }: Hooks): void {
  if (reports[0].failure?.inOrder === false) return;
  reader.tell(
    reports.map(({ page }) => page),
    firstFailure(reports)?.place,
  );
  onProgress?.({ events: sumOf(reports, "events"), timeMs: Math.max(...reports.map(({ timeMs }) => timeMs)) });
}

/** `isOver` is asked after every step. */
export async function runHere(actor: DefinedActor, task: Task, hooks: Hooks, isOver?: () => boolean): Promise<Outcome> {
  const began = performance.now();
  const reader = new JournalReader(hooks);
  const attempt = async (suspect?: number): Promise<TurnReport[]> => {
    const run = new ShardRun(actor, { ...planOf(task, hooks), suspect }, 0, isOver);
    for (reader.rewind(); ; ) {
      hooks.signal?.throwIfAborted();
      const report = run.turn(OWN_TURN_MS);
      await run.shard.context.settle();
      tell([report], reader, hooks);
      if (isLast(report)) return [report];
    }
  };
  const reports = await attempt();
  if (reports[0].failure) throw await findFirstFailure(reports, attempt);
  return outcomeOf(reports, began);
}

/** Without a number of workers, it starts with all that may help, and starts again with fewer if they do not. */
export function runOnWorkers(
  module: ActorModule,
  task: Task,
  workers: number | undefined,
  hooks: Hooks,
): Promise<Outcome> {
  const url = ownModule("./job.js", import.meta.url);
  const { nodes } = task.setup.graph;
  checkConfigCopy(task.setup.config);
  const fitting = Math.floor(nodes / NODES_WORTH_A_SHARD);
  const reader = new JournalReader(hooks);
  return withWorkers<typeof Job, Outcome>(url, hooks, async (group): Promise<Outcome> => {
    let shards = Math.max(1, Math.min(workers ?? Math.min(fitting, availableParallelism()), nodes, MAX_SHARDS));
    let began = 0;
    const attempt = async (suspect?: number): Promise<TurnReport[]> => {
      const router = shards > 1 ? planRouter(shards, everyPair(shards)) : undefined;
      const plan = { ...planOf(task, hooks), router, tentative: workers === undefined, suspect };
      const jobs = Array.from({ length: shards }, (_, index) => group.worker(index));
      await Promise.all(jobs.map((job, index) => job.open(module, plan, index)));
      began ||= performance.now();
      reader.rewind();
      return takeTurns(() => Promise.all(jobs.map((job) => job.turn(WORKER_TURN_MS))), reader, hooks);
    };
    for (let serial: string | undefined; ; ) {
      const reports = await attempt();
      const { retreat, failure } = reports[0];
      if (failure) throw unpackError((await findFirstFailure(reports, attempt)) as PackedError);
      if (!retreat) return { ...outcomeOf(reports, began), serial };
      shards = retreat.shards;
      if (shards === 1) serial = retreat.reason;
    }
  });
}

async function takeTurns(
  turn: () => Promise<TurnReport[]>,
  reader: JournalReader,
  hooks: Hooks,
): Promise<TurnReport[]> {
  for (let reports = await turn(); ; ) {
    hooks.signal?.throwIfAborted();
    // The workers go on while the listeners hear of the last turn.
    const next = isLast(reports[0]) ? undefined : turn();
    next?.catch((): void => {});
    tell(reports, reader, hooks);
    if (!next) return reports;
    reports = await next;
  }
}
