import { CoppiceError, messageOf } from "../../../errors.js";
import type { Adjacency } from "../../../graph/graph.js";
import type { ActorContext, DefinedActor } from "../../../model/actor.js";
import { GraphPlace } from "../../../model/actor-place.js";
import { checkTimerDelay, unknownActor } from "../../../runtime/actors/failure.js";
import { Branches } from "../branches.js";
import { Catalogue } from "./catalogue.js";
import type { Stimulus } from "./options.js";

/** All that belongs to one actor. Before it starts, it has no state. */
interface Local {
  readonly id: number;
  state?: unknown;
  timers: string[];
}

/** What one run of a handler did, by catalogue numbers. */
export interface Reaction {
  readonly actor: number;
  readonly stimulus: number;
  readonly local: number;
  readonly sent: readonly Addressed[];
  readonly events: readonly unknown[];
  /** What it threw. */
  readonly error?: string;
}

export interface Addressed {
  readonly to: number;
  readonly stimulus: number;
}

/** A host that runs each handler once for each distinct state and stimulus, and remembers what it did. */
export class Reactions extends GraphPlace implements ActorContext {
  readonly incarnation = 0;
  /** There is no clock: a timer may fire at any moment after it is set. */
  readonly now = 0;
  readonly config: unknown;
  readonly locals = new Catalogue<Local>();
  readonly stimuli = new Catalogue<Stimulus>();
  private readonly actor: DefinedActor;
  private readonly draws: readonly number[];
  private readonly branches = new Branches();
  private readonly known: Map<number, readonly Reaction[]>[] = [];
  private drawn = 0;
  private timers = new Set<string>();
  private sent: Addressed[] = [];
  private events: unknown[] = [];

  constructor(actor: DefinedActor, graph: Adjacency, config: unknown, draws: readonly number[] = []) {
    super(graph);
    this.actor = actor;
    this.config = config;
    this.draws = draws;
  }

  /** One for each way in which its draws can fall. */
  to(local: number, stimulus: number): readonly Reaction[] {
    this.known[local] ??= new Map();
    const known = this.known[local].get(stimulus);
    if (known) return known;
    const reactions: Reaction[] = [];
    this.branches.each(() => reactions.push(this.react(local, stimulus)));
    this.known[local].set(stimulus, reactions);
    return reactions;
  }

  send(to: number, message: unknown): void {
    if (!(Number.isInteger(to) && to >= 0 && to < this.graph.nodes)) throw unknownActor(to);
    this.sent.push({ to, stimulus: this.stimuli.numberOf({ kind: "message", from: this.id, message }) });
  }

  setTimer(timer: string, afterMs: number): void {
    checkTimerDelay(timer, afterMs);
    this.timers.add(timer);
  }

  clearTimer(timer: string): void {
    this.timers.delete(timer);
  }

  emit(event: unknown): void {
    this.events.push(structuredClone(event));
  }

  random(): number {
    if (this.draws.length === 0) throw new CoppiceError("USAGE", "the actor draws: give the values to try as `draws`");
    return this.draws[this.branches.below(this.id, this.drawn++, this.draws.length)];
  }

  private react(before: number, stimulus: number): Reaction {
    const local = this.locals.copyOf(before);
    this.id = local.id;
    this.drawn = 0;
    this.timers = new Set(local.timers);
    this.sent = [];
    this.events = [];
    let error: string | undefined;
    try {
      this.handle(local, this.stimuli.copyOf(stimulus));
    } catch (thrown) {
      if (thrown instanceof CoppiceError && ["USAGE", "BAD_DEFINITION"].includes(thrown.code)) throw thrown;
      error = messageOf(thrown);
    }
    local.timers = [...this.timers].sort();
    return {
      actor: local.id,
      stimulus,
      local: this.locals.numberOf(local),
      sent: this.sent,
      events: this.events,
      error,
    };
  }

  private handle(local: Local, stimulus: Stimulus): void {
    const { actor } = this;
    if (stimulus.kind === "message") actor.onMessage(local.state, stimulus.message, stimulus.from, this);
    else if (stimulus.kind === "input") actor.onInput(local.state, stimulus.input, this);
    else if (stimulus.kind === "timer") {
      this.timers.delete(stimulus.timer);
      actor.onTimer(local.state, stimulus.timer, this);
    } else {
      local.state = actor.init(this);
      actor.onStart(local.state, this);
    }
  }
}
