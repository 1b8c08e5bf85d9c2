import { DISABLED, type Machine } from "../../../model/machine.js";
import { Branches } from "../branches.js";
import { neighborhoodsOf } from "./neighborhoods.js";
import type { Numbering } from "./numbering.js";
import { Steps } from "./steps.js";

// A move is known by what it adds to the state's number. Below all such shifts lie: no move, a move not yet
// evaluated, and moves with several outcomes, by their index in `forks`.
const STILL = -2_000_000_000;
const UNSEEN = STILL - 1;
const FIRST_FORK = STILL - 2;

/** Lists the single moves of any state. A move depends only on its node's neighbourhood, so most are looked up. */
export class Moves {
  private readonly machine: Machine;
  private readonly numbering: Numbering;
  private readonly nodes: number;
  private readonly steps = new Steps();
  private readonly branches = new Branches();
  private readonly forks: number[][] = [];
  private readonly forkIndices = new Map<string, number>();
  private readonly memo: Int32Array;
  private readonly split: number;
  /** The length of a row of keys, or 0 if all states share one row of zeros. */
  private readonly rowLength: number;
  private readonly low: Int32Array;
  private readonly high: Int32Array;

  /** The machine must read the numbering's values. */
  constructor(machine: Machine, numbering: Numbering) {
    const { layout } = machine.setup;
    const neighborhoods = neighborhoodsOf(layout, numbering);
    machine.draws = this.branches;
    this.machine = machine;
    this.numbering = numbering;
    this.nodes = layout.nodes;
    this.memo = new Int32Array(neighborhoods?.keys ?? 1).fill(UNSEEN);
    this.split = neighborhoods?.split ?? 1;
    this.rowLength = neighborhoods ? layout.nodes : 0;
    this.low = neighborhoods?.low ?? new Int32Array(layout.nodes);
    this.high = neighborhoods?.high ?? this.low;
  }

  /** In node order, with the outcomes of one node's draws side by side. */
  from(state: number): Steps {
    const { nodes, memo, low, high, split, rowLength, steps } = this;
    const upper = (state / split) | 0;
    const lowRow = Math.imul(state - Math.imul(upper, split), rowLength);
    const highRow = Math.imul(upper, rowLength);
    let { targets, movers } = steps;
    let count = 0;
    for (let slot = 0; slot < nodes; slot++) {
      const key = (low[(lowRow + slot) | 0] + high[(highRow + slot) | 0]) | 0;
      let move = memo[key];
      if (move < STILL) {
        if (move === UNSEEN) move = this.learn(state, slot, key);
        if (move < STILL) {
          count = this.addFork(state, slot, this.forks[FIRST_FORK - move], count);
          ({ targets, movers } = steps);
          continue;
        }
      }
      // Whether a node is enabled is too irregular to branch on.
      targets[count] = (state + move) | 0;
      movers[count] = 1 << slot;
      count = (count + +(move !== STILL)) | 0;
    }
    steps.count = count;
    return steps;
  }

  enabledIn(state: number): number {
    const { count, movers } = this.from(state);
    if (this.forks.length === 0) return count;
    let enabled = 0;
    for (let at = 0; at < count; at++) if (at === 0 || movers[at] !== movers[at - 1]) enabled++;
    return enabled;
  }

  /** Draws with which a node's move gives it the code that it has in `target`. */
  drawsToward(state: number, slot: number, target: number): number[] {
    const { numbering, branches } = this;
    const shift = (numbering.codeIn(target, slot) - numbering.codeIn(state, slot)) * numbering.strides[slot];
    numbering.load(state);
    branches.each(() => this.evaluate(slot) === shift);
    return branches.taken;
  }

  private addFork(state: number, slot: number, shifts: readonly number[], at: number): number {
    this.steps.makeRoom(at + shifts.length + this.nodes);
    const { targets, movers } = this.steps;
    let end = at;
    for (const shift of shifts) {
      targets[end] = state + shift;
      movers[end++] = 1 << slot;
    }
    return end;
  }

  private learn(state: number, slot: number, key: number): number {
    this.numbering.load(state);
    const move = this.machine.protocol.randomized ? this.evaluateEveryDraw(slot) : this.evaluate(slot);
    if (key !== 0) this.memo[key] = move;
    return move;
  }

  private evaluate(slot: number): number {
    const { machine } = this;
    return machine.evaluate(slot) === DISABLED ? STILL : this.numbering.shiftTo(slot, machine.pending);
  }

  private evaluateEveryDraw(slot: number): number {
    const outcomes = new Set<number>();
    this.branches.each(() => outcomes.add(this.evaluate(slot)));
    const shifts = [...outcomes];
    if (shifts.length === 1) return shifts[0];
    if (outcomes.has(STILL)) throw new TypeError("a draw decided whether the node is enabled");
    const index = this.forkIndices.get(shifts.join()) ?? this.forks.push(shifts) - 1;
    this.forkIndices.set(shifts.join(), index);
    return FIRST_FORK - index;
  }
}
