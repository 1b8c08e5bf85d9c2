import { CoppiceError, messageOf } from "../../../errors.js";
import type { DefinedActor } from "../../../model/actor.js";
import { Context, INPUT, MESSAGE, START, TIMER } from "../../../model/actors/context.js";
import type { ActorSetup } from "../../../model/actors/setup.js";
import { Branches } from "../../../model/branches.js";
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
export class Reactions extends Context {
  readonly incarnation = 0;
  /** There is no clock: a timer may fire at any moment after it is set. */
  readonly now = 0;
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

  constructor(actor: DefinedActor, setup: ActorSetup, draws: readonly number[] = []) {
    super(setup);
    this.actor = actor;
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

  protected post(to: number, message: unknown): void {
    this.sent.push({ to, stimulus: this.stimuli.numberOf({ kind: "message", from: this.id, message }) });
  }

  protected arm(timer: string): void {
    this.timers.add(timer);
  }

  protected disarm(timer: string): void {
    this.timers.delete(timer);
  }

  protected publish(event: unknown): void {
    this.events.push(structuredClone(event));
  }

  protected override draw(bound: number | undefined): number {
    if (bound !== undefined) return this.branches.below(this.id, this.drawn++, bound);
    if (this.draws.length === 0) throw new CoppiceError("USAGE", "the actor draws: give the values to try as `draws`");
    return this.draws[this.branches.below(this.id, this.drawn++, this.draws.length)];
  }

  private react(before: number, stimulus: number): Reaction {
    const local = this.locals.copyOf(before);
    this.enter(local.id);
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
    this.leave();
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
    if (stimulus.kind === "message") this.dispatch(actor, local.state, MESSAGE, stimulus.from, stimulus.message);
    else if (stimulus.kind === "input") this.dispatch(actor, local.state, INPUT, -1, stimulus.input);
    else if (stimulus.kind === "timer") {
      this.timers.delete(stimulus.timer);
      this.dispatch(actor, local.state, TIMER, local.id, stimulus.timer);
    } else {
      local.state = this.initialState(actor);
      this.dispatch(actor, local.state, START, -1, undefined);
    }
  }
}
