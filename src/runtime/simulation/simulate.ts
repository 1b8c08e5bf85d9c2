import { checkKnown } from "../../known-options.js";
import { type ActorTypes, type DefinedActor, defineActor } from "../../model/actor.js";
import { ActorMachine } from "../../model/actors/machine.js";
import { type ActorSetup, createActorSetup } from "../../model/actors/setup.js";
import type { ActorStep } from "../../model/actors/steps.js";
import { byTime } from "../../policies/delivery.js";
import { chooseSeed } from "../../random.js";
import { loadActor } from "../actors/load.js";
import { loadDeliveryPolicy } from "../rules/definitions.js";
import { loadGraphFor, PROBLEM_OPTIONS } from "../rules/problem.js";
import { type ChosenDelivery, PolicyScheduler } from "./delivery.js";
import { SETTINGS, type SimulationOptions, type SimulationResult, type SimulationSettings } from "./options.js";
import { ScheduledRun } from "./scheduled-run.js";
import { tracing } from "./tracing.js";

const SLICE_STEPS = 1024;

type Hooks = Pick<SimulationOptions, "onEvent" | "onProgress" | "signal"> & {
  /** Gets each step, with its time, in the order of the run. */
  onStep?(step: ActorStep): void;
};

/** Simulates on this thread, in short turns. */
export async function simulateSetup(
  actor: DefinedActor,
  setup: ActorSetup,
  settings: SimulationSettings,
  { onEvent, onProgress, onStep, signal }: Hooks = {},
  policy?: ChosenDelivery,
): Promise<SimulationResult> {
  const machine = new ActorMachine(actor, setup, settings);
  const scheduler = policy ? new PolicyScheduler(policy, machine, settings) : byTime();
  const run = new ScheduledRun(machine, settings, scheduler, (step): void => {
    onStep?.(step);
    for (const { node, events } of machine.handlings) for (const event of events) onEvent?.(event, node, machine.now);
  });
  for (let over = false; !over; ) {
    signal?.throwIfAborted();
    over = run.advance(SLICE_STEPS);
    await machine.settle();
    onProgress?.({ events: run.events, timeMs: machine.now });
  }
  return run.result();
}

export async function simulateActors<State, Types extends ActorTypes>(
  options: SimulationOptions<State, Types>,
): Promise<SimulationResult> {
  const hooks = ["onEvent", "onProgress", "signal"] as const;
  checkKnown("simulateActors", options, [
    "actor",
    ...PROBLEM_OPTIONS,
    "config",
    "policy",
    "policyParams",
    "trace",
    ...SETTINGS,
    ...hooks,
  ]);
  const source = options.actor;
  const actor = typeof source === "string" || source instanceof URL ? await loadActor(source) : defineActor(source);
  const seed = chooseSeed(options.seed);
  const setup = createActorSetup(actor, await loadGraphFor(actor, options, seed), { ...options, seed });
  const policy = await loadDeliveryPolicy(options.policy ?? "time", options.policyParams);
  return tracing(actor as DefinedActor, setup, options as SimulationOptions, policy, (onStep) =>
    simulateSetup(actor as DefinedActor, setup, options, { ...(options as Hooks), onStep }, policy),
  );
}
