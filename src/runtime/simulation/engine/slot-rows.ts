/** A row begins with how many things the actor has numbered, how many draws it has made, and two of its timers. */
export const DRAWS = 1;
export const FIRST_TIMER = 2;
export const COUNTER_BITS = 2;
export const COUNTERS = 1 << COUNTER_BITS;

export interface Rows {
  readonly words: Int32Array;
  /** The same memory. */
  readonly doubles: Float64Array;
  /** A row has two to the power of this many words. */
  readonly shift: number;
}

function shiftFor(words: number): number {
  return Math.max(1, Math.ceil(Math.log2(words)));
}

/** A row of words for each slot, so that one cache miss fetches all: its counters and then, if it is packed, its state. */
export class SlotRows implements Rows {
  words: Int32Array;
  doubles: Float64Array;
  shift = COUNTER_BITS;
  /** For those who keep views of the rows. */
  onMove = (): void => {};

  constructor(slots: number) {
    this.words = new Int32Array(slots << this.shift);
    this.doubles = new Float64Array(this.words.buffer);
  }

  get slots(): number {
    return this.words.length >> this.shift;
  }

  /** Makes room for so many words beside the counters. */
  widen(words: number): void {
    if (shiftFor(COUNTERS + words) > this.shift) this.resize(this.slots, shiftFor(COUNTERS + words));
  }

  /** A copy of the first slots' rows, cut down to about their last `wanted` words. */
  ends(slots: number, wanted: number): Omit<Rows, "words"> {
    const shift = shiftFor(wanted);
    const words = new Int32Array(slots << shift);
    for (let slot = 1; slot <= slots; slot++)
      for (let word = 1; word <= wanted; word++)
        words[(slot << shift) - word] = this.words[(slot << this.shift) - word];
    return { doubles: new Float64Array(words.buffer), shift };
  }

  /** Neither may shrink. */
  resize(slots: number, shift: number = this.shift): void {
    const words = new Int32Array(slots << shift);
    if (shift === this.shift) words.set(this.words);
    else {
      for (let slot = this.slots - 1; slot >= 0; slot--)
        for (let word = 0; word < COUNTERS; word++)
          words[(slot << shift) + word] = this.words[(slot << this.shift) + word];
    }
    this.words = words;
    this.doubles = new Float64Array(words.buffer);
    this.shift = shift;
    this.onMove();
  }
}
