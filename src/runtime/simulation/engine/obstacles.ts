import type { Topology } from "../../../model/actors/topology.js";
import type { Calendar } from "./calendar.js";
import { START_TAG, TIMER_TAG } from "./event-pool.js";
import type { LinkEnds } from "./link-ends.js";
import { DOWN, type Residents, UP } from "./residents.js";

// What becomes of an event that is due.
export const HAPPENS = 0;
/** A datagram that cannot reach its receiver. That is a step of the run. */
export const DROPPED = 1;
/** It waits for a resume, a heal or a reset. */
export const HELD = 2;
/** It was for an incarnation that has ended, and leaves no trace. */
export const VOID = 3;

type Held = Parameters<Calendar["add"]>;

/** What faults put in the way of a shard's events. It is the reference machine's `Mail`, asked only when an event is due. */
export class Obstacles {
  private readonly residents: Residents;
  private readonly topology: Topology;
  private readonly calendar: Calendar;
  private readonly reliable: boolean;
  private readonly ends: LinkEnds | undefined;
  /** By receiver. */
  private readonly held = new Map<number, Held[]>();

  constructor(
    residents: Residents,
    topology: Topology,
    calendar: Calendar,
    reliable: boolean,
    ends: LinkEnds | undefined,
  ) {
    this.residents = residents;
    this.topology = topology;
    this.calendar = calendar;
    this.reliable = reliable;
    this.ends = ends;
  }

  /** For any event but a timer that was replaced or cleared. */
  verdictOf(to: number, from: number, tag: number, epoch: number): number {
    const status = this.residents.statusOf(to);
    if (tag === START_TAG) return HAPPENS;
    if (tag <= TIMER_TAG) return status === UP ? HAPPENS : HELD;
    const connected = this.topology.connects(from, to);
    if (!this.reliable) return status >= DOWN || !connected ? DROPPED : status === UP ? HAPPENS : HELD;
    if (status >= DOWN || epoch !== this.residents.incarnationOf(to)) return VOID;
    // A sender that has never restarted can only be believed to be what it is.
    const believed =
      tag >= 0 && this.ends && this.residents.incarnationOf(from) > 0 ? this.ends.believed(to, from) : -1;
    if (believed >= 0 && tag !== believed) return tag < believed ? VOID : HELD;
    return status === UP && connected ? HAPPENS : HELD;
  }

  hold(...event: Held): void {
    if (!this.held.get(event[1])?.push(event)) this.held.set(event[1], [event]);
  }

  /** Queues again what waits for an actor, to be judged afresh. */
  release(id: number): void {
    const events = this.held.get(id);
    if (!events) return;
    this.held.delete(id);
    for (const event of events) this.calendar.add(...event);
  }

  releaseAll(): void {
    for (const id of this.held.keys()) this.release(id);
  }
}
