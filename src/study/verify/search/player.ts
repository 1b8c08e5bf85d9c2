import { grown } from "../../../graph/names.js";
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
import type { DaemonName } from "../options.js";
import { Plan } from "./plan.js";

export type Ending = "playing" | "barred" | "converged" | "deadlock" | "livelock" | "property" | "too-long";

/** An execution's record takes four bytes a move. */
const MAX_MOVES = 50_000_000;

/** Plays plans out, one step at a time. */
export class Player {
  readonly machine: Machine;
  readonly daemon: DaemonName;
  ending: Ending = "playing";
  moves = 0;
  /** The slot of each move. */
  slots = new Int32Array(1024);
  /** How many neighbours all evaluations so far have had, as a measure of time. */
  work = 0;
  /** By slot, in this execution. */
  readonly moveCounts: Uint32Array;
  private plan: Plan;
  private readonly ranking: Ranking;
  private readonly tracker: Tracker | undefined;
  private readonly system: MachineSystem;
  private readonly rules: number;
  /** How many nodes have had their first evaluation. */
  private woken = 0;
  /** Brent's algorithm: a state to look out for, the moves made when it was taken, and how many fields differ now. */
  private readonly landmark: Int32Array;
  private landmarkMoves = 0;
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

  constructor(protocol: Protocol, setup: Setup, daemon: DaemonName) {
    const { nodes } = setup.layout;
    this.daemon = daemon;
    this.touched = new Float64Array(daemon === "central" ? 0 : nodes);
    this.moveCounts = new Uint32Array(nodes);
    this.machine = createMachine(protocol, setup, undefined, this.moveCounts);
    this.plan = new Plan(protocol, setup);
    this.ranking = new Ranking(nodes);
    this.tracker = protocol.silent ? undefined : new Tracker(this.machine);
    this.system = new MachineSystem(this.machine, this.tracker);
    this.rules = protocol.rules.length;
    this.landmark = this.machine.state.slice();
    this.start = this.landmark.slice();
    this.machine.draws = this.noticing(this.machine.draws);
    this.machine.choices.source = {
      below: (slot: number, nth: number, bound: number): number => {
        const { options, turns } = this.plan;
        return Math.floor(unitOf(mix(options[slot * turns + (this.moveCounts[slot] & (turns - 1))], nth)) * bound);
      },
    };
  }

  begin(plan: Plan): void {
    this.plan = plan;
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
    this.luckyMoves = 0;
    this.stepEnds = [];
    this.setLandmark();
  }

  /** Plays until the execution ends, or `work` reaches this. */
  play(work: number): void {
    const { machine, ranking, tracker, system } = this;
    const { nodes, offsets, targets } = machine.setup.layout;
    while (this.woken < nodes && this.work < work) this.rank(this.woken++);
    while (this.work < work && this.ending === "playing") {
      // An empty ranking names slot 0, which is then disabled like all the rest.
      const slot = ranking.first;
      this.drew = false;
      const still = machine.evaluate(slot) === DISABLED;
      const option = machine.choices.made;
      if ((tracker || still) && holds(machine.protocol, "legitimate", system))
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
    const isCycle = this.ending === "livelock";
    const from = isCycle ? this.landmarkMoves : 0;
    const slots = this.slots.slice(from, this.moves);
    const ends = this.stepEnds.filter((end) => end > from);
    const steps = this.daemon === "central" ? undefined : new Int32Array(slots.length);
    for (const [step, end] of ends.entries()) steps?.fill(step + 1, (ends[step - 1] ?? from) - from, end - from);
    const choices = this.machine.protocol.chooses ? this.choices.slice(from) : undefined;
    if (!isCycle) return { start: this.start.slice(), slots, steps, choices };
    return { start: this.landmark.slice(), slots, steps, choices, cycleLength: steps ? ends.length : slots.length };
  }

  private rank(slot: number): void {
    const { machine, tracker, plan } = this;
    const { offsets } = machine.setup.layout;
    const rule = tracker ? tracker.refresh(slot) : machine.evaluate(slot);
    this.work += 1 + offsets[slot + 1] - offsets[slot];
    if (rule === DISABLED) {
      this.ranking.delete(slot);
      return;
    }
    const { state, pending } = machine;
    const { leanings, turns } = plan;
    let rank = plan.ranks[slot * this.rules + rule] + plan.aging * this.moves;
    rank += plan.fatigue * this.moveCounts[slot] + plan.delays[slot * turns + (this.moveCounts[slot] & (turns - 1))];
    const { width } = machine.setup;
    for (let cell = 0, first = firstCell(machine.setup, slot), at = 2 * rule * width; cell < width; cell++, at += 2) {
      rank += leanings[at] * state[first + cell] + leanings[at + 1] * pending[cell];
    }
    this.ranking.set(slot, -rank);
  }

  /** Makes one step of the nodes that rank first, as many as the daemon and the plan allow. */
  private moveTogether(): void {
    const { machine, ranking, daemon, touched } = this;
    const { offsets, targets } = machine.setup.layout;
    const apart = daemon === "independent" || daemon === "maximal";
    const lowest = daemon === "synchronous" || daemon === "maximal" ? -Infinity : ranking.highest - this.plan.breadth;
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
    machine.commit(slot);
    if (machine.protocol.chooses) this.choices.push(option);
    if (!countsMoves(machine.protocol)) this.moveCounts[slot]++;
    if (this.moves === this.slots.length) this.slots = grown(this.slots, 0);
    this.slots[this.moves++] = slot;
  }

  private endStep(): void {
    if (this.drew) this.luckyMoves = this.moves;
    if (this.differing === 0 && this.luckyMoves <= this.landmarkMoves) this.ending = "livelock";
    else if (this.moves >= MAX_MOVES) this.ending = "too-long";
    else if (this.moves > 2 * this.landmarkMoves + this.landmark.length) this.setLandmark();
  }

  private setLandmark(): void {
    this.landmark.set(this.machine.state);
    this.landmarkMoves = this.moves;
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
