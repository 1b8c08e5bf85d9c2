import { Branches, MAX_BRANCHES } from "../../../model/branches.js";
import { DISABLED, type Machine } from "../../../model/machine.js";
import { slip } from "../../../model/slip.js";
import { type Neighborhoods, neighborhoodsOf } from "./neighborhoods.js";
import type { Numbering } from "./numbering.js";
import { specialize } from "./specialize.js";
import { type Lister, roomForSteps } from "./steps.js";

// A move is known by what it adds to the state's number. Below all such shifts lie: no move, a move not yet
// evaluated, and moves with several outcomes, by their index in `forks`.
const STILL = -2_000_000_000;
const UNSEEN = STILL - 1;
const FIRST_FORK = STILL - 2;

/** Lists each node's move from the memo, after having it `learn` any that is `unseen`. */
function listingLoop(
  nodes: number,
  neighborhoods: Neighborhoods,
  memo: Int32Array,
  steps: Omit<Lister, "list">,
  marks: readonly [still: number, unseen: number],
  learn: (state: number, slot: number, key: number) => void,
): Lister["list"] {
  const { split, rowLength, low, high } = neighborhoods;
  const { targets, movers } = steps;
  const [still, unseen] = marks;
  return function list(state: number): number {
    const upper = (state / split) | 0;
    const lowRow = Math.imul(state - Math.imul(upper, split), rowLength);
    const highRow = Math.imul(upper, rowLength);
    let count = 0;
    let slot = 0;
    for (; slot < nodes; slot++) {
      const move = memo[(low[(lowRow + slot) | 0] + high[(highRow + slot) | 0]) | 0];
      // A call inside this loop would halve its speed, even if it were never made.
      if (move === unseen) break;
      // Whether a node is enabled is too irregular to branch on.
      targets[count] = (state + move) | 0;
      movers[count] = 1 << slot;
      count = (count + +(move !== still)) | 0;
    }
    if (slot === nodes) return count;
    learn(state, slot, low[lowRow + slot] + high[highRow + slot]);
    return list(state);
  };
}

/**
 * Lists the single moves of any state, in order of slots, with the outcomes of one node's draws side by side. A move
 * depends only on its node's neighbourhood, so most are looked up.
 */
export class Moves implements Lister {
  readonly targets: Int32Array;
  readonly movers: Int32Array;
  readonly list: Lister["list"];
  /** By node. */
  readonly mostOutcomes: readonly number[];
  private readonly machine: Machine;
  private readonly numbering: Numbering;
  private readonly branches = new Branches();
  private readonly forks: number[][] = [];
  private readonly forkIndices = new Map<string, number>();
  private readonly memo: Int32Array;
  private readonly hubs: readonly number[];
  /** One entry for each enabled node, in which a fork is still just its mark. */
  private readonly unforked: Lister;

  /** The machine must read the numbering's values. */
  constructor(machine: Machine, numbering: Numbering) {
    const { protocol, setup } = machine;
    const { nodes } = setup.layout;
    const neighborhoods = neighborhoodsOf(setup.layout, numbering);
    machine.draws = this.branches;
    this.machine = machine;
    this.numbering = numbering;
    this.memo = new Int32Array(neighborhoods.keys).fill(UNSEEN);
    this.hubs = neighborhoods.hubs;
    this.mostOutcomes = Array.from(numbering.sizes, (size) => (protocol.randomized ? Math.min(size, MAX_BRANCHES) : 1));

    const single = roomForSteps(nodes);
    const loop = specialize(listingLoop, numbering.states);
    const lookUp = loop(nodes, neighborhoods, this.memo, single, [STILL, UNSEEN], this.learn.bind(this));
    const withHubs = (state: number): number => lookUp(this.evaluateHubs(state));
    this.unforked = { ...single, list: this.hubs.length > 0 ? withHubs : lookUp };
    const steps = protocol.randomized ? roomForSteps(this.mostOutcomes.reduce((sum, most) => sum + most)) : single;
    this.targets = steps.targets;
    this.movers = steps.movers;
    this.list = protocol.randomized ? this.listOutcomes.bind(this) : this.unforked.list;
  }

  enabledIn(state: number): number {
    return this.unforked.list(state);
  }

  /** Draws with which a node's move gives it the code that it has in `target`. */
  drawsToward(state: number, slot: number, target: number): number[] {
    const { numbering, branches } = this;
    const shift = (numbering.codeIn(target, slot) - numbering.codeIn(state, slot)) * numbering.strides[slot];
    numbering.load(state);
    branches.each(() => this.evaluate(slot) === shift);
    return branches.taken;
  }

  private listOutcomes(state: number): number {
    const { list, targets, movers } = this.unforked;
    let count = 0;
    for (let at = 0, enabled = list(state); at < enabled; at++) {
      const move = (targets[at] - state) | 0;
      for (const shift of move > STILL ? [move] : this.forks[FIRST_FORK - move]) {
        this.targets[count] = state + shift;
        this.movers[count++] = movers[at];
      }
    }
    return count;
  }

  private evaluateHubs(state: number): number {
    const { hubs } = this;
    for (let at = 0; at < hubs.length; at++) this.learn(state, hubs[at], hubs[at]);
    return state;
  }

  private learn(state: number, slot: number, key: number): void {
    this.numbering.load(state);
    this.memo[key] = this.machine.protocol.randomized ? this.evaluateEveryDraw(slot) : this.evaluate(slot);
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
    if (outcomes.has(STILL)) slip("drawDecides");
    const index = this.forkIndices.get(shifts.join()) ?? this.forks.push(shifts) - 1;
    this.forkIndices.set(shifts.join(), index);
    return FIRST_FORK - index;
  }
}
