import { shared } from "../../shared-memory.js";

// The words of `tallies`.
const TICKETS = 0;
const GRANTS = 1;
const STARTED = 2;

/** The instruments of a measurement, which no algorithm sees. They are in shared memory, so threads can use them. */
export interface Meter {
  /** How many grants count. */
  readonly grants: number;
  readonly isController: Uint8Array;
  readonly tallies: Int32Array;
  /** By node: the messages that it got, and how many of those a controller sent or got. */
  readonly received: Float64Array;
  readonly controlled: Float64Array;
  /** By resource. A holder reads it when granted and writes it back, one higher, as it releases, with no atomics. */
  readonly counters: Float64Array;
}

export function createMeter(nodes: number, controllers: readonly number[], resources: number, grants: number): Meter {
  const isController = shared(Uint8Array, nodes);
  for (const node of controllers) isController[node] = 1;
  const [received, controlled] = [shared(Float64Array, nodes), shared(Float64Array, nodes)];
  const [tallies, counters] = [shared(Int32Array, STARTED + 1), shared(Float64Array, resources)];
  return { grants, isController, tallies, received, controlled, counters };
}

/** An event's place among those of all threads. */
export function takeTicket({ tallies }: Meter): number {
  return Atomics.add(tallies, TICKETS, 1);
}

/** Returns whether the grant still counts. */
export function countGrant({ tallies, grants }: Meter): boolean {
  return Atomics.add(tallies, GRANTS, 1) < grants;
}

export function countMessage({ received, controlled, isController }: Meter, from: number, to: number): void {
  received[to]++;
  controlled[to] += isController[to] | isController[from];
}

export function countStart({ tallies }: Meter): void {
  Atomics.add(tallies, STARTED, 1);
}

export function allStarted({ tallies, isController }: Meter): boolean {
  return Atomics.load(tallies, STARTED) >= isController.length;
}
