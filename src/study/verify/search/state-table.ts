import { mix } from "../../../random.js";

export const UNKNOWN = -1;
/** 100 MB for each worker. */
const MOST_SLOTS = 1 << 23;

/** A state's 64-bit hash: the exclusive or of one for each cell, so that a move changes it cheaply. */
export class StateHash {
  low = 0;
  high = 0;

  reset(state: Int32Array): void {
    this.low = this.high = 0;
    for (let at = 0; at < state.length; at++) this.toggle(at, state[at]);
  }

  /** For a state whose cells from `first` on are about to take these values. Doing it twice undoes it. */
  change(state: Int32Array, first: number, values: ArrayLike<number>, count: number): void {
    for (let cell = 0; cell < count; cell++) {
      this.toggle(first + cell, state[first + cell]);
      this.toggle(first + cell, values[cell]);
    }
  }

  /** Adds, or takes out, the set of nodes that a round waits for, as bits. */
  togglePending(nodes: number): void {
    if (nodes !== 0) this.toggle(-1, nodes);
  }

  private toggle(at: number, value: number): void {
    const key = mix(mix(1, at), value);
    this.low ^= key;
    this.high ^= mix(key, at);
  }
}

/** A number for each state that it has been given, by the state's hash. */
export class StateTable {
  private size = 0;
  /** Open addressing, by triples: the hash's two halves, the first made odd so that 0 marks a gap, and the number. */
  private cells = new Int32Array(3 << 10);

  get isFull(): boolean {
    return this.size > 0.7 * MOST_SLOTS;
  }

  get({ low, high }: StateHash): number {
    const at = this.find(low | 1, high);
    return this.cells[at] === 0 ? UNKNOWN : this.cells[at + 2];
  }

  set({ low, high }: StateHash, value: number): void {
    this.put(low | 1, high, value);
    const old = this.cells;
    if (6 * this.size < old.length || old.length === 3 * MOST_SLOTS) return;
    this.cells = new Int32Array(2 * old.length);
    this.size = 0;
    for (let at = 0; at < old.length; at += 3) if (old[at] !== 0) this.put(old[at], old[at + 1], old[at + 2]);
  }

  private put(low: number, high: number, value: number): void {
    const at = this.find(low, high);
    if (this.cells[at] === 0) this.size++;
    this.cells[at] = low;
    this.cells[at + 1] = high;
    this.cells[at + 2] = value;
  }

  private find(low: number, high: number): number {
    const { cells } = this;
    let at = 3 * (high & (cells.length / 3 - 1));
    while (cells[at] !== 0 && (cells[at] !== low || cells[at + 1] !== high)) at = (at + 3) % cells.length;
    return at;
  }
}
