import { CoppiceError, checkInteger } from "../../errors.js";
import type { DefinedActor } from "../../model/actor.js";
import type { ActorSetup } from "../../model/actors/setup.js";
import { actorConstants, type ConstantSources } from "../../model/assumptions.js";
import { Slip } from "../../model/slip.js";
import { PROBLEM_OPTIONS } from "../../runtime/problem-options.js";
import type { TracedVerdict } from "../../runtime/trace/actor-format.js";
import type { ActorVerdict, FaultBounds } from "./actor-options.js";

export const CONDITIONS = ["always", "atEnd", "sometimes"] as const;
export const CHECK_OPTIONS = [
  "actor",
  ...PROBLEM_OPTIONS,
  "config",
  "drops",
  "duplicates",
  "crashes",
  "trace",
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
  bounds: Partial<FaultBounds>,
  graph: string | undefined,
  sources: ConstantSources = {},
): Omit<ActorVerdict, "holds" | "violation" | "seconds"> {
  return {
    actor: actor.name,
    graph,
    nodes: setup.graph.nodes,
    params: setup.params,
    constants: actorConstants(setup, sources),
    links: actor.links,
    ...faultBounds(bounds),
    conditions: CONDITIONS.flatMap((kind) => Object.keys(actor[kind])),
    seed: setup.seed,
  };
}

export function tracedVerdict(
  { holds, violation, drops, duplicates, crashes }: Omit<ActorVerdict, "seconds">,
  extent: Pick<TracedVerdict, "states" | "runs">,
): TracedVerdict {
  const failure = violation && { kind: violation.kind, name: violation.name };
  return { holds, violation: failure, drops, duplicates, crashes, ...extent };
}

/** Whether what a handler threw is a mistake in how it is written, and not a failure that a schedule brought about. */
export function isSlip(thrown: unknown): boolean {
  return (
    thrown instanceof Slip || (thrown instanceof CoppiceError && ["USAGE", "BAD_DEFINITION"].includes(thrown.code))
  );
}
