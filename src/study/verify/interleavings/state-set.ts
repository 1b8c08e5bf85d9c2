import { CoppiceError } from "../../../errors.js";
import { grown } from "../../../grown.js";
import { Packing } from "./packing.js";

/** After a row's words come the state that led to it first, and a note about that step. */
const EXTRA = 2;
const SMALL = 1 << 20;
const MANY = 1 << 11;
const LARGEST = 2 ** 30 - 1;
const MOST_WORDS = 2 ** 31 - 1;

/** Thrown by `set` when a value is too large for its column. It never leaves this file. */
class Overflow {
  constructor(
    readonly column: number,
    readonly value: number,
  ) {}
}

export function hashOf(rows: Int32Array, at: number, words: number): number {
  let hash = 0;
  for (let word = 0; word < words; word++) {
    hash = Math.imul(hash ^ rows[at + word], 0x9e3779b1);
    hash = Math.imul(hash ^ (hash >>> 15), 0x85ebca6b);
    hash ^= hash >>> 16;
  }
  return hash;
}

/**
 * The states met so far, numbered in order of discovery. Each is a row of numbers, packed into as few words as they
 * need so far; the first is all zeros. Successors wait as drafts, so that the cache misses of their lookups overlap.
 */
export class StateSet {
  states = 1;
  transitions = 0;
  drafts = 0;
  packing: Packing;
  /** The state at hand, unpacked. */
  readonly values: Int32Array;
  rows: Int32Array = new Int32Array(1 << 10);
  stride = 1 + EXTRA;
  private current = 0;
  private waiting: Int32Array = new Int32Array(1 << 10);
  private draft = 0;
  private hashes: Int32Array = new Int32Array(1 << 8);
  /** Open addressing: a state plus one, under the high bits of its hash. */
  private slots = new Int32Array(1 << 8);
  /** By column: the last value that did not fit. */
  private readonly demands: Int32Array;

  /** Room for `expected` states is set aside once there are many. It takes no memory until it is used. */
  constructor(
    columns: number,
    private readonly expected: number,
  ) {
    this.values = new Int32Array(columns);
    this.packing = new Packing(this.values, 1);
    this.demands = new Int32Array(columns);
    this.rehash(this.slots.length);
  }

  load(state: number): void {
    this.current = state;
    this.packing.unpack(this.rows, state * this.stride, this.values);
  }

  parentOf(state: number): number {
    return this.rows[(state + 1) * this.stride - 2];
  }

  noteOf(state: number): number {
    return this.rows[(state + 1) * this.stride - 1];
  }

  /** Has `source` draft the successors of the state at hand, and again from the beginning if a column must widen. */
  expand(source: { draftAll(note: number): void }): void {
    for (let kept = this.drafts; ; kept = 0) {
      try {
        source.draftAll(this.noteOf(this.current));
        return;
      } catch (thrown) {
        if (!(thrown instanceof Overflow)) throw thrown;
        this.drafts = kept;
        this.flush();
        this.widen(thrown);
      }
    }
  }

  /** Starts a draft as a copy of the state at hand. */
  begin(): void {
    const { rows, stride } = this;
    const at = this.drafts * stride;
    if (at + stride > this.waiting.length) this.waiting = grown(this.waiting, at + stride);
    const { waiting } = this;
    const from = this.current * stride;
    for (let word = 0; word < stride - EXTRA; word++) waiting[at + word] = rows[from + word];
    this.draft = at;
  }

  get(column: number): number {
    const { wordOf, shifts, masks } = this.packing;
    return (this.waiting[this.draft + wordOf[column]] >> shifts[column]) & masks[column];
  }

  set(column: number, value: number): void {
    const { wordOf, shifts, masks } = this.packing;
    const mask = masks[column];
    if (value > mask) throw new Overflow(column, value);
    const at = this.draft + wordOf[column];
    const shift = shifts[column];
    this.waiting[at] = (this.waiting[at] & ~(mask << shift)) | (value << shift);
  }

  commit(note: number): void {
    const end = this.draft + this.stride;
    this.waiting[end - 2] = this.current;
    this.waiting[end - 1] = note;
    this.drafts++;
  }

  /** The state that a draft equals, or -1. */
  find(draft: number): number {
    const { stride } = this;
    const slot = this.slotOf(draft * stride, hashOf(this.waiting, draft * stride, stride - EXTRA));
    return (this.slots[slot] & (this.slots.length - 1)) - 1;
  }

  /** Adds the drafts that are new. */
  flush(): void {
    const { drafts, waiting, stride } = this;
    this.reserve(this.states + drafts, stride);
    while (5 * (this.states + drafts) > 3 * this.slots.length) {
      this.rehash(this.slots.length * (this.slots.length < 4 * SMALL ? 4 : 2));
    }
    if (drafts >= this.hashes.length) this.hashes = grown(this.hashes, drafts + 1);
    const { rows, slots, hashes } = this;
    const mask = slots.length - 1;
    for (let draft = 0; draft < drafts; draft++) hashes[draft] = hashOf(waiting, draft * stride, stride - EXTRA);
    let touched = 0;
    for (let draft = 0; draft < drafts; draft++) touched ^= slots[hashes[draft] & mask];
    // Storing it keeps the compiler from dropping those reads.
    hashes[drafts] = touched;
    for (let draft = 0; draft < drafts; draft++) {
      const slot = this.slotOf(draft * stride, hashes[draft]);
      if (slots[slot] !== 0) continue;
      const at = this.states * stride;
      for (let word = 0; word < stride; word++) rows[at + word] = waiting[draft * stride + word];
      slots[slot] = (hashes[draft] & ~mask) | ++this.states;
    }
    this.transitions += drafts;
    this.drafts = 0;
  }

  private slotOf(at: number, hash: number): number {
    const { rows, slots, waiting, stride } = this;
    const mask = slots.length - 1;
    for (let slot = hash & mask; ; slot = (slot + 1) & mask) {
      const entry = slots[slot];
      if (entry === 0) return slot;
      if (((entry ^ hash) & ~mask) !== 0) continue;
      const other = ((entry & mask) - 1) * stride;
      let word = stride - EXTRA - 1;
      while (word >= 0 && rows[other + word] === waiting[at + word]) word--;
      if (word < 0) return slot;
    }
  }

  private reserve(states: number, stride: number): void {
    const words = states * stride;
    if (words <= this.rows.length) return;
    if (words > MOST_WORDS) throw new CoppiceError("LIMIT", "the states take over 8 GB, too much to explore");
    const length = words < SMALL ? 4 * words : Math.max(2 * words, this.expected * (stride + 2));
    const rows = new Int32Array(Math.min(length, MOST_WORDS));
    rows.set(this.rows.subarray(0, this.states * this.stride));
    this.rows = rows;
  }

  private rehash(size: number): void {
    const slots = size === this.slots.length ? this.slots.fill(0) : new Int32Array(size);
    const { rows, stride, states, hashes } = this;
    const mask = size - 1;
    for (let first = 0; first < states; first += hashes.length - 1) {
      const count = Math.min(hashes.length - 1, states - first);
      for (let nth = 0; nth < count; nth++) hashes[nth] = hashOf(rows, (first + nth) * stride, stride - EXTRA);
      let touched = 0;
      for (let nth = 0; nth < count; nth++) touched ^= slots[hashes[nth] & mask];
      hashes[count] = touched;
      for (let nth = 0; nth < count; nth++) {
        let slot = hashes[nth] & mask;
        while (slots[slot] !== 0) slot = (slot + 1) & mask;
        slots[slot] = (hashes[nth] & ~mask) | (first + nth + 1);
      }
    }
    this.slots = slots;
  }

  private widen({ column, value }: Overflow): void {
    const { packing: old, stride: oldStride, states } = this;
    const seen = new Int32Array(old.words);
    for (let state = 0; state < states; state++) {
      for (let word = 0; word < old.words; word++) seen[word] |= this.rows[state * oldStride + word];
    }
    const values = new Int32Array(this.values.length);
    old.unpack(seen, 0, values);
    // A column must keep room for the drafts that were given up, or two could take turns to overflow for ever.
    this.demands[column] = value;
    // Repacking many states is slow, so a column that has grown at all then gets room to grow further.
    const withRoom = (bits: number): number => (states > MANY && bits > 3 ? Math.min(8 * bits, LARGEST) : bits);
    const packing = new Packing(
      values.map((bits, at) => withRoom(bits | this.demands[at])),
      old.words,
    );
    const stride = packing.words + EXTRA;
    this.reserve(states, stride);
    const { rows } = this;
    for (let state = states - 1; state >= 0; state--) {
      const parent = this.parentOf(state);
      const note = this.noteOf(state);
      old.unpack(rows, state * oldStride, values);
      packing.pack(values, rows, state * stride);
      rows[(state + 1) * stride - 2] = parent;
      rows[(state + 1) * stride - 1] = note;
    }
    this.packing = packing;
    this.stride = stride;
    this.rehash(this.slots.length);
  }
}
