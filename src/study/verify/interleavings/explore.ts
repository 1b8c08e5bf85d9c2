import { type Draft, withDraft } from "../../../draft.js";
import { checkInteger, usage } from "../../../errors.js";
import type { Graph } from "../../../graph/graph.js";
import { checkKnown } from "../../../known-options.js";
import type { DefinedActor } from "../../../model/actor.js";
import { ActorMachine } from "../../../model/actors/machine.js";
import { type ActorSetup, createActorSetup } from "../../../model/actors/setup.js";
import type { ConstantSources } from "../../../model/assumptions.js";
import { holdsFunctions } from "../../../model/declarations.js";
import { loadActor, type Source } from "../../../runtime/definitions.js";
import { requireDistinctFiles } from "../../../runtime/distinct-files.js";
import { mapGraphsFor } from "../../../runtime/problem.js";
import { graphName } from "../../../runtime/rules/assumptions.js";
import { writeActorTrace } from "../../../runtime/trace/actor-writer.js";
import { CHECK_OPTIONS, CONDITIONS, faultBounds, groundsOf, tracedVerdict } from "../actor-check.js";
import { eachAssignment } from "../assignments.js";
import { play } from "../counterexample.js";
import type { Assumed, Exploration, ExploredStep, ExploreOptions } from "./options.js";
import { MOST_ACTORS } from "./reactions.js";
import { type Finding, Search } from "./search.js";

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
  const loose = CONDITIONS.find((kind) => !holdsFunctions(options[kind] ?? {}));
  if (loose) usage(`${loose} must name its conditions, as in { exclusion: (world) => ... }`);
  const { draws = [0] } = options;
  if (Array.isArray(draws) && draws.length > 0 && draws.every((draw) => draw >= 0 && draw < 1)) return;
  usage("draws must list at least one number, each at least 0 and below 1");
}

/** Every way begins with the nodes' starts, so they are left out unless they drew or threw. */
function afterStarts({ steps, kind }: Finding, nodes: number): ExploredStep[] {
  return steps.filter(({ draws }, at) => at >= nodes || draws || (kind === "error" && at === steps.length - 1));
}

type Counts = Pick<Exploration, "assignments" | "states" | "transitions" | "endStates">;

/** The last search that was made, and the counts of all. */
interface Searched {
  readonly counts: Counts;
  readonly search: Search;
  readonly setup: ActorSetup;
  readonly sources: ConstantSources;
  readonly witnessGraph: number;
  readonly finding: Finding | undefined;
}

/** Searches each graph with each assignment of its constants, until one fails. */
async function searchAll(
  actor: DefinedActor,
  graphs: readonly Graph[],
  assumed: Assumed,
  options: ExploreOptions,
): Promise<Searched> {
  const { seed = 0, signal } = options;
  const maxStates = checkInteger("maxStates", options.maxStates ?? DEFAULT_MAX_STATES, 1, MOST_STATES);
  const counts = { assignments: 0, states: 0, transitions: 0, endStates: 0 };
  const onProgress = (states: number): void => options.onProgress?.({ states: counts.states + states });
  let last!: Searched;
  let unmet: string[] | undefined;
  for (const [witnessGraph, graph] of graphs.entries()) {
    checkInteger("the number of actors to explore", graph.nodes, 1, MOST_ACTORS);
    const { sources, made } = eachAssignment(actor, graph, graphs.length > 1, (each) =>
      createActorSetup(actor, each, { ...options, seed }),
    );
    for (const setup of made) {
      const search = new Search(
        actor,
        setup,
        assumed,
        { maxStates, spent: counts.states, signal, onProgress },
        options,
      );
      last = { counts, search, setup, sources, witnessGraph, finding: await search.run() };
      counts.assignments++;
      counts.states += search.set.states;
      counts.transitions += search.set.transitions;
      counts.endStates += search.endStates;
      if (last.finding) return last;
      unmet = search.unmet.filter((name) => unmet?.includes(name) ?? true);
    }
  }
  return unmet?.length ? { ...last, finding: last.search.violationAt(0, "sometimes", unmet[0]) } : last;
}

async function exploreInto(draft: Draft | undefined, options: ExploreOptions): Promise<Exploration> {
  const { seed = 0, draws, stoppedClock = false } = options;
  const actor = await loadActor(options.actor as Source<DefinedActor>);
  const assumed = { links: actor.links, ...faultBounds(options), stoppedClock, ...(draws && { draws }) };
  const graphs = await mapGraphsFor(actor, options, checkInteger("seed", seed, 0), (graph) => graph);
  const began = performance.now();
  const { counts, search, setup, sources, witnessGraph, finding } = await searchAll(actor, graphs, assumed, options);
  const { steps: intents } =
    finding && finding.kind !== "sometimes" ? finding : search.violationAt(search.set.states - 1, "sometimes", "");
  const { steps, story } = play(
    new ActorMachine(actor, setup, { stoppedClock, trusting: true }),
    intents,
    finding?.kind === "atEnd",
  );
  const grounds = groundsOf(actor, setup, options, graphName(options), sources);
  const told = finding && {
    ...finding,
    steps: afterStarts(finding, setup.graph.nodes),
    story: finding.kind === "sometimes" ? [] : story,
  };
  const exploration = {
    holds: !finding,
    ...counts,
    ...(told && { violation: told }),
    ...grounds,
    ...assumed,
    graphs: graphs.length,
    witnessGraph,
    conditions: [...grounds.conditions, ...CONDITIONS.flatMap((kind) => Object.keys(options[kind] ?? {}))],
    seconds: (performance.now() - began) / 1000,
  };
  const verdict = tracedVerdict(exploration, { states: counts.states });
  const info = {
    tool: "verify",
    graphName: grounds.graph,
    stoppedClock,
    verdict,
  } as const;
  if (draft) writeActorTrace(draft, actor, setup, steps, info);
  return exploration;
}

export async function explore(options: ExploreOptions): Promise<Exploration> {
  checkOptions(options);
  requireDistinctFiles([options.trace], [options.actor, options.graph]);
  return withDraft(options.trace, (draft) => exploreInto(draft, options));
}
