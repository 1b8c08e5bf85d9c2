import { degreeOf } from "../../../graph/graph.js";
import { cellCount, firstCell } from "../../../model/cells.js";
import { domainAt } from "../../../model/fields.js";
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
  private readonly choosesSets: boolean;
  /** The nodes to change, nearest to a centre first, and each one's distance from it. */
  private readonly region: Int32Array;
  private readonly distances: Int32Array;
  private size = 0;

  constructor({ protocol, setup }: Machine, random: Random, choosesSets: boolean) {
    this.choosesSets = choosesSets;
    this.setup = setup;
    this.rules = protocol.rules.length;
    this.random = random;
    this.region = new Int32Array(setup.layout.nodes);
    this.distances = new Int32Array(setup.layout.nodes).fill(-1);
  }

  scramble(plan: Plan): void {
    const { nodes } = this.setup.layout;
    for (let slot = 0; slot < nodes; slot++) {
      for (let field = 0; field < cellCount(this.setup, slot); field++)
        this.setField(plan, slot, field, this.valueAt(slot, field, this.random.unit()));
    }
    const spread = this.pick(2) * SPREAD;
    for (let at = 0; at < plan.ranks.length; at++) plan.ranks[at] = this.noise(spread);
    plan.delays.fill(0);
    if (plan.options.length > 0) plan.options.fill(this.pick(SPREAD));
    plan.leanings.fill(0);
    plan.aging = 0;
    plan.fatigue = (this.pick(2) * this.scale(16) * SPREAD) / 4;
    if (this.choosesSets) this.changeBreadth(plan);
  }

  /** `moveCounts` tells which delays mattered in a recent execution. */
  mutate(plan: Plan, moveCounts: Uint32Array): void {
    do {
      const kind = this.random.unit();
      if (this.choosesSets && kind < 0.03) this.changeBreadth(plan);
      else if (plan.options.length > 0 && this.pick(4) === 0) this.changeOption(plan, moveCounts);
      else if (kind < 0.15) this.changeDelay(plan, moveCounts);
      else if (kind < 0.17) plan.aging = this.pick(2) * this.noise(this.scale(SPREAD));
      else if (kind < 0.19) plan.fatigue = (this.pick(2) * this.scale(64) * SPREAD) / 16;
      else if (kind < 0.22) plan.leanings[this.pick(plan.leanings.length)] = this.noise(this.scale(SPREAD));
      else {
        // One node, or a ball of any size up to the whole graph.
        const { nodes } = this.setup.layout;
        this.chooseRegion(this.pick(nodes), this.pick(2) === 0 ? 1 : this.scale(2 * nodes));
        if (kind < 0.55) this.changeStart(plan);
        else if (kind < 0.85) this.changeRanks(plan);
        else this.transplant(plan);
      }
    } while (this.pick(3) === 0);
  }

  private changeBreadth(plan: Plan): void {
    plan.breadth = [0, this.scale(16 * SPREAD), this.pick(4 * SPREAD), Infinity][this.pick(4)];
  }

  private changeStart(plan: Plan): void {
    const { region, distances, size, random } = this;
    const { setup } = this;
    const field = this.pick(cellCount(setup, region[0]));
    const style = this.pick(6);
    const share = this.pick(2) === 0 ? this.pick(2) : random.unit();
    const slope = this.noise(2.5);
    const model = plan.start[firstCell(setup, this.pick(setup.layout.nodes)) + field] ?? 0;
    for (let at = 0; at < size; at++) {
      const slot = region[at];
      if (field >= cellCount(setup, slot)) continue;
      const old = plan.start[firstCell(setup, slot) + field];
      const value =
        style <= 3
          ? this.valueAt(slot, field, style === 0 ? random.unit() : share)
          : style === 4
            ? old + (slope || 1)
            : model;
      this.setField(plan, slot, field, style === 3 || style === 5 ? value + slope * distances[slot] : value);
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

  /** For one move, for all those of one node, or for all. */
  private changeOption({ options, turns }: Plan, moveCounts: Uint32Array): void {
    const slot = this.pick(moveCounts.length);
    const at = slot * turns + this.pick(Math.min(turns, moveCounts[slot] + 1));
    const [from, to] = [
      [0, options.length],
      [slot * turns, (slot + 1) * turns],
    ][this.pick(8)] ?? [at, at + 1];
    options.fill(this.pick(SPREAD), from, to);
  }

  /** Copies the region onto another, often just beside it, so that what works in one place can move or multiply. */
  private transplant(plan: Plan): void {
    const { region, rules, size } = this;
    const { setup } = this;
    const { layout } = setup;
    const sources = region.slice(0, size);
    const [start, ranks] = [plan.start.slice(), plan.ranks.slice()];
    this.chooseRegion(this.pick(2) === 0 ? region[this.pick(Math.min(size, 5))] : this.pick(layout.nodes), size);
    for (let at = 0; at < Math.min(size, this.size); at++) {
      for (let field = 0; field < Math.min(cellCount(setup, region[at]), cellCount(setup, sources[at])); field++)
        this.setField(plan, region[at], field, start[firstCell(setup, sources[at]) + field]);
      for (let rule = 0; rule < rules; rule++)
        plan.ranks[region[at] * rules + rule] = ranks[sources[at] * rules + rule];
    }
  }

  private chooseRegion(center: number, wanted: number): void {
    const { region, distances } = this;
    const { offsets, targets } = this.setup.layout;
    for (let at = 0; at < this.size; at++) distances[region[at]] = -1;
    // Siblings are equally far, so only the order in which they are reached can give each a value of its own.
    const byArrival = this.pick(4) === 0;
    region[0] = center;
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

  /** The value at a share of a field's range, from 0 to 1. */
  private valueAt(slot: number, field: number, share: number): number {
    const { layout, lows, highs } = this.setup;
    const domain = domainAt(this.setup, degreeOf(layout, slot), field);
    return Math.min(highs[domain], lows[domain] + Math.floor(share * (highs[domain] - lows[domain] + 1)));
  }

  private setField({ start }: Plan, slot: number, field: number, value: number): void {
    const [low, high] = [this.valueAt(slot, field, 0), this.valueAt(slot, field, 1)];
    start[firstCell(this.setup, slot) + field] = Math.max(low, Math.min(high, value));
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
