import { CoppiceError, checkInteger, usage } from "../../errors.js";
import type { Graph } from "../../graph/graph.js";
import { quotedName } from "../../graph/names.js";
import type { ActorTypes, DefinedActor } from "../../model/actor.js";
import { defineActor } from "../../model/actor.js";
import { INPUT, START, TIMER } from "../../model/actors/context.js";
import { actorFailure, unknownActor } from "../../model/actors/failure.js";
import { createActorSetup, edgelessGraph } from "../../model/actors/setup.js";
import { Observer, type SystemSource } from "../../model/actors/system.js";
import { chooseSeed } from "../../random.js";
import { FaultyMedium } from "./virtual/faulty-medium.js";
import { BIRTH, FUTILE_TASK, PREFETCHED, TASK, VirtualHost } from "./virtual/host.js";
import { checkLimits, type NetworkOptions, type RunLimits, type Traffic } from "./virtual/options.js";

const MAX_ACTORS = 2 ** 25;
const MANY_EVENTS = 8192;

export type { RunLimits };

/** `idle`: nothing is left to happen. `limit`: a limit was reached first. `stopped`: by `stop()`. */
export type RunEnd = "idle" | "limit" | "stopped";

/** Runs actors on one thread in virtual time. The seed fixes everything that happens. */
export class VirtualNetwork<State = unknown, Types extends ActorTypes = ActorTypes> {
  readonly seed: number;
  private readonly host: VirtualHost;
  private readonly medium: FaultyMedium | undefined;
  private readonly graph: Graph | undefined;
  private readonly onEvent: NetworkOptions["onEvent"];
  private readonly afterStep: NetworkOptions["afterStep"];
  private readonly initial: number;
  private readonly down = new Set<number>();
  /** Those that have stopped themselves, and so stay down. */
  private readonly retired = new Set<number>();
  /** The slots and times of the events that wait for each paused actor. */
  private readonly paused = new Map<number, [slot: number, time: number][]>();
  /** Only for a definition that has conditions. */
  private readonly observer: Observer | undefined;
  /** Whether each step is followed by a look at the `always` conditions. */
  private checking = false;
  private started = false;
  private stopping = false;

  constructor(actor: DefinedActor<State, Types>, options: NetworkOptions<Types>) {
    this.seed = chooseSeed(options.seed);
    this.initial = checkInteger("the number of actors", options.graph?.nodes ?? options.size, 0, MAX_ACTORS);
    const graph = options.graph ?? edgelessGraph(this.initial);
    const setup = createActorSetup(actor, graph, { ...options, seed: this.seed });
    this.host = new VirtualHost(setup, actor as DefinedActor, options as unknown as NetworkOptions);
    this.medium = options.faults && new FaultyMedium(this.host, this, options.faults, this.seed);
    this.host.medium = this.medium;
    this.graph = options.graph;
    this.onEvent = options.onEvent;
    this.afterStep = options.afterStep;
    const hasConditions = Object.keys({ ...actor.always, ...actor.atEnd }).length > 0;
    this.observer = hasConditions ? new Observer(actor as DefinedActor, setup, this.source()) : undefined;
    for (let id = 0; id < this.initial; id++) this.initialize(this.host.admit());
  }

  /** Virtual time, in milliseconds. */
  get now(): number {
    return this.host.time;
  }

  get size(): number {
    return this.host.states.length;
  }

  get traffic(): Traffic {
    return { ...this.host.traffic };
  }

  /** An actor's state; after a crash, as the crash left it. */
  stateOf(id: number): State {
    return this.host.states[this.check(id)] as State;
  }

  /** What an actor's own clock shows now. */
  clockOf(id: number): number {
    return this.medium?.clockOf(this.check(id)) ?? this.now;
  }

  /** The virtual time at which an actor's clock shows `clock`. */
  timeAt(id: number, clock: number): number {
    return this.medium?.timeAt(this.check(id), clock) ?? clock;
  }

  isUp(id: number): boolean {
    return !this.down.has(id);
  }

  isPaused(id: number): boolean {
    return this.paused.has(id);
  }

  /** Adds an actor, of any definition and with no neighbours, and returns its id. */
  spawn<Own, Other extends ActorTypes>(actor: DefinedActor<Own, Other>, config?: Other["config"]): number {
    this.host.roles.push({ actor: defineActor(actor as DefinedActor), config });
    const id = this.host.admit();
    this.initialize(id);
    if (this.started) this.step(START, id, id, undefined);
    return id;
  }

  /** Queues an input, for now or for later. */
  input(id: number, input: Types["input"], afterMs: number = 0): void {
    this.host.queue.add(this.checkTime(this.now + afterMs), INPUT, this.check(id), id, input);
  }

  /** Calls `action` at a virtual time, between handlers. */
  at(time: number, action: () => void): void {
    this.host.queue.add(this.checkTime(time), TASK, -1, -1, action);
  }

  /** Ends `run` after the current event. */
  stop(): void {
    this.stopping = true;
  }

  /** Runs until nothing is left to happen, or to a limit. It can be called again. */
  run(limits: RunLimits = {}): RunEnd {
    const { until, maxEvents } = checkLimits(limits);
    const { host, medium, paused } = this;
    const { queue, timers } = host;
    const endless = until === Number.POSITIVE_INFINITY;
    host.throwIfMisused();
    this.stopping = false;
    if (!this.started) this.start();
    for (let events = 0; !this.stopping; events++) {
      const time = queue.nextTime;
      const live = queue.length - timers.dead;
      const idle = live === 0 || (endless && live === medium?.futile);
      if (idle || time > until) {
        if (!endless && until > host.time) host.time = until;
        if (endless && live === 0 && paused.size === 0) this.require("atEnd");
        return idle ? "idle" : "limit";
      }
      if (events >= maxEvents) return "limit";
      if (events % PREFETCHED === 0 && queue.length > MANY_EVENTS) host.prefetch();
      const slot = queue.take();
      const kind = queue.kind(slot);
      const to = queue.to(slot);
      const from = queue.from(slot);
      if (kind === FUTILE_TASK) medium?.tookFutile(from);
      if (paused.size > 0 && !timers.isDead(slot) && paused.get(to)?.push([slot, time])) continue;
      const payload = queue.free(slot);
      if (kind === TIMER && !timers.take(to, payload as string, slot)) continue;
      if (time > host.time) host.time = time;
      if (kind >= TASK) (payload as () => void)();
      else if (kind === BIRTH) this.begin(to);
      else this.step(kind, to, from, payload);
    }
    return "stopped";
  }

  /** The actor handles nothing until `resume`. Its clock runs on, and its mail and timers wait. */
  pause(id: number): void {
    if (!this.isPaused(this.check(id)) && this.isUp(id)) this.paused.set(id, []);
  }

  resume(id: number): void {
    for (const [slot, time] of this.paused.get(this.check(id)) ?? []) this.host.queue.putBack(slot, time);
    if (this.paused.delete(id)) this.medium?.renewHope();
  }

  /** The actor loses its timers, its links and all its state that is not durable. What it has already put on the wire may still arrive. */
  crash(id: number): void {
    this.faulty("crash");
    this.halt(this.check(id));
  }

  private halt(id: number): void {
    const { queue, timers, traffic } = this.host;
    this.medium?.dropLinksOf(id);
    for (const [slot] of this.paused.get(id) ?? []) {
      const kind = queue.kind(slot);
      const payload = queue.free(slot);
      if (kind === TIMER) timers.take(id, payload as string, slot);
      if (kind === INPUT) traffic.missedInputs++;
    }
    this.paused.delete(id);
    timers.clearAll(id);
    this.down.add(id);
  }

  /** Starts the actor's next incarnation, crashing it first if it is up. Its neighbours' links reset. */
  restart(id: number): void {
    const { host, graph } = this;
    const medium = this.faulty("restart");
    this.crash(id);
    if (this.retired.has(id)) return;
    this.down.delete(id);
    medium.renewHope();
    host.incarnations[id]++;
    this.initialize(id);
    if (graph && id < graph.nodes && host.reliable) {
      for (const peer of graph.targets.subarray(graph.offsets[id], graph.offsets[id + 1])) medium.greet(id, peer);
    }
    if (this.started) this.step(START, id, id, undefined);
  }

  /** Cuts these actors off from all others, until `heal`. */
  partition(ids: readonly number[]): void {
    if (!Array.isArray(ids)) usage("partition() takes an array of actors' ids");
    this.faulty("partition").partition(ids.map((id) => this.check(id)));
  }

  /** Cuts one link in one direction, until `heal`. */
  cut(from: number, to: number): void {
    this.faulty("cut").cut(this.check(from), this.check(to));
  }

  /** An actor gives up on its link to a peer, and opens a new one. */
  resetLink(id: number, peer: number): void {
    const medium = this.faulty("resetLink");
    if (this.isUp(this.check(id)) && id !== this.check(peer) && this.host.reliable) medium.resetLink(id, peer);
  }

  heal(): void {
    this.faulty("heal").heal();
  }

  /** Heals, and from now on no frame is lost, repeated or held back. Clocks go on drifting. */
  calm(): void {
    this.faulty("calm").calm();
  }

  /** @internal */
  step(kind: number, to: number, from: number, payload: unknown): void {
    const { host } = this;
    if (this.down.size > 0 && this.down.has(to)) {
      if (kind === INPUT) host.traffic.missedInputs++;
      return;
    }
    const actor = this.enter(to);
    const state = host.states[to];
    try {
      host.dispatch(actor, state, kind, from, payload);
    } catch (cause) {
      host.events = undefined;
      host.stopping = false;
      throw this.failure(actor, to, cause);
    } finally {
      host.leave();
    }
    if (host.stopping) {
      host.stopping = false;
      this.retired.add(to);
      this.halt(to);
    }
    const { events } = host;
    if (events) {
      host.events = undefined;
      for (const event of events) this.onEvent?.(event, to, host.time);
    }
    this.afterStep?.(to);
    if (this.checking) this.require("always");
  }

  private require(kind: "always" | "atEnd"): void {
    const broken = this.observer?.broken(kind);
    if (broken) throw new CoppiceError("VIOLATION", `${kind}.${broken.name} does not hold at ${this.now} ms`);
  }

  private source(): SystemSource {
    const { host, initial } = this;
    const runs = (id: number, { name }: DefinedActor): boolean =>
      id >= initial && this.isUp(id) && host.roles[id - initial + 1].actor.name === name;
    return {
      get now(): number {
        return host.time;
      },
      get messages(): number {
        return host.traffic.messages;
      },
      topology: host.topology,
      stateOf: (id: number): unknown => host.states[id],
      isUp: (id: number): boolean => this.isUp(id),
      // An actor has no state until its birth.
      spawnedStates: (actor: DefinedActor): unknown[] =>
        host.states.filter((state, id) => state !== undefined && runs(id, actor)),
    };
  }

  private enter(id: number): DefinedActor {
    const role = this.host.roles[id < this.initial ? 0 : id - this.initial + 1];
    this.host.enter(id);
    this.host.config = role.config;
    return role.actor;
  }

  private begin(id: number): void {
    if (!this.isUp(id)) return;
    this.initialize(id);
    this.step(START, id, id, undefined);
  }

  private start(): void {
    const { size } = this;
    this.started = true;
    for (let id = 0; id < size; id++) {
      if (this.isPaused(id)) this.host.queue.add(Number.NEGATIVE_INFINITY, START, id, id, undefined);
      else this.step(START, id, id, undefined);
    }
    this.checking = Object.keys(this.host.roles[0].actor.always).length > 0;
    this.require("always");
  }

  private initialize(id: number): void {
    const actor = this.enter(id);
    try {
      this.host.states[id] = this.host.initialState(actor, this.host.states[id]);
    } catch (cause) {
      throw this.failure(actor, id, cause);
    } finally {
      this.host.leave();
    }
  }

  private failure(actor: DefinedActor, id: number, cause: unknown): CoppiceError {
    return actorFailure(actor.name, this.graph && id < this.initial ? quotedName(this.graph, id) : String(id), cause);
  }

  private check(id: number): number {
    if (this.host.has(id)) return id;
    usage(unknownActor(id).message);
  }

  private checkTime(time: number): number {
    if (Number.isFinite(time) && time >= this.now) return time;
    usage(`the time is ${this.now}, so nothing can be scheduled for ${time}`);
  }

  private faulty(what: string): FaultyMedium {
    if (this.medium) return this.medium;
    usage(`${what}() needs the link layer: create the network with faults, even if only {}`);
  }
}
