import { CoppiceError } from "../../../errors.js";
import { quoted } from "../../../graph/names.js";
import type { DefinedActor } from "../../../model/actor.js";
import { clockSeconds, wallMs } from "../../clock.js";
import { type Receiver, Router } from "../../router/router.js";
import { Decoder } from "./codec.js";
import { ShardContext } from "./context.js";
import { compileDeliveries, type Delivery } from "./deliver.js";
import { Hosting } from "./hosting.js";
import { Ids } from "./ids.js";
import { Mailbox } from "./mailbox.js";
import type { ShardCounts, ShardPlan } from "./plan.js";
import { MAX_UNSENT_WORDS, PostOffice } from "./post-office.js";
import { kindAt, MAIL, PROGRESS, SPAWN, subjectAt } from "./records.js";
import { NOWHERE, Roster } from "./roster.js";
import { Supervisor } from "./supervisor.js";

/** Links and timers are served between batches, which are sized to take about this long. */
const BATCH_MS = 0.02;
const MAX_BATCH = 4096;
/** Outside senders wait while a shard's mail is past this share of its budget. */
const CONGESTED_SHARE = 1 / 32;
/** `Router.wait` spins about this long before it looks at the clock. */
const SHORTEST_SLEEP_MS = 0.05;
/** The event loop turns this often, so that a callback that uses `self` too late is caught in a run that never ends. */
const TURN_MS = 50;
const THROTTLED_SLEEP_MS = 1;
/** An idle shard keeps the room that a burst took for this long, in case another follows. */
const TRIM_AFTER_MS = 250;
/** Being woken costs little beside this many inputs, so a shard that has had them need not spin for more. */
const MANY_INPUTS = 16;
const MEASURE_FROM = 16;
const MEASURE_EVERY_MS = 20;

/** By a module's default export: the loop for a uniform shard, and the one for any. */
const deliveries = new WeakMap<DefinedActor, readonly [Delivery, Delivery]>();

/** One worker's turns: it takes its actors' mail in order of arrival, and serves its links and timers in between. */
export class Shard implements Receiver {
  private readonly mailbox: Mailbox = new Mailbox(() => this.measure());
  private readonly roster: Roster;
  private readonly office: PostOffice;
  private readonly context: ShardContext;
  private readonly hosting: Hosting;
  private readonly deliverToNodes: Delivery;
  private readonly deliverToAny: Delivery;
  private readonly router: Router;
  private readonly decoders: Decoder[];
  private readonly first: number;
  private readonly nodes: number;
  private started = 0;
  private batch = 1;
  private congested = false;
  private reportedCongested = false;
  private inputsLastReported = 0;
  private measureAt = 0;
  private trimming: NodeJS.Timeout | undefined = undefined;

  constructor(
    private readonly plan: ShardPlan,
    shard: number,
    kinds: readonly DefinedActor[],
  ) {
    const loops = deliveries.get(kinds[0]) ?? compileDeliveries(kinds);
    deliveries.set(kinds[0], loops);
    [this.deliverToNodes, this.deliverToAny] = loops;
    const { mailbox } = this;
    const router = new Router(plan.router, shard, plan.router.shards - 1);
    const ids = new Ids(plan, shard);
    const roster = new Roster(ids, plan.setup.graph.nodes);
    const office = new PostOffice(plan, shard, { mailbox, roster, ids, router }, (cause) =>
      this.outgrow(this.hosting.failure(cause)),
    );
    const parts = { kinds, mailbox, roster, ids, office };
    this.router = router;
    this.roster = roster;
    this.office = office;
    this.decoders = router.to.map(() => new Decoder());
    this.first = plan.bounds[shard];
    this.nodes = plan.bounds[shard + 1] - this.first;
    this.context = new ShardContext(plan, shard, parts);
    const supervisor = new Supervisor(plan.supervision, (held) => this.shareOf(held));
    this.hosting = new Hosting(plan, shard, parts, this.context, supervisor);
  }

  /** Only true of a shard that is idle, since messages are counted as they are handled. */
  get counts(): ShardCounts {
    const { remoteMessages, otherMessages } = this.office;
    const messages = this.hosting.handled - this.hosting.notices + otherMessages;
    return { actors: this.roster.running, messages, remoteMessages };
  }

  /** By slot. */
  get nodeStates(): unknown[] {
    return this.roster.states.slice(0, this.nodes);
  }

  /** In a list, which is empty for a spawned actor that has stopped. */
  stateOf(id: number): unknown[] {
    const { slots } = this.plan.layout;
    const place = id < slots.length ? slots[id] - this.first : this.roster.find(id);
    return place === NOWHERE ? [] : [this.roster.states[place]];
  }

  /** Runs until the router ends, and returns whether nothing is left to do. It can be called again. */
  async run(): Promise<boolean> {
    clearTimeout(this.trimming);
    do {
      this.takeTurn(performance.now() + TURN_MS);
      await this.context.settle();
    } while (!this.router.ended);
    if (this.hasWork || this.context.timers.pending > 0 || this.office.inputsDone > 0) return false;
    this.trimming = setTimeout(() => this.trim(), TRIM_AFTER_MS).unref();
    return this.router.to.every((link) => link.length === 0);
  }

  receive(words: Int32Array, at: number, _: number, fromShard: number): void {
    const value = this.decoders[fromShard].decode(words, at);
    const kind = kindAt(words, at);
    if (kind === MAIL) this.office.receive(subjectAt(words, at), words[at + 2], value);
    else if (kind === SPAWN) {
      const id = subjectAt(words, at);
      this.context.admit(id, words[at + 2], value);
      this.office.noteArrival(id, fromShard);
    }
  }

  private get hasWork(): boolean {
    const isStarting = this.started < this.nodes || this.hosting.recovering !== undefined;
    return this.mailbox.length > 0 || isStarting || this.congested;
  }

  private trim(): void {
    this.mailbox.trim();
    this.roster.trim();
  }

  private takeTurn(until: number): void {
    for (let over = false; !over && !this.router.ended; ) {
      try {
        this.serve(until);
        over = true;
      } catch (cause) {
        this.hosting.supervise(cause);
      }
    }
    if (this.hosting.fatal) throw this.hosting.fatal;
  }

  private serve(until: number): void {
    const { router, mailbox, hosting } = this;
    while (!router.ended) {
      const before = performance.now();
      if (this.work(before) >= this.batch) this.resize(performance.now() - before);
      if (this.congested || mailbox.length >= MEASURE_FROM) this.watch(before);
      this.roster.recycle(hosting.handled, mailbox.length);
      this.context.balancer.publish();
      if (this.plan.site) hosting.commit();
      this.report();
      const flushed = router.flush();
      router.drain(this);
      if (!flushed) this.awaitReaders();
      if (before > until) return;
      if (!this.hasWork && this.office.inputsDone === 0) this.sleep();
    }
  }

  /** Runs one batch of handlers, and returns how many. */
  private work(now: number): number {
    const { hosting, context, batch } = this;
    const { site, permit } = this.plan;
    if (site && (clockSeconds() > permit[0] || wallMs() > permit[1])) {
      this.router.sleep(THROTTLED_SLEEP_MS);
      return 0;
    }
    let count = 0;
    for (; hosting.recovering && count < batch; count++) {
      // An actor that fails at every start never gets to the end of a batch, where its failures would be sent.
      if (hosting.recovering.down) this.awaitReaders();
      hosting.recover(hosting.recovering);
    }
    if (count > 0) return count;
    for (; this.started < this.nodes && count < batch; count++) hosting.start(this.started++);
    if (count > 0) return count;
    count = this.fire(now);
    if (hosting.recovering) return count;
    count += context.uniform ? this.deliverToNodes(hosting, batch) : this.deliverToAny(hosting, batch);
    if (context.stopping) hosting.retire();
    return count;
  }

  /** A shard with a timer pending still counts as busy. */
  private sleep(): void {
    const { router, context } = this;
    if (context.timers.pending === 0) router.rest(this.inputsLastReported >= MANY_INPUTS);
    else {
      const dueInMs = context.alarms.nextTime - performance.now();
      // Mail that bounced in the last drain may have left something to send.
      router.flush();
      if (dueInMs > SHORTEST_SLEEP_MS) router.wait(dueInMs - SHORTEST_SLEEP_MS);
    }
    router.drain(this);
  }

  private fire(now: number): number {
    const { alarms, timers } = this.context;
    let count = 0;
    for (; count < this.batch && alarms.length > 0 && alarms.nextTime <= now && !this.hosting.recovering; count++) {
      const slot = alarms.take();
      const place = alarms.to(slot);
      const timer = alarms.free(slot) as string;
      if (timers.take(place, timer, slot)) this.hosting.fire(place, timer);
    }
    return count;
  }

  private resize(tookMs: number): void {
    if (tookMs < BATCH_MS) this.batch = Math.min(MAX_BATCH, 2 * this.batch);
    else if (tookMs > 4 * BATCH_MS) this.batch = Math.ceil((this.batch * 2 * BATCH_MS) / tookMs);
  }

  /** It goes on draining meanwhile, so shards that wait for each other all get room. */
  private awaitReaders(): void {
    const { router } = this;
    while (!router.ended && !router.flush() && router.to.some((link) => link.length > MAX_UNSENT_WORDS)) {
      router.wait();
      router.drain(this);
    }
  }

  private report(): void {
    const { office } = this;
    if (office.inputsDone === 0 && this.congested === this.reportedCongested) return;
    office.toMain.send(PROGRESS, office.inputsDone, 0, this.congested);
    this.inputsLastReported = office.inputsDone;
    office.inputsDone = 0;
    this.reportedCongested = this.congested;
  }

  private watch(now: number): void {
    if (this.mailbox.length < MEASURE_FROM) this.congested = false;
    else if (now > this.measureAt) this.measure();
  }

  private measure(): void {
    const start = performance.now();
    this.congested = this.shareOf(this.mailbox) > CONGESTED_SHARE;
    // Large messages take long to measure, and that must stay a small part of the work.
    this.measureAt = start + MEASURE_EVERY_MS * Math.max(1, performance.now() - start);
  }

  /** The share of the budget that some mail takes. More than all of it fails the run. */
  private shareOf(mailbox: Mailbox): number {
    const { mailBudgetMb } = this.plan;
    const share = mailbox.estimateBytes() / 2 ** 20 / mailBudgetMb;
    if (share <= 1) return share;
    const { place, from } = mailbox.busiest();
    const node = (id: number): string => `node ${quoted(this.context.topology.nameOf(id))}`;
    const problem = `${mailbox.length} waiting messages outgrew the budget of ${mailBudgetMb} MB`;
    const receiver = `actor "${this.roster.kinds[place]?.name}" at ${node(this.roster.ids[place])}`;
    const sender = from < 0 ? "outside" : node(from);
    this.outgrow(new CoppiceError("ACTOR_FAILED", `${problem}: the most are for ${receiver}, from ${sender}`));
  }

  /** No supervision applies: stopping or restarting an actor would not give the memory back. */
  private outgrow(error: CoppiceError): never {
    this.hosting.fatal = error;
    throw error;
  }
}
