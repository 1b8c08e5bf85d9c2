import { withDraft } from "../../draft.js";
import { CoppiceError } from "../../errors.js";
import type { DefinedActor } from "../../model/actor.js";
import { ActorMachine } from "../../model/actors/machine.js";
import type { ActorSetup } from "../../model/actors/setup.js";
import type { ActorStep } from "../../model/actors/steps.js";
import { policyLabel } from "../definitions.js";
import { requireDistinctFiles } from "../distinct-files.js";
import { graphName } from "../rules/assumptions.js";
import { ActorTraceWriter } from "../trace/actor-writer.js";
import { isScrutinized } from "../trace/scrutiny.js";
import { type ChosenDelivery, PolicyScheduler } from "./delivery.js";
import type { SimulationOptions, SimulationResult } from "./options.js";
import { ScheduledRun } from "./scheduled-run.js";

function isActorFailure(error: unknown): error is CoppiceError {
  return error instanceof CoppiceError && error.code === "ACTOR_FAILED";
}

/**
 * An engine that fails loses the steps of its last windows. So the reference machine makes the run again, and ends the
 * trace at the handler that throws. Returns that failure, unless the run does not repeat.
 */
async function traceToFailure(
  writer: ActorTraceWriter,
  machine: ActorMachine,
  options: SimulationOptions,
  policy: ChosenDelivery,
): Promise<CoppiceError | undefined> {
  let steps = 0;
  const run = new ScheduledRun(machine, options, new PolicyScheduler(policy, machine, options), (step): void => {
    machine.rehearsing = isScrutinized(++steps);
    if (steps > writer.steps) writer.step(step);
  });
  try {
    await run.finish(options.signal);
  } catch (error) {
    options.signal?.throwIfAborted();
    if (!isActorFailure(error) || steps < writer.steps) return undefined;
    writer.step(run.latest as ActorStep);
    writer.finish({ stopped: "error", events: run.events, messages: machine.messages, timeMs: machine.now });
    return error;
  }
  return undefined;
}

/** Runs `simulate` and, if the options name a trace, gives it a listener that writes one. */
export async function tracing(
  actor: DefinedActor,
  setup: ActorSetup,
  options: SimulationOptions,
  policy: ChosenDelivery,
  simulate: (onStep?: (step: ActorStep) => void) => Promise<SimulationResult>,
): Promise<SimulationResult> {
  const { trace, sampleMs } = options;
  if (trace === undefined) return simulate();
  requireDistinctFiles([trace], [options.graph, options.actor, options.policy]);
  const label = policyLabel(policy.definition.name, policy.params);
  const info = { policy: label, graphName: graphName(options), wire: options, sampleMs };
  const outcome = await withDraft(trace, async (draft) => {
    const writer = new ActorTraceWriter(draft, actor, setup, info);
    try {
      const result = await simulate((step) => writer.step(step));
      writer.finish(result);
      return result;
    } catch (error) {
      if (!isActorFailure(error)) throw error;
      const repeated = await traceToFailure(writer, new ActorMachine(actor, setup, options), options, policy);
      if (!repeated) throw error;
      return repeated;
    }
  });
  if (outcome instanceof CoppiceError) throw outcome;
  return outcome;
}
