import { CoppiceError, checkInteger } from "../../../errors.js";
import { loadGraph } from "../../../graph/load.js";
import { checkKnown } from "../../../known-options.js";
import { defineActor } from "../../../model/actor.js";
import { createActorSetup } from "../../../model/actors/setup.js";
import { plainAnswer } from "../answer.js";
import { pacer } from "../shift.js";
import type { Exploration, ExploredViolation, ExploreOptions, World } from "./options.js";
import { type Reaction, Reactions } from "./reactions.js";
import { StateGraph } from "./state-graph.js";
import { Worlds } from "./worlds.js";

type Checks = readonly (readonly [string, (world: World) => boolean])[];

const DEFAULT_MAX_STATES = 2_000_000;
const MOST_STATES = 50_000_000;
const MOST_ACTORS = 64;
const MOST_IN_FLIGHT = 256;
const STATES_AT_ONCE = 32;
const SYSTEM = ["actor", "graph", "seed", "config", "draws", "monitor", "inputs", "onInput", "onEvent"] as const;
const CONDITIONS = ["always", "atEnd", "sometimes"] as const;

function firstBroken(checks: Checks, world: World): string | undefined {
  return checks.find(([name, holds]) => !plainAnswer(name, holds(world)))?.[0];
}

/** Breadth-first search, so that each counterexample is as short as can be. */
class Search {
  readonly graph: StateGraph;
  readonly ends: number[] = [];
  private readonly worlds: Worlds;
  private readonly always: Checks;
  private readonly atEnd: Checks;
  private unmet: Checks;

  constructor(worlds: Worlds, { always = {}, atEnd = {}, sometimes = {} }: ExploreOptions) {
    this.worlds = worlds;
    this.graph = new StateGraph(worlds.origin());
    [this.always, this.atEnd, this.unmet] = [always, atEnd, sometimes].map((checks) => Object.entries(checks));
  }

  visit(state: number): ExploredViolation | undefined {
    const { worlds, graph } = this;
    const packed = graph.at(state);
    const world = worlds.unpack(packed);
    if (world.inFlight.length > MOST_IN_FLIGHT) {
      throw new CoppiceError("LIMIT", `over ${MOST_IN_FLIGHT} messages can be in flight at once, too many to explore`);
    }
    if (worlds.unstarted(packed) < 0) {
      const broken = firstBroken(this.always, world);
      if (broken !== undefined) return this.violation("always", broken, state);
      if (this.unmet.length > 0) this.unmet = this.unmet.filter(([name, holds]) => !plainAnswer(name, holds(world)));
    }
    const transitions = worlds.transitions(packed);
    for (const { reaction, to } of transitions) {
      if (reaction.error !== undefined) return this.violation("error", reaction.error, state, reaction);
      graph.link(state, to);
    }
    if (transitions.length > 0) return undefined;
    this.ends.push(state);
    const broken = firstBroken(this.atEnd, world);
    return broken === undefined ? undefined : this.violation("atEnd", broken, state);
  }

  /** What only the whole graph can show. */
  conclude(): ExploredViolation | undefined {
    const stuck = this.atEnd.length > 0 ? this.graph.firstCutOffFrom(this.ends) : -1;
    if (stuck >= 0) return this.violation("livelock", "no end can be reached", stuck);
    return this.unmet.length > 0 ? this.violation("sometimes", this.unmet[0][0], 0) : undefined;
  }

  private violation(kind: ExploredViolation["kind"], name: string, state: number, last?: Reaction): ExploredViolation {
    const { worlds, graph } = this;
    const path = graph.pathTo(state).map((on) => graph.at(on));
    const reactions = path.slice(1).map((next, before) => {
      const [taken] = worlds.transitions(path[before]).filter(({ to }) => to.join() === next.join());
      return taken.reaction;
    });
    const shown = [
      ...reactions.filter((reaction) => worlds.describe(reaction).kind !== "start"),
      ...(last ? [last] : []),
    ];
    const steps = shown.map((reaction) => worlds.describe(reaction));
    return { kind, name, steps, world: worlds.unpack(graph.at(state)) };
  }
}

export async function explore(options: ExploreOptions): Promise<Exploration> {
  checkKnown("explore", options, [...SYSTEM, ...CONDITIONS, "maxStates", "signal", "onProgress"]);
  for (const kind of CONDITIONS) {
    const conditions = options[kind] ?? {};
    // A bare function has no entries, so nothing would be checked.
    if (typeof conditions === "object" && Object.values(conditions).every((test) => typeof test === "function"))
      continue;
    throw new CoppiceError("USAGE", `${kind} must name its conditions, as in { exclusion: (world) => ... }`);
  }
  const { actor, config, draws, signal, onProgress } = options;
  const maxStates = checkInteger("maxStates", options.maxStates ?? DEFAULT_MAX_STATES, 1, MOST_STATES);
  const places = await loadGraph(options.graph, { seed: options.seed ?? 0 });
  const actors = checkInteger("the number of actors to explore", places.nodes, 1, MOST_ACTORS);
  const defined = defineActor(actor);
  const reactions = new Reactions(
    defined,
    createActorSetup(defined, places, { seed: options.seed ?? 0, config }),
    draws,
  );
  const search = new Search(new Worlds(reactions, actors, options), options);
  const { graph, ends } = search;
  const pace = pacer();
  let violation: ExploredViolation | undefined;
  for (let state = 0; state < graph.states && !violation; state++) {
    if (state % STATES_AT_ONCE === 0) {
      const turn = pace();
      if (turn) onProgress?.({ states: graph.states });
      await turn;
      signal?.throwIfAborted();
    }
    if (graph.states > maxStates) {
      const seen = `\`always\` holds for the first ${Math.max(0, graph.pathTo(state).length - actors - 2)} steps`;
      throw new CoppiceError("LIMIT", `there are over ${maxStates.toLocaleString("en")} states (maxStates); ${seen}`);
    }
    violation = search.visit(state);
  }
  violation ??= search.conclude();
  const { states, transitions } = graph;
  return { holds: !violation, states, transitions, endStates: ends.length, ...(violation && { violation }) };
}
