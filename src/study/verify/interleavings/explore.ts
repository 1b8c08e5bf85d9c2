import { CoppiceError, checkInteger } from "../../../errors.js";
import { checkKnown } from "../../../known-options.js";
import type { DefinedActor } from "../../../model/actor.js";
import { createActorSetup } from "../../../model/actors/setup.js";
import { loadActor, type Source } from "../../../runtime/rules/definitions.js";
import { loadGraphFor } from "../../../runtime/rules/problem.js";
import { CHECK_OPTIONS, CONDITIONS, faultBounds, groundsOf } from "../actor-check.js";
import { eachAssignment } from "../assignments.js";
import type { Exploration, ExploredStep, ExploredViolation, ExploreOptions } from "./options.js";
import { MOST_ACTORS } from "./reactions.js";
import { Search } from "./search.js";

const DEFAULT_MAX_STATES = 50_000_000;
const MOST_STATES = 500_000_000;
const OWN_OPTIONS = [
  "monitor",
  "inputs",
  "onInput",
  "onEvent",
  "draws",
  "stoppedClock",
  "maxStates",
  "onProgress",
] as const;

function checkOptions(options: ExploreOptions): void {
  checkKnown("explore", options, [...CHECK_OPTIONS, ...CONDITIONS, ...OWN_OPTIONS]);
  for (const kind of CONDITIONS) {
    const conditions = options[kind] ?? {};
    // A bare function has no entries, so nothing would be checked.
    if (typeof conditions === "object" && Object.values(conditions).every((test) => typeof test === "function"))
      continue;
    throw new CoppiceError("USAGE", `${kind} must name its conditions, as in { exclusion: (world) => ... }`);
  }
  const { draws = [0] } = options;
  if (Array.isArray(draws) && draws.length > 0 && draws.every((draw) => draw >= 0 && draw < 1)) return;
  throw new CoppiceError("USAGE", "draws must list at least one number, each at least 0 and below 1");
}

/** Every way begins with the nodes' starts, so they are left out unless they drew or threw. */
function afterStarts({ steps, kind }: ExploredViolation, nodes: number): ExploredStep[] {
  return steps.filter(({ draws }, at) => at >= nodes || draws || (kind === "error" && at === steps.length - 1));
}

export async function explore(options: ExploreOptions): Promise<Exploration> {
  checkOptions(options);
  const { actor: source, seed = 0, draws, stoppedClock = false, signal } = options;
  const maxStates = checkInteger("maxStates", options.maxStates ?? DEFAULT_MAX_STATES, 1, MOST_STATES);
  const actor = await loadActor(source as Source<DefinedActor>);
  const assumed = { links: actor.links, ...faultBounds(options), stoppedClock, ...(draws && { draws }) };
  const graph = await loadGraphFor(actor, options, checkInteger("seed", seed, 0));
  const nodes = checkInteger("the number of actors to explore", graph.nodes, 1, MOST_ACTORS);
  const began = performance.now();
  const { sources, made: setups } = eachAssignment(actor, graph, (each) =>
    createActorSetup(actor, each, { ...options, seed }),
  );
  const counts = { assignments: 0, states: 0, transitions: 0, endStates: 0 };
  const onProgress = (states: number): void => options.onProgress?.({ states: counts.states + states });
  let violation: ExploredViolation | undefined;
  let unmet: string[] | undefined;
  while (!violation && counts.assignments < setups.length) {
    const limits = { maxStates, spent: counts.states, signal, onProgress };
    const search = new Search(actor, setups[counts.assignments++], assumed, limits, options);
    violation = await search.run();
    counts.states += search.set.states;
    counts.transitions += search.set.transitions;
    counts.endStates += search.endStates;
    unmet = search.unmet.filter((name) => unmet?.includes(name) ?? true);
    if (counts.assignments === setups.length && unmet.length > 0)
      violation ??= search.violationAt(0, "sometimes", unmet[0]);
  }
  const grounds = groundsOf(actor, setups[counts.assignments - 1], options, sources);
  return {
    holds: !violation,
    ...counts,
    ...(violation && { violation: { ...violation, steps: afterStarts(violation, nodes) } }),
    ...grounds,
    ...assumed,
    conditions: [...grounds.conditions, ...CONDITIONS.flatMap((kind) => Object.keys(options[kind] ?? {}))],
    seconds: (performance.now() - began) / 1000,
  };
}
