import { checkInteger } from "../../errors.js";
import type { DefinedActor } from "../../model/actor.js";
import type { ActorSetup } from "../../model/actors/setup.js";
import { actorConstants, type ConstantSources } from "../../model/assumptions.js";
import { graphName } from "../../runtime/rules/assumptions.js";
import { PROBLEM_OPTIONS } from "../../runtime/rules/problem.js";
import type { ActorCheckOptions, ActorVerdict, FaultBounds } from "./actor-options.js";

export const CONDITIONS = ["always", "atEnd", "sometimes"] as const;
export const CHECK_OPTIONS = [
  "actor",
  ...PROBLEM_OPTIONS,
  "config",
  "drops",
  "duplicates",
  "crashes",
  "signal",
] as const;

const MOST_FAULTS = 255;

export function faultBounds({ drops = 0, duplicates = 0, crashes = 0 }: Partial<FaultBounds>): FaultBounds {
  return {
    drops: checkInteger("drops", drops, 0, MOST_FAULTS),
    duplicates: checkInteger("duplicates", duplicates, 0, MOST_FAULTS),
    crashes: checkInteger("crashes", crashes, 0, MOST_FAULTS),
  };
}

/** What a verdict on this setup rests on. `sources` are for the constants that the setup's graph does not explain. */
export function groundsOf(
  actor: DefinedActor,
  setup: ActorSetup,
  options: Omit<ActorCheckOptions, "actor">,
  sources: ConstantSources = {},
): Omit<ActorVerdict, "holds" | "seconds"> {
  return {
    actor: actor.name,
    graph: graphName(options),
    nodes: setup.graph.nodes,
    params: setup.params,
    constants: actorConstants(setup, sources),
    links: actor.links,
    ...faultBounds(options),
    conditions: CONDITIONS.flatMap((kind) => Object.keys(actor[kind])),
    seed: setup.seed,
  };
}
