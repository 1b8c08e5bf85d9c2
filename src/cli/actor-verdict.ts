// What `verify` and `fuzz` share, for message actors.
import { assumptionRows, extentText, faultBoundsText, plural, violationText } from "../report/wording.js";
import type { ActorVerdict, FaultBounds } from "../study/verify/actor-options.js";
import { number } from "./arguments.js";
import type { Flags } from "./flags.js";
import { duration, table } from "./output.js";

const SHOWN_STEPS = 60;

export const BOUND_FLAGS: Flags<FaultBounds> = {
  drops: ["--drops <N>", "the most messages to lose in one execution (default: 0)", number],
  duplicates: ["--duplicates <N>", "the most messages to deliver twice (default: 0)", number],
  crashes: ["--crashes <N>", "the most crashes, each followed by a restart (default: 0)", number],
};

/** `rows` are the tool's own. */
export function verdictText(verdict: ActorVerdict & { readonly runs?: number }, rows: readonly string[][]): string {
  const { actor, nodes, violation, conditions, seconds, seed } = verdict;
  const grounds = [
    ["conditions", conditions.join(", ") || "none defined, so only that no handler throws"],
    ...rows,
    ...assumptionRows({ ...verdict, allowAdjacent: false }),
    ["faults", faultBoundsText(verdict)],
    ["time", duration(seconds)],
    ["seed", String(seed)],
  ];
  const heading = `${actor} on ${plural(nodes, "node")} ${violation ? "fails" : `holds ${extentText(verdict)}`}\n\n${table(grounds)}`;
  if (!violation) return heading;
  const steps = violation.story.map((words, at) => [`step ${at + 1}`, words]);
  if (steps.length > SHOWN_STEPS)
    steps.splice(SHOWN_STEPS / 2, steps.length - SHOWN_STEPS, ["...", "--trace writes every step"]);
  return `${heading}\n\n${violationText(violation)}.\n\n${table(steps)}`.trimEnd();
}
