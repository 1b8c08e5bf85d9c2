import { EventQueue } from "../../runtime/actors/event-queue.js";

export interface Waiter {
  readonly node: number;
  readonly waiting: boolean;
}

/** For one resource: how often any one node has been granted while a single request of another waited. */
export class Overtaking {
  worst = 0;
  /** By the time from which they count. Those that no longer wait leave when they come to the top. */
  private readonly waiters = new EventQueue();
  /** Each node's grant times, back to the start of the longest wait. */
  private readonly grants = new Map<number, number[]>();

  /** `since` is now or later. Only grants after it overtake. */
  wait(waiter: Waiter, since: number): void {
    this.waiters.add(since, 0, 0, 0, waiter);
  }

  /** Counts a grant, and returns the waiter that it has overtaken if that sets a new worst. */
  grant(node: number, time: number): Waiter | undefined {
    const { waiters } = this;
    while (waiters.length > 0 && !(waiters.nextPayload as Waiter).waiting) waiters.free(waiters.take());
    if (waiters.length === 0 || waiters.nextTime >= time) return undefined;
    const longest = waiters.nextPayload as Waiter;
    const times = this.grants.get(node) ?? [];
    if (times.push(time) === 1) this.grants.set(node, times);
    while (times[0] <= waiters.nextTime) times.shift();
    if (times.length <= this.worst || longest.node === node) return undefined;
    this.worst = times.length;
    return longest;
  }
}
