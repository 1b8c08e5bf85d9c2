import { setImmediate } from "node:timers/promises";
import { CoppiceError, usage } from "../../errors.js";
import { type Adjacency, slotOf } from "../../graph/graph.js";
import { grown } from "../../grown.js";
import { mix, seedKey, unitOf } from "../../random.js";
import {
  type ActorContext,
  type ActorTypes,
  type Address,
  type AskOptions,
  conversant,
  type DefinedActor,
  defineActor,
} from "../actor.js";
import { type ParamValues, strictParams } from "../params.js";
import { kindOf, refuseOthers } from "../slip.js";
import { type Exchanges, NOBODY, refuseCall } from "./exchanges.js";
import { refuseNewState, unknownActor } from "./failure.js";
import type { ActorSetup } from "./setup.js";
import { hasEnded, SimulatedExchanges } from "./simulated-exchanges.js";
import { checkState } from "./state-slips.js";
import { Topology } from "./topology.js";

// What makes a handler run.
export const MESSAGE = 0;
export const INPUT = 1;
export const TIMER = 2;
export const START = 3;
export const LINK_RESET = 4;
export const LINK_UP = 5;
export const LINK_DOWN = 6;

/** The slot of a context in which no handler is running. */
const OUTSIDE = 2 ** 30 - 1;

/** Stand-ins count their draws from here, which the actor's own do not reach. */
const FIRST_STAND_IN_DRAW = -(2 ** 31);

/**
 * What `self` means, for every host. A host adds only how effects are carried out, and what time it is.
 * It keeps its actors in slots, in any order that suits it; by default a node's slot is its id.
 */
export abstract class Context implements ActorContext {
  config: unknown;
  readonly nodes: number;
  readonly params: ParamValues;
  readonly topology: Topology;
  abstract readonly now: number;
  abstract readonly incarnation: number;
  /** The id of the actor that runs, or that ran last. */
  currentId = -1;
  protected slot = OUTSIDE;
  /** By slot: how many draws the actor has made, in all its incarnations. */
  protected drawCounts: Int32Array = new Int32Array(0);
  /** A host may keep the counts among others of its own, a power of two apart. */
  protected drawShift = 0;
  /** By id: the same count for the stand-ins of its effects. */
  protected readonly standInDraws = new Map<number, number>();
  /** The slots below this are known to have the graph's own neighbours: none, once the graph has changed. */
  protected plainSlots: number;
  /** Set when a handler reads the neighbours of any other slot. */
  protected sawNeighbors = false;
  private readonly nodeSlots: number;
  private readonly offsets: Int32Array;
  private readonly targets: Int32Array;
  private readonly drawKey: number;
  private readonly simulated: SimulatedExchanges = new SimulatedExchanges(this, {
    happens: (chance) => this.happens(chance),
    apart: (work) => this.drawApart(work),
  });
  /** Whether the handler that runs is that of an actor that converses. */
  private conversing = false;
  private watched = false;
  private misuse: CoppiceError | undefined = undefined;

  constructor(
    setup: ActorSetup,
    /** The neighbours' ids, by slot. */
    private readonly adjacency: Adjacency = setup.graph,
  ) {
    this.config = setup.config;
    this.nodes = setup.graph.nodes;
    this.params = strictParams(setup.params);
    this.topology = new Topology(setup, (): void => {
      this.plainSlots = 0;
    });
    this.plainSlots = adjacency.nodes;
    this.nodeSlots = adjacency.nodes;
    this.offsets = adjacency.offsets;
    this.targets = adjacency.targets;
    this.drawKey = seedKey(setup.seed, "actors");
  }

  protected abstract post(to: number, message: unknown): void;
  /** Sets or replaces a timer. `afterMs` is finite and not negative. */
  protected abstract arm(timer: string, afterMs: number): void;
  protected abstract disarm(timer: string): void;
  protected abstract publish(event: unknown): void;

  /** Whether an id past the graph's nodes has been given to an actor. */
  protected exists(_id: number): boolean {
    return false;
  }

  /** Returns the id of a new actor, which is to start once the running handler has returned. */
  protected create(_actor: DefinedActor, _config: unknown): number {
    usage("actors cannot spawn others here");
  }

  /** Ends the running actor once its handler has returned. */
  protected retire(): void {
    usage("actors cannot stop themselves here");
  }

  /** What carries out the running actor's asks, watches and effects, if anything has to. */
  protected get exchanges(): Exchanges | undefined {
    return this.conversing ? this.simulated : undefined;
  }

  /** The definition that the running actor's child is to have. */
  protected childOf(actor: DefinedActor): DefinedActor {
    if (this.conversing) return conversant(actor);
    if (!actor.handles.onReply && !actor.handles.onEnd) return actor;
    const advice = "export it by name from the module, and give the tool that module's path";
    throw new CoppiceError("BAD_DEFINITION", `it spawns "${actor.name}", which asks or watches: ${advice}`);
  }

  /** Whether something with this chance happens. */
  protected happens(chance: number): boolean {
    return this.draw(undefined) < chance;
  }

  protected draw(bound: number | undefined): number {
    return this.keyedDraw(bound);
  }

  /** A draw depends only on the seed, the actor and how many it has made, so every host gives the same ones. */
  protected keyedDraw(bound: number | undefined): number {
    const unit = unitOf(this.drawHash());
    return bound === undefined ? unit : Math.floor(unit * bound);
  }

  /** A handler has no room to inline this much, and a fraction that a call returns is boxed. */
  private drawHash(): number {
    const at = this.slot << this.drawShift;
    if (at >= this.drawCounts.length) this.drawCounts = grown(this.drawCounts, at + 1);
    return mix(mix(this.drawKey, this.currentId | 0), this.drawCounts[at]++);
  }

  /** Real effects draw nothing, so stand-ins must leave the actor's own draws as they are. */
  private drawApart<Value>(work: () => Value): Value {
    const at = this.slot << this.drawShift;
    if (at >= this.drawCounts.length) this.drawCounts = grown(this.drawCounts, at + 1);
    const { drawCounts, standInDraws, currentId } = this;
    const own = drawCounts[at];
    drawCounts[at] = standInDraws.get(currentId) ?? FIRST_STAND_IN_DRAW;
    try {
      return work();
    } finally {
      standInDraws.set(currentId, drawCounts[at]);
      drawCounts[at] = own;
    }
  }

  // For hosts.

  enter(id: number, slot: number = id): void {
    this.currentId = id;
    this.slot = slot;
  }

  /** Call it before any code but a handler can run, so that a `self` that was kept speaks for nobody. */
  leave(): void {
    this.slot = OUTSIDE;
  }

  get entered(): boolean {
    return this.slot !== OUTSIDE;
  }

  /** The state that the actor starts with. After a crash, `before` is the state that the crash left. */
  initialState(actor: DefinedActor, before?: unknown): unknown {
    if (actor.converses && hasEnded(before)) return before;
    const state = checkState(actor, actor.init(this));
    if (state instanceof Promise) throw new CoppiceError("BAD_DEFINITION", "init must return a state, not a promise");
    for (const key of actor.durable) {
      if (!Object.hasOwn(Object(state), key)) {
        throw new CoppiceError("BAD_DEFINITION", `durable names ${key}, which the state that init returns lacks`);
      }
      if (before !== undefined) Reflect.set(state as object, key, Reflect.get(before as object, key));
    }
    return actor.converses ? this.roomy(state) : state;
  }

  /** A state that can hold a ledger. */
  protected roomy(state: unknown): unknown {
    return state ?? {};
  }

  /** Runs the handler for a kind of stimulus. `peer` is a message's sender, or the other end of a link. */
  dispatch(actor: DefinedActor, state: unknown, kind: number, peer: number, payload: unknown): void {
    if (actor.converses) this.converse(actor, state, kind, peer, payload);
    else this.callHandler(actor, state, kind, peer, payload);
  }

  private converse(actor: DefinedActor, state: unknown, kind: number, peer: number, payload: unknown): void {
    const { simulated } = this;
    simulated.enter(actor, state);
    this.conversing = true;
    try {
      if (hasEnded(state)) simulated.bounce(peer, kind === MESSAGE ? payload : undefined);
      else if (kind === MESSAGE) simulated.takeMessage(peer, payload);
      else if (kind === TIMER) simulated.takeTimer(payload as string);
      else if (kind === INPUT) simulated.takePlainInput(payload);
      else if (kind === LINK_RESET) simulated.takeReset(peer);
      else this.callHandler(actor, state, kind, peer, payload);
      simulated.leave();
    } finally {
      this.conversing = false;
    }
  }

  private callHandler(actor: DefinedActor, state: unknown, kind: number, peer: number, payload: unknown): void {
    let answer: unknown;
    if (kind === MESSAGE) answer = actor.onMessage(state, payload, peer, this);
    else if (kind === TIMER) answer = actor.onTimer(state, payload as string, this);
    else if (kind === INPUT) actor.onInput(state, payload, this);
    else if (kind === START) answer = actor.onStart(state, this);
    else if (kind === LINK_RESET) answer = actor.onLinkReset(state, peer, this);
    else if (kind === LINK_UP) answer = actor.onLinkUp(state, peer, this);
    else answer = actor.onLinkDown(state, peer, this);
    if (answer !== undefined) refuseNewState(state, answer);
  }

  /** Lets the event loop turn, and throws if a callback that a handler left behind has used `self` by then. */
  async settle(): Promise<void> {
    this.leave();
    this.watched = true;
    await setImmediate();
    this.watched = false;
    this.throwIfMisused();
  }

  throwIfMisused(): void {
    if (this.misuse) throw this.misuse;
  }

  /** Brings the neighbours of some nodes' slots into the cache. What it returns only keeps the reads alive. */
  protected touchNeighbors(slots: Int32Array, count: number): number {
    const { offsets, targets } = this;
    let sum = 0;
    for (let at = 0; at < count; at++) {
      const first = offsets[slots[at]];
      const end = offsets[slots[at] + 1];
      if (end > first) sum ^= targets[first] ^ targets[end - 1];
    }
    return sum;
  }

  // For handlers.

  get id(): number {
    return this.isOutside("id") ? -1 : this.currentId;
  }

  get name(): string {
    return this.isOutside("name") ? "" : this.topology.nameOf(this.currentId);
  }

  // The commonest calls keep their rare cases in other methods, so that a handler can inline them.

  get degree(): number {
    const { slot } = this;
    return slot < this.plainSlots ? this.offsets[slot + 1] - this.offsets[slot] : this.findDegree();
  }

  neighbor(port: number): number {
    const { slot } = this;
    if (slot < this.plainSlots && port >>> 0 === port) {
      const edge = this.offsets[slot] + port;
      if (edge < this.offsets[slot + 1]) return this.targets[edge];
    }
    return this.findNeighbor(port);
  }

  private findDegree(): number {
    if (this.isPlain()) return this.offsets[this.slot + 1] - this.offsets[this.slot];
    return this.isOutside("degree") ? 0 : this.topology.neighborsOf(this.currentId).length;
  }

  private findNeighbor(port: number): number {
    if (this.isPlain() && port >>> 0 === port && port < this.findDegree())
      return this.targets[this.offsets[this.slot] + port];
    return this.isOutside("neighbor") ? -1 : this.topology.neighbor(this.currentId, port);
  }

  portOf(id: number): number {
    if (!this.isPlain()) return this.isOutside("portOf") ? -1 : this.topology.neighborsOf(this.currentId).indexOf(id);
    const edge = slotOf(this.adjacency, this.slot, id);
    return edge < 0 ? -1 : edge - this.offsets[this.slot];
  }

  nameOf(id: number): string {
    if (!this.isActor(id)) throw unknownActor(id);
    return this.topology.nameOf(id);
  }

  constant(name: string): number {
    return this.isOutside("constant") ? 0 : this.topology.constant(name, this.currentId);
  }

  edgeConstant(name: string, port: number): number {
    return this.isOutside("edgeConstant") ? 0 : this.topology.edgeConstant(name, this.currentId, this.neighbor(port));
  }

  random(bound?: number): number {
    if (bound !== undefined && !(bound >>> 0 === bound && bound > 0)) refuseBound(bound);
    return this.isOutside("random") ? 0 : this.draw(bound);
  }

  send(to: number, message: unknown): void {
    if ((this.slot !== OUTSIDE && to >>> 0 === to && to < this.nodes) || this.maySend(to)) this.post(to, message);
  }

  private maySend(to: number): boolean {
    if (this.isOutside("send")) return false;
    if (!this.isActor(to)) throw unknownActor(to);
    return true;
  }

  setTimer(timer: string, afterMs: number): void {
    if (this.isOutside("setTimer")) return;
    if (Number.isFinite(afterMs)) this.arm(timer, Math.max(afterMs, 0));
    else if (afterMs === Number.POSITIVE_INFINITY) this.disarm(timer);
    else refuseDelay(timer, afterMs);
  }

  clearTimer(timer: string): void {
    if (!this.isOutside("clearTimer")) this.disarm(timer);
  }

  emit(event: unknown): void {
    if (!this.isOutside("emit")) this.publish(event);
  }

  spawn<Other extends ActorTypes>(actor: DefinedActor<unknown, Other>, config?: unknown): Address<Other> {
    const id = this.isOutside("spawn") ? -1 : this.create(this.childOf(defineActor(actor as DefinedActor)), config);
    return id as Address<Other>;
  }

  stop(): void {
    if (this.isOutside("stop")) return;
    if (this.conversing) this.simulated.stopping = true;
    else this.retire();
  }

  ask(to: number, input: unknown, options?: AskOptions): void {
    if (!this.isActor(to)) throw unknownActor(to);
    this.exchangesFor("ask", "onReply")?.ask(to, input, options);
  }

  defer(): number {
    return (this.isOutside("defer") ? undefined : this.exchanges?.defer()) ?? NOBODY;
  }

  reply(ticket: number, value: unknown): void {
    if (!this.isOutside("reply")) this.exchanges?.reply(ticket, { ok: true, value });
  }

  reject(ticket: number, error: unknown): void {
    if (!this.isOutside("reject")) this.exchanges?.reject(ticket, error);
  }

  watch(id: number): void {
    if (!this.isActor(id)) throw unknownActor(id);
    this.exchangesFor("watch", "onEnd")?.watch(id);
  }

  unwatch(id: number): void {
    if (!this.isOutside("unwatch")) this.exchanges?.unwatch(id);
  }

  perform(effect: string, input: unknown, tag?: unknown): void {
    this.exchangesFor("perform", "onResult")?.perform(effect, input, tag);
  }

  private exchangesFor(call: string, handler: string): Exchanges | undefined {
    return this.isOutside(call) ? undefined : (this.exchanges ?? refuseCall(call, handler));
  }

  /** Whether the running actor is a node with the graph's own neighbours. */
  private isPlain(): boolean {
    this.sawNeighbors = true;
    return this.slot < this.nodeSlots && !this.topology.isEdited(this.currentId);
  }

  protected isActor(id: number): boolean {
    return (id >>> 0 === id && id < this.nodes) || (Number.isSafeInteger(id) && id >= 0 && this.exists(id));
  }

  private isOutside(member: string): boolean {
    return this.slot === OUTSIDE && this.noteMisuse(member);
  }

  private noteMisuse(member: string): true {
    const slip = `an actor used self.${member} after its handler had returned, as in .then() or setTimeout`;
    this.misuse ??= new CoppiceError("BAD_DEFINITION", `${slip}: self is valid only while a handler runs`);
    // Thrown here, it would end the process as an unhandled rejection before `settle` could report it.
    if (this.watched) return true;
    throw this.misuse;
  }
}

// A context is made once for many handlers, so its members need not be listed. Each must be set before it is read.
refuseOthers(Context, "self", []);

function refuseBound(bound: unknown): never {
  throw new RangeError(`a draw's bound must be a whole number from 1 to 2^32 - 1, not ${bound}`);
}

function refuseDelay(timer: string, afterMs: unknown): never {
  throw new RangeError(`timer "${timer}" needs a finite delay, or Infinity for never, not ${kindOf(afterMs)}`);
}
