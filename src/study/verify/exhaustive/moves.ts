import { Branches, MAX_BRANCHES } from "../../../model/branches.js";
import { countsMoves, type Option } from "../../../model/choices.js";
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
const MAX_OUTCOMES = 1 << 20;

/** The outcomes of one node's draws: what each adds to the least of them, and its probability. */
export interface Gamble {
  readonly gains: readonly number[];
  readonly chances: readonly number[];
}

interface Fork {
  /** Each outcome once. */
  readonly shifts: readonly number[];
  /** For each option of the daemon, the outcomes of its draws. */
  readonly options: readonly (readonly number[])[];
  /** For each option: the least of its outcomes, and its index in `gambles`, or -1 if it has no others. */
  readonly odds: readonly { readonly least: number; readonly gamble: number }[];
}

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
 * Lists the single moves of any state, in order of slots, with the outcomes of one node's options and draws side by side. A move
 * depends only on its node's neighbourhood, so most are looked up.
 */
export class Moves implements Lister {
  readonly targets: Int32Array;
  readonly movers: Int32Array;
  readonly list: Lister["list"];
  /** By node. */
  readonly mostOutcomes: readonly number[];
  /** One entry for each enabled node, in which a fork is still just its mark. */
  readonly unforked: Lister;
  readonly neighborhoods: Neighborhoods;
  /** Those met so far, once each. */
  readonly gambles: Gamble[] = [];
  /** The most ways in which the draws of one move have fallen. */
  mostBranches = 1;
  private readonly machine: Machine;
  private readonly numbering: Numbering;
  private readonly branches = new Branches();
  private readonly forks: Fork[] = [];
  private readonly forkIndices = new Map<string, number>();
  private readonly memo: Int32Array;
  private readonly gambleIndices = new Map<string, number>();

  /** The machine must read the numbering's values. */
  constructor(machine: Machine, numbering: Numbering) {
    const { protocol, setup } = machine;
    const { nodes } = setup.layout;
    const neighborhoods = neighborhoodsOf(setup.layout, numbering);
    machine.draws = this.branches;
    this.machine = machine;
    this.numbering = numbering;
    this.memo = new Int32Array(neighborhoods.keys).fill(UNSEEN);
    this.neighborhoods = neighborhoods;
    const ways = MAX_BRANCHES ** (Number(protocol.randomized) + Number(protocol.chooses));
    this.mostOutcomes = Array.from(numbering.sizes, (size) => Math.min(size, ways, MAX_OUTCOMES));

    const single = roomForSteps(nodes);
    const loop = specialize(listingLoop, numbering.states);
    const lookUp = loop(nodes, neighborhoods, this.memo, single, [STILL, UNSEEN], this.learn.bind(this));
    const withHubs = (state: number): number => lookUp(this.evaluateHubs(state));
    this.unforked = { ...single, list: neighborhoods.hubs.length > 0 ? withHubs : lookUp };
    const steps = countsMoves(protocol) ? roomForSteps(this.mostOutcomes.reduce((sum, most) => sum + most)) : single;
    this.targets = steps.targets;
    this.movers = steps.movers;
    this.list = countsMoves(protocol) ? this.listOutcomes.bind(this) : this.unforked.list;
  }

  enabledIn(state: number): number {
    return this.unforked.list(state);
  }

  /** The fork that a move of `unforked` stands for, if it has more than one outcome. */
  forkOf(move: number): Fork | undefined {
    return move > STILL ? undefined : this.forks[FIRST_FORK - move];
  }

  /** By slot, for each enabled node: its options, each with what its outcomes add to the state's number. */
  optionsIn(state: number): Map<number, Fork["options"]> {
    const { list, targets, movers } = this.unforked;
    return new Map(
      Array.from({ length: list(state) }, (_, at) => {
        const move = (targets[at] - state) | 0;
        return [31 - Math.clz32(movers[at]), move > STILL ? [[move]] : this.forks[FIRST_FORK - move].options];
      }),
    );
  }

  /**
   * The choices and draws with which a node's move gives it the code that it has in `target`. `outcomes` narrows it to
   * one of the options that `optionsIn` gave.
   */
  wayToward(
    state: number,
    slot: number,
    target: number,
    outcomes?: readonly number[],
  ): { choices: Option; draws: number[] } {
    const { numbering, branches, machine } = this;
    const shift = (numbering.codeIn(target, slot) - numbering.codeIn(state, slot)) * numbering.strides[slot];
    numbering.load(state);
    const choices = this.optionsOf(slot).find((option) => {
      const shifts = [...this.outcomesOf(slot, option).keys()];
      return shifts.includes(shift) && (!outcomes || shifts.join() === outcomes.join());
    });
    machine.choices.with(slot, choices, () => branches.each(() => this.evaluate(slot) === shift));
    return { choices: choices ?? [], draws: branches.taken };
  }

  private listOutcomes(state: number): number {
    const { list, targets, movers } = this.unforked;
    let count = 0;
    for (let at = 0, enabled = list(state); at < enabled; at++) {
      const move = (targets[at] - state) | 0;
      for (const shift of move > STILL ? [move] : this.forks[FIRST_FORK - move].shifts) {
        this.targets[count] = state + shift;
        this.movers[count++] = movers[at];
      }
    }
    return count;
  }

  private evaluateHubs(state: number): number {
    const { hubs } = this.neighborhoods;
    for (let at = 0; at < hubs.length; at++) this.learn(state, hubs[at], hubs[at]);
    return state;
  }

  private learn(state: number, slot: number, key: number): void {
    this.numbering.load(state);
    this.memo[key] = countsMoves(this.machine.protocol) ? this.evaluateEveryWay(slot) : this.evaluate(slot);
  }

  private evaluate(slot: number): number {
    const { machine } = this;
    return machine.evaluate(slot) === DISABLED ? STILL : this.numbering.shiftTo(slot, machine.pending);
  }

  /** An option that the first draws leave without a move is tried with the others too, since that would be a slip. */
  private optionsOf(slot: number): (Option | undefined)[] {
    const { machine } = this;
    if (!machine.protocol.chooses) return [undefined];
    // Choices come before draws, so any draws will do.
    this.branches.taken = [];
    return machine.optionsOf(slot, true);
  }

  /** The probability of each shift. */
  private outcomesOf(slot: number, option: Option | undefined): Map<number, number> {
    const { branches } = this;
    const outcomes = new Map<number, number>();
    let ways = 0;
    const attempt = (): void => {
      this.mostBranches = Math.max(this.mostBranches, ++ways);
      const shift = this.evaluate(slot);
      outcomes.set(shift, (outcomes.get(shift) ?? 0) + branches.probability);
    };
    this.machine.choices.with(slot, option, () => branches.each(attempt));
    if (outcomes.delete(STILL) && outcomes.size > 0) slip("drawDecides");
    return outcomes;
  }

  private oddsOf(outcomes: ReadonlyMap<number, number>): Fork["odds"][number] {
    const sorted = [...outcomes].sort(([one], [other]) => one - other);
    const [[least]] = sorted;
    if (sorted.length === 1) return { least, gamble: -1 };
    const made = { gains: sorted.map(([shift]) => shift - least), chances: sorted.map(([, chance]) => chance) };
    const key = `${made.gains};${made.chances}`;
    const gamble = this.gambleIndices.get(key) ?? this.gambles.push(made) - 1;
    this.gambleIndices.set(key, gamble);
    return { least, gamble };
  }

  private evaluateEveryWay(slot: number): number {
    const all = this.optionsOf(slot).map((option) => this.outcomesOf(slot, option));
    const distinct = new Map(all.filter(({ size }) => size > 0).map((outcomes) => [[...outcomes].join(), outcomes]));
    const options = Array.from(distinct.values(), (outcomes) => [...outcomes.keys()]);
    const shifts = [...new Set(options.flat())];
    if (shifts.length <= 1) return shifts[0] ?? STILL;
    if (shifts.length > MAX_OUTCOMES)
      throw new RangeError(`its move has over ${MAX_OUTCOMES} outcomes, too many to try`);
    const key = [...distinct.keys()].join(";");
    const odds = (): Fork["odds"] => Array.from(distinct.values(), (outcomes) => this.oddsOf(outcomes));
    const index = this.forkIndices.get(key) ?? this.forks.push({ shifts, options, odds: odds() }) - 1;
    this.forkIndices.set(key, index);
    return FIRST_FORK - index;
  }
}
