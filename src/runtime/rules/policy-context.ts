import { CoppiceError, locatedMessageOf } from "../../errors.js";
import { DISABLED, type Machine } from "../../model/machine.js";
import { type ParamValues, resolveParams } from "../../model/params.js";
import type { PolicyContext } from "../../model/policy.js";
import { protocolFault } from "../../model/protocol-fault.js";
import { NO_PORT, type Setup, sizeOf } from "../../model/setup.js";
import { refuseOthers, strictCopy } from "../../model/slip.js";
import { slotName } from "../../model/states.js";
import { Random } from "../../random.js";
import type { ChosenPolicy } from "./definitions.js";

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

/** A policy's view of a machine. */
export class MachineContext implements PolicyContext<ParamValues> {
  readonly params: ParamValues;
  readonly nodes: number;
  readonly size: number;
  readonly random: Random;
  private readonly machine: Machine;
  private readonly bySlot: boolean;
  private readonly order: Int32Array;
  private readonly slots: Int32Array;
  private readonly offsets: Int32Array;
  private readonly targets: Int32Array;
  /** The states that `lookAhead` must put back. */
  private readonly saved: number[] = [];
  private depth = 0;

  constructor(machine: Machine, policy: ChosenPolicy, shard: number, size: number) {
    const { layout, seed } = machine.setup;
    this.params = policyParams(policy, machine.setup);
    this.nodes = layout.nodes;
    this.size = size;
    this.random = new Random(seed, `policy ${shard}`);
    this.machine = machine;
    this.bySlot = takesSlots(policy);
    this.order = layout.order;
    this.slots = layout.slots;
    ({ offsets: this.offsets, targets: this.targets } = this.bySlot ? layout : machine.setup.graph);
  }

  index(node: number): number {
    return this.bySlot ? this.order[node] : node;
  }

  nodeAt(index: number): number {
    return this.bySlot ? this.slots[index] : index;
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

  rule(node: number): string | undefined {
    const rule = this.evaluate(this.slotOf(node));
    return rule === DISABLED ? undefined : this.machine.protocol.rules[rule];
  }

  field(node: number, name: string): number | null {
    const { protocol, state, setup } = this.machine;
    const field = Object.keys(protocol.fields).indexOf(name);
    if (field < 0) throw new RangeError(`${protocol.name} has no field ${name}`);
    const value = state[this.slotOf(node) * setup.width + field];
    return protocol.fields[name] === "pointer" && value === NO_PORT ? null : value;
  }

  potential(node: number): number {
    const { machine } = this;
    const slot = this.slotOf(node);
    if (!machine.protocol.potential) return this.evaluate(slot) === DISABLED ? 0 : 1;
    try {
      return machine.potential(slot);
    } catch (cause) {
      throw protocolFault(machine, cause);
    }
  }

  lookAhead<Result>(node: number, inspect: () => Result): Result {
    const { state, pending } = this.machine;
    const slot = this.slotOf(node);
    if (this.evaluate(slot) === DISABLED) throw new RangeError(`node ${this.name(node)} has no move to look ahead to`);
    const width = pending.length;
    const { saved, depth } = this;
    for (let field = 0; field < width; field++) {
      saved[depth + field] = state[slot * width + field];
      state[slot * width + field] = pending[field];
    }
    this.depth = depth + width;
    try {
      return inspect();
    } finally {
      this.depth = depth;
      for (let field = 0; field < width; field++) state[slot * width + field] = saved[depth + field];
    }
  }

  private slotOf(node: number): number {
    if (!(node >= 0 && node < this.nodes)) noSuchNode(node);
    return this.bySlot ? node : this.slots[node];
  }

  private evaluate(slot: number): number {
    try {
      return this.machine.evaluate(slot);
    } catch (cause) {
      throw protocolFault(this.machine, cause);
    }
  }
}

const MEMBERS = "params nodes size random machine bySlot order slots offsets targets saved depth";
refuseOthers(MachineContext, "a policy's system", MEMBERS.split(" "));
