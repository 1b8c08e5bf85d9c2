import type { ActorTypes, Address, DefinedActor } from "../../../model/actor.js";
import { Context } from "../../../model/actors/context.js";
import { EventQueue } from "../event-queue.js";
import { TimerTable } from "../timers.js";
import { Balancer } from "./balancer.js";
import { ThreadExchanges } from "./exchanges.js";
import type { Ids } from "./ids.js";
import { MAX_SENDER, type Mailbox, START } from "./mailbox.js";
import type { ShardPlan } from "./plan.js";
import type { PostOffice } from "./post-office.js";
import { EVENT, SPAWN } from "./records.js";
import { INDIRECT, NOWHERE, type Roster } from "./roster.js";

export interface ShardParts {
  /** The module's kinds, with its default export first. */
  readonly kinds: readonly DefinedActor[];
  readonly mailbox: Mailbox;
  readonly roster: Roster;
  readonly ids: Ids;
  readonly office: PostOffice;
}

/** The context that a shard's handlers get. Its effects go to the shard's mailbox, links and timers. */
export class ShardContext extends Context {
  /** By place, where it is not the first. */
  readonly incarnations = new Map<number, number>();
  readonly alarms = new EventQueue();
  /** By place. */
  readonly timers = new TimerTable(this.alarms);
  readonly balancer: Balancer;
  /** Whether the running actor has called `self.stop()`. */
  stopping = false;
  /** Whether every actor here is a node whose messages go straight to the default export's handler. */
  uniform = true;
  private readonly own: ThreadExchanges;
  private readonly kinds: readonly DefinedActor[];
  private readonly mailbox: Mailbox;
  private readonly roster: Roster;
  private readonly ids: Ids;
  private readonly office: PostOffice;
  private readonly order: Int32Array;
  private readonly slots: Int32Array;
  private readonly first: number;
  private readonly count: number;
  private readonly firstIncarnation: number;

  constructor(
    plan: ShardPlan,
    private readonly shard: number,
    { kinds, mailbox, roster, ids, office }: ShardParts,
  ) {
    super(plan.setup, plan.neighbors);
    this.kinds = kinds;
    this.mailbox = mailbox;
    this.roster = roster;
    this.ids = ids;
    this.office = office;
    this.order = plan.layout.order;
    this.slots = plan.layout.slots;
    this.first = plan.bounds[shard];
    this.count = plan.bounds[shard + 1] - this.first;
    this.firstIncarnation = plan.site ? plan.site.incarnation + plan.site.failures : 0;
    this.balancer = new Balancer(plan.populations, shard);
    this.own = new ThreadExchanges(this, roster, office);
  }

  /** `enterPlace`, while the shard is uniform. */
  enterNode(place: number): void {
    this.slot = this.first + place;
    this.currentId = this.order[this.slot];
  }

  /** Makes it the context of the actor at a place in the shard. */
  enterPlace(place: number): void {
    this.slot = (place < this.count ? this.first : this.nodes) + place;
    this.currentId = this.roster.ids[place];
    this.config = this.roster.configs[place];
  }

  /** The running actor's. */
  get place(): number {
    return this.slot - (this.slot < this.nodes ? this.first : this.nodes);
  }

  override get exchanges(): ThreadExchanges {
    return this.own;
  }

  get incarnation(): number {
    return this.incarnations.get(this.place) ?? (this.place < this.count ? this.firstIncarnation : 0);
  }

  get now(): number {
    return performance.now();
  }

  /** Ends the batch, so that the next takes the loop that looks at each actor's kind. */
  diversify(): void {
    if (this.uniform) this.office.allowance = 0;
    this.uniform = false;
  }

  /** From a node to one on this thread, it is short enough to be compiled into the handler. */
  override send(to: number, message: unknown): void {
    const { nodes } = this;
    const place = this.slot < nodes && to >>> 0 === to && to < nodes ? this.slots[to] - this.first : NOWHERE;
    if (place >= 0 && place < this.count) this.mailbox.push(place, this.currentId, message);
    else this.sendFurther(to, message);
  }

  private sendFurther(to: number, message: unknown): void {
    const from = this.currentId;
    if (to >>> 0 !== to || from > MAX_SENDER || !this.entered) super.send(to, message);
    else if (to < this.nodes) this.office.toNode(to, from, message);
    else {
      const place = this.roster.find(to);
      if (place === NOWHERE) super.send(to, message);
      else this.mailbox.push(place, from, message);
    }
  }

  override spawn<Other extends ActorTypes>(actor: DefinedActor<unknown, Other>, config?: unknown): Address<Other> {
    // An exported kind has been checked already.
    const isKnown = this.entered && this.kinds.includes(actor as DefinedActor);
    return isKnown ? (this.create(actor as DefinedActor, config) as Address<Other>) : super.spawn(actor, config);
  }

  /** The next actor at this place starts its draws from the first. */
  forgetDraws(): void {
    if (this.slot < this.drawCounts.length) this.drawCounts[this.slot] = 0;
  }

  /** Takes in an actor that another thread has spawned. */
  admit(id: number, kind: number, config: unknown): void {
    this.diversify();
    this.mailbox.push(
      this.roster.addNewcomer(id, this.kinds[kind], Math.min(kind, INDIRECT), config),
      START,
      undefined,
    );
  }

  protected override create(actor: DefinedActor, config: unknown): number {
    const { balancer, roster } = this;
    const kind = this.kinds.indexOf(actor);
    const home = balancer.choose();
    if (home !== this.shard) {
      // Another thread can find only a kind that the module exports.
      const id = kind < 0 ? undefined : this.sendAway(home, kind, config);
      if (id !== undefined) return id;
      balancer.takeBack();
    }
    const place = roster.addNative(actor, kind < 0 ? INDIRECT : Math.min(kind, INDIRECT), config);
    this.diversify();
    this.mailbox.push(place, START, undefined);
    return roster.ids[place];
  }

  /** Returns the new actor's id, unless its config cannot be copied. */
  private sendAway(home: number, kind: number, config: unknown): number | undefined {
    const id = this.ids.nextSent(home);
    const link = this.office.link(home);
    try {
      link.send(SPAWN, id, kind, config);
    } catch {
      return undefined;
    }
    this.ids.noteSent(home);
    return id;
  }

  protected override childOf(actor: DefinedActor): DefinedActor {
    return actor;
  }

  protected override roomy(state: unknown): unknown {
    return state;
  }

  protected override exists(id: number): boolean {
    return this.ids.exists(id);
  }

  protected override retire(): void {
    this.stopping = true;
    this.diversify();
  }

  protected post(to: number, message: unknown): void {
    this.office.post(to, this.currentId, message);
  }

  protected arm(timer: string, afterMs: number): void {
    this.timers.set(this.place, timer, this.now + afterMs);
  }

  protected disarm(timer: string): void {
    this.timers.clear(this.place, timer);
  }

  protected publish(event: unknown): void {
    this.office.link().send(EVENT, this.currentId, 0, event);
  }
}
