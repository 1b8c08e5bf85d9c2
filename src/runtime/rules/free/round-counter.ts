import { DISABLED, type Machine } from "../../../model/machine.js";
import type { LazyScheduler } from "../../../model/policy.js";
import { WOKEN } from "./loop.js";

const NONE = -1;
/** The log is tidied when it has this many entries for each node, however long the round. */
const ENTRIES_A_NODE = 4;

/**
 * Counts rounds exactly around a lazy scheduler, without evaluating every neighbour of every move.
 *
 * A round lasts while any node has been enabled, without moving, ever since it began. So it is enough to watch one
 * such node, the witness, and to look for another when that one goes. Each waking is logged with the node's state.
 * A node wakes after each of its moves, so the log can tell whether a candidate was enabled all along.
 */
export class RoundCounter implements LazyScheduler {
  rounds = 0;
  private readonly inner: LazyScheduler;
  private readonly machine: Machine;
  private readonly state: Int32Array;
  private readonly width: number;
  private readonly flags: Uint8Array;
  // By entry.
  private readonly slots: Int32Array;
  private readonly earlier: Int32Array;
  private readonly fields: Int32Array;
  // By slot.
  private readonly latest: Int32Array;
  private readonly watched: Uint8Array;
  private length = 0;
  /** The entries below this are of nodes that were woken when the round began, and have not been ruled out. */
  private candidates = 0;
  /** The witness is reviewed when the log is longer than this, which a watched node's waking sets to 0. */
  private reviewAt = 0;
  private witness = NONE;

  constructor(inner: LazyScheduler, machine: Machine, flags: Uint8Array) {
    const entries = (ENTRIES_A_NODE + 1) * flags.length;
    this.inner = inner;
    this.machine = machine;
    this.state = machine.state;
    this.width = machine.setup.width;
    this.flags = flags;
    this.slots = new Int32Array(entries);
    this.earlier = new Int32Array(entries);
    this.fields = new Int32Array(entries * this.width);
    this.latest = new Int32Array(flags.length).fill(NONE);
    this.watched = new Uint8Array(flags.length);
  }

  woke(slot: number): void {
    const { width, latest } = this;
    const entry = this.length++;
    this.slots[entry] = slot;
    this.earlier[entry] = latest[slot];
    latest[slot] = entry;
    if (width === 1) this.fields[entry] = this.state[slot];
    else this.copy(this.state, slot, this.fields, entry);
    if (this.watched[slot] === 1) this.reviewAt = 0;
    this.inner.woke(slot);
  }

  pick(): number {
    if (this.length > this.reviewAt) this.review();
    return this.inner.pick();
  }

  private review(): void {
    const { witness } = this;
    this.reviewAt = ENTRIES_A_NODE * this.flags.length;
    if (witness === NONE || this.latest[witness] >= this.candidates || this.machine.evaluate(witness) === DISABLED) {
      this.watch(0);
      if (!this.findWitness()) {
        this.tidy([]);
        this.candidates = this.length;
        if (this.findWitness()) this.rounds++;
      }
      this.watch(1);
    }
    if (this.length <= this.reviewAt) return;
    const { slots, candidates } = this;
    const pending = slots
      .subarray(0, candidates)
      .filter((slot, entry) => this.isLive(slot, entry) && this.wasAlwaysEnabled(slot));
    this.tidy(pending);
    this.candidates = pending.length;
  }

  /** The latest to wake is tried first, since most policies will leave it longest. */
  private findWitness(): boolean {
    const { slots } = this;
    let entry = this.candidates - 1;
    while (entry >= 0 && !(this.isLive(slots[entry], entry) && this.wasAlwaysEnabled(slots[entry]))) entry--;
    this.candidates = entry + 1;
    this.witness = entry < 0 ? NONE : slots[entry];
    return entry >= 0;
  }

  /** Whether the node has been waiting to be picked ever since this entry. */
  private isLive(slot: number, entry: number): boolean {
    return this.latest[slot] === entry && this.flags[slot] === WOKEN;
  }

  /** Takes the neighbours' moves back one by one, the last first. */
  private wasAlwaysEnabled(slot: number): boolean {
    const { machine, earlier, latest, slots, fields, state } = this;
    if (machine.evaluate(slot) === DISABLED) return false;
    const { offsets, targets } = machine.setup.layout;
    const entries: number[] = [];
    for (let edge = offsets[slot]; edge < offsets[slot + 1]; edge++) {
      for (let entry = latest[targets[edge]]; entry !== NONE && earlier[entry] !== NONE; entry = earlier[entry])
        entries.push(entry);
    }
    const always = entries
      .sort((one, other) => other - one)
      .every((entry) => {
        this.copy(fields, earlier[entry], state, slots[entry]);
        return machine.evaluate(slot) !== DISABLED;
      });
    for (const entry of entries) this.copy(fields, latest[slots[entry]], state, slots[entry]);
    return always;
  }

  /** Starts the log afresh, with one entry for each woken node, and those of `first` before the rest. */
  private tidy(first: ArrayLike<number>): void {
    const { slots, latest, flags, earlier, length } = this;
    for (let at = 0; at < first.length; at++) latest[first[at]] = NONE;
    let kept = 0;
    for (let entry = 0; entry < length; entry++) {
      const slot = slots[entry];
      if (latest[slot] !== entry) continue;
      latest[slot] = NONE;
      if (flags[slot] === WOKEN) slots[kept++] = slot;
    }
    slots.copyWithin(first.length, 0, kept);
    slots.set(first);
    this.length = first.length + kept;
    for (let entry = 0; entry < this.length; entry++) {
      latest[slots[entry]] = entry;
      earlier[entry] = NONE;
      this.copy(this.state, slots[entry], this.fields, entry);
    }
  }

  private watch(mark: number): void {
    const { witness, watched } = this;
    if (witness === NONE) return;
    const { offsets, targets } = this.machine.setup.layout;
    watched[witness] = mark;
    for (let edge = offsets[witness]; edge < offsets[witness + 1]; edge++) watched[targets[edge]] = mark;
  }

  private copy(from: Int32Array, fromRow: number, to: Int32Array, toRow: number): void {
    const { width } = this;
    for (let field = 0; field < width; field++) to[toRow * width + field] = from[fromRow * width + field];
  }
}
