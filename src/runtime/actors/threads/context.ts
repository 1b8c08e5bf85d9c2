import { shardOf } from "../../../graph/partition.js";
import { Context } from "../../../model/actors/context.js";
import type { Router } from "../../router/router.js";
import { EventQueue } from "../event-queue.js";
import { TimerTable } from "../timers.js";
import { Encoder } from "./codec.js";
import type { Mailbox } from "./mailbox.js";
import type { ShardPlan } from "./plan.js";
import { EVENT, MAIL } from "./records.js";

const WORDS_A_MB = 1 << 18;
/** A shard with more words than this waiting for a link runs no handler until its reader catches up. */
export const MAX_UNSENT_WORDS = 1 << 18;

/** The context that a shard's handlers get. Its effects go to the shard's mailbox, links and timers. */
export class ShardContext extends Context {
  readonly incarnations = new Map<number, number>();
  readonly alarms = new EventQueue();
  readonly timers = new TimerTable(this.alarms);
  /** By shard. */
  readonly encoders: Encoder[];
  readonly toMain: Encoder;
  remoteMessages = 0;
  /** How much more mail the current batch may handle. */
  allowance = 0;
  private readonly order: Int32Array;
  private readonly mailbox: Mailbox;
  private readonly slots: Int32Array;
  private readonly bounds: Int32Array;
  private readonly first: number;
  private readonly count: number;
  private readonly budgetMb: number;
  private readonly onOverflow: (cause: RangeError) => never;

  constructor(
    plan: ShardPlan,
    shard: number,
    mailbox: Mailbox,
    router: Router,
    onOverflow: (cause: RangeError) => never,
  ) {
    super(plan.setup, plan.neighbors);
    this.onOverflow = onOverflow;
    this.mailbox = mailbox;
    this.budgetMb = plan.mailBudgetMb;
    this.order = plan.layout.order;
    this.slots = plan.layout.slots;
    this.bounds = plan.bounds;
    this.first = plan.bounds[shard];
    this.count = plan.bounds[shard + 1] - this.first;
    this.encoders = router.to.map((link) => new Encoder(link));
    this.toMain = this.encoders[plan.router.shards - 1];
  }

  /** Makes it the context of the actor at a place in the shard. */
  enterPlace(place: number): void {
    this.slot = this.first + place;
    this.currentId = this.order[this.slot];
  }

  get incarnation(): number {
    return this.incarnations.get(this.currentId) ?? 0;
  }

  get now(): number {
    return performance.now();
  }

  protected post(to: number, message: unknown): void {
    this.postFrom(to, this.currentId, message);
  }

  postFrom(to: number, from: number, payload: unknown): void {
    const place = this.slots[to] - this.first;
    if (place >= 0 && place < this.count) this.mailbox.push(place, from, payload);
    else this.postRemotely(place + this.first, from, payload);
  }

  protected arm(timer: string, afterMs: number): void {
    this.timers.set(this.currentId, timer, this.now + afterMs);
  }

  protected disarm(timer: string): void {
    this.timers.clear(this.currentId, timer);
  }

  protected publish(event: unknown): void {
    this.withinBudget(this.toMain).send(EVENT, this.currentId, 0, event);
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
