import { type Draft, withDraft } from "../../draft.js";
import { CoppiceError } from "../../errors.js";
import { requireDistinctFiles } from "../../runtime/distinct-files.js";
import { portable } from "../../runtime/modules.js";
import { sum } from "../../sums.js";
import type * as InSession from "./in-session.js";
import { inVirtualTime, withOwnConditions } from "./in-virtual-time.js";
import { type FloorOptions, needsSession } from "./options.js";
import { Recorder } from "./recorder.js";
import { type FloorResult, summarize } from "./result.js";
import { prepareTrial, type Trial } from "./trial.js";

export type { FloorResult };

/** On threads no moment shows all states, so an algorithm's own conditions get a run of the same load in virtual time. */
async function ownViolation({ actor, options, graph, seed, config }: Trial): Promise<string | null> {
  const { always, atEnd } = withOwnConditions(actor);
  if (Object.keys({ ...always, ...atEnd }).length === 0) return null;
  const same = { graph, seed, holdMs: options.holdMs || undefined, grants: config.meter.grants };
  const { violation } = await measureFloor({ ...options, ...same, workers: undefined, trace: undefined });
  return violation && `in virtual time, ${violation}`;
}

async function onFixedTree(trial: Trial, draft: Draft | undefined): Promise<FloorResult> {
  const [{ options }, { meter }] = [trial, trial.config];
  const recorder = new Recorder(trial, draft);
  const virtual = options.workers === undefined ? inVirtualTime(trial, recorder) : undefined;
  let violation: string | null = null;
  try {
    await (virtual?.finished ?? (await import("./on-threads.js")).onThreads(trial, recorder));
    if (!recorder.done) violation = `the run stalled at ${recorder.timeMs} ms, after ${recorder.grants} grants`;
  } catch (error) {
    if (!(error instanceof CoppiceError && error.code === "VIOLATION")) throw error;
    violation = error.message;
  }
  if (!virtual) violation ??= await ownViolation(trial);
  const lostUpdates = Math.max(0, recorder.releases - sum(meter.counters));
  if (lostUpdates > 0) violation ??= `${lostUpdates} updates of the shared counter were lost`;
  const messages = sum(meter.received);
  const traffic = (options.faults && virtual?.traffic()) ?? null;
  const figures = { messages, controllerMessages: sum(meter.controlled), lostUpdates, traffic, violation };
  return summarize(trial, recorder, figures);
}

async function inSession({ options, graph, seed }: Trial, draft: Draft | undefined): Promise<FloorResult> {
  const [{ withWorkers }, { ownModule }] = await Promise.all([
    import("../../runtime/threads/worker-group.js"),
    import("../../own-files.js"),
  ]);
  const plain = {
    ...options,
    graph,
    seed,
    policy: portable(options.policy),
    pool: undefined,
    signal: undefined,
    onProgress: undefined,
  };
  const url = ownModule("./in-session.js", import.meta.url);
  return withWorkers<typeof InSession, FloorResult>(url, options, (group) =>
    group.worker(0).measureInSession(plain, draft),
  );
}

/** Runs floor control under a load and a checker. */
export async function measureFloor(options: FloorOptions): Promise<FloorResult> {
  requireDistinctFiles([options.trace], [options.graph, options.algorithm, options.policy]);
  return withDraft(options.trace, async (draft) => {
    const trial = await prepareTrial(options);
    return needsSession(options) ? inSession(trial, draft) : onFixedTree(trial, draft);
  });
}
