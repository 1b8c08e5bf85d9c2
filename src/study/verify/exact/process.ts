// A protocol under a daemon, stored as a Markov decision process. The daemon picks an action, and then the draws fall.
//
// When k nodes toss coins in one step, the step has 2^k outcomes. They are not listed. The action leads to a chance
// vertex for the first node's draws, whose outcomes lead to one for the second's, and so on. Steps share the vertices
// that they have in common, so Herman's ring of 17 takes 2 million of them in place of 129 million outcomes.
import { CoppiceError } from "../../../errors.js";
import { stepsUnder } from "../exhaustive/daemon.js";
import type { Walk } from "../exhaustive/evidence.js";
import type { Gamble } from "../exhaustive/moves.js";
import { requireMemory } from "../exhaustive/size.js";
import type { StateSpace } from "../exhaustive/space.js";
import type { DaemonName } from "../options.js";
import { PairMap } from "../pair-map.js";
import { Column, type Digraph, type Pause } from "./digraph.js";

/** The first vertices are the states, whose edges are actions. The rest are chance vertices, each after its targets. */
export interface DecisionProcess extends Digraph {
  readonly states: number;
  /** By state, as bits. It is 0 for a state that was left out, which has no actions. */
  readonly enabled: Int32Array;
  /** By action: the nodes that move, as bits. */
  readonly movers: Int32Array;
  /** By edge, for those after the actions. */
  readonly chances: Float64Array;
  /** The greatest share by which rounding can move a mean over the outcomes of an action. */
  readonly rounding: number;
}

const MAX_EDGES = 400_000_000;
/** What the analyses need for each state, and for each edge, with room to grow. */
const STATE_BYTES = 64;
const EDGE_BYTES = 32;
const NO_GAMBLES = 0;

/** Call it as edges are added, so that a check that would not fit is refused before the system kills it. */
export function requireRoom(edges: number): void {
  requireMemory(edges, EDGE_BYTES, "steps");
  if (edges <= MAX_EDGES) return;
  const limit = MAX_EDGES.toLocaleString("en");
  throw new CoppiceError("LIMIT", `exact measures and fairness store every step, and there are over ${limit}`);
}

/** Makes the chance vertices, once each. A list of gambles is known by a number, as are its first and its rest. */
class ChanceVertices {
  readonly ends = new Column(new Int32Array(0));
  readonly targets = new Column(new Int32Array(0));
  readonly chances = new Column(new Float64Array(0));
  private readonly lists = new PairMap();
  private readonly firsts = [-1];
  private readonly rests = [-1];
  private readonly vertices = new PairMap();

  constructor(
    private readonly states: number,
    private readonly gambles: readonly Gamble[],
  ) {}

  prepend(gamble: number, rest: number): number {
    const known = this.lists.get(gamble, rest);
    if (known >= 0) return known;
    this.rests.push(rest);
    return this.lists.add(gamble, rest, this.firsts.push(gamble) - 1);
  }

  /** The vertex at which the gambles of a list are still to be added to a state's number. */
  vertexOf(base: number, list: number): number {
    if (list === NO_GAMBLES) return base;
    const known = this.vertices.get(base, list);
    if (known >= 0) return known;
    const { gains, chances } = this.gambles[this.firsts[list]];
    const targets = gains.map((gain) => this.vertexOf(base + gain, this.rests[list]));
    for (const target of targets) this.targets.push(target);
    for (const chance of chances) this.chances.push(chance);
    this.ends.push(this.targets.length);
    return this.vertices.add(base, list, this.states + this.ends.length - 1);
  }
}

/** Only the states that are `included` get their actions. */
export async function buildProcess(
  space: StateSpace,
  daemon: DaemonName,
  included: (state: number) => boolean,
  pause: Pause,
): Promise<DecisionProcess> {
  const { moves, numbering, machine } = space;
  const { states } = numbering;
  requireMemory(states, STATE_BYTES);
  const single = moves.unforked;
  const sets = stepsUnder(
    daemon,
    { ...single, mostOutcomes: moves.mostOutcomes.map(() => 1) },
    machine.setup.layout,
    states,
  );
  const chance = new ChanceVertices(states, moves.gambles);
  const [targets, movers] = [new Column(new Int32Array(0)), new Column(new Int32Array(0))];
  const [ends, enabled] = [new Int32Array(states + 1), new Int32Array(states)];
  const marks = new Int32Array(numbering.sizes.length);

  /** Adds an action for each choice of options by the nodes in `left`. */
  function addActions(set: number, left: number, base: number, list: number): void {
    if (left === 0) {
      targets.push(chance.vertexOf(base, list));
      movers.push(set);
      return;
    }
    const slot = 31 - Math.clz32(left);
    const [fork, rest] = [moves.forkOf(marks[slot]), left ^ (1 << slot)];
    if (!fork) addActions(set, rest, base + marks[slot], list);
    else
      for (const { least, gamble } of fork.odds) {
        addActions(set, rest, base + least, gamble < 0 ? list : chance.prepend(gamble, list));
      }
  }

  for (let state = 0, work = 0; state < states; ends[++state] = targets.length) {
    if (!included(state)) continue;
    const count = sets.list(state);
    for (let at = 0, nodes = daemon === "central" ? count : single.list(state); at < nodes; at++) {
      enabled[state] |= single.movers[at];
      marks[31 - Math.clz32(single.movers[at])] = single.targets[at] - state;
    }
    for (let at = 0; at < count; at++) addActions(sets.movers[at], sets.movers[at], state, NO_GAMBLES);
    const edges = targets.length + chance.targets.length;
    if (edges + state < work) continue;
    work = edges + state + (1 << 14);
    requireRoom(edges);
    await pause();
  }

  const actions = targets.length;
  const [offsets, all] = [
    new Int32Array(states + chance.ends.length + 1),
    new Int32Array(actions + chance.targets.length),
  ];
  offsets.set(ends);
  offsets.set(
    chance.ends.finish().map((end) => actions + end),
    states + 1,
  );
  all.set(targets.finish());
  all.set(chance.targets.finish(), actions);
  // For each node that draws: a product and a sum to make each chance, and as many to use it.
  const rounding = (2 + 4 * marks.length * moves.mostBranches) * Number.EPSILON;
  return {
    states,
    rounding,
    offsets,
    targets: all,
    enabled,
    movers: movers.finish(),
    chances: chance.chances.finish(),
  };
}

/** The steps that a path of edges from a state makes. */
export function walkAlong({ states, targets, movers }: DecisionProcess, from: number, edges: readonly number[]): Walk {
  const sets = edges.filter((edge) => edge < movers.length).map((edge) => movers[edge]);
  const arrivals = edges.map((edge) => targets[edge]).filter((vertex) => vertex < states);
  return { from, steps: arrivals.map((to, at) => ({ to, movers: sets[at] })) };
}
