import { usage } from "../../../errors.js";
import { checkKnown } from "../../../known-options.js";
import { runOnWorkers } from "../../../runtime/simulation/engine/driver.js";
import { MAX_SHARDS } from "../../../runtime/simulation/engine/plan.js";
import { SETTINGS } from "../../../runtime/simulation/options.js";
import { loadSimulation, serialReason } from "../../../runtime/simulation/simulate.js";
import type { WorkerPool } from "../../../runtime/threads/pool.js";
import { MEASURING, PROBLEM, type ScaleOptions } from "./options.js";
import type { Measure } from "./rows.js";
import type { Rehearsed, Subject } from "./subject.js";

export async function actorSubject(options: ScaleOptions, seed: number): Promise<Subject> {
  checkKnown("scale, for an actor,", options, [...PROBLEM, "config", ...SETTINGS, "signal", ...MEASURING]);
  const { actor, module = "", setup, settings } = await loadSimulation({ ...options, actor: options.protocol, seed });
  const serial = serialReason(actor, settings);
  if (serial) usage(`this run keeps to one worker, since ${serial}`);

  async function rehearse(pool: WorkerPool): Promise<Rehearsed> {
    const hooks = { pool, signal: options.signal };
    const { events, model } = await runOnWorkers(module, { setup, settings, modelled: true }, 1, hooks);
    const time = async (workers: number): Promise<Measure> => {
      const { stopped, seconds, waitedMs } = await runOnWorkers(module, { setup, settings }, workers, hooks);
      const blockedSeconds = waitedMs / 1000;
      const status = stopped === "violation" ? stopped : "converged";
      return { status, seconds, busySeconds: workers * seconds - blockedSeconds, idleSeconds: 0, blockedSeconds };
    };
    return { facts: { protocol: actor.name, policy: "time", events, model }, costsUs: [0], time };
  }

  return { nodes: setup.graph.nodes, maxWorkers: MAX_SHARDS, rehearse };
}
