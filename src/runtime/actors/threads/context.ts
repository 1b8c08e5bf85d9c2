import { shardOf } from "../../../graph/partition.js";
import type { ActorContext } from "../../../model/actor.js";
import { GraphPlace } from "../../../model/actor-place.js";
import type { Router } from "../../router/router.js";
import { Draws } from "../draws.js";
import { EventQueue } from "../event-queue.js";
import { checkTimerDelay, unknownActor } from "../failure.js";
import { TimerTable } from "../timers.js";
import { Encoder } from "./codec.js";
import type { Mailbox } from "./mailbox.js";
import type { ShardPlan } from "./plan.js";
import { EVENT, MAIL } from "./records.js";

/** The context that a shard's handlers get. Its effects go to the shard's mailbox, links and timers. */
export class ShardContext extends GraphPlace implements ActorContext {
  readonly config: unknown;
  readonly incarnations = new Map<number, number>();
  readonly timers = new TimerTable();
  readonly alarms = new EventQueue();
  /** By shard. */
  readonly encoders: Encoder[];
  readonly toMain: Encoder;
  remoteMessages = 0;
  private readonly mailbox: Mailbox;
  private readonly slots: Int32Array;
  private readonly bounds: Int32Array;
  private readonly first: number;
  private readonly count: number;
  private readonly draws: Draws;

  constructor(plan: ShardPlan, shard: number, mailbox: Mailbox, router: Router) {
    super(plan.graph);
    this.config = plan.config;
    this.mailbox = mailbox;
    this.slots = plan.slots;
    this.bounds = plan.bounds;
    this.first = plan.bounds[shard];
    this.count = plan.bounds[shard + 1] - this.first;
    this.encoders = router.to.map((link) => new Encoder(link));
    this.toMain = this.encoders[plan.router.shards - 1];
    this.draws = new Draws(plan.seed, `actors of shard ${shard}`);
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
    const { id, timers, alarms } = this;
    timers.set(id, timer, alarms.add(this.now + afterMs, 0, id, id, timer));
    // An actor that pushes a long timer back on every message would otherwise fill the queue with dead ones.
    if (alarms.length > 1024 + 2 * timers.pending) {
      alarms.retain((slot, payload) => timers.isLive(alarms.to(slot), payload as string, slot));
    }
  }

  clearTimer(timer: string): void {
    this.timers.clear(this.id, timer);
  }

  emit(event: unknown): void {
    this.toMain.send(EVENT, this.id, 0, event);
  }

  private postRemotely(slot: number, from: number, payload: unknown): void {
    this.encoders[shardOf(this.bounds, slot)].send(MAIL, slot, from, payload);
    if (from >= 0) this.remoteMessages++;
  }
}
