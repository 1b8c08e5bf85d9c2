import { degreeOf } from "../../../graph/graph.js";
import type { Machine } from "../../../model/machine.js";
import type { Setup } from "../../../model/setup.js";
import type { Random } from "../../../random.js";
import type { Plan } from "./plan.js";

/** The spread of ordinary ranks. */
const SPREAD = 1 << 16;

/** Changes plans at random. It knows fields only by their bounds, and nodes only by their distances. */
export class Mutation {
  private readonly setup: Setup;
  private readonly rules: number;
  private readonly random: Random;
  /** The nodes to change, nearest to a centre first, and each one's distance from it. */
  private readonly region: Int32Array;
  private readonly distances: Int32Array;
  private size = 0;

  constructor({ protocol, setup }: Machine, random: Random) {
    this.setup = setup;
    this.rules = protocol.rules.length;
    this.random = random;
    this.region = new Int32Array(setup.layout.nodes);
    this.distances = new Int32Array(setup.layout.nodes).fill(-1);
  }

  scramble(plan: Plan): void {
    const { nodes } = this.setup.layout;
    for (let slot = 0; slot < nodes; slot++) {
      for (let field = 0; field < this.setup.width; field++) this.setField(plan, slot, field, this.random.unit());
    }
    const spread = this.pick(2) * SPREAD;
    for (let at = 0; at < plan.ranks.length; at++) plan.ranks[at] = this.noise(spread);
    plan.delays.fill(0);
    plan.leanings.fill(0);
    plan.aging = 0;
    plan.fatigue = (this.pick(2) * this.scale(16) * SPREAD) / 4;
  }

  /** `moveCounts` tells which delays mattered in a recent execution. */
  mutate(plan: Plan, moveCounts: Uint32Array): void {
    do {
      const kind = this.random.unit();
      if (kind < 0.15) this.changeDelay(plan, moveCounts);
      else if (kind < 0.17) plan.aging = this.pick(2) * this.noise(this.scale(SPREAD));
      else if (kind < 0.19) plan.fatigue = (this.pick(2) * this.scale(64) * SPREAD) / 16;
      else if (kind < 0.22) plan.leanings[this.pick(plan.leanings.length)] = this.noise(this.scale(SPREAD));
      else {
        this.chooseRegion();
        if (kind < 0.6) this.changeStart(plan);
        else this.changeRanks(plan);
      }
    } while (this.pick(3) === 0);
  }

  private changeStart(plan: Plan): void {
    const { region, distances, size, random } = this;
    const { width, layout, lows } = this.setup;
    const field = this.pick(width);
    const style = this.pick(6);
    const share = this.pick(2) === 0 ? this.pick(2) : random.unit();
    const slope = this.noise(2.5);
    const model = plan.start[this.pick(layout.nodes) * width + field];
    for (let at = 0; at < size; at++) {
      const slot = region[at];
      const old = plan.start[slot * width + field];
      if (style === 0) this.setField(plan, slot, field, random.unit());
      else if (style <= 2) this.setField(plan, slot, field, share);
      else if (style === 3) this.setField(plan, slot, field, share, slope * distances[slot]);
      else {
        const value = style === 4 ? old + (slope || 1) : model + slope * distances[slot];
        this.setField(plan, slot, field, 0, value - lows[degreeOf(layout, slot) * width + field]);
      }
    }
  }

  private changeRanks({ ranks, delays, turns }: Plan): void {
    const { region, distances, size, rules } = this;
    const only = this.pick(2) === 0 ? this.pick(rules) : -1;
    const style = this.pick(4);
    const offset = this.noise(2 * SPREAD);
    const slope = this.noise(this.scale(SPREAD));
    const model = ranks[region[0] * rules + this.pick(rules)];
    for (let at = 0; at < size; at++) {
      const slot = region[at];
      const fresh = this.noise(SPREAD);
      for (let rule = Math.max(only, 0); rule < (only < 0 ? rules : only + 1); rule++) {
        const base = style === 1 ? ranks[slot * rules + rule] + offset : style === 2 ? offset : model;
        const rank = style === 0 ? fresh : base + (style === 1 ? 0 : slope * distances[slot]);
        ranks[slot * rules + rule] = rank;
      }
      if (style >= 2) delays.fill(0, slot * turns, (slot + 1) * turns);
    }
  }

  private changeDelay({ delays, turns }: Plan, moveCounts: Uint32Array): void {
    const slot = this.pick(moveCounts.length);
    delays[slot * turns + this.pick(Math.min(turns, moveCounts[slot] + 1))] = this.noise(4 * SPREAD);
  }

  /** One node, or a ball around it of any size up to the whole graph. */
  private chooseRegion(): void {
    const { region, distances } = this;
    const { nodes, offsets, targets } = this.setup.layout;
    for (let at = 0; at < this.size; at++) distances[region[at]] = -1;
    const wanted = this.pick(2) === 0 ? 1 : Math.min(nodes, this.scale(2 * nodes));
    // Siblings are equally far, so only the order in which they are reached can give each a value of its own.
    const byArrival = this.pick(4) === 0;
    region[0] = this.pick(nodes);
    distances[region[0]] = 0;
    this.size = 1;
    for (let at = 0; at < this.size; at++) {
      for (let edge = offsets[region[at]]; edge < offsets[region[at] + 1] && this.size < wanted; edge++) {
        if (distances[targets[edge]] >= 0) continue;
        distances[targets[edge]] = byArrival ? this.size : distances[region[at]] + 1;
        region[this.size++] = targets[edge];
      }
    }
  }

  /** Puts a field at a share of its range, from 0 to 1, and some steps further, within its bounds. */
  private setField({ start }: Plan, slot: number, field: number, share: number, steps: number = 0): void {
    const { layout, width, lows, highs } = this.setup;
    const domain = degreeOf(layout, slot) * width + field;
    const value = lows[domain] + Math.floor(share * (highs[domain] - lows[domain] + 0.999)) + steps;
    start[slot * width + field] = Math.max(lows[domain], Math.min(highs[domain], value));
  }

  private pick(bound: number): number {
    return Math.floor(this.random.unit() * bound);
  }

  private noise(spread: number): number {
    return Math.round((2 * this.random.unit() - 1) * spread);
  }

  /** From 1 up to `most`, with each order of magnitude as likely. */
  private scale(most: number): number {
    return Math.floor(most ** this.random.unit());
  }
}
