import { CoppiceError } from "../../../errors.js";
import { quotedName } from "../../../graph/names.js";
import type { DefinedActor } from "../../../model/actor.js";
import { actorFailure } from "../../../model/actors/failure.js";
import { isolate } from "../../../model/isolate.js";
import { type Receiver, Router } from "../../router/router.js";
import { packError } from "../../threads/outcome.js";
import { Decoder } from "./codec.js";
import { MAX_UNSENT_WORDS, ShardContext } from "./context.js";
import { compileDelivery, type DeliverySite } from "./deliver.js";
import { INPUT, LINK_RESET, Mailbox } from "./mailbox.js";
import type { ShardCounts, ShardPlan } from "./plan.js";
import { DROPPED, FAILURE, MAIL, PROGRESS } from "./records.js";

/** Links and timers are served between batches, which are sized to take about this long. */
const BATCH_MS = 0.02;
const MAX_BATCH = 4096;
/** Outside senders wait while a shard's mail is past this share of its budget. */
const CONGESTED_SHARE = 1 / 32;
/** `Router.wait` spins about this long before it looks at the clock. */
const SHORTEST_SLEEP_MS = 0.05;
/** The event loop turns this often, so that a callback that uses `self` too late is caught in a run that never ends. */
const TURN_MS = 50;
const MEASURE_FROM = 16;
const MEASURE_EVERY_MS = 20;

const deliveries = new WeakMap<DefinedActor, ReturnType<typeof compileDelivery>>();

/** One worker's actors: it runs their handlers in order of arrival, and supervises them. */
export class Shard implements Receiver, DeliverySite {
  readonly mailbox = new Mailbox(() => this.measure());
  readonly context: ShardContext;
  readonly states: unknown[] = [];
  private readonly ids: Int32Array;
  troubled = false;
  handled = 0;
  private readonly plan: ShardPlan;
  private readonly actor: DefinedActor;
  private readonly deliver: ReturnType<typeof compileDelivery>;
  private readonly router: Router;
  private readonly decoders: Decoder[];
  private readonly first: number;
  private readonly stopped = new Set<number>();
  private started = 0;
  private restarting = false;
  private batch = 1;
  private notices = 0;
  private remoteArrivals = 0;
  private inputsToReport = 0;
  private congested = false;
  private reportedCongested = false;
  private measureAt = 0;
  private overflow: CoppiceError | undefined = undefined;

  constructor(plan: ShardPlan, shard: number, actor: DefinedActor) {
    this.plan = plan;
    this.actor = actor;
    this.deliver = deliveries.get(actor) ?? isolate(compileDelivery)(actor);
    deliveries.set(actor, this.deliver);
    this.router = new Router(plan.router, shard, plan.router.shards - 1);
    this.decoders = this.router.to.map(() => new Decoder());
    this.context = new ShardContext(plan, shard, this.mailbox, this.router, (cause) =>
      this.outgrow(this.failure(cause)),
    );
    this.first = plan.bounds[shard];
    this.ids = plan.layout.order.subarray(this.first, plan.bounds[shard + 1]);
    for (let place = 0; place < this.ids.length; place++) this.initialize(place);
    this.context.leave();
  }

  /** Only true of a shard that is idle, since messages are counted as they are handled. */
  get counts(): ShardCounts {
    const { remoteMessages } = this.context;
    const messages = this.handled - this.notices - this.remoteArrivals + remoteMessages;
    return { actors: this.ids.length, messages, remoteMessages };
  }

  /** Runs until the router ends, and returns whether nothing is left to do. It can be called again. */
  async run(): Promise<boolean> {
    do {
      this.takeTurn(performance.now() + TURN_MS);
      await this.context.settle();
    } while (!this.router.ended);
    const waiting = this.mailbox.length + this.context.timers.pending;
    return waiting === 0 && !this.congested && this.router.to.every((link) => link.length === 0);
  }

  receive(words: Int32Array, at: number, _: number, fromShard: number): void {
    const value = this.decoders[fromShard].decode(words, at);
    if (words[at] !== MAIL) return;
    if (words[at + 2] >= 0) this.remoteArrivals++;
    this.mailbox.push(words[at + 1] - this.first, words[at + 2], value);
  }

  dispatch(place: number, from: number, payload: unknown): void {
    const { actor, context } = this;
    const state = this.states[place];
    if (from < 0) this.notices++;
    if (from === INPUT) this.inputsToReport++;
    if (this.troubled && this.stopped.has(context.currentId)) {
      if (from >= INPUT) context.toMain.send(DROPPED, context.currentId, from, payload);
    } else if (from >= 0) actor.onMessage(state, payload, from, context);
    else if (from === INPUT) actor.onInput(state, payload, context);
    else if (from === LINK_RESET) actor.onLinkReset(state, payload as number, context);
  }

  private takeTurn(until: number): void {
    for (let over = false; !over && !this.router.ended; ) {
      try {
        this.finishRestart();
        this.serve(until);
        over = true;
      } catch (cause) {
        if (this.overflow) throw this.overflow;
        this.supervise(cause);
      }
    }
    if (this.overflow) throw this.overflow;
  }

  private serve(until: number): void {
    const { router, mailbox } = this;
    while (!router.ended) {
      const before = performance.now();
      const count =
        this.started < this.ids.length ? this.startSome() : this.fire(before) + this.deliver(this, this.batch);
      if (count >= this.batch) this.resize(performance.now() - before);
      if (this.congested || mailbox.length >= MEASURE_FROM) this.watch(before);
      this.report();
      const flushed = router.flush();
      router.drain(this);
      if (!flushed) this.awaitReaders();
      if (before > until) return;
      if (mailbox.length > 0 || this.started < this.ids.length || this.congested) continue;
      this.sleep();
    }
  }

  /** A shard with a timer pending still counts as busy. */
  private sleep(): void {
    const { router, context } = this;
    if (context.timers.pending === 0) router.rest();
    else {
      const dueInMs = context.alarms.nextTime - performance.now();
      if (dueInMs > SHORTEST_SLEEP_MS) router.wait(dueInMs - SHORTEST_SLEEP_MS);
    }
    router.drain(this);
  }

  private startSome(): number {
    const from = this.started;
    while (this.started < this.ids.length && this.started - from < this.batch) {
      this.context.enterPlace(this.started);
      this.actor.onStart(this.states[this.started++], this.context);
    }
    return this.started - from;
  }

  private fire(now: number): number {
    const { context } = this;
    const { alarms, timers } = context;
    let count = 0;
    for (; count < this.batch && alarms.length > 0 && alarms.nextTime <= now; count++) {
      const slot = alarms.take();
      const id = alarms.to(slot);
      const timer = alarms.free(slot) as string;
      if (!timers.take(id, timer, slot)) continue;
      const place = this.plan.layout.slots[id] - this.first;
      context.enterPlace(place);
      this.actor.onTimer(this.states[place], timer, context);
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
    if (this.inputsToReport === 0 && this.congested === this.reportedCongested) return;
    this.context.toMain.send(PROGRESS, this.inputsToReport, 0, this.congested);
    this.inputsToReport = 0;
    this.reportedCongested = this.congested;
  }

  private watch(now: number): void {
    if (this.mailbox.length < MEASURE_FROM) this.congested = false;
    else if (now > this.measureAt) this.measure();
  }

  private measure(): void {
    const { mailBudgetMb } = this.plan;
    const { graph } = this.plan.setup;
    const start = performance.now();
    const share = this.mailbox.estimateBytes() / 2 ** 20 / mailBudgetMb;
    // Large messages take long to measure, and that must stay a small part of the work.
    this.measureAt = start + MEASURE_EVERY_MS * Math.max(1, performance.now() - start);
    this.congested = share > CONGESTED_SHARE;
    if (share <= 1) return;
    const { place, from } = this.mailbox.busiest();
    const sender = from < 0 ? "outside" : `node ${quotedName(graph, from)}`;
    const problem = `${this.mailbox.length} waiting messages outgrew the budget of ${mailBudgetMb} MB`;
    const receiver = `actor "${this.actor.name}" at node ${quotedName(graph, this.ids[place])}`;
    this.outgrow(new CoppiceError("ACTOR_FAILED", `${problem}: the most are for ${receiver}, from ${sender}`));
  }

  /** No supervision applies: stopping or restarting an actor would not give the memory back. */
  private outgrow(error: CoppiceError): never {
    this.overflow = error;
    throw error;
  }

  private initialize(place: number): void {
    this.context.enterPlace(place);
    try {
      this.states[place] = this.context.initialState(this.actor, this.states[place]);
    } catch (cause) {
      throw this.failure(cause);
    }
  }

  private failure(cause: unknown): CoppiceError {
    return actorFailure(this.actor.name, quotedName(this.plan.setup.graph, this.context.currentId), cause);
  }

  private supervise(cause: unknown): void {
    const { context } = this;
    const { currentId: id, incarnation } = context;
    const { supervision, maxRestarts, layout } = this.plan;
    if (supervision === "fail" || (supervision === "restart" && incarnation >= maxRestarts)) throw this.failure(cause);
    context.toMain.send(FAILURE, id, 0, packError(cause));
    context.timers.clearAll(id);
    if (supervision === "stop") {
      this.stopped.add(id);
      this.troubled = true;
      return;
    }
    const place = layout.slots[id] - this.first;
    context.incarnations.set(id, incarnation + 1);
    this.initialize(place);
    for (let port = 0; port < context.degree; port++) context.postFrom(context.neighbor(port), LINK_RESET, id);
    this.restarting = true;
  }

  /** The context is still that of the actor that failed. */
  private finishRestart(): void {
    const { context, plan } = this;
    if (!this.restarting) return;
    // An actor that fails at every start never gets to the end of a batch, where its failures would be sent.
    this.awaitReaders();
    this.restarting = false;
    const place = plan.layout.slots[context.currentId] - this.first;
    context.enterPlace(place);
    this.actor.onStart(this.states[place], context);
  }
}
