import { grown } from "../../../grown.js";
import { cellCount, cellList, firstCell } from "../../../model/cells.js";
import { countsMoves, type Option } from "../../../model/choices.js";
import type { Draws } from "../../../model/draws.js";
import { createMachine, DISABLED, type Machine } from "../../../model/machine.js";
import type { Protocol } from "../../../model/protocol.js";
import type { Setup } from "../../../model/setup.js";
import { finishSlot, needsFinishing } from "../../../model/starts.js";
import { holds, MachineSystem } from "../../../model/system.js";
import { Ranking } from "../../../policies/ranking.js";
import { mix, unitOf } from "../../../random.js";
import { Tracker } from "../../../runtime/rules/tracker.js";
import type { Execution } from "../execution.js";
import type { DaemonName, Length } from "../options.js";
import { Endgame } from "./endgame.js";
import { HABITS, Plan, type Strategy } from "./plan.js";
import { StateHash, type StateTable } from "./state-table.js";
import { tourOf } from "./tour.js";

export type Ending = "playing" | "barred" | "converged" | "deadlock" | "livelock" | "property" | "unfair" | "too-long";

const MOST_COMPARED = 4;
/** An execution's record takes four bytes a move. */
const MAX_MOVES = 50_000_000;

/** Plays plans out, one step at a time. */
export class Player {
  readonly machine: Machine;
  readonly daemon: DaemonName;
  readonly tour: Int32Array;
  ending: Ending = "playing";
  moves = 0;
  /** Counted only if they are the measure. */
  rounds = 0;
  private begun = 0;
  /** The moves so far, each counting half as much for every round that has begun since. */
  private lateMoves = 0;
  /** The slot of each move. */
  slots = new Int32Array(1024);
  /** How many neighbours all evaluations so far have had, as a measure of time. */
  work = 0;
  /** By slot, in this execution. */
  readonly moveCounts: Uint32Array;
  /** Those that any execution has met. */
  readonly habits: number[] = [];
  private readonly hasMet = new Uint8Array(HABITS);
  private readonly measure: Length;
  /** By slot, in the tour. */
  private readonly places: Int32Array;
  /** The endgame's table, and the point from which its moves make this execution longest, if there is one. */
  private readonly solved: StateTable | undefined;
  private readonly hash = new StateHash();
  private handover:
    | { readonly moves: number; readonly length: number; readonly pending: number; readonly state: Int32Array }
    | undefined;
  private plan: Plan;
  private strategy: Strategy;
  /** The index of the phase that comes next. */
  private phase = 1;
  private readonly ranking: Ranking;
  private readonly tracker: Tracker | undefined;
  private readonly system: MachineSystem;
  private readonly rules: number;
  /** How many nodes have had their first evaluation. */
  private woken = 0;
  /** Brent's algorithm: a state to look out for, the moves made when it was taken, and how many fields differ now. */
  private readonly landmark: Int32Array;
  private landmarkMoves = 0;
  private landmarkRounds = 0;
  private differing = 0;
  /** The moves made when one last drew. Going round with the help of draws is luck, not a livelock. */
  private luckyMoves = 0;
  private drew = false;
  /** Unless the daemon is central: the moves made by the end of each step. */
  private stepEnds: number[] = [];
  /** By slot: the `stamp` of the last step that moved it or a neighbour. */
  private readonly touched: Float64Array;
  private stamp = 0;
  private readonly start: Int32Array;
  /** If the protocol chooses: the option of each move. */
  private choices: Option[] = [];

  constructor(protocol: Protocol, setup: Setup, daemon: DaemonName, measure: Length, solved?: StateTable) {
    const { nodes } = setup.layout;
    this.daemon = daemon;
    this.measure = measure;
    this.solved = solved;
    this.touched = new Float64Array(daemon === "central" ? 0 : nodes);
    this.moveCounts = new Uint32Array(nodes);
    this.machine = createMachine(protocol, setup, undefined, this.moveCounts);
    this.plan = new Plan(protocol, setup);
    this.strategy = this.plan.phases[0];
    this.places = new Int32Array(nodes);
    this.tour = tourOf(setup.layout);
    for (const [place, slot] of this.tour.entries()) this.places[slot] = place;
    this.ranking = new Ranking(nodes);
    this.tracker = protocol.silent && measure !== "rounds" ? undefined : new Tracker(this.machine);
    this.system = new MachineSystem(this.machine, this.tracker);
    this.rules = protocol.rules.length;
    this.landmark = this.machine.state.slice();
    this.start = this.landmark.slice();
    this.machine.draws = this.noticing(this.machine.draws);
    this.machine.choices.source = {
      below: (slot: number, nth: number, bound: number): number => {
        const { options, turns } = this.strategy;
        return Math.floor(unitOf(mix(options[slot * turns + (this.moveCounts[slot] & (turns - 1))], nth)) * bound);
      },
    };
  }

  /** Of the execution so far, by the measure. */
  get length(): number {
    return Math.max(this.played, this.handover?.length ?? 0);
  }

  /** The length, with ties among rounds going to the execution whose last rounds have most moves, and so may split. */
  get score(): number {
    return this.measure === "rounds" ? this.length + this.lateMoves / (this.lateMoves + 4) : this.length;
  }

  private get played(): number {
    if (this.measure === "rounds") return this.rounds;
    return this.measure === "moves" || this.daemon === "central" ? this.moves : this.stepEnds.length;
  }

  begin(plan: Plan): void {
    this.plan = plan;
    this.strategy = plan.phases[0];
    this.phase = 1;
    const { protocol, setup, state } = this.machine;
    this.start.set(plan.start);
    if (needsFinishing(setup))
      for (let slot = 0; slot < setup.layout.nodes; slot++) finishSlot(setup, this.start, slot);
    state.set(this.start);
    this.choices = [];
    this.moveCounts.fill(0);
    const mayStart = !protocol.mayStart || holds(protocol, "mayStart", new MachineSystem(this.machine));
    this.ending = mayStart ? "playing" : "barred";
    this.work += protocol.mayStart ? state.length : 0;
    this.moves = 0;
    this.woken = 0;
    this.work++;
    this.rounds = this.begun = this.lateMoves = 0;
    for (let slot = 0; slot < setup.layout.nodes; slot++) this.tracker?.retire(slot);
    this.luckyMoves = 0;
    this.stepEnds = [];
    this.setLandmark();
    this.handover = undefined;
    if (this.solved) this.hash.reset(state);
  }

  /** Plays until the execution ends, or `work` reaches this. */
  play(work: number): void {
    const { machine, ranking, system } = this;
    const { nodes, offsets, targets } = machine.setup.layout;
    const { phases } = this.plan;
    while (this.woken < nodes && this.work < work) this.rank(this.woken++);
    while (this.work < work && this.ending === "playing") {
      if (this.phase < phases.length && this.moves >= phases[this.phase].from) {
        this.strategy = phases[this.phase++];
        for (let slot = 0; slot < nodes; slot++) this.rank(slot);
      }
      if (this.solved && this.handsOver(this.solved)) break;
      if (this.measure === "rounds") this.beginRoundIfDue();
      // An empty ranking names slot 0, which is then disabled like all the rest.
      const slot = ranking.first;
      this.drew = false;
      const still = machine.evaluate(slot) === DISABLED;
      const option = machine.choices.made;
      if ((still || !machine.protocol.silent) && holds(machine.protocol, "legitimate", system))
        this.ending = holds(machine.protocol, "property", system) ? "converged" : "property";
      else if (still) this.ending = "deadlock";
      else if (this.daemon !== "central") this.moveTogether();
      else {
        this.move(slot, option);
        this.endStep();
        this.rank(slot);
        for (let edge = offsets[slot], end = offsets[slot + 1]; edge < end; edge++) this.rank(targets[edge]);
      }
    }
  }

  /** The execution so far. Of a livelock, just the cycle: every state is a start. */
  execution(): Execution {
    const { protocol, setup } = this.machine;
    const { solved, ending } = this;
    const isCycle = ending === "livelock";
    const handover = ending === "converged" && this.length === this.handover?.length ? this.handover : undefined;
    const [from, to] = [isCycle ? this.landmarkMoves : 0, handover?.moves ?? this.moves];
    const rest =
      handover && solved
        ? new Endgame(protocol, setup, this.measure).finish(handover.state, handover.pending, solved)
        : [];
    const slots = new Int32Array(to - from + rest.length);
    slots.set(this.slots.subarray(from, to));
    slots.set(
      rest.map(({ slot }) => slot),
      to - from,
    );
    const ends = [...this.stepEnds.filter((end) => end > from && end <= to), ...rest.map((_, at) => to + at + 1)];
    const steps = this.daemon === "central" ? undefined : new Int32Array(slots.length);
    for (const [step, end] of ends.entries()) steps?.fill(step + 1, (ends[step - 1] ?? from) - from, end - from);
    const choices = protocol.chooses
      ? [...this.choices.slice(from, to), ...rest.map(({ option = [] }) => option)]
      : undefined;
    if (!isCycle) return { start: this.start.slice(), slots, steps, choices };
    return { start: this.landmark.slice(), slots, steps, choices, cycleLength: steps ? ends.length : slots.length };
  }

  private rank(slot: number): void {
    const { machine, tracker, strategy } = this;
    const { offsets } = machine.setup.layout;
    const rule = tracker ? tracker.refresh(slot) : machine.evaluate(slot);
    this.work += 1 + offsets[slot + 1] - offsets[slot];
    if (rule === DISABLED) {
      this.ranking.delete(slot);
      return;
    }
    const { state, pending } = machine;
    const { leanings, turns } = strategy;
    let rank = strategy.ranks[slot * this.rules + rule] + strategy.aging * this.moves;
    rank +=
      strategy.fatigue * this.moveCounts[slot] + strategy.delays[slot * turns + (this.moveCounts[slot] & (turns - 1))];
    const { width } = machine.setup;
    for (let cell = 0, first = firstCell(machine.setup, slot), at = 2 * rule * width; cell < width; cell++, at += 2) {
      rank += leanings[at] * state[first + cell] + leanings[at + 1] * pending[cell];
    }
    if (offsets[slot + 1] - offsets[slot] <= MOST_COMPARED) {
      const habit = this.habitOf(slot, rule);
      rank += strategy.habits[habit] + strategy.slopes[habit] * this.places[slot];
    }
    if (tracker?.isPending(slot)) rank -= strategy.haste;
    this.ranking.set(slot, -rank);
  }

  /** Tells apart the moves that copy a neighbour, those that leave one, and so on, wherever they are made. */
  private habitOf(slot: number, rule: number): number {
    const { state, pending, setup } = this.machine;
    const { offsets, targets } = setup.layout;
    const own = firstCell(setup, slot);
    let hash = rule;
    for (let edge = offsets[slot]; edge < offsets[slot + 1]; edge++) {
      const other = firstCell(setup, targets[edge]);
      for (let cell = 0; cell < setup.width; cell++) {
        const theirs = state[other + cell];
        hash = (Math.imul(hash, 5) + 1 + +(theirs === state[own + cell]) + 2 * +(theirs === pending[cell])) | 0;
      }
    }
    const habit = (Math.imul(hash, 0x9e3779b1) >>> 16) % HABITS;
    if (this.hasMet[habit] === 0) this.hasMet[habit] = this.habits.push(habit);
    return habit;
  }

  /** Makes one step of the nodes that rank first, as many as the daemon and the plan allow. */
  private moveTogether(): void {
    const { machine, ranking, daemon, touched } = this;
    const { offsets, targets } = machine.setup.layout;
    const apart = daemon === "independent" || daemon === "maximal";
    const lowest =
      daemon === "synchronous" || daemon === "maximal" ? -Infinity : ranking.highest - this.strategy.breadth;
    const stamp = ++this.stamp;
    const movers: number[] = [];
    const moves: (readonly [cells: number[], option: number[]])[] = [];
    const affected: number[] = [];
    do {
      const slot = ranking.first;
      ranking.delete(slot);
      if (apart && touched[slot] === stamp) continue;
      machine.evaluate(slot);
      movers.push(slot);
      moves.push([cellList(machine.pending, 0, cellCount(machine.setup, slot)), machine.choices.made]);
      for (let edge = offsets[slot], end = offsets[slot + 1]; edge <= end; edge++) {
        const other = edge < end ? targets[edge] : slot;
        if (touched[other] !== stamp) affected.push(other);
        touched[other] = stamp;
      }
    } while (ranking.highest > lowest);
    for (const [at, slot] of movers.entries()) {
      machine.pending.set(moves[at][0]);
      this.move(slot, moves[at][1]);
    }
    this.stepEnds.push(this.moves);
    this.endStep();
    for (const slot of affected) this.rank(slot);
  }

  /** Carries out the move just evaluated. */
  private move(slot: number, option: Option): void {
    const { machine, landmark } = this;
    const { state, pending } = machine;
    for (
      let field = 0, at = firstCell(machine.setup, slot), end = firstCell(machine.setup, slot + 1);
      at < end;
      field++, at++
    ) {
      this.differing += +(pending[field] !== landmark[at]) - +(state[at] !== landmark[at]);
    }
    if (this.solved) this.hash.change(state, firstCell(machine.setup, slot), pending, cellCount(machine.setup, slot));
    machine.commit(slot);
    this.tracker?.retire(slot);
    if (machine.protocol.chooses) this.choices.push(option);
    if (!countsMoves(machine.protocol)) this.moveCounts[slot]++;
    if (this.moves === this.slots.length) this.slots = grown(this.slots, 0);
    this.slots[this.moves++] = slot;
  }

  private beginRoundIfDue(): void {
    const { tracker } = this;
    if (tracker?.pending !== 0) return;
    tracker.beginRound();
    this.begun++;
    for (let slot = 0; slot < tracker.isEnabled.length; slot++) if (tracker.isEnabled[slot] === 1) this.rank(slot);
  }

  private endStep(): void {
    this.lateMoves = (this.rounds === this.begun ? this.lateMoves : this.lateMoves / 2) + 1;
    this.rounds = this.begun;
    if (this.drew) this.luckyMoves = this.moves;
    if (this.differing === 0 && this.luckyMoves <= this.landmarkMoves) this.ending = this.cycleEnding();
    else if (this.moves >= MAX_MOVES) this.ending = "too-long";
    else if (this.moves > 2 * this.landmarkMoves + this.landmark.length) this.setLandmark();
  }

  /** Rounds make fairness matter: a cycle that holds no whole round neglects a node, and only ends this plan. */
  private cycleEnding(): Ending {
    if (this.measure !== "rounds" || this.machine.protocol.fairness === "none") return "livelock";
    return this.rounds > this.landmarkRounds + 1 ? "livelock" : "unfair";
  }

  private handsOver(solved: StateTable): boolean {
    const { hash, tracker, moves } = this;
    let pending = 0;
    for (let slot = 0; this.measure === "rounds" && slot < this.places.length; slot++) {
      if (tracker?.isPending(slot)) pending |= 1 << slot;
    }
    hash.togglePending(pending);
    const rest = solved.get(hash);
    hash.togglePending(pending);
    if (rest < 0) return false;
    const length = this.played + rest;
    if (length > (this.handover?.length ?? -1))
      this.handover = { moves, length, pending, state: this.machine.state.slice() };
    // A daemon that moves sets may yet do better than the endgame, which moves one node at a time.
    if (this.daemon === "central") this.ending = "converged";
    return this.daemon === "central";
  }

  private setLandmark(): void {
    this.landmark.set(this.machine.state);
    this.landmarkMoves = this.moves;
    this.landmarkRounds = this.rounds;
    this.differing = 0;
  }

  private noticing(draws: Draws): Draws {
    return {
      below: (slot: number, nth: number, bound: number): number => {
        this.drew ||= bound > 1;
        return draws.below(slot, nth, bound);
      },
      chance: (slot: number, nth: number, probability: number): boolean => {
        this.drew ||= probability > 0 && probability < 1;
        return draws.chance(slot, nth, probability);
      },
    };
  }
}
