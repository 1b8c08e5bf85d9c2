import { checkInteger } from "../../../errors.js";
import { Catalogue } from "./catalogue.js";
import type { ExploredStep, ExploreOptions, Stimulus, World } from "./options.js";
import type { Addressed, Reaction, Reactions } from "./reactions.js";

/**
 * A global state as catalogue numbers: each actor's `Local`, then the monitor, then a pair of link and stimulus for
 * each message in flight. The pairs are sorted by link, and within a link in the order of sending.
 */
export type Packed = readonly number[];

interface Transition {
  readonly reaction: Reaction;
  readonly to: Packed;
}

type Outside = Pick<ExploreOptions, "monitor" | "inputs" | "onInput" | "onEvent">;

/** What can happen in a system of actors joined by reliable first-in, first-out links. */
export class Worlds {
  private readonly reactions: Reactions;
  private readonly actors: number;
  private readonly outside: Outside;
  private readonly monitors = new Catalogue<unknown>();
  /** By monitor: what the outside may do, and what each reaction makes of the monitor. */
  private readonly offers: (readonly Addressed[])[] = [];
  private readonly observations: Map<Reaction, number>[] = [];
  /** By local. */
  private readonly alarms: (readonly number[])[] = [];

  constructor(reactions: Reactions, actors: number, outside: Outside) {
    this.reactions = reactions;
    this.actors = actors;
    this.outside = outside;
  }

  /** Before any actor has started. */
  origin(): Packed {
    const locals = Array.from({ length: this.actors }, (_, id) => this.reactions.locals.numberOf({ id, timers: [] }));
    return [...locals, this.monitors.numberOf(this.outside.monitor)];
  }

  /** The first actor that has yet to start, or -1. All start, in order, before anything else happens. */
  unstarted(world: Packed): number {
    // Their locals were the first to be numbered.
    return world[this.actors - 1] < this.actors ? world.findIndex((local, id) => local === id) : -1;
  }

  transitions(world: Packed): Transition[] {
    const { actors, reactions } = this;
    const transitions: Transition[] = [];
    const add = (actor: number, stimulus: number, taken: number): void => {
      for (const reaction of reactions.to(world[actor], stimulus)) {
        transitions.push({ reaction, to: this.after(world, reaction, taken) });
      }
    };
    const unstarted = this.unstarted(world);
    if (unstarted >= 0) {
      add(unstarted, reactions.stimuli.numberOf({ kind: "start" }), -1);
      return transitions;
    }
    for (const { to, stimulus } of this.offersOf(world[actors])) add(to, stimulus, -1);
    for (let at = actors + 1; at < world.length; at += 2) {
      if (at === actors + 1 || world[at] !== world[at - 2]) add(world[at] % actors, world[at + 1], at);
    }
    for (let actor = 0; actor < actors; actor++) for (const alarm of this.alarmsOf(world[actor])) add(actor, alarm, -1);
    return transitions;
  }

  unpack(world: Packed): World {
    const { actors, reactions } = this;
    const inFlight: World["inFlight"][number][] = [];
    for (let at = actors + 1; at < world.length; at += 2) {
      const { from, message } = reactions.stimuli.values[world[at + 1]] as Extract<Stimulus, { kind: "message" }>;
      inFlight.push({ from, to: world[at] % actors, message });
    }
    const states = world.slice(0, actors).map((local) => reactions.locals.values[local].state);
    return { actors: states, monitor: this.monitors.values[world[actors]], inFlight };
  }

  describe({ actor, stimulus, events }: Reaction): ExploredStep {
    return { actor, ...this.reactions.stimuli.values[stimulus], events };
  }

  /** `taken` is where the message that it handled stands, or -1. */
  private after(world: Packed, reaction: Reaction, taken: number): Packed {
    const { actors } = this;
    const next = taken < 0 ? world.slice() : world.toSpliced(taken, 2);
    next[reaction.actor] = reaction.local;
    next[actors] = this.observe(world[actors], reaction);
    for (const { to, stimulus } of reaction.sent) {
      const link = reaction.actor * actors + to;
      let at = next.push(0, 0) - 2;
      for (; at > actors + 1 && next[at - 2] > link; at -= 2) {
        next[at] = next[at - 2];
        next[at + 1] = next[at - 1];
      }
      next[at] = link;
      next[at + 1] = stimulus;
    }
    return next;
  }

  private observe(before: number, reaction: Reaction): number {
    const stimulus = this.reactions.stimuli.values[reaction.stimulus];
    if (stimulus.kind !== "input" && reaction.events.length === 0) return before;
    this.observations[before] ??= new Map();
    const known = this.observations[before].get(reaction);
    if (known !== undefined) return known;
    const monitor = this.monitors.copyOf(before);
    if (stimulus.kind === "input") this.outside.onInput?.(monitor, structuredClone(stimulus.input), reaction.actor);
    for (const event of reaction.events) this.outside.onEvent?.(monitor, structuredClone(event), reaction.actor);
    const after = this.monitors.numberOf(monitor);
    this.observations[before].set(reaction, after);
    return after;
  }

  private offersOf(monitor: number): readonly Addressed[] {
    this.offers[monitor] ??= Array.from(
      this.outside.inputs?.(this.monitors.copyOf(monitor)) ?? [],
      ({ to, input }) => ({
        to: checkInteger("the actor that an input goes to", to, 0, this.actors - 1),
        stimulus: this.reactions.stimuli.numberOf({ kind: "input", input }),
      }),
    );
    return this.offers[monitor];
  }

  private alarmsOf(local: number): readonly number[] {
    const { locals, stimuli } = this.reactions;
    this.alarms[local] ??= locals.values[local].timers.map((timer) => stimuli.numberOf({ kind: "timer", timer }));
    return this.alarms[local];
  }
}
