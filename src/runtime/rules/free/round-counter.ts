import { DISABLED, type Machine } from "../../../model/machine.js";
import type { LazyScheduler } from "../../../model/policy.js";
import { WOKEN } from "./loop.js";

/** The log starts afresh when it has this many entries for each node, however long the round. */
const ENTRIES_A_NODE = 8;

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
  /** An entry is a slot, the place of that slot's entry before it, and its fields. Place 0 means none. */
  private readonly log: Int32Array;
  /** By slot: twice the place of its last entry, plus 1 if its waking could disable the witness. */
  private readonly latest: Int32Array;
  private readonly limit: number;
  private end: number;
  /** The candidates are known to have been enabled up to this place, if they are at all. */
  private since = 0;
  /** The entries before this place, of nodes that have not been picked since, are the candidates. */
  private cursor = 0;
  private candidates = 0;
  private woken = 0;
  private witnessEntry = 0;
  /** The witness is reviewed when the log reaches past this, which a watched node's waking sets to 0. */
  private reviewAt = 0;

  constructor(inner: LazyScheduler, machine: Machine, flags: Uint8Array) {
    const stride = 2 + machine.setup.width;
    this.inner = inner;
    this.machine = machine;
    this.state = machine.state;
    this.width = machine.setup.width;
    this.flags = flags;
    this.limit = Math.max(2 * flags.length * stride, Math.min(ENTRIES_A_NODE * flags.length * stride, 2 ** 26));
    this.log = new Int32Array(this.limit + (flags.length + 1) * stride);
    this.latest = new Int32Array(flags.length);
    this.end = stride;
  }

  woke(slot: number): void {
    if (this.append(slot) & 1) this.reviewAt = 0;
    this.woken++;
    this.inner.woke(slot);
  }

  pick(): number {
    if (this.end > this.reviewAt) this.review();
    const slot = this.inner.pick();
    this.woken--;
    if (slot >= 0 && this.latest[slot] >> 1 < this.cursor) this.candidates--;
    return slot;
  }

  /** Returns what `latest` held. */
  private append(slot: number): number {
    const { log, width, end } = this;
    const last = this.latest[slot];
    this.latest[slot] = end << 1;
    this.end = end + 2 + width;
    log[end] = slot;
    log[end + 1] = last >> 1;
    for (let field = 0; field < width; field++) log[end + 2 + field] = this.state[slot * width + field];
    return last;
  }

  private review(): void {
    const { witnessEntry } = this;
    this.reviewAt = this.limit;
    this.watch(0);
    const stands =
      witnessEntry !== 0 && this.isWaiting(witnessEntry) && this.machine.evaluate(this.log[witnessEntry]) !== DISABLED;
    if (!stands && !this.findWitness()) {
      this.since = this.cursor = this.end;
      this.candidates = this.woken;
      if (this.findWitness()) this.rounds++;
    }
    if (this.end > this.limit) this.restart();
    this.watch(1);
  }

  /** The last to wake is tried first, since most policies will leave it longest. */
  private findWitness(): boolean {
    const stride = 2 + this.width;
    this.witnessEntry = 0;
    while (this.witnessEntry === 0 && this.candidates > 0) {
      let entry = this.cursor - stride;
      while (!this.isWaiting(entry)) entry -= stride;
      this.cursor = entry;
      this.candidates--;
      if (this.wasAlwaysEnabled(this.log[entry])) this.witnessEntry = entry;
    }
    return this.witnessEntry !== 0;
  }

  /** Whether the entry's node has been waiting to be picked ever since. */
  private isWaiting(entry: number): boolean {
    const slot = this.log[entry];
    return this.latest[slot] >> 1 === entry && this.flags[slot] === WOKEN;
  }

  /** Takes the neighbours' moves back one by one, the last first. */
  private wasAlwaysEnabled(slot: number): boolean {
    const { machine, log, latest } = this;
    if (machine.evaluate(slot) === DISABLED) return false;
    const { offsets, targets } = machine.setup.layout;
    const entries: number[] = [];
    for (let edge = offsets[slot]; edge < offsets[slot + 1]; edge++) {
      for (let entry = latest[targets[edge]] >> 1; entry >= this.since && log[entry + 1] !== 0; entry = log[entry + 1])
        entries.push(entry);
    }
    entries.sort((one, other) => other - one);
    const always = entries.every((entry) => {
      this.restore(log[entry + 1]);
      return machine.evaluate(slot) !== DISABLED;
    });
    for (const entry of entries) this.restore(latest[log[entry]] >> 1);
    return always;
  }

  private restore(entry: number): void {
    const { log, width } = this;
    for (let field = 0; field < width; field++) this.state[log[entry] * width + field] = log[entry + 2 + field];
  }

  /** Keeps one entry for each woken node, in the order of waking, but first those that the round still waits for. */
  private restart(): void {
    const pending: number[] = [];
    for (let found = this.witnessEntry !== 0; found; found = this.findWitness())
      pending.push(this.log[this.witnessEntry]);
    const woken = this.wokenInOrder();
    this.latest.fill(0);
    this.end = 2 + this.width;
    this.appendAbsent(Int32Array.from(pending.reverse()));
    this.cursor = this.end;
    this.candidates = pending.length;
    this.appendAbsent(woken);
    this.since = this.end;
    this.findWitness();
  }

  private wokenInOrder(): Int32Array {
    const stride = 2 + this.width;
    const woken = new Int32Array(this.woken);
    for (let entry = this.end - stride, left = woken.length; left > 0; entry -= stride) {
      if (this.isWaiting(entry)) woken[--left] = this.log[entry];
    }
    return woken;
  }

  private appendAbsent(slots: Int32Array): void {
    for (let at = 0; at < slots.length; at++) if (this.latest[slots[at]] === 0) this.append(slots[at]);
  }

  private watch(mark: number): void {
    if (this.witnessEntry === 0) return;
    const { latest } = this;
    const { offsets, targets } = this.machine.setup.layout;
    const witness = this.log[this.witnessEntry];
    latest[witness] = (latest[witness] & ~1) | mark;
    for (let edge = offsets[witness]; edge < offsets[witness + 1]; edge++)
      latest[targets[edge]] = (latest[targets[edge]] & ~1) | mark;
  }
}
