import { CoppiceError, locatedMessageOf } from "../errors.js";
import { nodeName } from "../graph/names.js";
import type { Evaluator } from "./machine-types.js";
import { noSuchPort } from "./move-checks.js";
import type { System } from "./node-view.js";
import type { OutputValue, Protocol } from "./protocol.js";
import { kindOf, refuseOthers, Slip, shareOf } from "./slip.js";

type Test = (node: unknown, index: number) => boolean;

/** A number that depends on nothing but what one node sees, so that a host may remember it. */
export type Share = (node: unknown) => number;

/** What the hosts' systems can do beyond what a protocol's author is offered. */
export interface HostedSystem<Node = unknown> extends System<Node> {
  $sum(share: Share): number;
}

/** Counts that a host keeps current, which saves a legitimacy test its pass over all nodes. */
export interface Census {
  readonly enabled: number;
  readonly tally: number;
}

/** A machine's current state, seen whole. */
export class MachineSystem implements HostedSystem {
  readonly params: unknown;
  readonly nodes: number;

  constructor(
    private readonly machine: Evaluator,
    private readonly census?: Partial<Census>,
  ) {
    this.params = machine.params;
    this.nodes = machine.setup.layout.nodes;
  }

  get enabled(): number {
    if (this.census?.enabled !== undefined) return this.census.enabled;
    let enabled = 0;
    for (let slot = 0; slot < this.nodes; slot++) if (this.machine.isEnabled(slot)) enabled++;
    return enabled;
  }

  get tally(): number {
    if (this.census?.tally !== undefined) return this.census.tally;
    let tally = 0;
    for (let slot = 0; slot < this.nodes; slot++) tally += tallyAt(this.machine, slot);
    return tally;
  }

  node(index: number): unknown {
    const slot = this.machine.setup.layout.slots[index];
    if (slot === undefined) throw new RangeError(`there is no node number ${index}`);
    return this.machine.view(slot);
  }

  name(index: number): string {
    return nodeName(this.machine.setup.graph, index);
  }

  neighbor(index: number, port: number): number {
    const { offsets, targets } = this.machine.setup.graph;
    if (!(Number.isInteger(port) && port >= 0 && offsets[index] + port < offsets[index + 1])) noSuchPort(port);
    return targets[offsets[index] + port];
  }

  every(test: Test): boolean {
    const { layout, faulty } = this.machine.setup;
    const { order } = layout;
    for (let slot = 0; slot < this.nodes; slot++)
      if (!faulty?.[slot] && !passes(test(this.machine.view(slot), order[slot]))) return false;
    return true;
  }

  count(test: Test): number {
    return this.passing(test).length;
  }

  names(test: Test): string[] {
    return this.passing(test)
      .sort((one, other) => one - other)
      .map((index) => this.name(index));
  }

  $sum(share: Share): number {
    const { faulty } = this.machine.setup;
    let sum = 0;
    for (let slot = 0; slot < this.nodes; slot++) if (!faulty?.[slot]) sum += share(this.machine.view(slot));
    return sum;
  }

  private passing(test: Test): number[] {
    const { layout, faulty } = this.machine.setup;
    const { order } = layout;
    const indices: number[] = [];
    for (let slot = 0; slot < this.nodes; slot++)
      if (!faulty?.[slot] && passes(test(this.machine.view(slot), order[slot]))) indices.push(order[slot]);
    return indices;
  }
}

refuseOthers(MachineSystem, "system", ["params", "nodes", "machine", "census"]);

/** A test of one node may give a number or null, as a flag or a pointer does. Anything else is a slip. */
export function passes(answer: unknown): boolean {
  if (typeof answer === "boolean") return answer;
  if (typeof answer === "number" || answer === null) return Boolean(answer);
  throw new Slip(`the test given to every, count or names must return true or false, not ${kindOf(answer)}`);
}

/** A promise or a list would pass for true, whatever it holds. */
function truthOf(protocol: Protocol, condition: string, answer: unknown): boolean {
  if (typeof answer === "boolean") return answer;
  if (answer === 0 || answer === 1) return answer === 1;
  const problem = `${condition} must return true or false, not ${kindOf(answer)}`;
  throw new CoppiceError("BAD_DEFINITION", `protocol ${protocol.name}: ${problem}`);
}

/** Asks one of a protocol's conditions. Its invariants count as part of its property. */
export function holds(
  protocol: Protocol,
  condition: "legitimate" | "property" | "mayStart",
  system: System<unknown>,
): boolean {
  if (condition === "legitimate") return truthOf(protocol, condition, protocol.legitimate(system));
  if (condition === "property") return firstBroken(protocol, system) === undefined;
  return !protocol.mayStart || truthOf(protocol, condition, protocol.mayStart(system));
}

/** What a legitimate state lacks: `property`, or the name of an invariant. */
export function firstBroken(protocol: Protocol, system: System<unknown>): string | undefined {
  const { invariants } = protocol;
  for (const name in invariants) if (!truthOf(protocol, `the invariant ${name}`, invariants[name](system))) return name;
  return !protocol.property || truthOf(protocol, "property", protocol.property(system)) ? undefined : "property";
}

export function hasProperty({ property, invariants }: Protocol): boolean {
  return property !== undefined || Object.keys(invariants).length > 0;
}

export function tallyAt(machine: Evaluator, slot: number): number {
  return machine.setup.faulty?.[slot] ? 0 : shareOf("tally", machine.protocol.tally?.(machine.view(slot)));
}

/** The number of enabled nodes, and the protocol's own metrics. */
export function metricsOf({ metrics }: Protocol, system: System<unknown>): Record<string, number> {
  const values: Record<string, number> = { enabled: system.enabled };
  for (const name in metrics) {
    values[name] = metrics[name](system);
    if (!Number.isFinite(values[name]))
      throw new Slip(`the metric ${name} must be a number, not ${kindOf(values[name])}`);
  }
  return values;
}

/** Whether a segment ends in this state: the first that is legitimate or, in one `beyond` that, the first that is not all it should be. */
export function endsSegment(protocol: Protocol, system: System<unknown>, beyond: boolean): boolean {
  const isLegitimate = holds(protocol, "legitimate", system);
  return beyond ? !(isLegitimate && holds(protocol, "property", system)) : isLegitimate;
}

export function isOutputValue(value: unknown): value is OutputValue {
  return value === null || ["string", "number", "boolean"].includes(typeof value);
}

export function outputsOf(machine: Evaluator): Record<string, OutputValue> {
  const { protocol } = machine;
  const system = new MachineSystem(machine);
  const outputs: Record<string, OutputValue> = {};
  for (const [name, read] of Object.entries(protocol.outputs)) {
    try {
      outputs[name] = read(system) ?? null;
    } catch (cause) {
      const message = `protocol ${protocol.name} failed in its output ${name}: ${locatedMessageOf(cause)}`;
      throw new CoppiceError("PROTOCOL_FAULT", message, { cause });
    }
    if (isOutputValue(outputs[name])) continue;
    throw new CoppiceError(
      "PROTOCOL_FAULT",
      `protocol ${protocol.name}: the output ${name} must be a string, a number, a boolean or null`,
    );
  }
  return outputs;
}
