import { degreeOf } from "../../../graph/graph.js";
import { createMachine, type Machine } from "../../../model/machine.js";
import type { Protocol } from "../../../model/protocol.js";
import type { Setup } from "../../../model/setup.js";
import { type Census, holds, MachineSystem, passes } from "../../../model/system.js";
import type { DaemonName } from "../options.js";
import { stepsUnder } from "./daemon.js";
import { Moves } from "./moves.js";
import { Numbering } from "./numbering.js";
import type { Lister, Steps } from "./steps.js";

/** `every` starts with the nodes that see least, so that a failure answers for as many states as it can. */
class NearSightedSystem extends MachineSystem {
  readonly #visits: readonly number[];

  constructor(machine: Machine, census: Census, sights: Int32Array) {
    super(machine, census);
    const { layout } = machine.setup;
    const slots = [...sights.keys()].sort((a, b) => sights[a] - sights[b] || degreeOf(layout, a) - degreeOf(layout, b));
    this.#visits = slots.map((slot) => layout.order[slot]);
  }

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
  private readonly uncounted: MachineSystem;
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
    this.system = new NearSightedSystem(watched, this, sights);
    this.uncounted = new MachineSystem(watched);
  }

  get enabled(): number {
    this.reach = this.system.nodes - 1;
    return this.moves.enabledIn(this.tested);
  }

  get tally(): number {
    return this.uncounted.tally;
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
