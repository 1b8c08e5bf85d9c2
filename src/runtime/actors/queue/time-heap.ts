import { grown } from "../../../grown.js";

/** Orders two slots of equal time. */
export interface Ties {
  precedes(one: number, other: number): boolean;
}

/** Slots by time. It is four-way, so a node's children share a cache line. */
export class TimeHeap {
  length = 0;
  /** The first is the earliest, and is Infinity while the heap is empty. */
  times = new Float64Array(8).fill(Number.POSITIVE_INFINITY);
  slots = new Int32Array(8);

  constructor(private readonly ties: Ties) {}

  insert(slot: number, time: number): void {
    if (this.length === this.times.length) {
      this.times = grown(this.times, 0);
      this.slots = grown(this.slots, 0);
    }
    const { times, slots } = this;
    let at = this.length++;
    while (at > 0) {
      const parent = (at - 1) >> 2;
      if (times[parent] < time || (times[parent] === time && this.ties.precedes(slots[parent], slot))) break;
      times[at] = times[parent];
      slots[at] = slots[parent];
      at = parent;
    }
    times[at] = time;
    slots[at] = slot;
  }

  takeAll(): Int32Array {
    const all = this.slots.slice(0, this.length);
    this.length = 0;
    this.times[0] = Number.POSITIVE_INFINITY;
    return all;
  }

  takeFirst(): number {
    const { times, slots } = this;
    const taken = slots[0];
    const length = --this.length;
    const time = length === 0 ? Number.POSITIVE_INFINITY : times[length];
    const slot = slots[length];
    let at = 0;
    for (let first = 1; first < length; first = 4 * at + 1) {
      let least = first;
      let leastTime = times[first];
      for (let child = first + 1, end = Math.min(first + 4, length); child < end; child++) {
        const childTime = times[child];
        if (childTime > leastTime) continue;
        if (childTime === leastTime && this.ties.precedes(slots[least], slots[child])) continue;
        least = child;
        leastTime = childTime;
      }
      if (time < leastTime || (time === leastTime && this.ties.precedes(slot, slots[least]))) break;
      times[at] = leastTime;
      slots[at] = slots[least];
      at = least;
    }
    times[at] = time;
    slots[at] = slot;
    return taken;
  }
}
