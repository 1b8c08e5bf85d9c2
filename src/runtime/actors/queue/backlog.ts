import { grown } from "../../../grown.js";

/** A batch is about this part of the pile, so each event is passed over about this many times. */
const BATCHES = 4;
const SAMPLES = 32;
const MAX_SHIFT = 16;

/**
 * Later events, kept out of the heap, whose every step is a cache miss once it is large. They pile up unsorted, and
 * the earliest are sorted a batch at a time in linear time. Equal times keep the order in which they were added.
 */
export class Backlog {
  /** The time of the earliest event; Infinity if there is none. */
  earliest = Number.POSITIVE_INFINITY;
  /** Every event of the pile is later than this, and none of the sorted batch is. */
  private horizon = Number.NEGATIVE_INFINITY;
  private pileTimes = new Float64Array(0);
  private pileSlots = new Int32Array(0);
  private piled = 0;
  private pileEarliest = Number.POSITIVE_INFINITY;
  private times = new Float64Array(0);
  private slots = new Int32Array(0);
  private next = 0;
  private end = 0;
  private chosenTimes = new Float64Array(0);
  private chosenSlots = new Int32Array(0);
  private buckets = new Int32Array(0);
  private readonly sample = new Float64Array(SAMPLES);

  /** `evict` takes over the events that would make sorting slow. */
  constructor(private readonly evict: (slot: number, time: number) => void) {}

  get empty(): boolean {
    return this.earliest === Number.POSITIVE_INFINITY;
  }

  accepts(time: number): boolean {
    return time > this.horizon && time < Number.POSITIVE_INFINITY;
  }

  /** Once it is empty: lets it accept any time again. */
  reopen(): void {
    this.horizon = Number.NEGATIVE_INFINITY;
  }

  add(slot: number, time: number): void {
    if (this.piled === this.pileTimes.length) {
      this.pileTimes = grown(this.pileTimes, 1);
      this.pileSlots = grown(this.pileSlots, 1);
    }
    this.pileTimes[this.piled] = time;
    this.pileSlots[this.piled++] = slot;
    if (time < this.pileEarliest) this.pileEarliest = time;
    if (time < this.earliest) this.earliest = time;
  }

  /** The slot of the earliest event. Finding it may evict later ones. */
  first(): number {
    if (this.next === this.end) this.sortBatch();
    return this.slots[this.next];
  }

  /** Call `first` before it. */
  removeFirst(): void {
    this.earliest = ++this.next < this.end ? this.times[this.next] : this.pileEarliest;
  }

  upcoming(most: number): Int32Array {
    return this.slots.subarray(this.next, Math.min(this.end, this.next + most));
  }

  private sortBatch(): void {
    const { sample, pileTimes, piled, earliest } = this;
    for (let nth = 0; nth < SAMPLES; nth++) sample[nth] = pileTimes[Math.floor((nth * piled) / SAMPLES)];
    this.horizon = sample.sort()[SAMPLES / BATCHES];
    if (this.times.length < piled) {
      this.times = new Float64Array(pileTimes.length);
      this.slots = new Int32Array(pileTimes.length);
      this.chosenTimes = new Float64Array(pileTimes.length);
      this.chosenSlots = new Int32Array(pileTimes.length);
      this.buckets = new Int32Array(pileTimes.length + 2);
    }
    const count = this.choose();
    this.scatter(count, earliest);
    this.finishSorting(count);
    this.next = 0;
    this.earliest = this.times[0];
  }

  /** Moves the events up to the horizon out of the pile, and returns how many. */
  private choose(): number {
    const { pileTimes, pileSlots, chosenTimes, chosenSlots, piled, horizon } = this;
    let count = 0;
    let least = Number.POSITIVE_INFINITY;
    for (let at = 0; at < piled; at++) {
      const time = pileTimes[at];
      if (time <= horizon) {
        chosenTimes[count] = time;
        chosenSlots[count++] = pileSlots[at];
        continue;
      }
      pileTimes[at - count] = time;
      pileSlots[at - count] = pileSlots[at];
      if (time < least) least = time;
    }
    this.piled -= count;
    this.pileEarliest = least;
    return count;
  }

  /** A counting sort into as many equal spans of time as there are events. */
  private scatter(count: number, start: number): void {
    const { chosenTimes, chosenSlots, buckets, times, slots } = this;
    const scale = Math.min(count / (this.horizon - start), Number.MAX_VALUE);
    buckets.fill(0, 0, count + 2);
    for (let at = 0; at < count; at++) buckets[(((chosenTimes[at] - start) * scale) | 0) + 1]++;
    for (let bucket = 0; bucket < count; bucket++) buckets[bucket + 1] += buckets[bucket];
    for (let at = 0; at < count; at++) {
      const to = buckets[((chosenTimes[at] - start) * scale) | 0]++;
      times[to] = chosenTimes[at];
      slots[to] = chosenSlots[at];
    }
  }

  private finishSorting(count: number): void {
    const { times, slots } = this;
    let end = 0;
    for (let from = 0; from < count; from++) {
      const time = times[from];
      const slot = slots[from];
      if (end > MAX_SHIFT && times[end - MAX_SHIFT] > time) {
        this.evict(slot, time);
        continue;
      }
      let at = end++;
      for (; at > 0 && times[at - 1] > time; at--) {
        times[at] = times[at - 1];
        slots[at] = slots[at - 1];
      }
      times[at] = time;
      slots[at] = slot;
    }
    this.end = end;
  }
}
