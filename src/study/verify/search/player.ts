import { grown } from "../../../graph/names.js";
import type { Draws } from "../../../model/draws.js";
import { createMachine, DISABLED, type Machine } from "../../../model/machine.js";
import type { Protocol } from "../../../model/protocol.js";
import type { Setup } from "../../../model/setup.js";
import { holds, MachineSystem } from "../../../model/system.js";
import { Ranking } from "../../../policies/ranking.js";
import { Tracker } from "../../../runtime/rules/tracker.js";
import type { Execution } from "../execution.js";
import { Plan } from "./plan.js";

export type Ending = "playing" | "converged" | "deadlock" | "livelock" | "too-long";

/** An execution's record takes four bytes a move. */
const MAX_MOVES = 50_000_000;

/** Plays plans out, one move at a time. */
export class Player {
  readonly machine: Machine;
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

  constructor(protocol: Protocol, setup: Setup) {
    const { nodes } = setup.layout;
    this.moveCounts = new Uint32Array(nodes);
    this.machine = createMachine(protocol, setup, undefined, this.moveCounts);
    this.plan = new Plan(protocol, setup);
    this.ranking = new Ranking(nodes);
    this.tracker = protocol.silent ? undefined : new Tracker(this.machine);
    this.system = new MachineSystem(this.machine, this.tracker);
    this.rules = protocol.rules.length;
    this.landmark = this.machine.state.slice();
    this.machine.draws = this.noticing(this.machine.draws);
  }

  begin(plan: Plan): void {
    this.plan = plan;
    this.machine.state.set(plan.start);
    this.moveCounts.fill(0);
    this.ending = "playing";
    this.moves = 0;
    this.woken = 0;
    this.luckyMoves = 0;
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
      if ((tracker || still) && holds(machine.protocol, "legitimate", system)) this.ending = "converged";
      else if (still) this.ending = "deadlock";
      else {
        this.move(slot);
        this.rank(slot);
        for (let edge = offsets[slot], end = offsets[slot + 1]; edge < end; edge++) this.rank(targets[edge]);
      }
    }
  }

  /** The execution so far. Of a livelock, just the cycle: every state is a start. */
  execution(): Execution {
    const { moves, landmarkMoves, slots } = this;
    if (this.ending !== "livelock") return { start: this.plan.start.slice(), slots: slots.slice(0, moves) };
    return {
      start: this.landmark.slice(),
      slots: slots.slice(landmarkMoves, moves),
      cycleLength: moves - landmarkMoves,
    };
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
    for (let field = 0, at = 2 * rule * pending.length; field < pending.length; field++, at += 2) {
      rank += leanings[at] * state[slot * pending.length + field] + leanings[at + 1] * pending[field];
    }
    this.ranking.set(slot, -rank);
  }

  /** Carries out the move just evaluated. */
  private move(slot: number): void {
    const { machine, landmark } = this;
    const { state, pending } = machine;
    for (let field = 0, at = slot * pending.length; field < pending.length; field++, at++) {
      this.differing += +(pending[field] !== landmark[at]) - +(state[at] !== landmark[at]);
    }
    machine.commit(slot);
    if (!machine.protocol.randomized) this.moveCounts[slot]++;
    if (this.moves === this.slots.length) this.slots = grown(this.slots, 0);
    this.slots[this.moves++] = slot;
    if (this.drew) this.luckyMoves = this.moves;
    if (this.differing === 0 && this.luckyMoves <= this.landmarkMoves) this.ending = "livelock";
    else if (this.moves === MAX_MOVES) this.ending = "too-long";
    else if (this.moves > 2 * this.landmarkMoves + landmark.length) this.setLandmark();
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
