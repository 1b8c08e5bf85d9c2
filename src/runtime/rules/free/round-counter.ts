import { DISABLED, type Machine } from "../../../model/machine.js";
import { scratch } from "../../../shared-memory.js";
import { PARITY, type RoundLog, WATCHED, WOKEN } from "./loop.js";

const NONE = -1;
/** The log starts afresh once it holds about this many moves for each node, however long the round. */
const MOVES_A_NODE = 4;
const MOST_CELLS = 2 ** 26;

/**
 * Counts rounds exactly under a lazy scheduler, without evaluating every neighbour of every move.
 *
 * A round lasts while any node has been enabled, without moving, ever since it began. So it is enough to watch one
 * such node, the witness, and to look for another when that one goes. The candidates are the nodes that woke before the
 * round began and have not been picked. The round's moves, taken back, tell whether one was enabled all along.
 */
export class RoundCounter implements RoundLog {
  rounds = 0;
  stamp = WOKEN;
  readonly wakes: Int32Array;
  wakeCount: number;
  readonly moves: Int32Array;
  end = 0;
  reviewAt = 0;
  private readonly machine: Machine;
  private readonly flags: Uint8Array;
  private readonly room: number;
  /** By slot: the place of its last move. The moves before `linked` each hold the place of their slot's move before. */
  private readonly latest: Int32Array;
  private linked = 0;
  /** The wakes from this one on are the round's own, and the candidates are among the first `untried`. */
  private firstWake = 0;
  private untried = 0;
  private witness = NONE;

  /** Every slot is woken at first. */
  constructor(machine: Machine, flags: Uint8Array) {
    const nodes = flags.length;
    const stride = 2 + machine.setup.width;
    this.machine = machine;
    this.flags = flags;
    this.room = Math.max(3 * nodes, Math.min(MOVES_A_NODE * nodes * stride, MOST_CELLS));
    // Two rounds' wakes. One move, and the search for a witness, can each add every node to a log that is full.
    this.wakes = scratch(Int32Array, 2 * (this.room + 2 * nodes));
    this.moves = scratch(Int32Array, this.room + stride);
    this.latest = scratch(Int32Array, nodes);
    for (let slot = 0; slot < nodes; slot++) this.wakes[slot] = slot;
    this.wakeCount = nodes;
  }

  readonly review = (): void => {
    const { witness } = this;
    const waits = witness !== NONE && (this.flags[witness] & WATCHED) !== 0;
    const stands = waits && this.machine.evaluate(witness) !== DISABLED;
    this.watch(0);
    if (!stands && !this.findWitness()) {
      this.beginRound();
      if (this.findWitness()) this.rounds++;
    }
    if (this.end + this.wakeCount - this.firstWake > this.room) this.restart();
    this.reviewAt = this.firstWake + this.room;
    this.watch(WATCHED);
  };

  /** Makes every woken node a candidate. They must all have the present stamp. */
  private beginRound(): void {
    this.wakes.copyWithin(0, this.firstWake, this.wakeCount);
    this.wakeCount -= this.firstWake;
    this.untried = this.firstWake = this.wakeCount;
    this.stamp ^= PARITY;
    this.end = this.linked = 0;
  }

  /** The last to wake is tried first, since most policies will leave it longest. */
  private findWitness(): boolean {
    const { wakes, flags } = this;
    const candidate = this.stamp ^ PARITY;
    this.witness = NONE;
    for (let at = this.untried - 1; at >= 0; at--) {
      const slot = wakes[at];
      if (flags[slot] !== candidate) continue;
      this.passOn(slot);
      if (!this.wasAlwaysEnabled(slot)) continue;
      this.witness = slot;
      this.untried = at;
      return true;
    }
    this.untried = 0;
    return false;
  }

  /** Makes a candidate one for the next round instead. */
  private passOn(slot: number): void {
    this.flags[slot] = this.stamp;
    this.wakes[this.wakeCount++] = slot;
  }

  /** Done for many moves at once, so that their cache misses overlap. */
  private link(): void {
    const { moves, latest, end } = this;
    for (let place = this.linked, stride = 2 + this.machine.setup.width; place < end; place += stride) {
      moves[place + 1] = latest[moves[place]];
      latest[moves[place]] = place;
    }
    this.linked = end;
  }

  /** Places are never cleared, so one may be left from an earlier round. */
  private ifMoveOf(slot: number, place: number, before: number): number {
    return place < before && this.moves[place] === slot ? place : NONE;
  }

  /** Takes the neighbours' moves back one by one, the last first. */
  private wasAlwaysEnabled(slot: number): boolean {
    const { machine, moves } = this;
    if (machine.evaluate(slot) === DISABLED) return false;
    if (this.end === 0) return true;
    this.link();
    const { offsets, targets } = machine.setup.layout;
    const places: number[] = [];
    for (let edge = offsets[slot]; edge < offsets[slot + 1]; edge++) {
      const neighbor = targets[edge];
      for (
        let at = this.ifMoveOf(neighbor, this.latest[neighbor], this.end);
        at !== NONE;
        at = this.ifMoveOf(neighbor, moves[at + 1], at)
      )
        places.push(at);
    }
    places.sort((one, other) => other - one);
    let undone = 0;
    let always = true;
    while (always && undone < places.length) {
      this.swap(places[undone++]);
      always = machine.evaluate(slot) !== DISABLED;
    }
    while (undone > 0) this.swap(places[--undone]);
    return always;
  }

  /** Takes a move back, or makes it again. */
  private swap(place: number): void {
    const { moves } = this;
    const { state, setup } = this.machine;
    for (let cell = 0, at = moves[place] * setup.width; cell < setup.width; cell++) {
      const logged = moves[place + 2 + cell];
      moves[place + 2 + cell] = state[at + cell];
      state[at + cell] = logged;
    }
  }

  /** Empties the log, and keeps as candidates only the nodes that the round still waits for. */
  private restart(): void {
    const { wakes, flags } = this;
    const pending = new Set<number>();
    for (; this.witness !== NONE; this.findWitness()) pending.add(this.witness);
    this.beginRound();
    for (let at = 0, candidate = this.stamp ^ PARITY; at < this.untried; at++)
      if (flags[wakes[at]] === candidate && !pending.has(wakes[at])) this.passOn(wakes[at]);
    this.findWitness();
  }

  private watch(mark: number): void {
    const { flags, witness } = this;
    if (witness === NONE) return;
    const { offsets, targets } = this.machine.setup.layout;
    flags[witness] = (flags[witness] & ~WATCHED) | mark;
    for (let edge = offsets[witness]; edge < offsets[witness + 1]; edge++)
      flags[targets[edge]] = (flags[targets[edge]] & ~WATCHED) | mark;
  }
}
