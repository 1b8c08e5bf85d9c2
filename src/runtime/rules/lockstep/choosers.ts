import type { CoppiceError } from "../../../errors.js";
import type { Machine } from "../../../model/machine.js";
import type { ParamValues } from "../../../model/params.js";
import type { NodePolicy } from "../../../model/policy.js";
import { slotName } from "../../../model/states.js";
import type { ChosenPolicy } from "../../definitions.js";
import { Offers } from "../offers.js";
import { policyFault, policyParams } from "../policy-context.js";
import type { LockstepMemory, RunSegment } from "../segment.js";
import { type Board, CHANGES, CHOSEN, LEAST_HASH, PICKED } from "./board.js";
import { Draw } from "./draw.js";
import type { Frontier } from "./frontier.js";

/** What a chooser works with. */
export interface ChooserContext {
  readonly machine: Machine;
  readonly policy: ChosenPolicy;
  readonly segment: RunSegment;
  readonly memory: LockstepMemory;
  readonly shard: number;
  readonly board: Board;
  readonly frontier: Frontier;
}

/** Picks a step's movers in two halves, with a barrier between them. */
export interface Chooser {
  /** Whether the same state always gets the same choice, so that a repeated state is a livelock. */
  readonly memoryless: boolean;
  /** The first `count` are this shard's movers, once `agree` has returned. */
  readonly chosen: Int32Array;
  readonly count: number;
  /** Called before the frontier is refreshed. */
  noteChanges?(): void;
  propose(step: number): void;
  /** Returns how many nodes move in all shards together. */
  agree(): number;
}

function adjacentPair(
  { machine: { setup, protocol }, policy }: ChooserContext,
  step: number,
  one: number,
  other: number,
): CoppiceError {
  const pair = `chose the adjacent nodes ${slotName(setup, one)} and ${slotName(setup, other)}`;
  return policyFault(policy, step, `${pair}, which ${protocol.name} forbids (--allow-adjacent lifts that)`);
}

function excludes({ machine, segment }: ChooserContext): boolean {
  return machine.protocol.exclusive && !segment.allowAdjacent;
}

/** For a policy of node scope: each shard draws its own nodes. */
export class DrawingChooser implements Chooser {
  readonly memoryless: boolean;
  readonly chosen: Int32Array;
  count = 0;
  private readonly context: ChooserContext;
  private readonly draw: Draw;
  private readonly checksPairs: boolean;
  private least = 0;
  private leastHash = 0;

  constructor(context: ChooserContext, definition: NodePolicy<ParamValues>) {
    const { setup } = context.machine;
    const probability = definition.probability(policyParams(context.policy, setup));
    if (!(probability >= 0 && probability <= 1))
      throw policyFault(context.policy, 1, `gave the probability ${probability}`);
    this.context = context;
    this.draw = new Draw(setup.layout, context.memory.enabled, definition.yields, probability, setup.seed);
    this.memoryless = probability === 1 && definition.yields === "never";
    this.checksPairs = definition.yields === "never" && excludes(context);
    this.chosen = new Int32Array(context.frontier.list.length);
  }

  propose(step: number): void {
    const { draw, chosen } = this;
    const { frontier, board } = this.context;
    frontier.prune();
    draw.begin(step);
    const { list, listed } = frontier;
    let count = 0;
    for (let at = 0; at < listed; at++) if (draw.moves(list[at], draw.hash(list[at]))) chosen[count++] = list[at];
    this.count = count;
    if (this.checksPairs) this.refusePairs(step);
    if (count === 0) this.findLeast();
    board.post(CHOSEN, count);
  }

  agree(): number {
    const { board } = this.context;
    const total = board.sum(CHOSEN);
    if (total > 0) return total;
    if (board.least(LEAST_HASH) === this.leastHash) this.chosen[this.count++] = this.least;
    return 1;
  }

  private refusePairs(step: number): void {
    for (const slot of this.chosen.subarray(0, this.count)) {
      const neighbor = this.draw.movingNeighbor(slot);
      if (neighbor >= 0) throw adjacentPair(this.context, step, slot, neighbor);
    }
  }

  private findLeast(): void {
    const { list, listed } = this.context.frontier;
    this.leastHash = Number.POSITIVE_INFINITY;
    for (let at = 0; at < listed; at++) {
      const hash = this.draw.hash(list[at]);
      if (hash > this.leastHash) continue;
      this.leastHash = hash;
      this.least = list[at];
    }
    this.context.board.post(LEAST_HASH, this.leastHash);
  }
}

/** For a policy of graph scope: the first shard asks it, and every shard carries out its part of the answer. */
export class AskingChooser implements Chooser {
  readonly memoryless = false;
  readonly chosen: Int32Array;
  count = 0;
  private readonly context: ChooserContext;
  private readonly offers: Offers | undefined;
  private lastChoice = new Set<number>();

  constructor(context: ChooserContext) {
    const { machine, policy, shard, frontier } = context;
    this.context = context;
    this.offers = shard === 0 ? new Offers(machine, policy, 0, machine.setup.layout.nodes) : undefined;
    this.chosen = new Int32Array(frontier.list.length);
  }

  noteChanges(): void {
    const { frontier, memory, segment, shard, board } = this.context;
    const first = segment.sharded.bounds[shard];
    for (let at = 0; at < frontier.staleCount; at++) memory.changes[first + at] = frontier.stale[at];
    board.post(CHANGES, frontier.staleCount);
  }

  propose(step: number): void {
    const { offers, context } = this;
    if (!offers) return;
    const { offsets, targets, slots } = context.machine.setup.layout;
    for (const slot of this.lastChoice) offers.moved(slot);
    for (const node of this.changedNodes()) offers.update(slots[node], context.memory.enabled[slots[node]] === 1);
    this.lastChoice = offers.pickSet(step);
    let picked = 0;
    for (const slot of this.lastChoice) {
      context.memory.choice[picked++] = slot;
      if (context.machine.protocol.chooses) context.memory.options[slot] = offers.askOption?.(slot, step) ?? -1;
      for (let edge = offsets[slot]; excludes(context) && edge < offsets[slot + 1]; edge++) {
        if (this.lastChoice.has(targets[edge])) throw adjacentPair(context, step, slot, targets[edge]);
      }
    }
    context.board.post(PICKED, picked);
  }

  agree(): number {
    const { board, memory, segment, shard } = this.context;
    const { bounds } = segment.sharded;
    const picked = board.of(0, PICKED);
    this.count = 0;
    for (let at = 0; at < picked; at++) {
      const slot = memory.choice[at];
      if (slot >= bounds[shard] && slot < bounds[shard + 1]) this.chosen[this.count++] = slot;
    }
    return picked;
  }

  /** In node order, so that the policy hears the same on any number of workers. */
  private changedNodes(): number[] {
    const { board, memory, segment } = this.context;
    const { bounds, setup } = segment.sharded;
    const nodes: number[] = [];
    for (let shard = 0; shard < bounds.length - 1; shard++) {
      const end = bounds[shard] + board.of(shard, CHANGES);
      for (let at = bounds[shard]; at < end; at++) nodes.push(setup.layout.order[memory.changes[at]]);
    }
    return nodes.sort((one, other) => one - other);
  }
}
