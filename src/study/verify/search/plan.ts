import { stateLength } from "../../../model/cells.js";
import type { Protocol } from "../../../model/protocol.js";
import type { Setup } from "../../../model/setup.js";

export const HABITS = 64;
const MOST_TURNS = 32;
const MOST_DELAYS = 1 << 12;

/** A way to rank the enabled nodes, of which the daemon moves the least. */
export class Strategy {
  /** The number of moves after which it takes over. */
  from = 0;
  /** By slot and rule. */
  readonly ranks: Float64Array;
  /** Added to the rank of a slot's nth move, by slot and n modulo `turns`, which is a power of two. */
  readonly delays: Float64Array;
  readonly turns: number;
  /** Likewise, if the protocol chooses: a number that decides the option of that move. */
  readonly options: Float64Array;
  /** By rule and field: what a unit of the node's value adds to its rank, and then a unit of the value it would take. */
  readonly leanings: Float64Array;
  /** Added to a rank, by a hash of the rule and of how the node's values compare with its neighbours'. */
  readonly habits: Float64Array;
  /** By habit too: what each place further along the tour adds. */
  readonly slopes: Float64Array;
  /** Added to a rank for each move made before the node was last woken: above 0 it favours the old, below the new. */
  aging = 0;
  /** Added to a rank for each move that the node has made. Enough of it makes nodes take turns. */
  fatigue = 0;
  /** Where rounds are the measure: taken from the rank of a node that the round waits for. */
  haste = 0;
  /** Where the daemon may move a set: the nodes whose rank is less than this above the least join the first. */
  breadth = 0;
  private readonly genes: Float64Array;

  constructor({ rules, chooses }: Protocol, { layout: { nodes }, width }: Setup) {
    this.turns = Math.min(MOST_TURNS, 2 ** Math.max(0, Math.floor(Math.log2(MOST_DELAYS / nodes))));
    const [ranks, delays] = [nodes * rules.length, nodes * this.turns];
    const options = chooses ? delays : 0;
    this.genes = new Float64Array(ranks + delays + options + 2 * rules.length * width + 2 * HABITS);
    this.ranks = this.genes.subarray(0, ranks);
    this.delays = this.genes.subarray(ranks, ranks + delays);
    this.options = this.genes.subarray(ranks + delays, ranks + delays + options);
    this.leanings = this.genes.subarray(ranks + delays + options, -2 * HABITS);
    this.habits = this.genes.subarray(-2 * HABITS, -HABITS);
    this.slopes = this.genes.subarray(-HABITS);
  }

  copy(other: Strategy): void {
    this.genes.set(other.genes);
    this.from = other.from;
    this.aging = other.aging;
    this.fatigue = other.fatigue;
    this.haste = other.haste;
    this.breadth = other.breadth;
  }

  clear(): void {
    this.genes.fill(0);
    this.aging = this.fatigue = this.haste = this.breadth = 0;
  }
}

/** A start, and the strategies that follow one another from it. The worst cases often have phases. */
export class Plan {
  /** Any cells within their bounds: `finishSlot` makes a state of them. */
  readonly start: Int32Array;
  /** In order of `from`. */
  readonly phases: Strategy[] = [];
  private readonly spares: Strategy[] = [];
  private readonly create: () => Strategy;

  constructor(protocol: Protocol, setup: Setup) {
    this.start = new Int32Array(stateLength(setup));
    this.create = (): Strategy => new Strategy(protocol, setup);
    this.resize(1);
  }

  copy(other: Plan): void {
    this.start.set(other.start);
    this.resize(other.phases.length);
    for (let at = 0; at < other.phases.length; at++) this.phases[at].copy(other.phases[at]);
  }

  /** Phases that this adds hold anything, until they are set. */
  resize(count: number): void {
    const { phases, spares } = this;
    while (phases.length > count) spares.push(phases.pop() as Strategy);
    while (phases.length < count) phases.push(spares.pop() ?? this.create());
  }
}
