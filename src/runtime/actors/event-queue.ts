import { grown } from "../../graph/names.js";

const KIND = 0;
const TO = 1;
const FROM = 2;
const STRIDE = 3;

/** Pending events, earliest first, and in order of creation at equal times. Each has a slot until it is freed. */
export class EventQueue {
  length = 0;
  // A four-way heap: half the levels of a binary one, and a node's children share a cache line.
  private heapTimes = new Float64Array(64);
  private heapSlots = new Int32Array(64);
  private fields = new Int32Array(64 * STRIDE);
  private tickets = new Float64Array(64);
  private readonly payloads: unknown[] = [undefined];
  private nextTicket = 0;
  /** Free slots are chained through their `TO` fields. Slot 0 is never used, and ends the chain. */
  private firstFree = 0;

  /** The time of the earliest event. The queue must not be empty. */
  get nextTime(): number {
    return this.heapTimes[0];
  }

  get nextPayload(): unknown {
    return this.payloads[this.heapSlots[0]];
  }

  kind(slot: number): number {
    return this.fields[slot * STRIDE + KIND];
  }

  to(slot: number): number {
    return this.fields[slot * STRIDE + TO];
  }

  from(slot: number): number {
    return this.fields[slot * STRIDE + FROM];
  }

  /** Frees the slot of an event that was taken, and returns its payload. */
  free(slot: number): unknown {
    const payload = this.payloads[slot];
    this.payloads[slot] = undefined;
    this.fields[slot * STRIDE + TO] = this.firstFree;
    this.firstFree = slot;
    return payload;
  }

  add(time: number, kind: number, to: number, from: number, payload: unknown): number {
    if (this.firstFree === 0) this.addSlot();
    const { fields, firstFree: slot } = this;
    this.firstFree = fields[slot * STRIDE + TO];
    fields[slot * STRIDE + KIND] = kind;
    fields[slot * STRIDE + TO] = to;
    fields[slot * STRIDE + FROM] = from;
    this.payloads[slot] = payload;
    this.tickets[slot] = this.nextTicket++;
    this.insert(slot, time);
    return slot;
  }

  /** Queues a slot: a new one, or one that was taken and not freed. */
  insert(slot: number, time: number): void {
    const { heapTimes, heapSlots, tickets } = this;
    let at = this.length++;
    while (at > 0) {
      const parent = (at - 1) >> 2;
      const parentTime = heapTimes[parent];
      if (parentTime < time || (parentTime === time && tickets[heapSlots[parent]] < tickets[slot])) break;
      heapTimes[at] = parentTime;
      heapSlots[at] = heapSlots[parent];
      at = parent;
    }
    heapTimes[at] = time;
    heapSlots[at] = slot;
  }

  /** Removes the earliest event and returns its slot. */
  take(): number {
    const { heapTimes, heapSlots, tickets } = this;
    const taken = heapSlots[0];
    const length = --this.length;
    const time = heapTimes[length];
    const slot = heapSlots[length];
    let at = 0;
    for (let first = 1; first < length; first = 4 * at + 1) {
      let least = first;
      let leastTime = heapTimes[first];
      const end = Math.min(first + 4, length);
      for (let child = first + 1; child < end; child++) {
        const childTime = heapTimes[child];
        if (childTime > leastTime) continue;
        if (childTime === leastTime && tickets[heapSlots[child]] > tickets[heapSlots[least]]) continue;
        least = child;
        leastTime = childTime;
      }
      if (time < leastTime || (time === leastTime && tickets[slot] < tickets[heapSlots[least]])) break;
      heapTimes[at] = leastTime;
      heapSlots[at] = heapSlots[least];
      at = least;
    }
    heapTimes[at] = time;
    heapSlots[at] = slot;
    return taken;
  }

  /** Frees every event that fails the test. */
  retain(keep: (slot: number, payload: unknown) => boolean): void {
    const { heapTimes, heapSlots, length } = this;
    this.length = 0;
    for (let at = 0; at < length; at++) {
      const slot = heapSlots[at];
      if (keep(slot, this.payloads[slot])) this.insert(slot, heapTimes[at]);
      else this.free(slot);
    }
  }

  private addSlot(): void {
    this.firstFree = this.payloads.push(undefined) - 1;
    if (this.firstFree < this.tickets.length) return;
    this.heapTimes = grown(this.heapTimes, 0);
    this.heapSlots = grown(this.heapSlots, 0);
    this.fields = grown(this.fields, 0);
    this.tickets = grown(this.tickets, 0);
  }
}
