import { stateLength } from "../../../model/cells.js";
import type { Protocol } from "../../../model/protocol.js";
import type { Setup } from "../../../model/setup.js";

const MOST_TURNS = 32;
const MOST_DELAYS = 1 << 12;

/**
 * A start, and a daemon that always picks the enabled node of least rank. Unlike a list of moves, it still makes sense
 * after any change, and a small change keeps most of what made its execution long.
 */
export class Plan {
  /** Any cells within their bounds: `finishSlot` makes a state of them. */
  readonly start: Int32Array;
  /** By slot and rule. */
  readonly ranks: Float64Array;
  /** Added to the rank of a slot's nth move, by slot and n modulo `turns`, which is a power of two. */
  readonly delays: Float64Array;
  readonly turns: number;
  /** Likewise, if the protocol chooses: a number that decides the option of that move. */
  readonly options: Float64Array;
  /** By rule and field: what a unit of the node's value adds to its rank, and then a unit of the value it would take. */
  readonly leanings: Float64Array;
  /** Added to a rank for each move made before the node was last woken: above 0 it favours the old, below the new. */
  aging = 0;
  /** Added to a rank for each move that the node has made. Enough of it makes nodes take turns. */
  fatigue = 0;
  /** Where the daemon may move a set: the nodes whose rank is less than this above the least join the first. */
  breadth = 0;
  private readonly genes: Float64Array;

  constructor({ rules, chooses }: Protocol, setup: Setup) {
    const {
      layout: { nodes },
      width,
    } = setup;
    this.turns = Math.min(MOST_TURNS, 2 ** Math.max(0, Math.floor(Math.log2(MOST_DELAYS / nodes))));
    const [ranks, delays] = [nodes * rules.length, nodes * this.turns];
    this.start = new Int32Array(stateLength(setup));
    const options = chooses ? delays : 0;
    this.genes = new Float64Array(ranks + delays + options + 2 * rules.length * width);
    this.ranks = this.genes.subarray(0, ranks);
    this.delays = this.genes.subarray(ranks, ranks + delays);
    this.options = this.genes.subarray(ranks + delays, ranks + delays + options);
    this.leanings = this.genes.subarray(ranks + delays + options);
  }

  copy(other: Plan): void {
    this.start.set(other.start);
    this.genes.set(other.genes);
    this.aging = other.aging;
    this.fatigue = other.fatigue;
    this.breadth = other.breadth;
  }
}
