import type { ActorContext, ActorPlace, ActorTypes, Address, AskOptions, DefinedActor } from "./actor.js";
import { refuseNewState } from "./actors/failure.js";
import { checkState } from "./actors/state-slips.js";
import type { ParamValues } from "./params.js";
import { refuseOthers } from "./slip.js";

/** How an embedded actor fits into the one around it. */
export interface Wiring<OuterState, Outer extends ActorTypes, State, Inner extends ActorTypes> {
  /** Where the outer state keeps the part's. */
  state(outer: OuterState): State;
  /** The part's settings. It is called on every use, so pick a field and build nothing. Default: the outer ones. */
  config?(outer: Outer["config"]): Inner["config"];
  /** Marks a message as the part's. By default it goes as it is, and the outer `onMessage` tells it by its content. */
  wrap?(message: Inner["message"]): Outer["message"];
  /** Gets the part's events in order, once the handler that emitted them has returned. It may call any part. */
  onEvent(outer: OuterState, event: Inner["event"], self: ActorContext<Outer>): void;
}

/** An embedded actor. The outer one calls these from its own handlers, with its own state and context. */
export interface Part<OuterState, Outer extends ActorTypes, State, Inner extends ActorTypes> {
  init(place: ActorPlace<Outer>): State;
  onStart(outer: OuterState, self: ActorContext<Outer>): void;
  onMessage(outer: OuterState, message: Inner["message"], from: number, self: ActorContext<Outer>): void;
  onInput(outer: OuterState, input: Inner["input"], self: ActorContext<Outer>): Inner["reply"];
  /** Takes any of the outer actor's timers, and returns whether it was the part's: those are named `PART/TIMER`. */
  onTimer(outer: OuterState, timer: string, self: ActorContext<Outer>): boolean;
  onLinkReset(outer: OuterState, peer: number, self: ActorContext<Outer>): void;
  onLinkUp(outer: OuterState, peer: number, self: ActorContext<Outer>): void;
  onLinkDown(outer: OuterState, peer: number, self: ActorContext<Outer>): void;
}

type AnyWiring = Wiring<unknown, ActorTypes, unknown, ActorTypes>;

class PartContext implements ActorContext {
  private events: unknown[] | undefined = undefined;

  constructor(
    private readonly outer: ActorContext,
    private readonly wiring: AnyWiring,
    private readonly prefix: string,
  ) {}

  get id(): number {
    return this.outer.id;
  }

  get name(): string {
    return this.outer.name;
  }

  get nodes(): number {
    return this.outer.nodes;
  }

  get params(): ParamValues {
    return this.outer.params;
  }

  get config(): unknown {
    return this.wiring.config ? this.wiring.config(this.outer.config) : this.outer.config;
  }

  get incarnation(): number {
    return this.outer.incarnation;
  }

  get now(): number {
    return this.outer.now;
  }

  get degree(): number {
    return this.outer.degree;
  }

  neighbor(port: number): number {
    return this.outer.neighbor(port);
  }

  portOf(id: number): number {
    return this.outer.portOf(id);
  }

  nameOf(id: number): string {
    return this.outer.nameOf(id);
  }

  constant(name: string): number {
    return this.outer.constant(name);
  }

  edgeConstant(name: string, port: number): number {
    return this.outer.edgeConstant(name, port);
  }

  random(bound?: number): number {
    return this.outer.random(bound);
  }

  spawn<Other extends ActorTypes>(actor: DefinedActor<unknown, Other>, config?: unknown): Address<Other> {
    return this.outer.spawn(actor, config);
  }

  stop(): void {
    this.outer.stop();
  }

  ask(to: number, input: unknown, options?: AskOptions): void {
    this.outer.ask(to, input, options);
  }

  defer(): number {
    return this.outer.defer();
  }

  reply(ticket: number, value: unknown): void {
    this.outer.reply(ticket, value);
  }

  reject(ticket: number, error: unknown): void {
    this.outer.reject(ticket, error);
  }

  watch(id: number): void {
    this.outer.watch(id);
  }

  unwatch(id: number): void {
    this.outer.unwatch(id);
  }

  perform(effect: string, input: unknown, tag?: unknown): void {
    this.outer.perform(effect, input, tag);
  }

  send(to: number, message: unknown): void {
    this.outer.send(to, this.wiring.wrap ? this.wiring.wrap(message) : message);
  }

  setTimer(timer: string, afterMs: number): void {
    this.outer.setTimer(this.prefix + timer, afterMs);
  }

  clearTimer(timer: string): void {
    this.outer.clearTimer(this.prefix + timer);
  }

  emit(event: unknown): void {
    if (this.events) this.events.push(event);
    else this.events = [event];
  }

  /** Events wait until now, so that whatever answers one never finds the part halfway through a handler. */
  finish(state: unknown): void {
    if (this.events) for (const event of this.events) this.wiring.onEvent(state, event, this.outer);
  }
}

refuseOthers(PartContext, "self", ["outer", "wiring", "prefix", "events"]);

/** Makes an actor a part of another, with which it shares an id, links, parameters and a clock. Parts need distinct names. */
export function embed<OuterState, Outer extends ActorTypes, State, Inner extends ActorTypes>(
  actor: DefinedActor<State, Inner>,
  wiring: Wiring<OuterState, Outer, State, Inner>,
): Part<OuterState, Outer, State, Inner> {
  const prefix = `${actor.name}/`;
  const enter = (outer: ActorPlace<Outer>): PartContext & ActorContext<Inner> =>
    new PartContext(outer as ActorContext, wiring as unknown as AnyWiring, prefix);
  const aboutPeer =
    (handler: typeof actor.onLinkReset) =>
    (outer: OuterState, peer: number, self: ActorContext<Outer>): void => {
      const inner = enter(self);
      const state = wiring.state(outer);
      refuseNewState(state, handler(state, peer, inner));
      inner.finish(outer);
    };
  return {
    init: (place: ActorPlace<Outer>): State => checkState(actor as DefinedActor, actor.init(enter(place)), true),
    onStart(outer: OuterState, self: ActorContext<Outer>): void {
      const inner = enter(self);
      const state = wiring.state(outer);
      refuseNewState(state, actor.onStart(state, inner));
      inner.finish(outer);
    },
    onMessage(outer: OuterState, message: Inner["message"], from: number, self: ActorContext<Outer>): void {
      const inner = enter(self);
      const state = wiring.state(outer);
      const answer: unknown = actor.onMessage(state, message, from, inner);
      if (answer !== undefined) refuseNewState(state, answer);
      inner.finish(outer);
    },
    onInput(outer: OuterState, input: Inner["input"], self: ActorContext<Outer>): Inner["reply"] {
      const inner = enter(self);
      const reply = actor.onInput(wiring.state(outer), input, inner);
      inner.finish(outer);
      return reply;
    },
    onTimer(outer: OuterState, timer: string, self: ActorContext<Outer>): boolean {
      if (!timer.startsWith(prefix)) return false;
      const inner = enter(self);
      const state = wiring.state(outer);
      const answer: unknown = actor.onTimer(state, timer.slice(prefix.length), inner);
      if (answer !== undefined) refuseNewState(state, answer);
      inner.finish(outer);
      return true;
    },
    onLinkReset: aboutPeer(actor.onLinkReset),
    onLinkUp: aboutPeer(actor.onLinkUp),
    onLinkDown: aboutPeer(actor.onLinkDown),
  };
}
