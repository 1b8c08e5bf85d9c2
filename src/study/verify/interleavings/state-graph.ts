import { grown } from "../../../graph/names.js";
import { mix } from "../../../random.js";
import type { Packed } from "./worlds.js";

/** The states met so far, numbered in order of discovery, and the transitions between them. All in typed arrays. */
export class StateGraph {
  states = 0;
  transitions = 0;
  private numbers = new Int32Array(1 << 12);
  /** By state: where it ends in `numbers`, its hash, the state that led to it first, and its latest arrival plus one. */
  private ends = new Uint32Array(1 << 8);
  private hashes = new Int32Array(1 << 8);
  private parents = new Int32Array(1 << 8);
  private arrivals = new Int32Array(1 << 8);
  /** By transition, a pair: the state that it leaves, and the previous arrival at its target plus one. */
  private sources = new Int32Array(1 << 10);
  /** Open addressing: a state plus one. */
  private slots = new Int32Array(1 << 10);

  constructor(origin: Packed) {
    this.numberOf(origin, -1);
  }

  at(state: number): Packed {
    const world: number[] = [];
    for (let at = this.beginning(state); at < this.ends[state]; at++) world.push(this.numbers[at]);
    return world;
  }

  link(from: number, to: Packed): void {
    const target = this.numberOf(to, from);
    if (2 * this.transitions === this.sources.length) this.sources = grown(this.sources, 0);
    this.sources[2 * this.transitions] = from;
    this.sources[2 * this.transitions + 1] = this.arrivals[target];
    this.arrivals[target] = ++this.transitions;
  }

  /** The states from the origin to this one. */
  pathTo(state: number): number[] {
    const path: number[] = [];
    for (let on = state; on >= 0; on = this.parents[on]) path.push(on);
    return path.reverse();
  }

  /** The first state from which none of the goals can be reached, or -1. */
  firstCutOffFrom(goals: readonly number[]): number {
    const reaching = new Uint8Array(this.states);
    const stack = [...goals];
    for (const goal of goals) reaching[goal] = 1;
    for (let state = stack.pop(); state !== undefined; state = stack.pop()) {
      for (let arrival = this.arrivals[state]; arrival > 0; arrival = this.sources[2 * arrival - 1]) {
        const source = this.sources[2 * arrival - 2];
        if (reaching[source] === 0) stack.push(source);
        reaching[source] = 1;
      }
    }
    return reaching.indexOf(0);
  }

  private beginning(state: number): number {
    return state === 0 ? 0 : this.ends[state - 1];
  }

  private numberOf(world: Packed, parent: number): number {
    const hash = world.reduce((sum, number) => mix(sum, number), world.length);
    const mask = this.slots.length - 1;
    let slot = hash & mask;
    for (; this.slots[slot] !== 0; slot = (slot + 1) & mask) {
      const state = this.slots[slot] - 1;
      if (this.hashes[state] !== hash) continue;
      const beginning = this.beginning(state);
      const sameLength = this.ends[state] - beginning === world.length;
      if (sameLength && world.every((number, at) => number === this.numbers[beginning + at])) return state;
    }
    const state = this.states++;
    if (state === this.ends.length) {
      [this.ends, this.hashes] = [grown(this.ends, 0), grown(this.hashes, 0)];
      [this.parents, this.arrivals] = [grown(this.parents, 0), grown(this.arrivals, 0)];
    }
    const beginning = this.beginning(state);
    this.ends[state] = beginning + world.length;
    if (this.ends[state] > this.numbers.length) this.numbers = grown(this.numbers, this.ends[state]);
    this.numbers.set(world, beginning);
    this.hashes[state] = hash;
    this.parents[state] = parent;
    this.slots[slot] = state + 1;
    if (2 * this.states > mask) this.rehash();
    return state;
  }

  private rehash(): void {
    this.slots = new Int32Array(2 * this.slots.length);
    const mask = this.slots.length - 1;
    for (let state = 0; state < this.states; state++) {
      let slot = this.hashes[state] & mask;
      while (this.slots[slot] !== 0) slot = (slot + 1) & mask;
      this.slots[slot] = state + 1;
    }
  }
}
