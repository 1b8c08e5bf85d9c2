import { usage } from "../../../errors.js";
import { type Graph, slotOf } from "../../../graph/graph.js";
import type { DefinedActor } from "../../../model/actor.js";
import { Context, MESSAGE } from "../../../model/actors/context.js";
import { checkDelay, type Distribution, drawDelay } from "../../../model/actors/delay.js";
import type { ActorSetup } from "../../../model/actors/setup.js";
import { Draws } from "../draws.js";
import { EventQueue } from "../event-queue.js";
import { TimerTable } from "../timers.js";
import type { NetworkOptions, Traffic } from "./options.js";

export const PREFETCHED = 128;

// The kinds of event, beside those that run a handler.
/** An actor that another has spawned gets its state, and starts. */
export const BIRTH = 7;
/** A function to call. If it is for an actor it waits out a pause, like the actor's handlers. */
export const TASK = 8;
/** A task that resends to a peer out of reach, and so does not keep a run going. */
export const FUTILE_TASK = 9;

/** What a faulty network puts between the actors and virtual time. */
export interface Medium {
  send(from: number, to: number, message: unknown): void;
  addClock(id: number): void;
  clockOf(id: number): number;
  /** When the actor's clock first shows `clock` or more. */
  timeAt(id: number, clock: number): number;
}

export interface Role {
  readonly actor: DefinedActor;
  readonly config: unknown;
}

/** The actors' side of the virtual network: the context that their handlers get, and the effects that it queues. */
export class VirtualHost extends Context {
  readonly queue = new EventQueue();
  readonly states: unknown[] = [];
  readonly incarnations: number[] = [];
  readonly timers = new TimerTable(this.queue);
  readonly traffic: Traffic = {
    messages: 0,
    resends: 0,
    control: 0,
    lost: 0,
    blocked: 0,
    duplicated: 0,
    reordered: 0,
    linkResets: 0,
    missedInputs: 0,
  };
  readonly delay: number | Distribution | ((from: number, to: number, message: unknown) => number);
  readonly reliable: boolean;
  /** The graph's nodes share the first, and each spawned actor has its own. */
  readonly roles: Role[];
  /** Whether the running actor has asked to stop. */
  stopping = false;
  events: unknown[] | undefined = undefined;
  medium: Medium | undefined = undefined;
  time = 0;
  /** Only keeps the reads of `prefetch` from being optimized away. */
  prefetched = 0;
  private readonly onSend: NetworkOptions["onSend"];
  private readonly delays: Draws;
  private readonly graph: Graph;
  /** When each link's latest message arrives, by edge and for other pairs: a later one must not overtake it. */
  private readonly edgeArrivals: Float64Array;
  private readonly pairArrivals = new Map<number, number>();
  private readonly coming = new Int32Array(PREFETCHED);
  private pairsToKeep = 1024;

  constructor(setup: ActorSetup, actor: DefinedActor, { delay = 1, onSend }: NetworkOptions) {
    super(setup);
    this.reliable = actor.links === "reliable";
    this.roles = [{ actor, config: setup.config }];
    this.graph = setup.graph;
    this.delay = typeof delay === "function" ? delay : checkDelay(delay);
    this.onSend = onSend;
    this.delays = new Draws(setup.seed, "delays");
    this.edgeArrivals = new Float64Array(
      typeof this.delay === "number" || !this.reliable ? 0 : this.graph.targets.length,
    );
  }

  get incarnation(): number {
    return this.incarnations[this.id];
  }

  get now(): number {
    return this.medium ? this.medium.clockOf(this.id) : this.time;
  }

  protected override exists(id: number): boolean {
    return this.has(id);
  }

  has(id: number): boolean {
    return id >>> 0 === id && id < this.states.length;
  }

  /** Returns the id of a new actor, whose state is yet to be made. */
  admit(): number {
    const id = this.states.push(undefined) - 1;
    this.incarnations.push(0);
    this.medium?.addClock(id);
    return id;
  }

  protected override create(actor: DefinedActor, config: unknown): number {
    const id = this.admit();
    this.roles.push({ actor, config });
    this.queue.add(this.time, BIRTH, id, id, undefined);
    return id;
  }

  protected override retire(): void {
    this.stopping = true;
  }

  protected post(to: number, message: unknown): void {
    const { id: from, delay } = this;
    this.traffic.messages++;
    this.onSend?.(from, to, message);
    if (this.medium) this.medium.send(from, to, message);
    else if (typeof delay === "number") this.queue.add(this.time + delay, MESSAGE, to, from, message);
    else {
      const due = this.time + this.delayOf(from, to, message);
      this.queue.add(this.reliable ? this.inOrder(from, to, due) : due, MESSAGE, to, from, message);
    }
  }

  protected arm(timer: string, afterMs: number): void {
    const { id, medium } = this;
    const due = medium ? medium.timeAt(id, this.now + afterMs) : this.time + afterMs;
    this.timers.set(id, timer, Math.max(due, this.time));
  }

  protected disarm(timer: string): void {
    this.timers.clear(this.id, timer);
  }

  protected publish(event: unknown): void {
    if (this.events) this.events.push(event);
    else this.events = [event];
  }

  /**
   * Reads what the coming events will need. In a large network each read misses the cache; here the misses overlap,
   * where the handlers would wait for them one by one.
   */
  prefetch(): void {
    const { queue, states, edgeArrivals, coming } = this;
    const { nodes, offsets, targets } = this.graph;
    const count = queue.upcoming(coming, nodes);
    let sum = 0;
    // The shorter a loop, the more of its misses the processor has in flight.
    for (let at = 0; at < count; at++) if (typeof states[coming[at]] === "object") sum++;
    for (let at = 0; at < count; at++) coming[at] = Math.min(offsets[coming[at]], edgeArrivals.length - 1);
    if (edgeArrivals.length > 0)
      for (let at = 0; at < count; at++) sum += targets[coming[at]] + edgeArrivals[coming[at]];
    this.prefetched = sum;
  }

  delayOf(from: number, to: number, message: unknown): number {
    const { delay } = this;
    if (typeof delay === "object") return drawDelay(delay, this.delays);
    const scripted = typeof delay === "number" ? delay : delay(from, to, message);
    if (Number.isFinite(scripted) && scripted >= 0) return scripted;
    usage(`the delay from ${from} to ${to} must be finite and not negative, not ${scripted}`);
  }

  private inOrder(from: number, to: number, arrival: number): number {
    const edge = from < this.nodes ? slotOf(this.graph, from, to) : -1;
    if (edge < 0) return this.pairInOrder(from * 2 ** 26 + to, arrival);
    if (arrival > this.edgeArrivals[edge]) this.edgeArrivals[edge] = arrival;
    return this.edgeArrivals[edge];
  }

  private pairInOrder(pair: number, arrival: number): number {
    const { pairArrivals } = this;
    if (pairArrivals.size > this.pairsToKeep) {
      for (const [other, time] of pairArrivals) if (time <= this.time) pairArrivals.delete(other);
      this.pairsToKeep = 1024 + 2 * pairArrivals.size;
    }
    const ordered = Math.max(arrival, pairArrivals.get(pair) ?? 0);
    pairArrivals.set(pair, ordered);
    return ordered;
  }
}
