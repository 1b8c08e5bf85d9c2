import { degreeOf } from "../../../graph/graph.js";
import { cellCount, firstCell } from "../../../model/cells.js";
import { domainAt } from "../../../model/fields.js";
import type { Machine } from "../../../model/machine.js";
import type { Setup } from "../../../model/setup.js";
import type { Random } from "../../../random.js";
import type { Plan, Strategy } from "./plan.js";

/** The spread of ordinary ranks. */
const SPREAD = 1 << 16;

const MOST_PHASES = 8;

/**
 * The first three keep to changes that act everywhere at once, which are few enough to try in many combinations.
 * `plain` is `details` without phases, habits and patterns along the tour, which suit rings and mislead on trees.
 */
export type Focus = "start" | "daemon" | "both" | "details" | "plain";

/** What a recent execution says of the genes that matter. */
export interface Recent {
  readonly moves: number;
  readonly moveCounts: Uint32Array;
  readonly habits: readonly number[];
}

/** Changes plans at random. It knows fields only by their bounds, and nodes only by their distances. */
export class Mutation {
  private readonly setup: Setup;
  private readonly rules: number;
  private readonly random: Random;
  private readonly choosesSets: boolean;
  /** The nodes to change, nearest to a centre first, and each one's distance from it. */
  private readonly region: Int32Array;
  private readonly distances: Int32Array;
  private readonly tour: Int32Array;
  private size = 0;

  constructor({ protocol, setup }: Machine, tour: Int32Array, random: Random, choosesSets: boolean) {
    this.choosesSets = choosesSets;
    this.setup = setup;
    this.rules = protocol.rules.length;
    this.random = random;
    this.tour = tour;
    this.region = new Int32Array(setup.layout.nodes);
    this.distances = new Int32Array(setup.layout.nodes).fill(-1);
  }

  scramble(plan: Plan, focus: Focus): void {
    const { nodes } = this.setup.layout;
    // Worst cases often start with each value at one end of its range.
    const extreme = this.pick(4) > (focus === "plain" ? 2 : 0);
    for (let slot = 0; slot < nodes; slot++) {
      for (let field = 0; field < cellCount(this.setup, slot); field++)
        this.setField(plan, slot, field, this.valueAt(slot, field, this.share(extreme)));
    }
    if (focus !== "plain" && this.pick(4) >= (focus === "details" ? 2 : 1)) {
      this.chooseRun(0, nodes, 1);
      for (let field = 0; field < this.setup.width; field++) this.layPattern(plan, field);
    }
    plan.resize(1);
    this.invent(plan.phases[0], [], focus === "plain");
  }

  mutate(plan: Plan, recent: Recent, focus: Focus): void {
    const plain = focus === "plain";
    const coarse = focus !== "details" && !plain;
    do {
      const kind = focus === "start" ? 1 : this.random.unit() * (focus === "daemon" ? 0.6 : 1);
      const strategy = plan.phases[this.pick(plan.phases.length)];
      if (!plain && kind < (coarse ? 0.1 : 0.02)) this.changePhases(plan, recent);
      else if (kind < (coarse ? 0.6 : 0.13)) this.changeStyle(strategy, recent, plain);
      else if (coarse) this.changeStartCoarsely(plan);
      else if (strategy.options.length > 0 && this.pick(4) === 0) this.changeOption(strategy, recent.moveCounts);
      else if (kind < 0.25) this.changeDelay(strategy, recent.moveCounts);
      else {
        // One node, or a ball or a run of any size up to the whole graph.
        const { nodes } = this.setup.layout;
        const size = this.pick(2) === 0 ? 1 : this.scale(2 * nodes);
        if (plain || this.pick(4) > 0) this.chooseRegion(this.pick(nodes), size);
        else this.chooseRun(this.pick(nodes), size, this.sign());
        if (kind < 0.27) this.layPattern(plan, this.pick(this.setup.width));
        else if (kind < 0.3) this.turnValues(plan);
        else if (kind < 0.58) this.changeStart(plan);
        else if (kind < 0.85) this.changeRanks(strategy);
        else this.transplant(plan, strategy);
      }
    } while (this.pick(3) === 0);
  }

  private invent(strategy: Strategy, habits: readonly number[], plain: boolean = false): void {
    const { ranks, options } = strategy;
    strategy.clear();
    if (!plain && this.pick(4) > 0) this.layRanks(strategy);
    else if (!plain || this.pick(2) === 0) for (let at = 0; at < ranks.length; at++) ranks[at] = this.noise(SPREAD);
    if (this.pick(2) === 0) for (const habit of habits) strategy.habits[habit] = this.pick(3) * 4 * SPREAD;
    options.fill(this.pick(SPREAD));
    strategy.fatigue = this.pick(3) === 0 ? (this.scale(64) * SPREAD) / 4 : 0;
    strategy.haste = this.pick(3) * SPREAD;
    if (this.choosesSets) this.changeBreadth(strategy);
  }

  /** Ranks the nodes one way or the other along the tour. */
  private layRanks({ ranks }: Strategy): void {
    const { nodes } = this.setup.layout;
    this.chooseRun(this.nearEnd(), nodes, this.sign());
    for (let at = 0; at < nodes; at++) {
      ranks.fill((at * SPREAD) / nodes, this.region[at] * this.rules, (this.region[at] + 1) * this.rules);
    }
  }

  private changeStyle(strategy: Strategy, { habits }: Recent, plain: boolean = false): void {
    const kind = this.pick(plain ? 3 : this.choosesSets ? 13 : 11);
    if (kind === 0) strategy.aging = this.pick(2) * this.noise(this.scale(4 * SPREAD));
    else if (kind === 1) strategy.fatigue = (this.pick(2) * this.scale(64) * SPREAD) / 16;
    else if (kind === 2) strategy.leanings[this.pick(strategy.leanings.length)] = this.noise(this.scale(SPREAD));
    else if (kind === 3) this.layRanks(strategy);
    else if (kind === 4) this.invent(strategy, habits);
    else if (kind < 7) {
      const slope = ((this.pick(3) - 1) * 2 * SPREAD) / this.region.length;
      strategy.slopes[habits[this.pick(habits.length)] ?? 0] = slope;
    } else if (kind === 7) strategy.haste = this.noise(this.scale(16) * SPREAD);
    else if (kind >= 11) this.changeBreadth(strategy);
    else strategy.habits[habits[this.pick(habits.length)] ?? 0] = (this.pick(5) - 2) * this.scale(8) * 2 * SPREAD;
  }

  /** Moves the change from one phase to the next, or has a new one take over at some point. */
  private changePhases(plan: Plan, recent: Recent): void {
    const { phases } = plan;
    if (phases.length > 1 && this.pick(2) === 0) {
      const at = 1 + this.pick(phases.length - 1);
      const from = phases[at].from + this.sign() * this.scale(recent.moves + 1);
      phases[at].from = Math.max(phases[at - 1].from + 1, Math.min(from, (phases[at + 1]?.from ?? Infinity) - 1));
      return;
    }
    const from = 1 + this.pick(recent.moves);
    const kept = Math.min(phases.filter((phase) => phase.from < from).length, MOST_PHASES - 1);
    plan.resize(kept + 1);
    if (this.pick(2) === 0) this.invent(phases[kept], recent.habits);
    else {
      phases[kept].copy(phases[kept - 1]);
      this.changeStyle(phases[kept], recent);
    }
    phases[kept].from = from;
  }

  private changeStartCoarsely(plan: Plan): void {
    const { nodes } = this.setup.layout;
    const kind = this.pick(4);
    this.chooseRun(
      this.nearEnd(),
      kind < 2 ? Math.max(1, nodes - this.pick(3)) : kind === 2 ? 1 : this.scale(4),
      this.sign(),
    );
    if (kind === 0) this.layPattern(plan, this.pick(this.setup.width));
    else if (kind < 3) this.turnValues(plan);
    else this.changeStart(plan);
  }

  /** A place near either end of the tour, where a root or the end of a path tends to be. */
  private nearEnd(): number {
    const { nodes } = this.setup.layout;
    return (nodes + this.pick(2) * this.noise(Math.min(2.5, nodes))) % nodes;
  }

  private sign(): number {
    return 2 * this.pick(2) - 1;
  }

  private changeBreadth(strategy: Strategy): void {
    strategy.breadth = [0, this.scale(16 * SPREAD), this.pick(4 * SPREAD), Infinity][this.pick(4)];
  }

  private changeStart(plan: Plan): void {
    const { region, distances, size, setup } = this;
    const field = this.pick(cellCount(setup, region[0]));
    const style = this.pick(6);
    const extreme = this.pick(2) === 0;
    const share = this.share(extreme);
    const slope = this.noise(2.5);
    const model = plan.start[firstCell(setup, this.pick(setup.layout.nodes)) + field] ?? 0;
    for (let at = 0; at < size; at++) {
      const slot = region[at];
      if (field >= cellCount(setup, slot)) continue;
      const old = plan.start[firstCell(setup, slot) + field];
      const value =
        style <= 3
          ? this.valueAt(slot, field, style === 0 ? this.share(extreme) : share)
          : style === 4
            ? old + (slope || 1)
            : model;
      this.setField(plan, slot, field, style === 3 || style === 5 ? value + slope * distances[slot] : value);
    }
  }

  /** Values that rise or fall along the region and wrap round, or a short pattern that repeats. */
  private layPattern(plan: Plan, field: number): void {
    const { region, size } = this;
    const period = this.pick(3) === 0 ? 2 + this.pick(3) : 1;
    const motif = Array.from({ length: period }, () => this.share(this.pick(2) === 0));
    // Half the slopes go on from the value that is there.
    const anchor =
      period === 1 && this.pick(2) === 0 ? plan.start[firstCell(this.setup, region[0]) + field] : undefined;
    const slope = this.pick(period === 1 ? 8 : 2) === 0 ? 0 : this.sign() * this.scale(3);
    for (let at = 0; at < size; at++) {
      const first = anchor ?? this.valueAt(region[at], field, motif[at % period]);
      this.wrapField(plan, region[at], field, first + slope * Math.floor(at / period));
    }
  }

  /** Adds one amount to a whole region, wrapping round, which keeps the differences inside it. */
  private turnValues(plan: Plan): void {
    const [field, amount] = [this.pick(this.setup.width), this.sign() * this.scale(4)];
    for (const slot of this.region.subarray(0, this.size)) {
      this.wrapField(plan, slot, field, plan.start[firstCell(this.setup, slot) + field] + amount);
    }
  }

  private changeRanks({ ranks, delays, turns }: Strategy): void {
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

  private changeDelay({ delays, turns }: Strategy, moveCounts: Uint32Array): void {
    const slot = this.pick(moveCounts.length);
    delays[slot * turns + this.pick(Math.min(turns, moveCounts[slot] + 1))] = this.noise(4 * SPREAD);
  }

  /** For one move, for all those of one node, or for all. */
  private changeOption({ options, turns }: Strategy, moveCounts: Uint32Array): void {
    const slot = this.pick(moveCounts.length);
    const at = slot * turns + this.pick(Math.min(turns, moveCounts[slot] + 1));
    const [from, to] = [
      [0, options.length],
      [slot * turns, (slot + 1) * turns],
    ][this.pick(8)] ?? [at, at + 1];
    options.fill(this.pick(SPREAD), from, to);
  }

  /** Copies the region onto another, often just beside it, so that what works in one place can move or multiply. */
  private transplant(plan: Plan, strategy: Strategy): void {
    const { region, rules, size } = this;
    const { setup } = this;
    const { layout } = setup;
    const sources = region.slice(0, size);
    const [start, ranks] = [plan.start.slice(), strategy.ranks.slice()];
    this.chooseRegion(this.pick(2) === 0 ? region[this.pick(Math.min(size, 5))] : this.pick(layout.nodes), size);
    for (let at = 0; at < Math.min(size, this.size); at++) {
      for (let field = 0; field < Math.min(cellCount(setup, region[at]), cellCount(setup, sources[at])); field++)
        this.setField(plan, region[at], field, start[firstCell(setup, sources[at]) + field]);
      for (let rule = 0; rule < rules; rule++)
        strategy.ranks[region[at] * rules + rule] = ranks[sources[at] * rules + rule];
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

  /** A stretch of the tour, from a place in it. */
  private chooseRun(first: number, wanted: number, direction: number): void {
    const { region, distances } = this;
    for (let at = 0; at < this.size; at++) distances[region[at]] = -1;
    this.size = Math.min(wanted, region.length);
    for (let at = 0; at < this.size; at++) {
      region[at] = this.tour[(first + direction * at + region.length) % region.length];
      distances[region[at]] = at;
    }
  }

  private wrapField(plan: Plan, slot: number, field: number, value: number): void {
    if (field >= cellCount(this.setup, slot)) return;
    const low = this.valueAt(slot, field, 0);
    const span = this.valueAt(slot, field, 1) - low + 1;
    this.setField(plan, slot, field, low + ((((value - low) % span) + span) % span));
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

  private share(extreme: boolean): number {
    return extreme ? this.pick(2) : this.random.unit();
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
