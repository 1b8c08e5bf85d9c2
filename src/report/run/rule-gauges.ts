import type { Machine } from "../../model/machine.js";
import { type NamedState, nameState } from "../../model/states.js";

/** What the curves of a rule protocol plot. A reading looks again only at the nodes that moved, and their neighbours. */
export class RuleGauges {
  /** The fields that hold one number. */
  readonly fields: readonly string[];
  private readonly machine: Machine;
  private readonly columns: readonly Float64Array[];
  private readonly isEnabled: Uint8Array;
  /** By node: the last reading for which it was noted as moved, and the last for which it was evaluated. */
  private readonly movedAt: Uint32Array;
  private readonly seenAt: Uint32Array;
  private readonly moved: number[] = [];
  private reading = 1;
  private count = 0;

  constructor(machine: Machine) {
    const { setup, state } = machine;
    const { nodes } = setup.graph;
    const first = nameState(setup, 0, state);
    this.machine = machine;
    this.fields = Object.keys(first).filter((name) => typeof first[name] === "number");
    this.columns = this.fields.map(() => new Float64Array(nodes));
    this.isEnabled = new Uint8Array(nodes);
    this.movedAt = new Uint32Array(nodes);
    this.seenAt = new Uint32Array(nodes);
    for (let node = 0; node < nodes; node++) this.changed(node, nameState(setup, node, state));
  }

  get enabled(): number {
    const { offsets, targets } = this.machine.setup.graph;
    for (const node of this.moved) {
      this.evaluate(node);
      for (let edge = offsets[node]; edge < offsets[node + 1]; edge++) this.evaluate(targets[edge]);
    }
    this.moved.length = 0;
    this.reading++;
    return this.count;
  }

  changed(node: number, state: NamedState): void {
    const { fields, columns, movedAt, reading } = this;
    for (let field = 0; field < fields.length; field++) columns[field][node] = state[fields[field]] as number;
    if (movedAt[node] !== reading) this.moved.push(node);
    movedAt[node] = reading;
  }

  /** The enabled nodes, and then each field's highest value and its mean. */
  read(): number[] {
    return [this.enabled, ...this.columns.flatMap(highestAndMean)];
  }

  private evaluate(node: number): void {
    if (this.seenAt[node] === this.reading) return;
    this.seenAt[node] = this.reading;
    const now = this.machine.isEnabled(node) ? 1 : 0;
    this.count += now - this.isEnabled[node];
    this.isEnabled[node] = now;
  }
}

function highestAndMean(column: Float64Array): number[] {
  let [highest, sum] = [Number.NEGATIVE_INFINITY, 0];
  for (let node = 0; node < column.length; node++) {
    sum += column[node];
    if (column[node] > highest) highest = column[node];
  }
  return [highest, sum / column.length];
}
