import { cellCount, cellList, firstCell } from "../../../model/cells.js";
import type { Option } from "../../../model/choices.js";
import { createMachine, type Machine } from "../../../model/machine.js";
import type { Protocol } from "../../../model/protocol.js";
import type { Setup } from "../../../model/setup.js";
import { holds, MachineSystem } from "../../../model/system.js";
import { Tracker } from "../../../runtime/rules/tracker.js";
import type { Execution } from "../execution.js";
import { localStates } from "../exhaustive/size.js";
import type { Length } from "../options.js";
import { StateHash, StateTable, UNKNOWN } from "./state-table.js";

export interface Move {
  readonly slot: number;
  readonly option: Option | undefined;
  /** The node's cells after it. Once it is made, they are those from before, so that making it again undoes it. */
  readonly cells: number[];
  /** While it is made, if rounds are counted: the nodes that the round waited for before it. */
  pending?: number;
}

interface Frame {
  readonly moves: readonly Move[];
  next: number;
  longest: number;
}

/** Marks the states on the search's stack. */
const OPEN = UNKNOWN - 1;

/** In a larger space, the part that can be solved is too small a share of an execution to pay for itself. */
const MOST_STATES = 1e15;
/** Up to here, it solves whole executions. */
const FEW_STATES = 1e10;

/** It stops counting past the most. */
function statesOf(setup: Setup): number {
  let states = 1;
  for (let slot = 0; slot < setup.layout.nodes && states <= MOST_STATES; slot++) states *= localStates(setup, slot);
  return states;
}

export function hasEndgame(setup: Setup, measure: Length): boolean {
  if (measure === "rounds" && setup.layout.nodes > 31) return false;
  return statesOf(setup) <= MOST_STATES;
}

/**
 * Solves the ends of long executions exactly, one move at a time. Near convergence few states are left to reach, yet
 * the worst schedule there is too intricate for a ranking. It works back along an execution until its table is full.
 */
export class Endgame {
  /** The most moves, or further rounds, from each state that is solved. */
  readonly table = new StateTable();
  work = 0;
  /** How much work it is worth for each unit of the annealing's. */
  readonly worth: number;
  /** Set once it meets a deadlock or a livelock, where lengths mean nothing. What it has solved stays true. */
  private stuck = false;
  private readonly machine: Machine;
  private readonly tracker: Tracker;
  private readonly system: MachineSystem;
  private readonly hash = new StateHash();
  /** The moves of the execution, of which the last is the next to be undone. */
  private trail: Move[] = [];
  private readonly inRounds: boolean;
  /** If so: the nodes that the round waits for, as bits. With none, the next move begins a round. */
  private pending = 0;
  private frames: Frame[] = [];

  constructor(protocol: Protocol, setup: Setup, measure: Length) {
    this.worth = statesOf(setup) <= FEW_STATES ? 2 : 1 / 3;
    this.inRounds = measure === "rounds";
    this.machine = createMachine(protocol, setup);
    this.tracker = new Tracker(this.machine);
    this.system = new MachineSystem(this.machine, this.tracker);
  }

  get isSpent(): boolean {
    return this.stuck || this.table.isFull;
  }

  /** Whether it has solved all of the execution that it was given. */
  get isIdle(): boolean {
    return this.trail.length + this.frames.length === 0;
  }

  /** Turns to another execution. */
  follow({ start, slots, steps, choices }: Execution): void {
    for (const { moves, next } of this.frames.reverse()) {
      if (next < 0) this.make(moves[~next]);
      this.table.set(this.hash, UNKNOWN);
    }
    this.frames = [];
    this.trail = [];
    this.load(start);
    for (let first = 0, end = 1; first < slots.length; first = end++) {
      while (steps && steps[end] === steps[first]) end++;
      const step = Array.from({ length: end - first }, (_, at) =>
        this.moveOf(slots[first + at], choices?.[first + at]),
      );
      for (const move of step) this.trail.push(this.make(move));
    }
  }

  /** Searches until `work` reaches this. A frame whose move is under way holds that move's index, inverted. */
  advance(work: number): void {
    const { table, hash, frames } = this;
    while (this.work < work && !this.isSpent && !this.isIdle) {
      const frame = frames.at(-1);
      if (!frame) {
        this.make(this.trail.pop() as Move);
        if (table.get(hash) === UNKNOWN) this.open();
      } else if (frame.next < 0) {
        frame.next = ~frame.next;
        const length = table.get(hash);
        this.make(frame.moves[frame.next++]);
        frame.longest = Math.max(frame.longest, this.gain + length);
      } else if (frame.next === frame.moves.length) {
        table.set(hash, frame.longest);
        frames.pop();
      } else this.attempt(frame);
    }
  }

  /** The longest way on from a solved state. It moves this one's machine, so use one that is not searching. */
  finish(start: Int32Array, pending: number, table: StateTable): Move[] {
    const moves: Move[] = [];
    this.load(start);
    this.setPending(pending);
    while (!this.hasConverged) {
      const left = table.get(this.hash) - this.gain;
      const move = this.movesHere().find((each) => this.lengthAfter(each, table) === left);
      // Two states may share a hash, though hardly ever.
      if (!move) break;
      moves.push(this.make(move));
    }
    return moves;
  }

  /** What the next move adds to the length. */
  private get gain(): number {
    return this.pending === 0 ? 1 : 0;
  }

  private get hasConverged(): boolean {
    const { protocol } = this.machine;
    return (this.tracker.enabled === 0 || !protocol.silent) && holds(protocol, "legitimate", this.system);
  }

  private attempt(frame: Frame): void {
    const move = frame.moves[frame.next];
    const length = this.lengthAfter(move, this.table);
    if (length === OPEN) this.stuck = true;
    else if (length === UNKNOWN) {
      frame.next = ~frame.next;
      this.make(move);
      this.open();
    } else {
      frame.longest = Math.max(frame.longest, this.gain + length);
      frame.next++;
    }
  }

  private open(): void {
    const { protocol } = this.machine;
    const still = this.tracker.enabled === 0;
    const converged = this.hasConverged;
    // An end that fails is for the annealing to meet and to report.
    if (converged ? !holds(protocol, "property", this.system) : still) this.stuck = true;
    this.table.set(this.hash, OPEN);
    this.frames.push({ moves: converged ? [] : this.movesHere(), next: 0, longest: 0 });
  }

  private movesHere(): Move[] {
    const { machine, tracker } = this;
    const moves: Move[] = [];
    for (let slot = 0; slot < tracker.isEnabled.length; slot++) {
      if (tracker.isEnabled[slot] === 0) continue;
      if (!machine.protocol.chooses) moves.push(this.moveOf(slot, undefined));
      else for (const option of machine.optionsOf(slot)) moves.push(this.moveOf(slot, option));
    }
    this.work += 4 * moves.length;
    return moves;
  }

  private moveOf(slot: number, option: Option | undefined): Move {
    const { machine } = this;
    if (option) machine.choices.with(slot, option, () => machine.evaluate(slot));
    else machine.evaluate(slot);
    return { slot, option, cells: cellList(machine.pending, 0, cellCount(machine.setup, slot)) };
  }

  private lengthAfter(move: Move, table: StateTable): number {
    const { hash, machine } = this;
    const { slot, cells } = move;
    if (this.inRounds) {
      this.make(move);
      const rounds = table.get(hash);
      this.make(move);
      return rounds;
    }
    const first = firstCell(machine.setup, slot);
    hash.change(machine.state, first, cells, cells.length);
    const length = table.get(hash);
    hash.change(machine.state, first, cells, cells.length);
    return length;
  }

  private make(move: Move): Move {
    const { slot, cells } = move;
    const { state, setup } = this.machine;
    const { offsets, targets } = setup.layout;
    const first = firstCell(setup, slot);
    const awaited = this.inRounds ? this.pending || this.enabledNodes() : 0;
    this.hash.change(state, first, cells, cells.length);
    for (let cell = 0; cell < cells.length; cell++) {
      const old = state[first + cell];
      state[first + cell] = cells[cell];
      cells[cell] = old;
    }
    this.tracker.refresh(slot);
    for (let edge = offsets[slot]; edge < offsets[slot + 1]; edge++) this.tracker.refresh(targets[edge]);
    this.work += (1 + offsets[slot + 1] - offsets[slot]) ** 2;
    if (!this.inRounds) return move;
    const after = move.pending ?? awaited & ~(1 << slot) & this.enabledNodes();
    move.pending = move.pending === undefined ? this.pending : undefined;
    this.setPending(after);
    return move;
  }

  private enabledNodes(): number {
    const { isEnabled } = this.tracker;
    let nodes = 0;
    for (let slot = 0; slot < isEnabled.length; slot++) nodes |= isEnabled[slot] << slot;
    return nodes;
  }

  private setPending(nodes: number): void {
    this.hash.togglePending(this.pending);
    this.hash.togglePending(nodes);
    this.pending = nodes;
  }

  private load(start: Int32Array): void {
    const { state, setup } = this.machine;
    state.set(start);
    this.hash.reset(state);
    this.pending = 0;
    for (let slot = 0; slot < setup.layout.nodes; slot++) this.tracker.refresh(slot);
  }
}
