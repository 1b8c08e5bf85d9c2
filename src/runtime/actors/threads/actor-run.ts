import { nextTick } from "node:process";
import { setImmediate, setTimeout } from "node:timers/promises";
import { deserialize } from "node:v8";
import { EventEmitter } from "eventemitter3";
import { CoppiceError, checkInteger, usage } from "../../../errors.js";
import type { Graph } from "../../../graph/graph.js";
import { shardOf } from "../../../graph/partition.js";
import type { ActorTypes, Address, DefinedActor, StateAt, TypeAt } from "../../../model/actor.js";
import { ownModule } from "../../../own-files.js";
import { type PackedError, unpackError } from "../../../packed-error.js";
import { sumOf } from "../../../sums.js";
import { clockSeconds, wallMs } from "../../clock.js";
import { endRouter, MainThreadRouter } from "../../router/router.js";
import type { WorkerPool } from "../../threads/pool.js";
import type { RemoteModule, Thread } from "../../threads/thread.js";
import { Balancer } from "./balancer.js";
import { type Border, type ClusterPlace, processOf } from "./border.js";
import { Decoder, Encoder } from "./codec.js";
import { EffectRunner, type Effects } from "./effects.js";
import { Gate } from "./gate.js";
import { Ids } from "./ids.js";
import type * as Job from "./job.js";
import { ASK, INPUT, PEEK, RESULT, STOP } from "./mailbox.js";
import type { ShardCounts, ShardPlan } from "./plan.js";
import {
  BEGIN,
  COMMIT,
  DROPPED,
  EFFECT,
  ENDED,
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
const FLUSH_EVERY = 32;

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
  /** This process's place, in a run that is split over several. */
  readonly cluster: ClusterPlace | undefined;
  private readonly pool: WorkerPool;
  private readonly threads: Thread[] = [];
  private readonly jobs: RemoteModule<typeof Job>[] = [];
  private readonly router: MainThreadRouter;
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
  private resuming = false;
  private asleep = false;
  private idleWaiters = 0;
  private working: Promise<void> | undefined;
  /** Resolves once the inputs from other processes have passed the gate. */
  private foreignInputs: Promise<void> | undefined;
  private ending: { readonly reason: unknown; readonly released: Promise<void> } | undefined;

  /** @internal */
  constructor(
    private readonly plan: ShardPlan,
    { names, effects, border, pool, signal }: Surroundings,
  ) {
    super();
    this.graph = plan.setup.graph;
    this.seed = plan.setup.seed;
    this.pool = pool;
    this.signal = signal;
    // To spin for a reply, it needs a core for itself and one for the thread that it asked.
    this.router = new MainThreadRouter(plan.router, plan.router.shards - 1, 2);
    this.decoders = this.router.to.map(() => new Decoder());
    this.encoders = this.router.to.map((link) => new Encoder(link));
    this.gate = new Gate(this.encoders);
    this.ids = new Ids(plan, plan.router.shards - 1);
    this.balancer = new Balancer(plan.populations, plan.router.shards - 1);
    this.names = names;
    this.border = border;
    const { site } = plan;
    this.cluster = site && {
      index: site.index,
      count: site.count,
      incarnation: site.incarnation,
      processOf: (id: number): number => processOf(this.checkId(id), this.graph.nodes, site),
    };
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
    this.signal?.addEventListener("abort", this.onAbort);
    try {
      this.signal?.throwIfAborted();
      for (const _ of this.router.to) this.threads.push(this.pool.borrow());
      this.jobs.push(...this.threads.map((thread) => thread.use<typeof Job>(url)));
      await Promise.all(this.jobs.map((job, shard) => job.open(this.plan, shard)));
      if (!this.ending) this.border?.attach(this);
    } catch (error) {
      this.end(error);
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
  peek<Id extends number>(id: Id, options?: RequestOptions): Promise<StateAt<Id, State>> {
    return this.request(id, PEEK, undefined, options) as Promise<StateAt<Id, State>>;
  }

  /** Starts an actor of a kind that the module exports, on the thread with the fewest actors. */
  async spawn<Other extends ActorTypes = ActorTypes, OtherState = unknown>(
    kind: DefinedActor<OtherState, Other> | string,
    config?: Other["config"],
  ): Promise<Address<Other, OtherState>> {
    this.checkOpen();
    const name = typeof kind === "string" ? kind : kind?.name;
    const index = this.names.indexOf(name);
    if (index < 0 || index !== this.names.lastIndexOf(name)) {
      const problem = `the module must export exactly one actor called ${name}`;
      usage(`${problem} (it exports: ${this.names.join(", ")})`);
    }
    const home = this.balancer.choose();
    const id = this.ids.nextSent(home);
    this.encoders[home].send(SPAWN, id, index, config);
    this.ids.noteSent(home);
    this.balancer.publish();
    this.wake();
    return id as Address<Other, OtherState>;
  }

  /** Stops an actor, once it has handled what was sent from here before. */
  async stop(id: number): Promise<void> {
    await this.request(id, STOP, undefined, undefined);
  }

  /** Resolves once no message, input, event, effect or timer is pending anywhere. */
  async idle(): Promise<ActorTotals> {
    this.idleWaiters++;
    if (this.working) this.wake();
    for (let pending = this.pending(); pending; pending = this.pending()) await pending;
    this.idleWaiters--;
    this.checkOpen();
    const { workers, failures, dropped } = this;
    return { messages: sumOf(workers, "messages"), failures, dropped, workers };
  }

  /** A copy of an actor's state, once the run is idle. */
  async stateOf<Id extends number>(id: Id): Promise<StateAt<Id, State>> {
    const home = this.homeOf(id);
    if (home === this.encoders.length) usage(`actor ${id} runs in another process: use peek`);
    await this.idle();
    const found = deserialize(await this.jobs[home].stateOf(id));
    this.checkOpen();
    if (found.length === 0) throw new CoppiceError("STOPPED", `actor ${id} has stopped`);
    return found[0] as StateAt<Id, State>;
  }

  /** A copy of every node's state, by id, once the run is idle. */
  async states(): Promise<State[]> {
    await this.idle();
    const bySlot = (await Promise.all(this.jobs.map((job) => job.nodeStates()))).flatMap((bytes) => deserialize(bytes));
    return Array.from(this.plan.layout.slots, (slot) => bySlot[slot] as State);
  }

  /** Ends the run, idle or not, and gives its threads back. It rejects with a failure that nothing else has reported. */
  async close(): Promise<void> {
    if (this.border && !this.ending) await this.border.finish();
    const unreported = unheard.delete(this);
    this.end(new CoppiceError("CLOSED", "the run of actors is closed"));
    await this.ending?.released;
    if (unreported) throw this.ending?.reason;
  }

  /**
   * Mail from another process does not wait at the gate, since its link has let it in.
   * @internal
   */
  deliver(to: number, from: number, payload: unknown): void {
    if (this.ending) return;
    this.asked = true;
    // Any thread can answer for an actor that never was.
    const home = to < this.graph.nodes || this.ids.exists(to) ? this.homeOf(to) : 0;
    if (from !== INPUT) this.encoders[home].send(MAIL, this.subjectOf(to), from, payload);
    else this.foreignInputs = this.gate.enter(home, this.subjectOf(to), from, payload)?.catch(() => {});
    this.wake();
  }

  /** @internal */
  whenRoom(then: () => void): void {
    if (this.foreignInputs) this.foreignInputs.then(() => this.gate.whenRoom(then)).then(() => this.wake());
    else this.gate.whenRoom(then);
  }

  /** @internal */
  permit(forMs: number): void {
    this.plan.permit[0] = forMs > 0 ? clockSeconds() + forMs / 1000 : 0;
    this.plan.permit[1] = wallMs() + forMs;
  }

  /** @internal */
  fail(error: unknown): void {
    // The requests that it rejects may all be another process's.
    if (!this.ending && (this.requests.size === 0 || this.border)) unheard.set(this, error);
    this.end(error);
  }

  /** @internal */
  receive(words: Int32Array, at: number, length: number, shard: number): void {
    const value = this.decoders[shard].decode(words, at);
    const kind = kindAt(words, at);
    const subject = subjectAt(words, at);
    const store = this.border?.store;
    if (this.ending) return;
    if (kind === FAILURE && subject < this.graph.nodes) store?.noteFailure();
    if (kind === PROGRESS) this.gate.noteProgress(shard, subject, value as boolean);
    else if (kind === BEGIN) store?.begin();
    else if (kind === SAVE) store?.save(subject, value as object);
    else if (kind === COMMIT) store?.commit();
    else if (store?.holding) store.hold(this.show.bind(this, kind, subject, words[at + 2], value), 4 * length);
    else this.show(kind, subject, words[at + 2], value);
  }

  /** Lets the world see what an actor has done. */
  private show(kind: number, subject: number, from: number, value: unknown): void {
    const events = this as EventEmitter<ActorRunEvents<ActorTypes>>;
    if (this.ending) return;
    if (kind === EVENT) events.emit("event", value, subject);
    else if (kind === REPLY || kind === REFUSAL) {
      this.answered = true;
      if (kind === REPLY) this.requests.resolve(subject, value);
      else this.requests.reject(subject, unpackError(value as PackedError));
    } else if (kind === EFFECT) {
      void this.effects.run(subject, value as [number, string, unknown]);
      if (!this.working) this.wake();
    } else if (kind === MAIL) {
      this.border?.send(subject < this.graph.nodes ? this.plan.layout.order[subject] : subject, from, value);
    } else if (kind === ENDED) this.border?.noteEnd(subject);
    else if (kind === FAILURE) {
      this.failures++;
      events.emit("failure", unpackError(value as PackedError), subject);
    } else if (kind === DROPPED) {
      this.dropped++;
      const [message, sender] = value as [unknown, number | undefined];
      events.emit("dropped", message, subject, sender);
    }
  }

  private pending(): Promise<void> | undefined {
    return this.working ?? this.border?.settled();
  }

  private checkId(id: number): number {
    const { nodes } = this.graph;
    const isSpawned = id >= nodes && Number.isSafeInteger(id) && this.ids.exists(id);
    return isSpawned ? id : checkInteger("unless the actor was spawned, its id", id, 0, nodes - 1);
  }

  /** An actor's thread, or the number of threads if it runs in another process. */
  private homeOf(id: number): number {
    const { bounds, layout } = this.plan;
    return this.checkId(id) < this.graph.nodes ? shardOf(bounds, layout.slots[id]) : this.ids.homeOf(id);
  }

  private subjectOf(id: number): number {
    return id < this.graph.nodes ? this.plan.layout.slots[id] : id;
  }

  private enter(id: number, from: number, payload: unknown): Promise<void> | undefined {
    this.checkOpen();
    const home = this.homeOf(id);
    if (home === this.encoders.length) {
      this.border?.send(id, from, payload);
      return this.border?.room(id);
    }
    const admitted = this.gate.enter(home, this.subjectOf(id), from, payload);
    if (!admitted) this.wake();
    return admitted;
  }

  /** @internal */
  request(id: number, mark: number, input: unknown, options: RequestOptions | undefined): Promise<unknown> {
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
      let admitted: Promise<void> | undefined;
      if (this.border && !this.ending && this.homeOf(id) === this.encoders.length) {
        admitted = this.border.request(id, mark, input).then(requests.resolve.bind(requests, number));
      } else admitted = mark === ASK ? this.enter(id, ASK - number, input) : this.enter(id, mark, number);
      if (admitted) requests.follow(number, admitted);
      // The threads can start on the first of many requests while the rest are being made.
      else if (this.resuming && number % FLUSH_EVERY === 0 && this.router.spinningPays) this.router.flush();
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
      this.fail(error);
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
      }
      if (this.requests.size > 0 && now < lingerUntil) router.spinIfItPays();
      router.drain(this);
      this.gate.admit();
      if (this.answered) {
        this.answered = false;
        // Those who were answered go on first, and their next requests need wake nobody.
        this.resuming = true;
        await new Promise(nextTick);
        this.resuming = false;
      } else await this.sleep(this.idleWaiters > 0 ? 0 : lingerUntil - now);
    }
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
    await Promise.all([this.pool.giveBack(this.threads), this.border?.close()]);
  }
}
