import type { DefinedActor } from "../../../model/actor.js";
import { type Effect, Evaluator, type Subject } from "../../../model/actors/evaluator.js";
import { type ActorSetup, familyOf } from "../../../model/actors/setup.js";
import { maySendState } from "../../../model/actors/state-slips.js";
import type { ActorStep } from "../../../model/actors/steps.js";
import type { Wire } from "../../../model/actors/wire.js";
import { deepFreeze, fingerprint } from "../../../model/plain-data.js";
import type { Calendar } from "./calendar.js";
import { START_TAG, TIMER_TAG } from "./event-pool.js";
import type { Journal } from "./journal.js";
import type { LinkEnds } from "./link-ends.js";
import { LinkOrder } from "./link-order.js";
import { addAll, addDelays, keepOrder, MANY_LETTERS, mailOthers, OUTBOX_SIZE, Outbox } from "./outbox.js";
import type { Peers } from "./peers.js";
import { CACHED_NODES, PAUSED, type Residents, shardOfActor } from "./residents.js";
import { DRAWS, type SlotRows } from "./slot-rows.js";
import { codeFor, type ShapeCode, shapeOf } from "./state-shapes.js";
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
  /** One bit for each kind of handler that has been seen to ask about its neighbours. */
  neighborly = 0;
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
  /** Whether there is more to a message's journey than its delay, and whether to take the way that allows for it. */
  private readonly eventful: boolean;
  private detour: boolean;
  private readonly rows: SlotRows;
  private readonly outbox = new Outbox();
  private copy: ShapeCode["copy"] | undefined = undefined;
  private checking = false;
  /** A message that shares a part with a state would change with it on this thread, and not on another. */
  private freezes = false;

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
    this.detour = this.eventful;
    this.rows = residents.rows;
    this.timers = new TimerTable(this.rows);
    this.rows.onMove = (): void => {
      this.drawCounts = this.rows.words.subarray(DRAWS);
      this.drawShift = this.rows.shift;
      this.timers.follow();
    };
    this.rows.onMove();
    const varies = typeof wire.delay !== "number" || wire.loss > 0 || wire.reordering > 0;
    this.order = reliable && varies ? new LinkOrder(residents) : undefined;
  }

  /** Runs a handler as the reference machine does: twice, and with its messages frozen. */
  check(subject: Subject, kind: number, peer: number, payload: unknown): void {
    this.checking = true;
    this.detour = true;
    const { plainSlots } = this;
    this.plainSlots = 0;
    this.sawNeighbors = false;
    const effects = this.evaluate(subject, kind, peer, deepFreeze(payload));
    this.checking = false;
    this.detour = this.eventful;
    this.plainSlots = plainSlots;
    this.freezes ||= maySendState(subject.actor, subject.state);
    if (this.sawNeighbors) this.neighborly |= 1 << kind;
    this.enter(subject.id, subject.slot);
    for (const effect of effects) {
      // What is not plain data would arrive changed on another thread, and as it is on this one.
      if (effect.kind === "send") fingerprint(effect.message);
      this.record(effect);
    }
  }

  override initialState(actor: DefinedActor, before?: unknown): unknown {
    const state = super.initialState(actor, before);
    if (this.residents.count <= CACHED_NODES) return state;
    if (!this.copy) {
      const shape = shapeOf(state);
      this.copy = shape ? codeFor(shape).copy : (other: unknown): unknown => other;
    }
    return this.copy(state);
  }

  /** Brings into the cache what is kept for some slots, and the neighbours of others. It returns only to keep the reads. */
  touch(slots: Int32Array, count: number, askers: Int32Array, asking: number): number {
    const { order } = this;
    const { words, shift } = this.rows;
    let sum = this.touchNeighbors(askers, asking);
    // A row may lie across two cache lines.
    for (let at = 0; at < count; at++) sum ^= words[slots[at] << shift] ^ words[((slots[at] + 1) << shift) - 1];
    return sum ^ (order?.touch(slots, count) ?? 0);
  }

  /** Whether the family of a spawned actor's id, which must be on this shard, has got that far. */
  wasSpawned(id: number): boolean {
    return super.exists(id);
  }

  /** Another family may be ahead or behind, so its ids are checked when mail for them arrives. */
  protected override exists(id: number): boolean {
    return familyOf(id, this.nodes) === familyOf(this.currentId, this.nodes) ? super.exists(id) : id <= MAX_ID;
  }

  protected override draw(bound: number | undefined): number {
    return this.keyedDraw(bound);
  }

  protected override post(to: number, message: unknown): void {
    if (this.freezes) deepFreeze(message);
    if (this.detour) {
      this.postInFull(to, message);
      return;
    }
    const { outbox } = this;
    const letter = outbox.size++;
    outbox.senders[letter] = this.currentId;
    outbox.receivers[letter] = to;
    outbox.numbers[letter] = this.nextNumber();
    outbox.times[letter] = this.now;
    outbox.messages[letter] = message;
    if (letter === OUTBOX_SIZE - 1) this.flush();
  }

  /** Sends what waits in the outbox. */
  flush(): void {
    const { outbox, calendar, order, peers, wire, currentId } = this;
    const { size, senders, receivers, numbers, times, messages } = outbox;
    if (size >= MANY_LETTERS) {
      addDelays(outbox, wire);
      if (order) keepOrder(outbox, order);
      if (peers) mailOthers(outbox, peers, this.residents, this);
      addAll(outbox, calendar);
    } else {
      for (let at = 0; at < size; at++) {
        this.currentId = senders[at];
        calendar.due = times[at] + wire.delayOf(senders[at], numbers[at], 0);
        this.route(receivers[at], numbers[at], 0, messages[at]);
      }
    }
    this.currentId = currentId;
    this.messages += size;
    outbox.clear();
  }

  private nextNumber(): number {
    const { rows } = this;
    return rows.words[this.slot << rows.shift]++;
  }

  private postInFull(to: number, message: unknown): void {
    if (this.checking) {
      super.post(to, message);
      return;
    }
    const number = this.nextNumber();
    this.messages++;
    this.calendar.due = this.now + this.wire.delayOf(this.currentId, number);
    if (this.reliable) this.postReliably(to, number, message);
    else this.postDatagram(to, number, message);
  }

  protected override arm(timer: string, afterMs: number): void {
    if (this.checking) {
      super.arm(timer, afterMs);
      return;
    }
    const { currentId: id, slot } = this;
    const number = this.nextNumber();
    const column = this.timers.set(slot, timer, number);
    this.calendar.due = this.now + afterMs;
    this.calendar.addDue(id, id, number, TIMER_TAG - column, 0, column < SPARE_COLUMN ? undefined : timer);
  }

  protected override publish(event: unknown): void {
    if (this.checking) super.publish(event);
    else this.journal?.event(event, this.currentId);
  }

  protected override record(effect: Effect): void {
    if (this.checking) super.record(effect);
    else if (effect.kind === "emit") this.publish(effect.event);
    else if (effect.kind === "clear-timer") this.timers.clear(this.slot, effect.timer);
    else if (effect.kind === "send") this.post(effect.to, effect.message);
    else if (effect.kind === "set-timer") this.arm(effect.timer, effect.afterMs);
    else if (effect.kind === "spawn") this.admit(effect);
    else this.stopping = true;
  }

  /** Sends a message for the time in the calendar's `due`, or later if another is ahead of it on a reliable link. */
  private route(to: number, number: number, epoch: number, message: unknown): void {
    const { currentId: from, peers, calendar, order } = this;
    const tag = this.ends ? this.incarnation : 0;
    order?.delay(from, to, epoch, calendar);
    if (peers === undefined || this.residents.isHere(to)) calendar.addDue(to, from, number, tag, epoch, message);
    else peers.mail(shardOfActor(to, this.nodes, peers.shards), to, from, number, tag, epoch, message, calendar);
  }

  private postReliably(to: number, number: number, message: unknown): void {
    const { currentId: from, wire, ends, residents } = this;
    const resends = wire.resendsOf(from, number);
    const epoch = residents.incarnationOf(to);
    if (resends > 0) this.calendar.due += wire.resendingMs(resends);
    this.lost += resends;
    if (wire.isDuplicated(from, number)) this.duplicated++;
    if (ends && to < this.nodes && (ends.meet(from, to, epoch) < epoch || residents.statuses[to] > PAUSED)) return;
    this.route(to, number, epoch, message);
  }

  private postDatagram(to: number, number: number, message: unknown): void {
    const { currentId: from, now: time, wire } = this;
    const lost = wire.isLost(from, number);
    if (!lost) this.route(to, number, 0, message);
    if (lost) this.lost++;
    else if (wire.isDuplicated(from, number)) {
      this.duplicated++;
      this.calendar.due = time + wire.delayOf(from, number, 1);
      this.route(to, number, 0, message);
    } else return;
    if (this.journal?.wantsSteps) this.fates.push({ kind: lost ? "drop" : "duplicate", node: to, from, number, time });
  }

  private admit({ id, actor, config }: Extract<Effect, { kind: "spawn" }>): void {
    if (id > MAX_ID) {
      const most = Math.floor(MAX_ID / this.nodes);
      throw new RangeError(`among ${this.nodes} nodes, one node and its descendants can spawn about ${most} actors`);
    }
    const slot = this.residents.admit(id, actor, config);
    const { rows } = this;
    if (slot === rows.slots) rows.resize(2 * slot);
    rows.words.fill(0, slot << rows.shift, (slot + 1) << rows.shift);
    this.calendar.add(this.now, id, this.currentId, this.nextNumber(), START_TAG, 0, undefined);
  }
}
