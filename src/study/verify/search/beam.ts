import { firstCell } from "../../../model/cells.js";
import type { Option } from "../../../model/choices.js";
import type { Protocol } from "../../../model/protocol.js";
import type { Setup } from "../../../model/setup.js";
import { holds, MachineSystem } from "../../../model/system.js";
import { mix, type Random, unitOf } from "../../../random.js";
import { type Execution, perform } from "../execution.js";
import type { Length } from "../options.js";
import { PairMap } from "../pair-map.js";
import type { Find } from "./find.js";
import { canUndo, Predecessors } from "./predecessors.js";

/** A level costs the square of the nodes, and the longest executions have at least as many levels again. */
const MOST_NODES = 64;
const FIRST_WIDTH = 16;
const MOST_WIDTH = 1 << 13;
/** The bytes of the states in one pass. */
const MOST_BYTES = 1 << 26;
const MOST_ENDS = 64;
/** Of the moves by which one node can have come to its state. */
const MOST_SOURCES = 3;
const HASH_MASK = 2 ** 30 - 1;

export function suitsBeam(protocol: Protocol, setup: Setup, measure: Length): boolean {
  return !protocol.mayStart && measure !== "rounds" && setup.layout.nodes <= MOST_NODES && canUndo(setup);
}

/** States that are the same number of moves from convergence. */
interface Level {
  /** One for each node of each state. */
  readonly codes: Uint8Array;
  /** By state: the index of the one that its move leads to, in the level before. */
  readonly successors: number[];
  /** By state: the slot of that move. */
  readonly movers: number[];
}

/** A state that leads to one of a level, when the node in `slot` moves from `code`. */
interface Candidate {
  readonly successor: number;
  readonly slot: number;
  readonly code: number;
}

/**
 * A beam search that undoes moves, from the ends of executions that have converged. Along the tour, a state is a series
 * of runs of equal nodes. The beam prefers states of few runs, since one that is simple and yet far from convergence
 * has most room to grow. States that differ only in the lengths of their runs are akin, and would crowd all others
 * out, so only a few of each kind are kept.
 */
export class Beam {
  best: Find | undefined;
  private spent = 0;
  private readonly predecessors: Predecessors;
  private readonly system: MachineSystem;
  private readonly random: Random;
  private readonly tour: Int32Array;
  /** By slot, in the tour. */
  private readonly places: Int32Array;
  private readonly ends: Uint8Array[] = [];
  /** The state at hand. */
  private readonly codes: Uint8Array;
  private levels: Level[] = [];
  private width = FIRST_WIDTH;
  private mostAkin = 1;

  constructor(protocol: Protocol, setup: Setup, tour: Int32Array, random: Random) {
    this.predecessors = new Predecessors(protocol, setup);
    this.system = new MachineSystem(this.predecessors.machine);
    this.random = random;
    this.tour = tour;
    this.places = tour.map((_, slot) => tour.indexOf(slot));
    this.codes = new Uint8Array(tour.length);
  }

  get machine(): Predecessors["machine"] {
    return this.predecessors.machine;
  }

  /** A measure of time, in the player's units. */
  get work(): number {
    return this.spent + 4 * this.predecessors.evaluations;
  }

  /** Takes note of the state in which an execution has converged. */
  addEnd(execution: Execution): void {
    const { numbering, machine } = this.predecessors;
    const { state } = machine;
    state.set(execution.start);
    for (const moves of perform(machine, execution)) this.spent += moves.length;
    const codes = this.codes.map((_, slot) => numbering.codeOf(slot, state, firstCell(machine.setup, slot)));
    this.ends[this.ends.length < MOST_ENDS ? this.ends.length : this.random.below(MOST_ENDS)] = codes;
  }

  /** Searches until `work` reaches this. `longest` is the most moves that any search has found. */
  advance(work: number, longest: number): void {
    const { ends, tour } = this;
    while (this.work < work && ends.length > 0 && !this.best?.failure) {
      if (this.levels.length === 0) {
        this.levels.push({ codes: Buffer.concat(ends), successors: ends.map(() => 0), movers: [] });
        this.mostAkin = Math.ceil((Math.sqrt(this.width) / 3) * 4 ** -this.random.unit());
      }
      const { levels, width } = this;
      const level = this.select(this.candidates(levels[levels.length - 1]), levels[levels.length - 1]);
      if (level.successors.length > 0) levels.push(level);
      // A pass through a livelock would never end.
      if (level.successors.length > 0 && levels.length < 2 * longest + MOST_NODES) continue;
      const find = levels.length - 1 > (this.best?.length ?? 0) ? this.redo() : undefined;
      if (find && (find.failure || find.length > (this.best?.length ?? 0))) this.best = find;
      this.width = Math.ceil(Math.min(1.5 * width, MOST_WIDTH, MOST_BYTES / tour.length / levels.length));
      this.levels = [];
    }
  }

  /** By their number of runs. */
  private candidates(level: Level): Candidate[][] {
    const { codes, predecessors, tour, random } = this;
    const byRuns = Array.from({ length: tour.length + 1 }, (): Candidate[] => []);
    for (let successor = 0; successor < level.successors.length; successor++) {
      this.take(level, successor);
      let runs = 1;
      for (let place = 1; place < tour.length; place++) runs += +(codes[tour[place]] !== codes[tour[place - 1]]);
      for (let slot = 0; slot < tour.length; slot++) {
        const at = predecessors.sourcesAt(codes, slot);
        const first = predecessors.rows[at];
        const count = predecessors.rows[at + 1] - first;
        this.spent += Math.min(count, MOST_SOURCES);
        for (let nth = 0; nth < Math.min(count, MOST_SOURCES); nth++) {
          const code = predecessors.rows[first + (count > MOST_SOURCES ? random.below(count) : nth)];
          byRuns[runs + this.breaks(slot, code) - this.breaks(slot, codes[slot])].push({ successor, slot, code });
        }
      }
      this.spent += tour.length;
    }
    return byRuns;
  }

  /** How many of the slot's neighbours on the tour differ from this code. */
  private breaks(slot: number, code: number): number {
    const { codes, tour } = this;
    const place = this.places[slot];
    return (
      +(place > 0 && codes[tour[place - 1]] !== code) + +(place + 1 < tour.length && codes[tour[place + 1]] !== code)
    );
  }

  private select(byRuns: Candidate[][], before: Level): Level {
    const { codes, tour, width, random } = this;
    const level: Level = { codes: new Uint8Array(width * tour.length), successors: [], movers: [] };
    const [seen, kinds] = [new PairMap(), new PairMap()];
    const akin: number[] = [];
    for (const candidates of byRuns) {
      for (let left = candidates.length; left > 0 && level.successors.length < width; ) {
        const drawn = Math.floor(unitOf(random.next()) * left);
        const { successor, slot, code } = candidates[drawn];
        candidates[drawn] = candidates[--left];
        this.take(before, successor);
        codes[slot] = code;
        // Two states may share these hashes, which only loses one of them.
        let [series, lengths] = [0, 0];
        for (let place = 0, last = -1; place < tour.length; last = codes[tour[place++]]) {
          if (codes[tour[place]] === last) continue;
          series = mix(series, codes[tour[place]]) & HASH_MASK;
          lengths = (Math.imul(lengths, 0x9e3779b1) + place) & HASH_MASK;
        }
        this.spent += tour.length / 8;
        if (seen.get(series, lengths) >= 0) continue;
        seen.add(series, lengths, 0);
        let enabled = 0;
        for (let other = 0; other < tour.length; other++) enabled += this.predecessors.isEnabled(codes, other);
        this.spent += tour.length / 4;
        let kind = kinds.get(series, enabled);
        if (kind < 0) kind = kinds.add(series, enabled, akin.push(0) - 1);
        // Under closure, only a legitimate state can follow one.
        if (akin[kind] >= this.mostAkin || (this.levels.length === 1 && this.hasConverged())) continue;
        akin[kind]++;
        level.movers.push(slot);
        level.codes.set(codes, (level.successors.push(successor) - 1) * tour.length);
      }
    }
    return level;
  }

  private take(level: Level, index: number): void {
    const { codes } = this;
    for (let slot = 0, at = index * codes.length; slot < codes.length; slot++) codes[slot] = level.codes[at + slot];
  }

  /** Also loads the state at hand into the machine. */
  private hasConverged(): boolean {
    const { numbering, machine } = this.predecessors;
    for (const [slot, code] of this.codes.entries()) numbering.loadNode(slot, code);
    return !machine.protocol.silent && holds(machine.protocol, "legitimate", this.system);
  }

  /** The execution from a state of the last level. It is cut short if it converges early, or goes round a cycle. */
  private redo(): Find {
    const { levels, codes, predecessors } = this;
    const { machine } = predecessors;
    const states: Int32Array[] = [];
    const times = new Map<string, number>();
    const slots: number[] = [];
    const options: Option[] = [];
    const since = (from: number): Execution => ({
      start: states[from],
      slots: slots.slice(from),
      choices: machine.protocol.chooses ? options.slice(from) : undefined,
    });
    this.take(levels[levels.length - 1], 0);
    for (let depth = levels.length - 1, index = 0; ; depth--) {
      const converged = this.hasConverged() || depth === 0;
      states.push(machine.state.slice());
      if (converged) return { execution: since(0), length: slots.length, converged };
      const before = codes.slice();
      const time = times.get(before.join());
      if (time !== undefined) {
        const length = slots.length - time;
        return { execution: { ...since(time), cycleLength: length }, length, converged, failure: "livelock" };
      }
      times.set(before.join(), slots.length);
      const slot = levels[depth].movers[index];
      index = levels[depth].successors[index];
      this.take(levels[depth - 1], index);
      slots.push(slot);
      options.push(predecessors.outcomesOf(slot).get(codes[slot]) ?? []);
    }
  }
}
