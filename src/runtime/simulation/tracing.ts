import { type Draft, withDraft } from "../../draft.js";
import type { DefinedActor } from "../../model/actor.js";
import type { ActorSetup } from "../../model/actors/setup.js";
import type { ActorStep } from "../../model/actors/steps.js";
import { graphName } from "../rules/assumptions.js";
import { requireDistinctFiles } from "../rules/job.js";
import { policyLabel } from "../rules/summary.js";
import { ActorTraceWriter } from "../trace/actor-writer.js";
import type { ChosenDelivery } from "./delivery.js";
import type { SimulationOptions, SimulationResult } from "./options.js";

/** Runs `simulate` and, if the options name a trace, gives it a listener that writes one. */
export function tracing(
  actor: DefinedActor,
  setup: ActorSetup,
  options: SimulationOptions,
  { definition, params }: ChosenDelivery,
  simulate: (onStep?: (step: ActorStep) => void) => Promise<SimulationResult>,
): Promise<SimulationResult> {
  if (options.trace === undefined) return simulate();
  requireDistinctFiles([options.trace], [options.graph, options.actor, options.policy]);
  const info = { policy: policyLabel(definition.name, params), graphName: graphName(options), wire: options };
  return withDraft(options.trace, async (draft) => {
    const writer = new ActorTraceWriter(draft as Draft, actor, setup, { ...info, sampleMs: options.sampleMs });
    const result = await simulate((step) => writer.step(step));
    writer.finish(result);
    return result;
  });
}
