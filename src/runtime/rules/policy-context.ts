import { CoppiceError, locatedMessageOf } from "../../errors.js";
import { degreeOf } from "../../graph/graph.js";
import { DISABLED, type Machine } from "../../model/machine.js";
import { type ParamValues, resolveParams } from "../../model/params.js";
import type { PolicyContext } from "../../model/policy.js";
import { protocolFault } from "../../model/protocol-fault.js";
import { NO_PORT, type Setup, sizeOf } from "../../model/setup.js";
import { slotName } from "../../model/states.js";
import { Random } from "../../random.js";
import type { ChosenPolicy } from "./definitions.js";

export function policyParams({ definition, params }: ChosenPolicy, setup: Setup): ParamValues {
  const unused = Object.keys(definition.params).length + Object.keys(params).length === 0;
  return unused ? params : resolveParams(`policy ${definition.name}`, definition.params, params, sizeOf(setup.layout));
}

export function policyFault({ definition }: ChosenPolicy, step: number, what: string, cause?: unknown): CoppiceError {
  const why = cause === undefined ? "" : `: ${locatedMessageOf(cause)}`;
  return new CoppiceError("POLICY_FAULT", `policy ${definition.name}, at step ${step}, ${what}${why}`, { cause });
}

/** A policy's view of a machine. A lazy policy's nodes are slots, for speed; any other's are indices in node order. */
export class MachineContext implements PolicyContext<ParamValues> {
  readonly params: ParamValues;
  readonly nodes: number;
  readonly size: number;
  readonly random: Random;
  private readonly machine: Machine;
  private readonly lazy: boolean;
  private readonly order: Int32Array;
  private readonly slots: Int32Array;
  private readonly offsets: Int32Array;
  private readonly targets: Int32Array;
  /** The states that `lookAhead` must put back. */
  private readonly saved: number[] = [];

  constructor(machine: Machine, policy: ChosenPolicy, shard: number, size: number) {
    const { layout, seed } = machine.setup;
    this.params = policyParams(policy, machine.setup);
    this.nodes = layout.nodes;
    this.size = size;
    this.random = new Random(seed, `policy ${shard}`);
    this.machine = machine;
    this.lazy = policy.definition.lazy === true;
    this.order = layout.order;
    this.slots = layout.slots;
    this.offsets = layout.offsets;
    this.targets = layout.targets;
  }

  index(node: number): number {
    return this.lazy ? this.order[node] : node;
  }

  nodeAt(index: number): number {
    return this.lazy ? this.slots[index] : index;
  }

  name(node: number): string {
    return slotName(this.machine.setup, this.slotOf(node));
  }

  degree(node: number): number {
    return degreeOf(this.machine.setup.layout, this.slotOf(node));
  }

  neighbor(node: number, port: number): number {
    const slot = this.slotOf(node);
    const edge = this.offsets[slot] + port;
    if (!(port >= 0 && edge < this.offsets[slot + 1]))
      throw new RangeError(`node ${this.name(node)} has no port ${port}`);
    return this.lazy ? this.targets[edge] : this.order[this.targets[edge]];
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
    const first = slot * pending.length;
    for (let field = 0; field < pending.length; field++) {
      this.saved.push(state[first + field]);
      state[first + field] = pending[field];
    }
    try {
      return inspect();
    } finally {
      for (let field = pending.length - 1; field >= 0; field--) state[first + field] = this.saved.pop() as number;
    }
  }

  private slotOf(node: number): number {
    const slot = this.slots[node];
    if (slot === undefined) throw new RangeError(`there is no node ${node}`);
    return this.lazy ? node : slot;
  }

  private evaluate(slot: number): number {
    try {
      return this.machine.evaluate(slot);
    } catch (cause) {
      throw protocolFault(this.machine, cause);
    }
  }
}
