import { degreeOf } from "../../../graph/graph.js";
import { createMachine, type Machine } from "../../../model/machine.js";
import type { Protocol } from "../../../model/protocol.js";
import type { Setup } from "../../../model/setup.js";
import { shareOf } from "../../../model/slip.js";
import { type Census, holds, MachineSystem, passes, type Share } from "../../../model/system.js";
import type { DaemonName } from "../options.js";
import { stepsUnder } from "./daemon.js";
import { Moves } from "./moves.js";
import { Numbering } from "./numbering.js";
import type { Lister, Steps } from "./steps.js";

/** A system that spares a check what work it can. */
class CheckedSystem extends MachineSystem {
  readonly #visits: readonly number[];
  readonly #space: StateSpace;

  constructor(machine: Machine, space: StateSpace, sights: Int32Array) {
    super(machine, space);
    const { layout } = machine.setup;
    const slots = [...sights.keys()].sort((a, b) => sights[a] - sights[b] || degreeOf(layout, a) - degreeOf(layout, b));
    this.#visits = slots.map((slot) => layout.order[slot]);
    this.#space = space;
  }

  override $sum(share: Share): number {
    return this.#space.sum(share);
  }

  /** It starts with the nodes that see least, so that a failure answers for as many states as it can. */
  override every(test: (node: unknown, index: number) => boolean): boolean {
    for (const index of this.#visits) if (!passes(test(this.node(index), index))) return false;
    return true;
  }
}

/** A protocol under a daemon, as a graph whose vertices are the numbers of its states. */
export class StateSpace implements Census {
  readonly machine: Machine;
  readonly numbering: Numbering;
  readonly moves: Moves;
  readonly steps: Lister;
  private readonly system: MachineSystem;
  /** For each function that has been summed: its value by the key of a neighbourhood, or NaN until that is known. */
  private readonly shares = new Map<Share, Float64Array>();
  private readonly tallyOf: Share;
  /** The state under test, and the last node whose fields the test can have read. */
  private tested = 0;
  private reach = 0;

  constructor(protocol: Protocol, setup: Setup, policy: DaemonName) {
    const { offsets, targets } = setup.layout;
    this.numbering = new Numbering(setup);
    const machine = createMachine(protocol, setup, this.numbering.values);
    this.machine = machine;
    this.moves = new Moves(machine, this.numbering);
    this.steps = stepsUnder(policy, this.moves, setup.layout, this.numbering.states);
    const sights = offsets.subarray(1).map((end, slot) => Math.max(slot, ...targets.subarray(offsets[slot], end)));
    const view = (slot: number): unknown => {
      this.reach = Math.max(this.reach, sights[slot]);
      return machine.view(slot);
    };
    const watched: Machine = Object.create(machine, { view: { value: view } });
    this.system = new CheckedSystem(watched, this, sights);
    this.tallyOf = (node: unknown): number => shareOf("tally", protocol.tally?.(node));
  }

  get enabled(): number {
    this.reach = this.system.nodes - 1;
    return this.moves.enabledIn(this.tested);
  }

  get tally(): number {
    return this.sum(this.tallyOf);
  }

  sum(share: Share): number {
    const { split, rowLength, low, high, keys } = this.moves.neighborhoods;
    let shares = this.shares.get(share);
    if (!shares) {
      shares = new Float64Array(keys).fill(Number.NaN);
      this.shares.set(share, shares);
    }
    const { tested } = this;
    const { nodes } = this.system;
    const upper = (tested / split) | 0;
    const [lowRow, highRow] = [(tested - upper * split) * rowLength, upper * rowLength];
    this.reach = nodes - 1;
    let sum = 0;
    for (let slot = 0; slot < nodes; slot++) {
      const key = low[lowRow + slot] + high[highRow + slot];
      // A hub's one key stands for all its neighbourhoods.
      if (key < nodes || Number.isNaN(shares[key])) shares[key] = share(this.machine.view(slot));
      sum += shares[key];
    }
    return sum;
  }

  /** The list lasts until the next call of any method. */
  stepsFrom(state: number): Steps {
    const { list, targets, movers } = this.steps;
    return { count: list(state), targets, movers };
  }

  isLegitimate(state: number): boolean {
    return holds(this.machine.protocol, "legitimate", this.systemIn(state));
  }

  /** The first later state that differs in a node that the last test saw. Those before it would get the same answer. */
  nextUnlike(): number {
    const stride = this.numbering.strides[this.reach];
    return this.tested - (this.tested % stride) + stride;
  }

  isStart(state: number): boolean {
    const { protocol } = this.machine;
    return !protocol.mayStart || holds(protocol, "mayStart", this.systemIn(state));
  }

  hasProperty(state: number): boolean {
    return holds(this.machine.protocol, "property", this.systemIn(state));
  }

  private systemIn(state: number): MachineSystem {
    this.tested = state;
    this.reach = 0;
    this.numbering.load(state);
    return this.system;
  }
}
