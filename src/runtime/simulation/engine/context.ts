import { grown } from "../../../graph/names.js";
import { type Effect, Evaluator, type Subject } from "../../../model/actors/evaluator.js";
import { type ActorSetup, familyOf } from "../../../model/actors/setup.js";
import type { ActorStep } from "../../../model/actors/steps.js";
import type { Wire } from "../../../model/actors/wire.js";
import { deepFreeze, fingerprint } from "../../../model/plain-data.js";
import type { Calendar } from "./calendar.js";
import { START_TAG, TIMER_TAG } from "./event-pool.js";
import type { Journal } from "./journal.js";
import type { LinkEnds } from "./link-ends.js";
import { LinkOrder } from "./link-order.js";
import type { Peers } from "./peers.js";
import { PAUSED, type Residents, shardOfActor } from "./residents.js";
import { SPARE_COLUMN, TimerTable } from "./timer-table.js";

const MAX_ID = 2 ** 31 - 1;

/** The parts of a shard that its handlers' effects go to. */
export interface Outlets {
  readonly residents: Residents;
  readonly calendar: Calendar;
  readonly wire: Wire;
  readonly peers: Peers | undefined;
  readonly journal: Journal | undefined;
  /** Only where links are reliable and actors may restart. */
  readonly ends: LinkEnds | undefined;
}

/** The context of a shard's handlers. It carries effects out at once, except while it checks a handler for slips. */
export class ShardContext extends Evaluator {
  messages = 0;
  /** What the wire has done to them. On reliable links the actors see none of it, except as delay. */
  lost = 0;
  duplicated = 0;
  /** For the journal: the drops and duplicates that are yet to be noted. */
  readonly fates: ActorStep[] = [];
  /** Whether the running actor has asked to stop. */
  stopping = false;
  /** By slot: how many messages, timers and spawns the actor has numbered. */
  numbered: Int32Array;
  readonly timers: TimerTable;
  /** Only where links are reliable and delays vary. */
  readonly order: LinkOrder | undefined;
  private readonly residents: Residents;
  private readonly calendar: Calendar;
  private readonly wire: Wire;
  private readonly peers: Peers | undefined;
  private readonly journal: Journal | undefined;
  private readonly ends: LinkEnds | undefined;
  private readonly reliable: boolean;
  /** Whether there is more to a message's journey than its delay. */
  private readonly eventful: boolean;
  private checking = false;

  constructor(setup: ActorSetup, reliable: boolean, { residents, calendar, wire, peers, journal, ends }: Outlets) {
    const { first, count } = residents;
    super(setup, false, { nodes: count, offsets: setup.graph.offsets.subarray(first), targets: setup.graph.targets });
    this.residents = residents;
    this.calendar = calendar;
    this.wire = wire;
    this.peers = peers;
    this.journal = journal;
    this.ends = ends;
    this.reliable = reliable;
    this.eventful = ends !== undefined || wire.loss > 0 || wire.duplication > 0;
    this.numbered = new Int32Array(count);
    this.drawCounts = new Int32Array(count);
    this.timers = new TimerTable(count);
    const varies = typeof wire.delay !== "number" || wire.loss > 0 || wire.reordering > 0;
    this.order = reliable && varies ? new LinkOrder(count) : undefined;
  }

  /** Runs a handler as the reference machine does: twice, and with its messages frozen. */
  check(subject: Subject, kind: number, peer: number, payload: unknown): void {
    this.checking = true;
    const effects = this.evaluate(subject, kind, peer, deepFreeze(payload));
    this.checking = false;
    this.enter(subject.id, subject.slot);
    for (const effect of effects) {
      // What is not plain data would arrive changed on another thread, and as it is on this one.
      if (effect.kind === "send") fingerprint(effect.message);
      this.record(effect);
    }
  }

  /** Reads what the handlers of these slots will need. The misses overlap here, where each handler would wait for its own. */
  touch(slots: Int32Array, from: number, to: number): number {
    const { numbered, drawCounts, order } = this;
    const { states } = this.residents;
    const marks = this.timers.columns.length > 0 ? this.timers.columns[0] : numbered;
    let sum = 0;
    for (let at = from; at < to; at++) if (typeof states[slots[at]] === "object") sum++;
    for (let at = from; at < to; at++) sum ^= numbered[slots[at]] ^ drawCounts[slots[at]] ^ marks[slots[at]];
    if (order) for (let at = from; at < to; at++) sum ^= order.touch(slots[at]);
    return sum ^ this.touchNeighbors(slots, from, to);
  }

  /** Whether the family of a spawned actor's id, which must be on this shard, has got that far. */
  wasSpawned(id: number): boolean {
    return super.exists(id);
  }

  /** Another family may be ahead or behind, so its ids are checked when mail for them arrives. */
  protected override exists(id: number): boolean {
    return familyOf(id, this.nodes) === familyOf(this.currentId, this.nodes) ? super.exists(id) : id <= MAX_ID;
  }

  protected override post(to: number, message: unknown): void {
    if (this.checking) {
      super.post(to, message);
      return;
    }
    const { currentId: from, slot, order } = this;
    const number = this.numbered[slot]++;
    const due = this.now + this.wire.delayOf(from, number);
    this.messages++;
    if (!this.eventful) this.route(order ? order.arrival(slot, from, to, 0, due) : due, to, number, 0, message);
    else if (this.reliable) this.postReliably(due, to, number, message);
    else this.postDatagram(due, to, number, message);
  }

  protected override arm(timer: string, afterMs: number): void {
    if (this.checking) {
      super.arm(timer, afterMs);
      return;
    }
    const { currentId: id, slot } = this;
    const number = this.numbered[slot]++;
    const column = this.timers.set(slot, timer, number);
    this.calendar.add(
      this.now + afterMs,
      id,
      id,
      number,
      TIMER_TAG - column,
      0,
      column < SPARE_COLUMN ? undefined : timer,
    );
  }

  protected override record(effect: Effect): void {
    if (this.checking) super.record(effect);
    else if (effect.kind === "emit") this.journal?.event(effect.event, this.currentId);
    else if (effect.kind === "clear-timer") this.timers.clear(this.slot, effect.timer);
    else if (effect.kind === "send") this.post(effect.to, effect.message);
    else if (effect.kind === "set-timer") this.arm(effect.timer, effect.afterMs);
    else if (effect.kind === "spawn") this.admit(effect);
    else this.stopping = true;
  }

  private route(due: number, to: number, number: number, epoch: number, message: unknown): void {
    const { currentId: from, incarnation, peers } = this;
    if (peers === undefined || this.residents.isHere(to))
      this.calendar.add(due, to, from, number, incarnation, epoch, message);
    else peers.mail(shardOfActor(to, this.nodes, peers.shards), due, to, from, number, incarnation, epoch, message);
  }

  private postReliably(sent: number, to: number, number: number, message: unknown): void {
    const { currentId: from, slot, wire, order, ends, residents } = this;
    const resends = wire.resendsOf(from, number);
    const due = resends > 0 ? sent + wire.resendingMs(resends) : sent;
    const epoch = residents.incarnationOf(to);
    this.lost += resends;
    if (wire.isDuplicated(from, number)) this.duplicated++;
    if (ends && to < this.nodes && (ends.meet(from, to, epoch) < epoch || residents.statuses[to] > PAUSED)) return;
    this.route(order ? order.arrival(slot, from, to, epoch, due) : due, to, number, epoch, message);
  }

  private postDatagram(due: number, to: number, number: number, message: unknown): void {
    const { currentId: from, now: time, wire } = this;
    const lost = wire.isLost(from, number);
    if (!lost) this.route(due, to, number, 0, message);
    if (lost) this.lost++;
    else if (wire.isDuplicated(from, number)) {
      this.duplicated++;
      this.route(time + wire.delayOf(from, number, 1), to, number, 0, message);
    } else return;
    if (this.journal?.wantsSteps) this.fates.push({ kind: lost ? "drop" : "duplicate", node: to, from, number, time });
  }

  private admit({ id, actor, config }: Extract<Effect, { kind: "spawn" }>): void {
    if (id > MAX_ID) {
      const most = Math.floor(MAX_ID / this.nodes);
      throw new RangeError(`among ${this.nodes} nodes, one node and its descendants can spawn about ${most} actors`);
    }
    const slot = this.residents.admit(id, actor, config);
    if (slot === this.numbered.length) {
      this.numbered = grown(this.numbered, 0);
      this.drawCounts = grown(this.drawCounts, 0);
      this.timers.widen(this.numbered.length);
      this.order?.widen(this.numbered.length);
    }
    this.numbered[slot] = 0;
    this.drawCounts[slot] = 0;
    this.order?.reset(slot);
    this.calendar.add(this.now, id, this.currentId, this.numbered[this.slot]++, START_TAG, 0, undefined);
  }
}
