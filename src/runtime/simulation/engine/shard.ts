import type { DefinedActor } from "../../../model/actor.js";
import type { Wire } from "../../../model/actors/wire.js";
import { FaultSchedule } from "../fault-schedule.js";
import { Agenda } from "./agenda.js";
import { Calendar } from "./calendar.js";
import type { ShardContext } from "./context.js";
import { Dispatcher } from "./dispatcher.js";
import { RESET_TAG } from "./event-pool.js";
import { FaultInjector } from "./fault-injector.js";
import { Journal } from "./journal.js";
import { LinkEnds } from "./link-ends.js";
import { Peers } from "./peers.js";
import type { SimulationPlan } from "./plan.js";
import { AHEAD, Prefetcher } from "./prefetch.js";
import { CACHED_NODES, Residents } from "./residents.js";
import type { Windows } from "./windows.js";

const TOLERATED_DEAD = 1024;
const STEPS_TO_FIT = 64;
const DENSE_SHARE = 1 / 4;
const NEVER = Number.POSITIVE_INFINITY;

/** One thread's actors and their events. It works through a window at a time, and decides what comes next. */
export class Shard {
  /** Whether the open window's events are taken in the order of the whole run. */
  ordered = false;
  readonly residents: Residents;
  readonly dispatcher: Dispatcher;
  readonly context: ShardContext;
  readonly faults: FaultInjector;
  readonly peers: Peers | undefined;
  readonly journal: Journal | undefined;
  private readonly windows: Windows;
  private readonly calendar: Calendar;
  private readonly agenda: Agenda;
  private readonly prefetcher: Prefetcher | undefined;
  /** The count of steps when the windows were last fitted, and how many there have been since. */
  private readonly fitted = { steps: 0, windows: 0 };
  private started = 0;
  private packAt = 0;
  /** How much of the agenda has been taken, and how much fetched. */
  private taken = 0;
  private fetched = 0;
  /** The run of the agenda that is being taken. */
  private run = 0;
  private toleratedDead = TOLERATED_DEAD;
  /** The time of the next fault, if that is within the open window. */
  private faultTime = NEVER;

  constructor(actor: DefinedActor, plan: SimulationPlan, index: number, wire: Wire, windows: Windows) {
    const { setup, settings, router, wantsEvents = false, wantsSteps = false } = plan;
    const { graph } = setup;
    const residents = new Residents(graph.nodes, index, router?.shards ?? 1);
    const calendar = new Calendar(windows.bucketMs, windows.buckets, residents);
    const peers = router && new Peers(router, index, calendar);
    const journal =
      wantsEvents || wantsSteps || plan.suspect !== undefined ? new Journal(wantsEvents, wantsSteps) : undefined;
    const queueReset = (id: number, peer: number): void => {
      const due = this.context.now + wire.delayOf(peer, -1 - id);
      calendar.add(due, id, peer, -1 - id, RESET_TAG, residents.incarnationOf(id), undefined);
    };
    const schedule = new FaultSchedule(settings, graph, setup.seed);
    const mayReset = actor.links === "reliable" && schedule.nextTime < NEVER;
    const ends = mayReset ? new LinkEnds(graph, residents.incarnations, queueReset) : undefined;
    const outlets = { residents, calendar, wire, peers, journal, ends };
    this.windows = windows;
    this.residents = residents;
    this.calendar = calendar;
    this.peers = peers;
    this.journal = journal;
    this.dispatcher = new Dispatcher(actor, plan, outlets);
    this.context = this.dispatcher.context;
    this.faults = new FaultInjector(schedule, this.dispatcher, outlets);
    this.agenda = new Agenda(calendar, residents);
    this.prefetcher =
      residents.count > CACHED_NODES ? new Prefetcher(calendar.pool, residents, this.context) : undefined;
  }

  /** When the first thing after the open window is due, here or among what this shard has just sent to others. */
  get nextTime(): number {
    return Math.min(this.calendar.nextTime, this.faults.schedule.nextTime, this.peers?.earliestSent ?? NEVER);
  }

  /** Between windows: whether anything that is pending would be a step. */
  isLive(): boolean {
    return this.faults.schedule.nextTime < NEVER || this.calendar.some((event) => this.dispatcher.isLive(event));
  }

  /** Between windows, on a lone shard. Moving every event takes time, so it is done only after as many steps. */
  fitWindows(start: number): void {
    const { calendar, windows, fitted } = this;
    const steps = this.dispatcher.steps - fitted.steps;
    if (++fitted.windows + steps < calendar.size + windows.buckets / 8 + STEPS_TO_FIT) return;
    if (windows.fit(steps / fitted.windows)) calendar.rescale(windows.bucketMs, start);
    fitted.steps += steps;
    fitted.windows = 0;
  }

  open(start: number, end: number, inOrder: boolean): void {
    const { context, windows } = this;
    this.noteFaultTime(end);
    this.ordered = inOrder || !windows.independent || this.faultTime < end || start + windows.leastMs === start;
    this.calendar.open(start, end, !this.ordered);
    context.now = start;
    if (context.order && windows.independent) context.order.floor = start + windows.leastMs;
    if (this.peers) this.peers.earliestSent = NEVER;
    if (this.ordered) this.agenda.sortByTime(start);
    else this.agenda.sortByFamily();
    this.rewind();
  }

  /** Takes up to this many events of the open window, which at first holds the starts. Returns how many more it could have. */
  work(budget: number): number {
    const { context, calendar } = this;
    if (context.timers.dead > this.toleratedDead + calendar.size / 2) this.dropDeadTimers();
    if (context.order && !this.windows.independent) context.order.floor = context.now;
    try {
      return this.started < this.residents.count ? this.startSome(budget) : this.takeSome(budget);
    } catch (cause) {
      throw this.dispatcher.failureOf(cause);
    } finally {
      context.leave();
    }
  }

  private startSome(budget: number): number {
    const { first, count } = this.residents;
    let left = budget;
    for (; left > 0 && this.started < count; left--) this.dispatcher.start(first + this.started++);
    if (this.started === count) this.dispatcher.finishStarting();
    return left;
  }

  /** Events come from the agenda, from among those that were added to the window since, and from the faults. */
  private takeSome(budget: number): number {
    const { agenda, context, dispatcher, calendar } = this;
    const { current, pool } = calendar;
    let left = budget;
    for (; left > 0 && !dispatcher.halted; left--) {
      if (this.taken === this.fetched) this.fetch();
      const next = this.taken < agenda.size ? agenda.events[this.taken] : 0;
      const inTurn =
        next !== 0 &&
        (current.length === 0 || (agenda.runOf(next) === this.run && pool.isBefore(next, current.slots[0])));
      if (
        this.faultTime < NEVER &&
        this.faultTime <= Math.max(context.now, inTurn ? pool.timeOf(next) : current.times[0])
      ) {
        this.faults.take();
        this.noteFaultTime(calendar.end);
      } else if (inTurn) left -= this.takeFromAgenda(next, left) - 1;
      else if (current.length > 0) dispatcher.take(current.takeFirst());
      else if (calendar.openPart()) {
        agenda.sortByFamily(calendar.laneWidth);
        this.rewind();
        // The processor fetches ahead by itself when it meets most actors in turn.
        if (agenda.size > DENSE_SHARE * calendar.laneWidth) this.fetched = agenda.size;
      } else break;
    }
    return left;
  }

  /** Returns how many it took, which is at least the next. */
  private takeFromAgenda(next: number, most: number): number {
    const { agenda, context, dispatcher, taken } = this;
    const isPlain = dispatcher.isPlain && this.faultTime === NEVER && this.calendar.current.length === 0;
    const ready = Math.min(most, this.fetched - taken);
    const count = isPlain ? dispatcher.takePlainly(agenda.events, taken, ready, this.ordered) : 0;
    const run = count > 0 ? agenda.runOfActor(context.currentId) : agenda.runOf(next);
    if (count === 0) {
      // Within a run, nothing is due before what the agenda gave last.
      context.now = this.calendar.pool.timeOf(next);
      if (run !== this.run) this.journal?.place(0, 0, -1, 0);
      dispatcher.take(next);
    }
    this.run = run;
    this.taken += count || 1;
    return count || 1;
  }

  /** It pays where windows are sparse, or states are gathered. Those not alike may become so, so it tries again, rarely. */
  pack(): void {
    const { residents, dispatcher } = this;
    if (dispatcher.steps < this.packAt) return;
    this.packAt = 2 * dispatcher.steps + residents.count;
    if (this.prefetcher && dispatcher.isPlain) residents.states.pack();
  }

  private noteFaultTime(end: number): void {
    const { nextTime } = this.faults.schedule;
    this.faultTime = nextTime < end ? nextTime : NEVER;
  }

  private rewind(): void {
    this.taken = 0;
    this.fetched = 0;
    this.run = this.ordered ? 0 : -1;
  }

  private fetch(): void {
    const { agenda, prefetcher, taken } = this;
    this.fetched = prefetcher ? Math.min(agenda.size, taken + AHEAD) : agenda.size;
    if (!prefetcher || this.fetched === taken) return;
    this.pack();
    prefetcher.fetch(agenda.events, taken, this.fetched);
  }

  /** An actor that pushes a long timer back on every message would otherwise fill the calendar. */
  private dropDeadTimers(): void {
    const { calendar, context } = this;
    const before = calendar.size;
    calendar.retain((event) => !this.dispatcher.isDeadTimer(event));
    context.timers.dead -= before - calendar.size;
    // Those that are held, or on the agenda, are out of reach.
    this.toleratedDead = context.timers.dead + TOLERATED_DEAD;
  }
}
