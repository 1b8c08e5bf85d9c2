import { TIMER } from "../../model/actors/context.js";
import type { EventQueue } from "./event-queue.js";

/** No event has this slot. */
const UNSET = 0;
/** An actor with no more names than this keeps them all: deleting from a map and adding again makes it reallocate. */
const KEPT_NAMES = 8;
const TOLERATED_DEAD = 1024;

/** Keeps named timers as events in a queue. An event that is not listed here is dead: it was replaced or cleared. */
export class TimerTable {
  pending = 0;
  dead = 0;
  private readonly slots = new Map<number, Map<string, number>>();

  constructor(private readonly queue: EventQueue) {}

  set(id: number, timer: string, time: number): void {
    const slot = this.queue.add(time, TIMER, id, id, timer);
    const own = this.slots.get(id);
    if (own?.get(timer)) this.dead++;
    else this.pending++;
    if (own) own.set(timer, slot);
    else this.slots.set(id, new Map<string, number>().set(timer, slot));
    // An actor that pushes a long timer back on every message would otherwise fill the queue with dead ones.
    if (this.dead > TOLERATED_DEAD + this.queue.length / 2) this.dropDead();
  }

  isDead(slot: number): boolean {
    const { queue } = this;
    return queue.kind(slot) === TIMER && this.slots.get(queue.to(slot))?.get(queue.payload(slot) as string) !== slot;
  }

  clear(id: number, timer: string): void {
    const own = this.slots.get(id);
    if (!own?.get(timer)) return;
    this.pending--;
    this.dead++;
    if (own.size > KEPT_NAMES) own.delete(timer);
    else own.set(timer, UNSET);
  }

  /** For an event that has left the queue for good: whether it fires. */
  take(id: number, timer: string, slot: number): boolean {
    const live = this.slots.get(id)?.get(timer) === slot;
    if (live) this.clear(id, timer);
    this.dead--;
    return live;
  }

  clearAll(id: number): void {
    const own = this.slots.size > 0 ? this.slots.get(id) : undefined;
    if (!own) return;
    for (const timer of own.keys()) this.clear(id, timer);
    this.slots.delete(id);
  }

  private dropDead(): void {
    this.queue.retain((slot) => !this.isDead(slot));
    this.dead = 0;
  }
}
