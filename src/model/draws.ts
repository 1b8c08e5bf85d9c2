import { mix, seedKey, unitOf } from "../random.js";
import type { Setup } from "./setup.js";

/** Where a move's random draws come from. `nth` counts the draws of one evaluation, from 0. */
export interface Draws {
  below(slot: number, nth: number, bound: number): number;
  chance(slot: number, nth: number, probability: number): boolean;
}

/** Draws that depend only on the seed, the node and how often it has moved, so evaluating twice changes nothing. */
export class KeyedDraws implements Draws {
  private readonly key: number;
  private readonly order: Int32Array;

  constructor(
    { seed, layout }: Setup,
    private readonly moveCounts: Uint32Array,
    purpose: "draws" | "choices" = "draws",
  ) {
    this.key = seedKey(seed, purpose);
    this.order = layout.order;
  }

  below(slot: number, nth: number, bound: number): number {
    return Math.floor(this.unit(slot, nth) * bound);
  }

  chance(slot: number, nth: number, probability: number): boolean {
    return this.unit(slot, nth) < probability;
  }

  private unit(slot: number, nth: number): number {
    return unitOf(mix(mix(mix(this.key, this.order[slot]), this.moveCounts[slot] | 0), nth));
  }
}

/** The draws that a search chose for one move. `chance` draws 1 for true. */
export function givenDraws(values: readonly number[]): Draws {
  return {
    below: (_slot: number, nth: number): number => values[nth] ?? 0,
    chance: (_slot: number, nth: number): boolean => values[nth] === 1,
  };
}
