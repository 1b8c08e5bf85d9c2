import { serialize } from "node:v8";
import { quoted } from "../../../graph/names.js";
import type { DefinedActor } from "../../../model/actor.js";
import { LINK_RESET, MESSAGE, START, TIMER } from "../../../model/actors/context.js";
import { slipOf } from "../../../model/actors/evaluator.js";
import { actorFailure, refuseNewState, unknownActor } from "../../../model/actors/failure.js";
import type { ActorStep } from "../../../model/actors/steps.js";
import type { Calendar } from "./calendar.js";
import { type Outlets, ShardContext } from "./context.js";
import { EPOCH, FROM, NUMBER, RESET_TAG, START_TAG, TAG, TIMER_TAG, TO, WORD_BITS, WORDS } from "./event-pool.js";
import { FATES_OF_STARTS, type Journal, STARTS } from "./journal.js";
import type { LinkEnds } from "./link-ends.js";
import { DROPPED, HAPPENS, HELD, Obstacles } from "./obstacles.js";
import { type Peers, STOP_TOPIC } from "./peers.js";
import type { SimulationPlan } from "./plan.js";
import type { Residents, Spawned } from "./residents.js";
import { SPARE_COLUMN } from "./timer-table.js";
import { WindowLoads } from "./window-loads.js";

/** Each of this many handlers is checked for slips, and then ever fewer: one in a share of those so far, or in the most. */
const CHECKED_FIRST = 32;
const CHECK_GAP_SHARE = 1 / 16;
const MAX_CHECK_GAP = 2 ** 16;
/** A check copies the state, so after one on a larger state than this, a handler is let pass for each of its bytes. */
const LARGE_STATE_BYTES = 2048;

/** Takes a shard's events one at a time, as the reference machine would: it runs their handlers, and keeps count. */
export class Dispatcher {
  /** Handlers run, steps taken, and the time of the last. */
  events = 0;
  steps = 0;
  lastTime = 0;
  /** Datagrams that could not reach their receivers. */
  undelivered = 0;
  /** Is called after each step that may have changed a state, and returns whether to stop. It needs ordered windows. */
  watch: (() => boolean) | undefined = undefined;
  halted = false;
  /** Whether anything can stand in an event's way: once there has been a fault or a stop. */
  troubled = false;
  readonly context: ShardContext;
  readonly obstacles: Obstacles;
  readonly loads: WindowLoads | undefined;
  private readonly actor: DefinedActor;
  private readonly config: unknown;
  private readonly nodes: number;
  private readonly residents: Residents;
  private readonly calendar: Calendar;
  private readonly peers: Peers | undefined;
  private readonly journal: Journal | undefined;
  private readonly ends: LinkEnds | undefined;
  /** The count of events at which the next handler is checked, and at which the thinning out began. */
  private checkAt: number;
  private checksBegan = 0;

  constructor(actor: DefinedActor, { setup, settings, modelled }: SimulationPlan, outlets: Outlets) {
    const { residents, calendar, ends } = outlets;
    const reliable = actor.links === "reliable";
    this.actor = actor;
    this.config = setup.config;
    this.nodes = setup.graph.nodes;
    this.residents = residents;
    this.calendar = calendar;
    this.peers = outlets.peers;
    this.journal = outlets.journal;
    this.ends = ends;
    this.context = new ShardContext(setup, reliable, outlets);
    this.obstacles = new Obstacles(residents, this.context.topology, calendar, reliable, ends);
    this.loads = modelled ? new WindowLoads(this.nodes) : undefined;
    this.checkAt = settings.trusting ? Number.POSITIVE_INFINITY : 0;
  }

  /** Whether `takePlainly` may be used. */
  get isPlain(): boolean {
    return !(this.troubled || this.journal || this.watch || this.loads || this.ends || this.actor.converses);
  }

  /** Names the actor whose handler threw, if one did. */
  failureOf(cause: unknown): unknown {
    return this.context.entered ? this.failureAt(this.context.currentId, slipOf(cause)) : cause;
  }

  failureAt(id: number, cause: unknown): unknown {
    const { name } = this.residents.spawned.get(id)?.actor ?? this.actor;
    return actorFailure(name, quoted(this.context.topology.nameOf(id)), cause);
  }

  start(node: number): void {
    const { journal } = this;
    journal?.place(0, STARTS, node, 0);
    if (journal?.wantsSteps) journal.step({ kind: "start", node, time: 0 });
    this.handle(node, START, -1, undefined);
  }

  /** The starts count as one step: nothing is checked or lost until they are all done. */
  finishStarting(): void {
    this.journal?.place(0, FATES_OF_STARTS, this.residents.first, 0);
    this.afterStep(0, 0);
    this.checksBegan = this.events;
    if (this.checkAt < Number.POSITIVE_INFINITY) this.checkAt = this.events;
  }

  /**
   * The hot loop: `take`, for as long as nothing but messages and timers of nodes come. Returns how many it took.
   * In an `ordered` window a message may be due before the next event, so it cannot wait in the outbox.
   */
  takePlainly(events: Int32Array, from: number, most: number, ordered: boolean): number {
    const { context, actor, nodes } = this;
    const { current, pool } = this.calendar;
    const { first, rows, states } = this.residents;
    const { timers } = context;
    const end = (from + Math.min(most, this.checkAt - this.events)) | 0;
    const { objects } = states;
    let { packed } = states;
    let { lastTime } = this;
    let at = from;
    while (at < end) {
      const event = events[at];
      const { words } = pool;
      const base = event << WORD_BITS;
      const to = words[base | TO];
      const tag = words[base | TAG];
      const slot = (to - first) | 0;
      if (to >= nodes || (tag < 0 && !timers.fire(slot, TIMER_TAG - tag, words[base | NUMBER]))) break;
      const due = pool.timeOf(event);
      const sender = words[base | FROM];
      const payload = tag >= 0 ? pool.takePayload(event) : undefined;
      pool.release(event);
      at++;
      context.now = due;
      lastTime = Math.max(lastTime, due);
      context.enter(to, slot);
      const state = packed === undefined ? objects[slot] : packed.read(rows, slot);
      const answer: unknown =
        tag >= 0
          ? actor.onMessage(state, payload, sender, context)
          : actor.onTimer(state, timers.names[TIMER_TAG - tag], context);
      if (answer !== undefined) refuseNewState(state, answer);
      if (packed !== undefined && !packed.write(rows, slot, state)) {
        states.set(slot, state);
        packed = undefined;
      }
      if (ordered) context.flush();
      if (context.stopping) this.retire(to, slot);
      if (this.troubled || current.length > 0) break;
    }
    context.flush();
    context.leave();
    this.lastTime = lastTime;
    this.events += at - from;
    this.steps += at - from;
    return at - from;
  }

  take(event: number): void {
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

  /** Whether a pending event would be a step, were no more faults to come. */
  isLive(event: number): boolean {
    const [to, from, tag, epoch] = [TO, FROM, TAG, EPOCH].map(
      (field) => this.calendar.pool.words[event * WORDS + field],
    );
    return !this.isDeadTimer(event) && this.obstacles.verdictOf(to, from, tag, epoch) < HELD;
  }

  isDeadTimer(event: number): boolean {
    const { words, payloads } = this.calendar.pool;
    const at = event * WORDS;
    if (words[at + TAG] > TIMER_TAG) return false;
    const slot = this.residents.slotOf(words[at + TO]);
    return (
      slot < 0 ||
      !this.context.timers.isLive(slot, TIMER_TAG - words[at + TAG], payloads[event] as string, words[at + NUMBER])
    );
  }

  handle(id: number, kind: number, peer: number, payload: unknown): void {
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
      const state = kind === START ? context.initialState(actor, states.get(slot)) : states.get(slot);
      context.dispatch(actor, state, kind, peer, payload);
      states.set(slot, state);
    }
    context.flush();
    context.leave();
    if (id >= this.nodes) {
      context.config = this.config;
      if (actor.converses) residents.shrinkIfEnded(id, slot);
    }
    this.loads?.note(id);
    if (context.stopping) this.retire(id, slot);
  }

  /** It is given the wire's counts from before the step, since the messages of the step that ends a run meet no fate. */
  afterStep(lost: number, duplicated: number): void {
    const { context } = this;
    this.countStep();
    if (this.watch?.()) {
      this.halted = true;
      context.lost = lost;
      context.duplicated = duplicated;
    } else if (context.fates.length > 0) this.noteFates();
  }

  noteFates(): void {
    for (const fate of this.context.fates.splice(0)) this.journal?.step(fate);
  }

  /** What an actor loses when it crashes or stops. */
  disband(id: number, slot: number): void {
    this.context.timers.clearAll(slot);
    this.ends?.forget(id);
    this.obstacles.release(id);
  }

  /** Disposes of an event that cannot happen now. */
  private getsThrough(event: number): boolean {
    const { pool } = this.calendar;
    const { words } = pool;
    const at = event * WORDS;
    const to = words[at + TO];
    if (to >= this.nodes && !this.context.wasSpawned(to)) {
      if (this.journal) this.noteStep(event, DROPPED);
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

  private check(actor: DefinedActor, id: number, slot: number, kind: number, peer: number, payload: unknown): void {
    const { config, incarnation } = this.context;
    const { states } = this.residents;
    const subject = { id, slot, actor, config, incarnation, state: states.get(slot), handled: 0 };
    this.context.check(subject, kind, peer, payload);
    states.set(slot, subject.state);
    const gap = Math.min(Math.max(0, this.events - this.checksBegan - CHECKED_FIRST) * CHECK_GAP_SHARE, MAX_CHECK_GAP);
    const bytes = serialize(subject.state).length;
    // A check holds up every shard, so together they make about as many as one would.
    this.checkAt = this.events + Math.floor(gap * (this.peers?.shards ?? 1)) + (bytes > LARGE_STATE_BYTES ? bytes : 0);
  }

  private countStep(): void {
    this.steps++;
    if (this.context.now > this.lastTime) this.lastTime = this.context.now;
  }

  private retire(id: number, slot: number): void {
    const { context, residents } = this;
    context.stopping = false;
    this.troubled = true;
    this.disband(id, slot);
    residents.retire(id);
    if (this.ends && id < this.nodes) this.peers?.notifyAll(STOP_TOPIC, id, residents.incarnations[id]);
  }
}
