import { CoppiceError, locatedMessageOf } from "../../errors.js";
import { cellCount, copyCells, firstCell } from "../../model/cells.js";
import { readField, type Value } from "../../model/fields.js";
import { DISABLED, type Machine } from "../../model/machine.js";
import { type ParamValues, resolveParams } from "../../model/params.js";
import type { PolicyContext } from "../../model/policy.js";
import { guarded, protocolFault } from "../../model/protocol-fault.js";
import { type Setup, sizeOf } from "../../model/setup.js";
import { refuseOthers, strictCopy } from "../../model/slip.js";
import { slotName } from "../../model/states.js";
import { Random } from "../../random.js";
import type { ChosenPolicy } from "../definitions.js";

export function policyParams({ definition, params }: ChosenPolicy, setup: Setup): ParamValues {
  const unused = Object.keys(definition.params).length + Object.keys(params).length === 0;
  const owner = `policy ${definition.name}`;
  return strictCopy("params", unused ? params : resolveParams(owner, definition.params, params, sizeOf(setup.layout)));
}

export function policyFault(
  { definition }: ChosenPolicy<{ name: string }>,
  step: number,
  what: string,
  cause?: unknown,
): CoppiceError {
  const why = cause === undefined ? "" : `: ${locatedMessageOf(cause)}`;
  return new CoppiceError("POLICY_FAULT", `policy ${definition.name}, at step ${step}, ${what}${why}`, { cause });
}

/** Whether the policy's nodes are slots, for speed, rather than indices in node order. */
export function takesSlots({ definition }: ChosenPolicy): boolean {
  return definition.scope === "shard" && (definition.lazy === true || definition.renumbered === true);
}

function noSuchNode(node: number): never {
  throw new RangeError(`there is no node ${node}`);
}

/** A policy's view of a machine. Hot methods compare their switches, since V8 tests a field for truth case by case. */
export class MachineContext implements PolicyContext<ParamValues> {
  readonly params: ParamValues;
  readonly nodes: number;
  readonly size: number;
  readonly chooses: boolean;
  readonly random: Random;
  private readonly machine: Machine;
  private readonly bySlot: boolean;
  private readonly isOneCell: boolean;
  private readonly order: Int32Array;
  private readonly slots: Int32Array;
  private readonly offsets: Int32Array;
  private readonly targets: Int32Array;
  /** The states that `lookAhead` must put back. */
  private readonly saved: number[] = [];
  /** Parallel to the state: what each node's last look ahead gave it. */
  private ahead: Int32Array | undefined = undefined;
  private depth = 0;

  constructor(machine: Machine, policy: ChosenPolicy, shard: number, size: number) {
    const { layout, seed } = machine.setup;
    this.params = policyParams(policy, machine.setup);
    this.nodes = layout.nodes;
    this.size = size;
    this.chooses = machine.protocol.chooses;
    this.random = new Random(seed, `policy ${shard}`);
    this.machine = machine;
    this.bySlot = takesSlots(policy);
    this.isOneCell = machine.setup.mostCells === 1 && machine.setup.portWidth === 0;
    this.order = layout.order;
    this.slots = layout.slots;
    ({ offsets: this.offsets, targets: this.targets } = this.bySlot ? layout : machine.setup.graph);
  }

  index(node: number): number {
    return this.bySlot === true ? this.order[node] : node;
  }

  nodeAt(index: number): number {
    return this.bySlot === true ? this.slots[index] : index;
  }

  name(node: number): string {
    return slotName(this.machine.setup, this.slotOf(node));
  }

  degree(node: number): number {
    if (!(node >= 0 && node < this.nodes)) noSuchNode(node);
    return this.offsets[node + 1] - this.offsets[node];
  }

  neighbor(node: number, port: number): number {
    const edge = this.offsets[node] + port;
    if (!(port >>> 0 === port && edge < this.offsets[node + 1]))
      throw new RangeError(`node ${this.name(node)} has no port ${port}`);
    return this.targets[edge];
  }

  options(node: number): number {
    const { machine } = this;
    const slot = this.slotOf(node);
    if (machine.protocol.chooses) return guarded(machine, () => machine.optionsOf(slot)).length;
    return this.evaluate(slot) === DISABLED ? 0 : 1;
  }

  rule(node: number, option?: number): string | undefined {
    const rule = option === undefined ? this.evaluate(this.slotOf(node)) : this.evaluateOption(node, option);
    return rule === DISABLED ? undefined : this.machine.protocol.rules[rule];
  }

  field<Read extends Value | Value[]>(node: number, name: string): Read {
    const { protocol, state, setup } = this.machine;
    const field = setup.fields.find((each) => each.name === name);
    if (!field) throw new RangeError(`${protocol.name} has no field ${name}`);
    return readField(setup, field, this.degree(node), state, firstCell(setup, this.slotOf(node))) as Read;
  }

  potential(node: number): number {
    const { machine } = this;
    const slot = this.slotOf(node);
    if (machine.protocol.potential === undefined) return this.evaluate(slot) === DISABLED ? 0 : 1;
    try {
      return machine.potential(slot);
    } catch (cause) {
      throw protocolFault(machine, cause);
    }
  }

  lookAhead<Result>(node: number, inspect: () => Result, option?: number): Result {
    const { pending, setup, state } = this.machine;
    const slot = this.slotOf(node);
    const rule = option === undefined ? this.evaluate(slot) : this.evaluateOption(node, option);
    if (rule === DISABLED) throw new RangeError(`node ${this.name(node)} has no move to look ahead to`);
    if (this.ahead === undefined) this.ahead = new Int32Array(state.length);
    if (this.isOneCell === true) this.ahead[slot] = pending[0];
    else copyCells(pending, 0, this.ahead, firstCell(setup, slot), cellCount(setup, slot));
    return this.lookAgain(node, inspect);
  }

  lookAgain<Result>(node: number, inspect: () => Result): Result {
    const { state } = this.machine;
    const { ahead } = this;
    if (ahead === undefined) throw new RangeError("lookAgain repeats a lookAhead, and there has been none");
    const slot = this.slotOf(node);
    if (this.isOneCell === false) return this.lookAtCells(slot, ahead, inspect);
    const saved = state[slot];
    state[slot] = ahead[slot];
    try {
      return inspect();
    } finally {
      state[slot] = saved;
    }
  }

  private lookAtCells<Result>(slot: number, ahead: Int32Array, inspect: () => Result): Result {
    const { state, setup } = this.machine;
    const { saved, depth } = this;
    const at = firstCell(setup, slot);
    const count = cellCount(setup, slot);
    for (let cell = 0; cell < count; cell++) {
      saved[depth + cell] = state[at + cell];
      state[at + cell] = ahead[at + cell];
    }
    this.depth = depth + count;
    try {
      return inspect();
    } finally {
      this.depth = depth;
      for (let cell = 0; cell < count; cell++) state[at + cell] = saved[depth + cell];
    }
  }

  private evaluateOption(node: number, option: number): number {
    const { machine } = this;
    const slot = this.slotOf(node);
    const choices = guarded(machine, () => machine.optionsOf(slot))[option];
    if (!choices) throw new RangeError(`node ${this.name(node)} has no option ${option}`);
    return machine.choices.with(slot, choices, () => this.evaluate(slot));
  }

  private slotOf(node: number): number {
    if (!(node >= 0 && node < this.nodes)) noSuchNode(node);
    return this.bySlot === true ? node : this.slots[node];
  }

  private evaluate(slot: number): number {
    try {
      return this.machine.evaluate(slot);
    } catch (cause) {
      throw protocolFault(this.machine, cause);
    }
  }
}

const MEMBERS =
  "params nodes size chooses random machine bySlot isOneCell order slots offsets targets saved ahead depth prefetch canReorder";
refuseOthers(MachineContext, "a policy's system", MEMBERS.split(" "));
