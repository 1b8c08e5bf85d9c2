import { type Layout, portTo } from "../../../graph/layout.js";
import { shardOf } from "../../../graph/partition.js";
import type { ActorContext } from "../../../model/actor.js";
import type { Router } from "../../router/router.js";
import { Draws } from "../draws.js";
import { EventQueue } from "../event-queue.js";
import { checkTimerDelay, unknownActor } from "../failure.js";
import { TimerTable } from "../timers.js";
import { Encoder } from "./codec.js";
import type { Mailbox } from "./mailbox.js";
import type { ShardPlan } from "./plan.js";
import { EVENT, MAIL } from "./records.js";

const WORDS_A_MB = 1 << 18;
/** A shard with more words than this waiting for a link runs no handler until its reader catches up. */
export const MAX_UNSENT_WORDS = 1 << 18;

/** The context that a shard's handlers get. Its effects go to the shard's mailbox, links and timers. */
export class ShardContext implements ActorContext {
  readonly config: unknown;
  readonly incarnations = new Map<number, number>();
  readonly alarms = new EventQueue();
  readonly timers = new TimerTable(this.alarms);
  /** By shard. */
  readonly encoders: Encoder[];
  readonly toMain: Encoder;
  id = 0;
  remoteMessages = 0;
  /** How much more mail the current batch may handle. */
  allowance = 0;
  private slot = 0;
  private readonly layout: Layout;
  private readonly offsets: Int32Array;
  private readonly targets: Int32Array;
  private readonly order: Int32Array;
  private readonly mailbox: Mailbox;
  private readonly slots: Int32Array;
  private readonly bounds: Int32Array;
  private readonly first: number;
  private readonly count: number;
  private readonly budgetMb: number;
  private readonly draws: Draws;
  private readonly onOverflow: (cause: RangeError) => never;

  constructor(
    plan: ShardPlan,
    shard: number,
    mailbox: Mailbox,
    router: Router,
    onOverflow: (cause: RangeError) => never,
  ) {
    this.onOverflow = onOverflow;
    this.config = plan.config;
    this.mailbox = mailbox;
    this.budgetMb = plan.mailBudgetMb;
    this.layout = plan.layout;
    this.offsets = plan.layout.offsets;
    this.targets = plan.layout.targets;
    this.order = plan.layout.order;
    this.slots = plan.layout.slots;
    this.bounds = plan.bounds;
    this.first = plan.bounds[shard];
    this.count = plan.bounds[shard + 1] - this.first;
    this.encoders = router.to.map((link) => new Encoder(link));
    this.toMain = this.encoders[plan.router.shards - 1];
    this.draws = new Draws(plan.seed, `actors of shard ${shard}`);
  }

  /** Makes it the context of the actor at a place in the shard. */
  enter(place: number): void {
    this.slot = this.first + place;
    this.id = this.order[this.slot];
  }

  get degree(): number {
    return this.offsets[this.slot + 1] - this.offsets[this.slot];
  }

  neighbor(port: number): number {
    if (!(port >= 0 && port < this.degree)) throw new RangeError(`it has no port ${port}`);
    return this.order[this.targets[this.offsets[this.slot] + port]];
  }

  portOf(id: number): number {
    return id >= 0 && id < this.slots.length ? portTo(this.layout, this.slot, this.slots[id]) : -1;
  }

  get incarnation(): number {
    return this.incarnations.get(this.id) ?? 0;
  }

  get now(): number {
    return performance.now();
  }

  random(): number {
    return this.draws.draw();
  }

  send(to: number, message: unknown): void {
    if (to >>> 0 !== to || to >= this.slots.length) throw unknownActor(to);
    this.post(to, this.id, message);
  }

  post(to: number, from: number, payload: unknown): void {
    const place = this.slots[to] - this.first;
    if (place >= 0 && place < this.count) this.mailbox.push(place, from, payload);
    else this.postRemotely(place + this.first, from, payload);
  }

  setTimer(timer: string, afterMs: number): void {
    checkTimerDelay(timer, afterMs);
    this.timers.set(this.id, timer, this.now + afterMs);
  }

  clearTimer(timer: string): void {
    this.timers.clear(this.id, timer);
  }

  emit(event: unknown): void {
    this.withinBudget(this.toMain).send(EVENT, this.id, 0, event);
  }

  /** A shard waits for its readers between batches, so a link that fills up ends the batch. */
  private withinBudget(encoder: Encoder): Encoder {
    const { length } = encoder.link;
    if (length <= MAX_UNSENT_WORDS) return encoder;
    this.allowance = 0;
    if (length <= MAX_UNSENT_WORDS + this.budgetMb * WORDS_A_MB) return encoder;
    this.onOverflow(new RangeError(`what it sent to another thread outgrew the budget of ${this.budgetMb} MB`));
  }

  private postRemotely(slot: number, from: number, payload: unknown): void {
    this.withinBudget(this.encoders[shardOf(this.bounds, slot)]).send(MAIL, slot, from, payload);
    if (from >= 0) this.remoteMessages++;
    // With little mail here, the other thread is probably waiting for this: end the batch, and so flush, soon.
    this.allowance = Math.min(this.allowance, this.mailbox.length);
  }
}
