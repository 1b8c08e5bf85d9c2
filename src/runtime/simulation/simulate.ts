import { checkInteger } from "../../errors.js";
import { checkKnown } from "../../known-options.js";
import type { ActorTypes, DefinedActor } from "../../model/actor.js";
import { checkDelay, leastDelay } from "../../model/actors/delay.js";
import { ActorMachine } from "../../model/actors/machine.js";
import { type ActorSetup, createActorSetup } from "../../model/actors/setup.js";
import { time } from "../../policies/delivery.js";
import { chooseSeed } from "../../random.js";
import type { ActorModule } from "../actors/threads/plan.js";
import { loadActor, loadDeliveryPolicy } from "../definitions.js";
import { isNamed, pinned } from "../modules.js";
import { loadGraphFor } from "../problem.js";
import { PROBLEM_OPTIONS } from "../problem-options.js";
import { type ChosenDelivery, PolicyScheduler } from "./delivery.js";
import { type Hooks, type Outcome, runHere, runOnWorkers, type Task } from "./engine/driver.js";
import { MAX_SHARDS } from "./engine/plan.js";
import { NO_LEAST_DELAY } from "./engine/windows.js";
import {
  SETTINGS,
  type SimulationOptions,
  type SimulationResult,
  type SimulationSettings,
  subjectOf,
} from "./options.js";
import { ScheduledRun } from "./scheduled-run.js";
import { tracing } from "./tracing.js";

const UNSHARED = "threads cannot share a definition: give the path of its module";

function isByTime(policy: ChosenDelivery | undefined): boolean {
  return policy === undefined || (policy.definition === time && Object.keys(policy.params).length === 0);
}

/** Why no two steps of a run can be taken at once, if so. */
export function serialReason(
  actor: DefinedActor,
  { delay = 1 }: SimulationSettings,
  policy?: ChosenDelivery,
): string | undefined {
  const [condition] = Object.keys(actor.always);
  if (policy && !isByTime(policy)) return `the policy ${policy.definition.name} picks every step`;
  if (condition !== undefined) return `the condition ${condition} is checked after every step`;
  return leastDelay(checkDelay(delay)) > 0 ? undefined : NO_LEAST_DELAY;
}

export function resultOf(actor: DefinedActor, setup: ActorSetup, outcome: Outcome): SimulationResult {
  const { stopped, violation, events, messages, timeMs, outputs, samples, workers, serial, seconds } = outcome;
  const visible = actor.links === "datagram" && {
    drop: outcome.lost + outcome.undelivered,
    duplicate: outcome.duplicated,
  };
  const faults = Object.fromEntries(Object.entries({ ...visible, ...outcome.faults }).filter(([, count]) => count > 0));
  const ending = { stopped, ...(violation && { violation }), events, messages, timeMs, faults, outputs, samples };
  return { ...subjectOf(actor, setup), ...ending, workers, ...(serial && { serial }), seconds: { run: seconds } };
}

/** Simulates on this thread, in short turns. */
export async function simulateSetup(
  actor: DefinedActor,
  setup: ActorSetup,
  settings: SimulationSettings,
  hooks: Hooks = {},
  policy?: ChosenDelivery,
): Promise<SimulationResult> {
  if (!policy || isByTime(policy)) return resultOf(actor, setup, await runHere(actor, { setup, settings }, hooks));
  const { onEvent, onStep, onProgress, signal } = hooks;
  const machine = new ActorMachine(actor, setup, settings);
  const run = new ScheduledRun(machine, settings, new PolicyScheduler(policy, machine, settings), (step): void => {
    onStep?.(step);
    for (const { node, events } of machine.handlings) for (const event of events) onEvent?.(event, node, machine.now);
  });
  await run.finish(signal, () => onProgress?.({ events: run.events, timeMs: machine.now }));
  return run.result();
}

export interface Simulation extends Task {
  readonly actor: DefinedActor;
  /** How another thread can load the actor, unless it was given as a definition. */
  readonly module: ActorModule | undefined;
}

export async function loadSimulation(
  options: Omit<SimulationOptions, "policy" | "workers" | "onProgress">,
): Promise<Simulation> {
  const source = pinned(options.actor);
  const actor = await loadActor(source);
  const seed = chooseSeed(options.seed);
  const setup = createActorSetup(actor, await loadGraphFor(actor, options, seed), { ...options, seed });
  const settings = Object.fromEntries(SETTINGS.map((name) => [name, options[name]]));
  return { actor, module: isNamed(options.actor) ? (source as ActorModule) : undefined, setup, settings };
}

export async function simulateActors<State, Types extends ActorTypes>(
  options: SimulationOptions<State, Types>,
): Promise<SimulationResult> {
  const running = ["workers", "onEvent", "onProgress", "signal", "pool"] as const;
  checkKnown("simulateActors", options, [
    "actor",
    ...PROBLEM_OPTIONS,
    "config",
    "policy",
    "policyParams",
    "trace",
    ...SETTINGS,
    ...running,
  ]);
  checkInteger("workers", options.workers ?? 1, 1, MAX_SHARDS);
  const { actor, module, setup, settings } = await loadSimulation(options as SimulationOptions);
  const policy = await loadDeliveryPolicy(options.policy ?? "time", options.policyParams);
  const serial = serialReason(actor, settings, policy) ?? (module ? undefined : UNSHARED);
  const result = await tracing(actor, setup, options as SimulationOptions, policy, async (onStep) => {
    const hooks = { ...(options as Hooks), onStep };
    if (!module || !isByTime(policy)) return simulateSetup(actor, setup, settings, hooks, policy);
    const outcome = await runOnWorkers(module, { setup, settings }, serial ? 1 : options.workers, hooks);
    return resultOf(actor, setup, outcome);
  });
  return serial ? { ...result, serial } : result;
}
