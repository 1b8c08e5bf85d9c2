import { nextTick } from "node:process";
import { setImmediate, setTimeout } from "node:timers/promises";
import { EventEmitter } from "eventemitter3";
import { CoppiceError, checkInteger } from "../../../errors.js";
import type { Graph } from "../../../graph/graph.js";
import { shardOf } from "../../../graph/partition.js";
import type { ActorTypes, Address, DefinedActor, TypeAt } from "../../../model/actor.js";
import { isLetter } from "../../../model/actors/letters.js";
import { ownModule } from "../../../own-files.js";
import { type PackedError, unpackError } from "../../../packed-error.js";
import { endRouter, Outsider } from "../../router/router.js";
import type { WorkerPool } from "../../threads/pool.js";
import type { RemoteModule, Thread } from "../../threads/thread.js";
import { Balancer } from "./balancer.js";
import type { Border } from "./border.js";
import { Decoder, Encoder } from "./codec.js";
import { EffectRunner, type Effects } from "./effects.js";
import { Gate } from "./gate.js";
import { Ids } from "./ids.js";
import type * as Job from "./job.js";
import { ASK, ENVELOPE, INPUT, LINK_RESET, MAX_SENDER, PEEK, RESTARTED, RESULT, STOP } from "./mailbox.js";
import type { ShardCounts, ShardPlan } from "./plan.js";
import {
  COMMIT,
  DROPPED,
  EFFECT,
  EVENT,
  FAILURE,
  kindAt,
  MAIL,
  PROGRESS,
  REFUSAL,
  REPLY,
  SAVE,
  SPAWN,
  subjectAt,
} from "./records.js";
import { type RequestOptions, Requests } from "./requests.js";

export interface ActorRunEvents<Types extends ActorTypes> {
  event(event: Types["event"], id: number): void;
  /** An actor threw, and has been stopped or restarted. */
  failure(error: Error, id: number): void;
  /** A message or an input (which has no sender) came for a stopped actor. */
  dropped(message: unknown, id: number, from: number | undefined): void;
}

export interface ActorTotals {
  readonly messages: number;
  readonly failures: number;
  readonly dropped: number;
  readonly workers: readonly ShardCounts[];
}

/** What a run has on the main thread only. */
interface Surroundings {
  /** Of the module's kinds. */
  readonly names: readonly string[];
  readonly effects: Effects;
  readonly border: Border | undefined;
  readonly pool: WorkerPool;
  readonly signal: AbortSignal | undefined;
}

/** The longest that a stream of events keeps the event loop from its other work. */
const TURN_MS = 2;
const GRACE_MS = 100;
/** After a request the threads stay at their posts this long, since calling them back takes far longer than an ask. */
const LINGER_MS = 20;
/** Where spinning for a reply does not pay, it is left out for up to this many requests. */
const MAX_SPINS_SKIPPED = 64;

/** Failures that no call has reported yet. One that nobody ever asks about must not pass in silence. */
const unheard = new Map<object, unknown>();
process.once("beforeExit", () => {
  for (const error of unheard.values()) throw error;
});

/** Actors on worker threads. While they are idle, they do not keep the process alive. */
export class ActorRun<State = unknown, Types extends ActorTypes = ActorTypes> extends EventEmitter<
  ActorRunEvents<Types>
> {
  readonly graph: Graph;
  readonly seed: number;
  private readonly plan: ShardPlan;
  private readonly pool: WorkerPool;
  private readonly threads: Thread[] = [];
  private readonly jobs: RemoteModule<typeof Job>[] = [];
  private readonly router: Outsider;
  private readonly decoders: Decoder[];
  private readonly encoders: Encoder[];
  private readonly gate: Gate;
  private readonly ids: Ids;
  private readonly balancer: Balancer;
  private readonly requests = new Requests();
  private readonly effects: EffectRunner;
  private readonly names: readonly string[];
  private readonly border: Border | undefined;
  private readonly signal: AbortSignal | undefined;
  private readonly onAbort = (): void => this.end(this.signal?.reason);
  private workers: readonly ShardCounts[] = [];
  private failures = 0;
  private dropped = 0;
  private started = false;
  /** Since the pump last looked: whether a request was made, and whether one was answered. */
  private asked = false;
  private answered = false;
  private asleep = false;
  private idleWaiters = 0;
  private spinGap = 0;
  private spinsToSkip = 0;
  private working: Promise<void> | undefined;
  private ending: { readonly reason: unknown; readonly released: Promise<void> } | undefined;

  /** @internal */
  constructor(plan: ShardPlan, { names, effects, border, pool, signal }: Surroundings) {
    super();
    this.graph = plan.setup.graph;
    this.seed = plan.setup.seed;
    this.plan = plan;
    this.pool = pool;
    this.signal = signal;
    // To spin for a reply, it needs a core for itself and one for the thread that it asked.
    this.router = new Outsider(plan.router, plan.router.shards - 1, 2);
    this.decoders = this.router.to.map(() => new Decoder());
    this.encoders = this.router.to.map((link) => new Encoder(link));
    this.gate = new Gate(this.encoders);
    this.ids = new Ids(plan, plan.router.shards - 1);
    this.balancer = new Balancer(plan.populations, plan.router.shards - 1);
    this.names = names;
    this.border = border;
    // A result does not wait at the gate, since the actors may need it to get through their mail.
    this.effects = new EffectRunner(effects, (id, result) => {
      if (this.ending) return;
      this.encoders[this.homeOf(id)].send(MAIL, this.subjectOf(id), RESULT, result);
      this.wake();
    });
  }

  /**
   * Starts the threads and builds every actor's state. Events come no sooner than the next turn of the event loop.
   * @internal
   */
  async open(): Promise<this> {
    const url = ownModule("./job.js", import.meta.url);
    this.signal?.throwIfAborted();
    this.signal?.addEventListener("abort", this.onAbort);
    try {
      for (const _ of this.router.to) this.threads.push(this.pool.borrow());
      this.jobs.push(...this.threads.map((thread) => thread.use<typeof Job>(url)));
      await Promise.all(this.jobs.map((job, shard) => job.open(this.plan, shard)));
    } catch (error) {
      const uncopied = error instanceof DOMException && error.name === "DataCloneError";
      this.end(uncopied ? new CoppiceError("USAGE", `config is copied to each thread, but ${error.message}`) : error);
    }
    this.checkOpen();
    this.wake();
    return this;
  }

  /** Gives an actor an input. It resolves once the input is on its way, which is later while the actors are behind. */
  async send<Id extends number>(id: Id, input: TypeAt<Id, "input", Types["input"]>): Promise<void> {
    const admitted = this.enter(id, INPUT, input);
    if (!admitted) return;
    try {
      await admitted;
    } finally {
      this.checkOpen();
    }
  }

  /** Gives an actor an input, and resolves with what `onInput` returns, or with the reply that it deferred. */
  ask<Id extends number>(
    id: Id,
    input: TypeAt<Id, "input", Types["input"]>,
    options?: RequestOptions,
  ): Promise<TypeAt<Id, "reply", Types["reply"]>> {
    return this.request(id, ASK, input, options) as Promise<TypeAt<Id, "reply", Types["reply"]>>;
  }

  /** A copy of an actor's state, once it has handled what was sent from here before. It does not wait for timers. */
  peek(id: number, options?: RequestOptions): Promise<State> {
    return this.request(id, PEEK, undefined, options) as Promise<State>;
  }

  /** Starts an actor of a kind that the module exports, on the thread with the fewest actors. */
  async spawn<Other extends ActorTypes = ActorTypes>(
    kind: DefinedActor<unknown, Other> | string,
    config?: Other["config"],
  ): Promise<Address<Other>> {
    this.checkOpen();
    const name = typeof kind === "string" ? kind : kind?.name;
    const index = this.names.indexOf(name);
    if (index < 0 || index !== this.names.lastIndexOf(name)) {
      const problem = `the module must export exactly one actor called ${name}`;
      throw new CoppiceError("USAGE", `${problem} (it exports: ${this.names.join(", ")})`);
    }
    const home = this.balancer.choose();
    const id = this.ids.nextSent(home);
    this.encoders[home].send(SPAWN, id, index, config);
    this.ids.noteSent(home);
    this.balancer.publish();
    this.wake();
    return id as Address<Other>;
  }

  /** Stops an actor, once it has handled what was sent from here before. */
  async stop(id: number): Promise<void> {
    await this.request(id, STOP, undefined, undefined);
  }

  /** Resolves once no message, input, event, effect or timer is pending anywhere. */
  async idle(): Promise<ActorTotals> {
    this.idleWaiters++;
    if (this.working) this.wake();
    while (this.working) await this.working;
    this.idleWaiters--;
    this.checkOpen();
    const { workers, failures, dropped } = this;
    return { messages: workers.reduce((sum, { messages }) => sum + messages, 0), failures, dropped, workers };
  }

  /** A copy of an actor's state, once the run is idle. */
  async stateOf(id: number): Promise<State> {
    const home = this.homeOf(id);
    await this.idle();
    const found = await this.jobs[home].stateOf(id);
    this.checkOpen();
    if (found.length === 0) throw new CoppiceError("STOPPED", `actor ${id} has stopped`);
    return found[0] as State;
  }

  /** A copy of every node's state, by id, once the run is idle. */
  async states(): Promise<State[]> {
    await this.idle();
    const bySlot = (await Promise.all(this.jobs.map((job) => job.nodeStates()))).flat();
    return Array.from(this.plan.layout.slots, (slot) => bySlot[slot] as State);
  }

  /** Ends the run, idle or not, and gives its threads back. It rejects with a failure that nothing else has reported. */
  async close(): Promise<void> {
    const unreported = unheard.delete(this);
    this.end(new CoppiceError("CLOSED", "the run of actors is closed"));
    await this.ending?.released;
    if (unreported) throw this.ending?.reason;
  }

  /**
   * Takes a message from an actor of another process. It returns a promise while back-pressure holds it.
   * @internal
   */
  deliver(to: number, from: number, message: unknown): Promise<void> | undefined {
    this.asked = true;
    const isPlain = from <= MAX_SENDER && !isLetter(message);
    return isPlain ? this.enter(to, from, message) : this.enter(to, ENVELOPE, [from, message]);
  }

  /** @internal */
  resetLink(id: number, peer: number): Promise<void> | undefined {
    return this.enter(id, LINK_RESET, peer);
  }

  /**
   * While it is on, the threads run no handlers.
   * @internal
   */
  throttle(on: boolean): void {
    Atomics.store(this.plan.throttled, 0, on ? 1 : 0);
  }

  /** @internal */
  receive(words: Int32Array, at: number, _: number, shard: number): void {
    const value = this.decoders[shard].decode(words, at);
    const kind = kindAt(words, at);
    const subject = subjectAt(words, at);
    const events = this as EventEmitter<ActorRunEvents<ActorTypes>>;
    if (this.ending) return;
    if (kind === EVENT) events.emit("event", value, subject);
    else if (kind === PROGRESS) this.gate.noteProgress(shard, subject, value as boolean);
    else if (kind === REPLY || kind === REFUSAL) {
      this.answered = true;
      if (kind === REPLY) this.requests.resolve(subject, value);
      else this.requests.reject(subject, unpackError(value as PackedError));
    } else if (kind === EFFECT) void this.effects.run(subject, value as [number, string, unknown]);
    else if (kind === MAIL) this.sendAbroad(subject, words[at + 2], value);
    else if (kind === SAVE) this.border?.save(subject, value as object);
    else if (kind === COMMIT) this.border?.commit(shard);
    else if (kind === FAILURE) {
      this.failures++;
      events.emit("failure", unpackError(value as PackedError), subject);
    } else if (kind === DROPPED) {
      this.dropped++;
      const [message, from] = value as [unknown, number | undefined];
      events.emit("dropped", message, subject, from);
    }
  }

  private sendAbroad(subject: number, from: number, payload: unknown): void {
    // Nothing is lost when an actor is restarted within its process, so other processes need not hear of it.
    if (from === RESTARTED) return;
    const to = subject < this.graph.nodes ? this.plan.layout.order[subject] : subject;
    this.border?.send(to, ...(from === ENVELOPE ? (payload as [number, unknown]) : ([from, payload] as const)));
  }

  private homeOf(id: number): number {
    const { nodes } = this.graph;
    const isSpawned = id >= nodes && Number.isSafeInteger(id) && this.ids.exists(id);
    if (!isSpawned) checkInteger("unless the actor was spawned, its id", id, 0, nodes - 1);
    const home = isSpawned ? this.ids.homeOf(id) : shardOf(this.plan.bounds, this.plan.layout.slots[id]);
    if (home < this.encoders.length) return home;
    throw new CoppiceError("USAGE", `actor ${id} runs in another process`);
  }

  private subjectOf(id: number): number {
    return id < this.graph.nodes ? this.plan.layout.slots[id] : id;
  }

  private enter(id: number, from: number, payload: unknown): Promise<void> | undefined {
    this.checkOpen();
    const admitted = this.gate.enter(this.homeOf(id), this.subjectOf(id), from, payload);
    if (!admitted) this.wake();
    return admitted;
  }

  private request(id: number, mark: number, input: unknown, options: RequestOptions | undefined): Promise<unknown> {
    const { requests } = this;
    let reply: Promise<unknown>;
    try {
      reply = requests.open(id, options);
    } catch (error) {
      return Promise.reject(error);
    }
    const { number } = requests;
    this.asked = true;
    try {
      const admitted = mark === ASK ? this.enter(id, ASK - number, input) : this.enter(id, mark, number);
      admitted?.catch((error) => requests.reject(number, error));
    } catch (error) {
      requests.reject(number, error);
    }
    return reply;
  }

  private checkOpen(): void {
    if (!this.ending) return;
    unheard.delete(this);
    throw this.ending.reason;
  }

  private wake(): void {
    if (!this.working) this.working = this.work();
    else if (this.asleep) {
      this.asleep = false;
      this.router.rouse();
    }
  }

  private async work(): Promise<void> {
    const { router } = this;
    try {
      if (!this.started) await setImmediate();
      this.started = true;
      while (!this.ending) {
        router.reopen();
        router.flush();
        const [reports] = await Promise.all([Promise.all(this.jobs.map((job) => job.run())), this.pump()]);
        this.workers = reports.map(({ counts }) => counts);
        router.drain(this);
        // An input that raced with the end may have been left undelivered, or have set more work going.
        const isSent = !router.undelivered && this.encoders.every(({ link }) => link.length === 0);
        if (reports.every(({ idle }) => idle) && this.gate.empty && this.effects.running === 0 && isSent) break;
      }
    } catch (error) {
      if (!this.ending && this.requests.size === 0) unheard.set(this, error);
      this.end(error);
    }
    this.working = undefined;
  }

  private async pump(): Promise<void> {
    const { router } = this;
    let lingerUntil = 0;
    for (let turn = performance.now(), now = turn; !router.ended; now = performance.now()) {
      if (now - turn >= TURN_MS) {
        await setImmediate();
        turn = performance.now();
      }
      router.flush();
      if (this.asked) {
        this.asked = false;
        lingerUntil = now + LINGER_MS;
        if (this.requests.size > 0) this.spin();
      }
      router.drain(this);
      this.gate.admit();
      if (this.answered) {
        this.answered = false;
        // Those who were answered go on first, and their next requests need wake nobody.
        await new Promise(nextTick);
      } else await this.sleep(this.idleWaiters > 0 ? 0 : lingerUntil - now);
    }
  }

  private spin(): void {
    if (this.spinsToSkip-- > 0) return;
    this.spinGap = this.router.spin(1) ? 0 : Math.min(2 * this.spinGap + 1, MAX_SPINS_SKIPPED);
    this.spinsToSkip = this.spinGap;
  }

  /** The run cannot come to rest while an effect runs, nor within `lingerMs`. */
  private async sleep(lingerMs: number): Promise<void> {
    const { router } = this;
    const busyMs = this.effects.running > 0 ? Number.POSITIVE_INFINITY : lingerMs;
    router.flush();
    this.asleep = true;
    await (busyMs > 0 ? router.sleepAsync(busyMs) : router.restAsync());
    this.asleep = false;
  }

  private end(reason: unknown): void {
    if (this.ending) return;
    this.signal?.removeEventListener("abort", this.onAbort);
    endRouter(this.plan.router);
    this.ending = { reason, released: this.release() };
    this.gate.refuseAll(reason);
    this.requests.rejectAll(reason);
    this.effects.end(reason);
  }

  /** A thread that is stuck in a handler is stopped; the others stay warm. */
  private async release(): Promise<void> {
    const closed = Promise.allSettled(this.jobs.map((job) => job.close()));
    await Promise.race([closed, setTimeout(GRACE_MS, undefined, { ref: false })]);
    await this.pool.giveBack(this.threads);
  }
}
