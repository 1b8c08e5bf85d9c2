import { grown } from "../../grown.js";
import { Backlog } from "./queue/backlog.js";
import { TimeHeap } from "./queue/time-heap.js";

const KIND = 0;
const TO = 1;
const FROM = 2;
const STRIDE = 3;
/** Up to this many events, the heap alone is faster. */
const SHORT_QUEUE = 512;

/** Pending events, earliest first, and in order of creation at equal times. Each has a slot until it is freed. */
export class EventQueue {
  length = 0;
  private readonly heap: TimeHeap = new TimeHeap(this);
  private readonly backlog = new Backlog((slot, time) => this.heap.insert(slot, time));
  private fields = new Int32Array(8 * STRIDE);
  private tickets = new Float64Array(8);
  private readonly payloads: unknown[] = [undefined];
  private nextTicket = 0;
  /** Free slots are chained through their `TO` fields. Slot 0 is never used, and ends the chain. */
  private firstFree = 0;

  /** The time of the earliest event. */
  get nextTime(): number {
    return Math.min(this.heap.times[0], this.backlog.earliest);
  }

  get nextPayload(): unknown {
    return this.payloads[this.backlogLeads() ? this.backlog.first() : this.heap.slots[0]];
  }

  precedes(one: number, other: number): boolean {
    return this.tickets[one] < this.tickets[other];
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

  payload(slot: number): unknown {
    return this.payloads[slot];
  }

  /** Lists the receivers, those from 0 to below `bound`, of some events that are about to come. Returns how many. */
  upcoming(into: Int32Array, bound: number): number {
    const { fields, payloads } = this;
    const slots = this.backlog.upcoming(into.length);
    let count = 0;
    for (let at = 0; at < slots.length; at++) {
      const to = fields[slots[at] * STRIDE + TO];
      // No payload is the queue; the test is there to bring the payload's place into the cache.
      if (to >= 0 && to < bound && payloads[slots[at]] !== this) into[count++] = to;
    }
    return count;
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
    this.append(slot, time);
    return slot;
  }

  /** Queues an event again that was taken and not freed. It keeps its turn among those of equal time. */
  putBack(slot: number, time: number): void {
    this.length++;
    this.heap.insert(slot, time);
  }

  /** Removes the earliest event and returns its slot. The queue must not be empty. */
  take(): number {
    const { heap, backlog } = this;
    this.length--;
    if (this.backlogLeads()) {
      const slot = backlog.first();
      backlog.removeFirst();
      return slot;
    }
    return heap.takeFirst();
  }

  /** Frees every event that fails the test. */
  retain(keep: (slot: number) => boolean): void {
    const kept: [slot: number, time: number][] = [];
    while (this.length > 0) {
      const time = this.nextTime;
      const slot = this.take();
      if (keep(slot)) kept.push([slot, time]);
      else this.free(slot);
    }
    this.backlog.reopen();
    for (const [slot, time] of kept) this.append(slot, time);
  }

  /** The event must be newer than every queued one of the same time. */
  private append(slot: number, time: number): void {
    if (this.length++ > SHORT_QUEUE && this.backlog.accepts(time)) this.backlog.add(slot, time);
    else this.heap.insert(slot, time);
  }

  private backlogLeads(): boolean {
    const { heap, backlog, tickets } = this;
    if (heap.times[0] < backlog.earliest || backlog.empty) return false;
    const slot = backlog.first();
    return backlog.earliest === heap.times[0]
      ? tickets[slot] < tickets[heap.slots[0]]
      : backlog.earliest < heap.times[0];
  }

  private addSlot(): void {
    this.firstFree = this.payloads.push(undefined) - 1;
    if (this.firstFree < this.tickets.length) return;
    this.fields = grown(this.fields, 0);
    this.tickets = grown(this.tickets, 0);
  }
}
