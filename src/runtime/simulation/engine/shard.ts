import { quoted } from "../../../graph/names.js";
import type { DefinedActor } from "../../../model/actor.js";
import { LINK_DOWN, LINK_RESET, LINK_UP, MESSAGE, START, TIMER } from "../../../model/actors/context.js";
import { slipOf } from "../../../model/actors/evaluator.js";
import { actorFailure, unknownActor } from "../../../model/actors/failure.js";
import type { ActorStep, SystemFault } from "../../../model/actors/steps.js";
import type { Wire } from "../../../model/actors/wire.js";
import { FaultSchedule } from "../fault-schedule.js";
import { Agenda } from "./agenda.js";
import { Calendar } from "./calendar.js";
import { ShardContext } from "./context.js";
import { EPOCH, FROM, NUMBER, RESET_TAG, START_TAG, TAG, TIMER_TAG, TO, WORDS } from "./event-pool.js";
import { FATES_OF_STARTS, FAULTS, Journal, STARTS } from "./journal.js";
import { LinkEnds } from "./link-ends.js";
import { DROPPED, HAPPENS, HELD, Obstacles } from "./obstacles.js";
import { Peers, STOP_TOPIC } from "./peers.js";
import type { SimulationPlan } from "./plan.js";
import { AHEAD, Prefetcher } from "./prefetch.js";
import { CACHED_NODES, DOWN, GONE, PAUSED, Residents, type Spawned, STOPPED, UP } from "./residents.js";
import { SPARE_COLUMN } from "./timer-table.js";
import { WindowLoads } from "./window-loads.js";
import type { Windows } from "./windows.js";

/** Each of this many handlers is checked for slips, and then ever fewer: one in a share of those so far, or in the most. */
const CHECKED_FIRST = 32;
const CHECK_GAP_SHARE = 1 / 16;
const MAX_CHECK_GAP = 2 ** 16;
const TOLERATED_DEAD = 1024;
/** Sorts the fates of a fault's messages after all its handlers. */
const FATES = 2 ** 32;

/** One thread's actors and their events. It runs a window at a time, just as the reference machine would. */
export class Shard {
  /** Handlers run, steps taken, and the time of the last. */
  events = 0;
  steps = 0;
  lastTime = 0;
  /** Datagrams that could not reach their receivers. */
  undelivered = 0;
  /** Every shard counts every fault. */
  readonly faults: Record<string, number> = {};
  /** Is called after each step that may have changed a state, and returns whether to stop. It needs ordered windows. */
  watch: (() => boolean) | undefined = undefined;
  halted = false;
  /** Whether the open window's events are taken in the order of the whole run. */
  ordered = false;
  readonly residents: Residents;
  readonly context: ShardContext;
  readonly peers: Peers | undefined;
  readonly journal: Journal | undefined;
  readonly loads: WindowLoads | undefined;
  readonly schedule: FaultSchedule;
  private readonly actor: DefinedActor;
  private readonly config: unknown;
  private readonly nodes: number;
  private readonly windows: Windows;
  private readonly calendar: Calendar;
  private readonly agenda: Agenda;
  private readonly prefetcher: Prefetcher | undefined;
  private readonly obstacles: Obstacles;
  private readonly ends: LinkEnds | undefined;
  /** Whether anything can stand in an event's way: once there has been a fault, a spawn or a stop. */
  private troubled = false;
  /** With `ends`: the incarnation in which each node that stopped did so, on any shard. */
  private readonly stops = new Map<number, number>();
  private started = 0;
  /** How much of the agenda has been taken, and how much fetched. */
  private taken = 0;
  private fetched = 0;
  /** The run of the agenda that is being taken. */
  private run = 0;
  private faultsTaken = 0;
  /** The time of the next fault, if that is within the open window. */
  private faultTime = Number.POSITIVE_INFINITY;
  /** The count of events at which the next handler is checked, and at which the thinning out began. */
  private checkAt: number;
  private checksBegan = 0;

  constructor(actor: DefinedActor, plan: SimulationPlan, index: number, wire: Wire, windows: Windows) {
    const { setup, settings, router, wantsEvents = false, wantsSteps = false } = plan;
    const { graph } = setup;
    const reliable = actor.links === "reliable";
    const residents = new Residents(graph.nodes, index, router?.shards ?? 1);
    const calendar = new Calendar(windows.bucketMs, windows.buckets, residents.count);
    const peers = router && new Peers(router, index, calendar);
    const journal = wantsEvents || wantsSteps ? new Journal(wantsEvents, wantsSteps) : undefined;
    const queueReset = (id: number, peer: number): void => {
      const due = this.context.now + wire.delayOf(peer, -1 - id);
      calendar.add(due, id, peer, -1 - id, RESET_TAG, residents.incarnationOf(id), undefined);
    };
    this.schedule = new FaultSchedule(settings, graph, setup.seed);
    const faulty = this.schedule.nextTime < Number.POSITIVE_INFINITY;
    const ends = reliable && faulty ? new LinkEnds(graph, residents.incarnations, queueReset) : undefined;
    this.actor = actor;
    this.config = setup.config;
    this.nodes = graph.nodes;
    this.windows = windows;
    this.residents = residents;
    this.calendar = calendar;
    this.peers = peers;
    this.journal = journal;
    this.ends = ends;
    this.context = new ShardContext(setup, reliable, { residents, calendar, wire, peers, journal, ends });
    this.agenda = new Agenda(calendar, residents);
    this.prefetcher =
      residents.count > CACHED_NODES ? new Prefetcher(calendar.pool, residents, this.context) : undefined;
    this.obstacles = new Obstacles(residents, this.context.topology, calendar, reliable, ends);
    this.loads = plan.modelled ? new WindowLoads(graph.nodes) : undefined;
    this.checkAt = settings.trusting ? Number.POSITIVE_INFINITY : 0;
    for (let slot = 0; slot < residents.count; slot++) residents.states.push(undefined);
    if (peers)
      peers.listeners[STOP_TOPIC] = (id: number, incarnation: number): unknown => this.stops.set(id, incarnation);
  }

  /** When the first thing after the open window is due, here or among what this shard has just sent to others. */
  get nextTime(): number {
    return Math.min(
      this.calendar.nextTime,
      this.schedule.nextTime,
      this.peers?.earliestSent ?? Number.POSITIVE_INFINITY,
    );
  }

  /** Whether any pending event would be a step, were no more faults to come. */
  hasLiveEvent(): boolean {
    return this.calendar.some((event) => {
      const { words } = this.calendar.pool;
      const [to, from, tag, epoch] = [TO, FROM, TAG, EPOCH].map((field) => words[event * WORDS + field]);
      return !this.isDeadTimer(event) && this.obstacles.verdictOf(to, from, tag, epoch) < HELD;
    });
  }

  open(start: number, end: number): void {
    const { calendar, context, windows, schedule } = this;
    calendar.open(start, end);
    context.now = start;
    if (context.order && windows.independent) context.order.floor = start + windows.leastMs;
    if (this.peers) this.peers.earliestSent = Number.POSITIVE_INFINITY;
    this.faultTime = schedule.nextTime < end ? schedule.nextTime : Number.POSITIVE_INFINITY;
    this.ordered = !windows.independent || this.faultTime < end || start + windows.leastMs === start;
    if (this.ordered) this.agenda.sortByTime(start);
    else this.agenda.sortByFamily();
    this.taken = 0;
    this.fetched = 0;
    this.run = this.ordered ? 0 : -1;
  }

  /** Takes up to this many events of the open window, which at first holds the starts. Returns how many more it could have. */
  work(budget: number): number {
    const { context, calendar } = this;
    if (context.timers.dead > TOLERATED_DEAD + calendar.size / 2) this.dropDeadTimers();
    if (context.order && !this.windows.independent) context.order.floor = context.now;
    try {
      return this.started < this.residents.count ? this.startSome(budget) : this.takeSome(budget);
    } catch (cause) {
      if (!context.entered) throw cause;
      const { name } = this.residents.spawned.get(context.currentId)?.actor ?? this.actor;
      throw actorFailure(name, quoted(context.topology.nameOf(context.currentId)), slipOf(cause));
    } finally {
      context.leave();
    }
  }

  private startSome(budget: number): number {
    const { journal } = this;
    const { first, count } = this.residents;
    const end = Math.min(count, this.started + budget);
    const left = budget - (end - this.started);
    for (; this.started < end; this.started++) {
      const node = first + this.started;
      journal?.place(0, STARTS, node, 0);
      if (journal?.wantsSteps) journal.step({ kind: "start", node, time: 0 });
      this.handle(node, START, -1, undefined);
    }
    if (end < count) return left;
    journal?.place(0, FATES_OF_STARTS, first, 0);
    this.afterStep(0, 0);
    this.checksBegan = this.events;
    if (this.checkAt < Number.POSITIVE_INFINITY) this.checkAt = this.events;
    return left;
  }

  private takeSome(budget: number): number {
    const { agenda, context } = this;
    const { current, pool } = this.calendar;
    let left = budget;
    while (left > 0 && !this.halted) {
      if (this.taken === this.fetched) this.fetch();
      const next = this.taken < agenda.size ? agenda.events[this.taken] : 0;
      const inTurn =
        next !== 0 && (current.length === 0 || (this.isSameRun(next) && pool.isBefore(next, current.slots[0])));
      const due = inTurn ? pool.timeOf(next) : current.times[0];
      if (this.faultTime < Number.POSITIVE_INFINITY && this.faultTime <= Math.max(context.now, due)) this.takeFault();
      else if (inTurn) {
        const taken = this.isPlain() ? this.takePlainly(left) : 0;
        left -= taken;
        if (taken > 0) continue;
        // Within a run, nothing is due before what the agenda gave last.
        context.now = due;
        if (this.journal && !this.isSameRun(next)) this.journal.place(0, 0, -1, 0);
        this.run = agenda.runOf(next);
        this.taken++;
        this.take(next);
      } else if (current.length > 0) this.take(current.takeFirst());
      else break;
      left--;
    }
    return left;
  }

  private fetch(): void {
    const { agenda, prefetcher, taken } = this;
    this.fetched = prefetcher ? Math.min(agenda.size, taken + AHEAD) : agenda.size;
    if (this.fetched > taken) prefetcher?.fetch(agenda.events, taken, this.fetched);
  }

  private isSameRun(event: number): boolean {
    return this.agenda.runOf(event) === this.run;
  }

  private isPlain(): boolean {
    return (
      !this.troubled &&
      !(this.journal || this.watch || this.loads || this.ends) &&
      this.faultTime === Number.POSITIVE_INFINITY &&
      this.calendar.current.length === 0
    );
  }

  /** The hot loop: `take`, for as long as nothing but messages and timers of nodes come. Returns how many it took. */
  private takePlainly(most: number): number {
    const { context, actor, nodes, taken: from } = this;
    const { current, pool } = this.calendar;
    const { events } = this.agenda;
    const { first, states } = this.residents;
    const { timers } = context;
    const end = (from + Math.min(most, this.fetched - from, this.checkAt - this.events)) | 0;
    let { lastTime } = this;
    let at = from;
    while (at < end) {
      const event = events[at];
      const { words } = pool;
      const to = words[event * WORDS + TO];
      const tag = words[event * WORDS + TAG];
      const slot = (to - first) | 0;
      if (to >= nodes || (tag < 0 && !timers.fire(slot, TIMER_TAG - tag, words[event * WORDS + NUMBER]))) break;
      const due = pool.timeOf(event);
      const sender = words[event * WORDS + FROM];
      const payload = tag >= 0 ? pool.takePayload(event) : undefined;
      pool.release(event);
      at++;
      context.now = due;
      lastTime = Math.max(lastTime, due);
      context.enter(to, slot);
      if (tag >= 0) actor.onMessage(states[slot], payload, sender, context);
      else actor.onTimer(states[slot], timers.names[TIMER_TAG - tag], context);
      if (context.stopping) this.retire(to, slot);
      if (this.troubled || current.length > 0) break;
    }
    context.leave();
    if (at > from) this.run = this.agenda.runOfActor(context.currentId);
    this.lastTime = lastTime;
    this.taken = at;
    this.events += at - from;
    this.steps += at - from;
    return at - from;
  }

  private take(event: number): void {
    const { context } = this;
    const { pool } = this.calendar;
    const at = event * WORDS;
    const to = pool.words[at + TO];
    const from = pool.words[at + FROM];
    const tag = pool.words[at + TAG];
    const due = pool.timeOf(event);
    if (due > context.now) context.now = due;
    if (tag <= TIMER_TAG && this.isDeadTimer(event)) {
      context.timers.dead--;
      pool.free(event);
      return;
    }
    if ((this.troubled || to >= this.nodes) && !this.getsThrough(event)) return;
    if (this.journal) this.noteStep(event, HAPPENS);
    const { lost, duplicated } = context;
    let payload = pool.free(event);
    let kind = MESSAGE;
    if (tag >= 0) this.ends?.meet(to, from, tag);
    else if (tag <= TIMER_TAG) {
      const column = TIMER_TAG - tag;
      kind = TIMER;
      if (column < SPARE_COLUMN) payload = context.timers.names[column];
      context.timers.unset(this.residents.slotOf(to), column, payload as string);
    } else kind = this.unblock(to, from, tag);
    this.handle(to, kind, from, payload);
    this.afterStep(lost, duplicated);
  }

  private isDeadTimer(event: number): boolean {
    const { words, payloads } = this.calendar.pool;
    const at = event * WORDS;
    if (words[at + TAG] > TIMER_TAG) return false;
    const slot = this.residents.slotOf(words[at + TO]);
    return (
      slot < 0 ||
      !this.context.timers.isLive(slot, TIMER_TAG - words[at + TAG], payloads[event] as string, words[at + NUMBER])
    );
  }

  /** An actor that pushes a long timer back on every message would otherwise fill the calendar. */
  private dropDeadTimers(): void {
    const { calendar, context } = this;
    const before = calendar.size;
    calendar.retain((event) => !this.isDeadTimer(event));
    // Those that are held, or in the batch, are still counted.
    context.timers.dead = Math.min(context.timers.dead - (before - calendar.size), 0);
  }

  /** Disposes of an event that cannot happen now. */
  private getsThrough(event: number): boolean {
    const { pool } = this.calendar;
    const { words } = pool;
    const at = event * WORDS;
    const to = words[at + TO];
    if (to >= this.nodes && !this.context.wasSpawned(to)) {
      throw actorFailure(this.actor.name, quoted(this.context.topology.nameOf(words[at + FROM])), unknownActor(to));
    }
    const verdict = this.obstacles.verdictOf(to, words[at + FROM], words[at + TAG], words[at + EPOCH]);
    if (verdict === HAPPENS) return true;
    if (verdict === DROPPED) {
      this.undelivered++;
      this.countStep();
      if (this.journal) this.noteStep(event, DROPPED);
    }
    const payload = pool.free(event);
    if (verdict === HELD) {
      this.obstacles.hold(
        pool.timeOf(event),
        to,
        words[at + FROM],
        words[at + NUMBER],
        words[at + TAG],
        words[at + EPOCH],
        payload,
      );
    }
    return false;
  }

  /** A start or a reset lets mail through that waited for it. Returns the kind of handler to run. */
  private unblock(id: number, peer: number, tag: number): number {
    this.obstacles.release(id);
    if (tag === RESET_TAG) this.ends?.told(id, peer);
    else (this.residents.spawned.get(id) as Spawned).started = true;
    return tag === RESET_TAG ? LINK_RESET : START;
  }

  private noteStep(event: number, verdict: number): void {
    const { words, payloads } = this.calendar.pool;
    const journal = this.journal as Journal;
    const at = event * WORDS;
    const [node, from, number, tag] = [words[at + TO], words[at + FROM], words[at + NUMBER], words[at + TAG]];
    const { now: time, timers } = this.context;
    journal.advance(time, this.calendar.pool.timeOf(event), from, number);
    if (!journal.wantsSteps) return;
    let step: ActorStep;
    if (tag >= 0) step = { kind: verdict === DROPPED ? "drop" : "deliver", node, from, number, time };
    else if (tag === START_TAG) step = { kind: "start", node, time };
    else if (tag === RESET_TAG)
      step = { kind: "reset", node, peer: from, incarnation: this.residents.incarnations[from], time };
    else step = { kind: "timer", node, timer: timers.names[TIMER_TAG - tag] ?? (payloads[event] as string), time };
    journal.step(step);
  }

  private handle(id: number, kind: number, peer: number, payload: unknown): void {
    const { context, residents } = this;
    const { states } = residents;
    let { actor } = this;
    let slot = id - residents.first;
    if (id >= this.nodes) {
      const spawned = residents.spawned.get(id) as Spawned;
      ({ actor, slot } = spawned);
      context.config = spawned.config;
    }
    if (this.troubled) context.incarnation = residents.incarnationOf(id);
    context.enter(id, slot);
    if (this.events++ >= this.checkAt) this.check(actor, id, slot, kind, peer, payload);
    else {
      if (kind === START) states[slot] = context.initialState(actor, states[slot]);
      context.dispatch(actor, states[slot], kind, peer, payload);
    }
    context.leave();
    if (id >= this.nodes) context.config = this.config;
    this.loads?.note(id);
    if (context.stopping) this.retire(id, slot);
  }

  private check(actor: DefinedActor, id: number, slot: number, kind: number, peer: number, payload: unknown): void {
    const { config, incarnation } = this.context;
    const { states } = this.residents;
    const subject = { id, slot, actor, config, incarnation, state: states[slot], handled: 0 };
    const past = this.events - this.checksBegan - CHECKED_FIRST;
    this.checkAt = this.events + Math.min(Math.floor(Math.max(0, past) * CHECK_GAP_SHARE), MAX_CHECK_GAP);
    this.context.check(subject, kind, peer, payload);
    states[slot] = subject.state;
  }

  private countStep(): void {
    this.steps++;
    if (this.context.now > this.lastTime) this.lastTime = this.context.now;
  }

  /** It is given the wire's counts from before the step, since the messages of the step that ends a run meet no fate. */
  private afterStep(lost: number, duplicated: number): void {
    const { context } = this;
    this.countStep();
    if (this.watch?.()) {
      this.halted = true;
      context.lost = lost;
      context.duplicated = duplicated;
    } else if (context.fates.length > 0) this.noteFates();
  }

  private noteFates(): void {
    for (const fate of this.context.fates.splice(0)) this.journal?.step(fate);
  }

  private retire(id: number, slot: number): void {
    const { context, residents } = this;
    context.stopping = false;
    this.troubled = true;
    this.disband(id, slot);
    residents.retire(id);
    if (this.ends && id < this.nodes) this.peers?.notifyAll(STOP_TOPIC, id, residents.incarnations[id]);
  }

  /** What an actor loses when it crashes or stops. */
  private disband(id: number, slot: number): void {
    this.context.timers.clearAll(slot);
    this.ends?.forget(id);
    this.obstacles.release(id);
  }

  /** Every shard takes every fault, and runs the handlers of its own actors. */
  private takeFault(): void {
    const { context, schedule, obstacles, residents, journal } = this;
    const { lost, duplicated } = context;
    const fault = schedule.take();
    const nth = this.faultsTaken++;
    this.faultTime = schedule.nextTime < this.calendar.end ? schedule.nextTime : Number.POSITIVE_INFINITY;
    this.faults[fault.kind] = (this.faults[fault.kind] ?? 0) + 1;
    this.troubled = true;
    context.now = fault.time;
    journal?.place(fault.time, FAULTS, nth, -2);
    if (journal?.wantsSteps && residents.first === 0) journal.step(fault);
    const changes = context.topology.apply(fault);
    journal?.place(fault.time, FAULTS, nth, -1);
    if (fault.kind === "partition" || fault.kind === "heal") obstacles.releaseAll();
    else if ("peer" in fault) for (const id of [fault.node, fault.peer]) obstacles.release(id);
    else this.befall(fault.node, fault.kind);
    for (const [place, { node, peer, up }] of changes.entries()) {
      this.noteFatesAt(fault.time, nth, place - 1);
      journal?.place(fault.time, FAULTS, nth, place);
      if (residents.isHere(node) && residents.statuses[node] <= PAUSED)
        this.handle(node, up ? LINK_UP : LINK_DOWN, peer, undefined);
    }
    journal?.place(fault.time, FAULTS, nth, FATES + changes.length - 1);
    this.afterStep(lost, duplicated);
  }

  /** A watched run has one shard, and its fates can wait for the verdict on the step. */
  private noteFatesAt(time: number, fault: number, place: number): void {
    if (this.watch || this.context.fates.length === 0) return;
    this.journal?.place(time, FAULTS, fault, FATES + place);
    this.noteFates();
  }

  private befall(id: number, kind: SystemFault["kind"]): void {
    const { residents, ends } = this;
    const { statuses, incarnations } = residents;
    const isHere = residents.isHere(id);
    // A node that has stopped does not restart, which its peers on other shards must know by now.
    if (ends && (kind === "restart" || kind === "join")) this.peers?.meet();
    if (this.stops.get(id) === incarnations[id]) statuses[id] = STOPPED;
    if ((kind === "crash" || kind === "restart" || kind === "leave") && statuses[id] < GONE) {
      statuses[id] = kind === "leave" ? GONE : DOWN;
      if (isHere) this.disband(id, residents.slotOf(id));
    }
    if ((kind === "pause" || kind === "resume") && statuses[id] <= PAUSED) {
      statuses[id] = kind === "pause" ? PAUSED : UP;
      this.obstacles.release(id);
    }
    if (!(kind === "restart" ? statuses[id] === DOWN : kind === "join" && statuses[id] === GONE)) return;
    statuses[id] = UP;
    incarnations[id]++;
    ends?.restarted(id);
    if (!isHere) return;
    if (kind === "join") residents.states[residents.slotOf(id)] = undefined;
    this.handle(id, START, -1, undefined);
  }
}
