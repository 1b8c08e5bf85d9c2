import { setImmediate, setTimeout } from "node:timers/promises";
import { EventEmitter } from "eventemitter3";
import { CoppiceError, checkInteger } from "../../../errors.js";
import type { Graph } from "../../../graph/graph.js";
import { shardOf } from "../../../graph/partition.js";
import type { ActorTypes } from "../../../model/actor.js";
import { ownModule } from "../../../own-files.js";
import { endRouter, Outsider } from "../../router/router.js";
import { type PackedError, unpackError } from "../../threads/outcome.js";
import type { WorkerPool } from "../../threads/pool.js";
import type { RemoteModule, Thread } from "../../threads/thread.js";
import { Decoder, Encoder } from "./codec.js";
import { Gate } from "./gate.js";
import type * as Job from "./job.js";
import type { ShardCounts, ShardPlan } from "./plan.js";
import { DROPPED, EVENT, FAILURE, PROGRESS } from "./records.js";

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

/** The longest that a stream of events keeps the event loop from its other work. */
const TURN_MS = 2;
const GRACE_MS = 100;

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
  private readonly gate: Gate;
  private readonly signal: AbortSignal | undefined;
  private readonly onAbort = (): void => this.end(this.signal?.reason);
  private workers: readonly ShardCounts[] = [];
  private failures = 0;
  private dropped = 0;
  private started = false;
  private working: Promise<void> | undefined;
  private ending: { readonly reason: unknown; readonly released: Promise<void> } | undefined;

  /** @internal */
  constructor(plan: ShardPlan, pool: WorkerPool, signal: AbortSignal | undefined) {
    super();
    this.graph = plan.setup.graph;
    this.seed = plan.setup.seed;
    this.plan = plan;
    this.pool = pool;
    this.signal = signal;
    this.router = new Outsider(plan.router, plan.router.shards - 1);
    this.decoders = this.router.to.map(() => new Decoder());
    this.gate = new Gate(this.router.to.map((link) => new Encoder(link)));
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
  async send(id: number, input: Types["input"]): Promise<void> {
    this.checkOpen();
    const slot = this.slotOf(id);
    const admitted = this.gate.enter(shardOf(this.plan.bounds, slot), slot, input);
    if (!admitted) return this.wake();
    try {
      await admitted;
    } finally {
      this.checkOpen();
    }
  }

  /** Resolves once no message, input, event or timer is pending anywhere. */
  async idle(): Promise<ActorTotals> {
    while (this.working) await this.working;
    this.checkOpen();
    const { workers, failures, dropped } = this;
    return { messages: workers.reduce((sum, { messages }) => sum + messages, 0), failures, dropped, workers };
  }

  /** A copy of an actor's state, once the run is idle. */
  async stateOf(id: number): Promise<State> {
    const slot = this.slotOf(id);
    const shard = shardOf(this.plan.bounds, slot);
    const place = slot - this.plan.bounds[shard];
    await this.idle();
    return (await this.jobs[shard].states(place, place + 1))[0] as State;
  }

  /** A copy of every actor's state, by id, once the run is idle. */
  async states(): Promise<State[]> {
    await this.idle();
    const bySlot = (await Promise.all(this.jobs.map((job) => job.states(0, this.graph.nodes)))).flat();
    return Array.from(this.plan.layout.slots, (slot) => bySlot[slot] as State);
  }

  /** Ends the run, idle or not, and gives its threads back. It rejects with a failure that nothing else has reported. */
  async close(): Promise<void> {
    const unreported = unheard.delete(this);
    this.end(new CoppiceError("CLOSED", "the run of actors is closed"));
    await this.ending?.released;
    if (unreported) throw this.ending?.reason;
  }

  /** @internal */
  receive(words: Int32Array, at: number, _: number, shard: number): void {
    const value = this.decoders[shard].decode(words, at);
    const kind = words[at];
    const subject = words[at + 1];
    const events = this as EventEmitter<ActorRunEvents<ActorTypes>>;
    if (this.ending) return;
    if (kind === EVENT) events.emit("event", value, subject);
    else if (kind === PROGRESS) this.gate.noteProgress(shard, subject, value as boolean);
    else if (kind === FAILURE) {
      this.failures++;
      events.emit("failure", unpackError(value as PackedError), subject);
    } else if (kind === DROPPED) {
      this.dropped++;
      events.emit("dropped", value, subject, words[at + 2] < 0 ? undefined : words[at + 2]);
    }
  }

  private slotOf(id: number): number {
    return this.plan.layout.slots[checkInteger("an actor's id", id, 0, this.graph.nodes - 1)];
  }

  private checkOpen(): void {
    if (!this.ending) return;
    unheard.delete(this);
    throw this.ending.reason;
  }

  private wake(): void {
    if (this.working) this.router.rouse();
    else this.working = this.work();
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
        if (reports.every(({ idle }) => idle) && this.gate.empty && !router.undelivered) break;
      }
    } catch (error) {
      if (!this.ending) unheard.set(this, error);
      this.end(error);
    }
    this.working = undefined;
  }

  private async pump(): Promise<void> {
    const { router } = this;
    for (let turn = performance.now(); !router.ended; ) {
      router.drain(this);
      this.gate.admit();
      await router.restAsync();
      if (performance.now() - turn < TURN_MS) continue;
      await setImmediate();
      turn = performance.now();
    }
  }

  private end(reason: unknown): void {
    if (this.ending) return;
    this.signal?.removeEventListener("abort", this.onAbort);
    endRouter(this.plan.router);
    this.gate.refuseAll(reason);
    this.ending = { reason, released: this.release() };
  }

  /** A thread that is stuck in a handler is stopped; the others stay warm. */
  private async release(): Promise<void> {
    const closed = Promise.allSettled(this.jobs.map((job) => job.close()));
    await Promise.race([closed, setTimeout(GRACE_MS, undefined, { ref: false })]);
    await this.pool.giveBack(this.threads);
  }
}
