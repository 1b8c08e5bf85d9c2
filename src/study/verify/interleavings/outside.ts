import { checkInteger } from "../../../errors.js";
import { copyOf, fingerprint } from "../../../model/plain-data.js";
import { Catalogue } from "./catalogue.js";
import type { ExploreOptions } from "./options.js";
import type { Reaction, Reactions } from "./reactions.js";

export type OutsideOptions = Pick<ExploreOptions, "monitor" | "inputs" | "onInput" | "onEvent">;

interface Offer {
  readonly to: number;
  readonly stimulus: number;
}

/** The monitor: the inputs that it offers, and what it makes of them and of the actors' events. */
export class Outside {
  readonly monitors = new Catalogue<unknown>();
  /** Both by monitor. */
  private readonly offers: (readonly Offer[])[] = [];
  private readonly observations: Map<Reaction, number>[] = [];

  constructor(
    private readonly reactions: Reactions,
    private readonly nodes: number,
    private readonly options: OutsideOptions,
  ) {
    this.keep(options.monitor);
  }

  offersOf(monitor: number): readonly Offer[] {
    this.offers[monitor] ??= Array.from(
      this.options.inputs?.(this.monitors.copyOf(monitor)) ?? [],
      ({ to, input }) => ({
        to: checkInteger("the actor that an input goes to", to, 0, this.nodes - 1),
        stimulus: this.reactions.numberOf({ kind: "input", input }),
      }),
    );
    return this.offers[monitor];
  }

  /** The monitor after a reaction of the actor with this id. */
  after(before: number, reaction: Reaction, id: number): number {
    const stimulus = this.reactions.stimuli[reaction.stimulus];
    if (stimulus.kind !== "input" && reaction.events.length === 0) return before;
    this.observations[before] ??= new Map();
    const known = this.observations[before].get(reaction);
    if (known !== undefined) return known;
    const monitor = this.monitors.copyOf(before);
    if (stimulus.kind === "input") this.options.onInput?.(monitor, copyOf(stimulus.input, false), id);
    for (const event of reaction.events) this.options.onEvent?.(monitor, structuredClone(event), id);
    const after = this.keep(monitor);
    this.observations[before].set(reaction, after);
    return after;
  }

  private keep(monitor: unknown): number {
    return this.monitors.numberOf(copyOf(monitor, false), fingerprint(monitor));
  }
}
