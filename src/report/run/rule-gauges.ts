import { firstCell } from "../../model/cells.js";
import type { Machine } from "../../model/machine.js";
import { type NamedState, nameState } from "../../model/states.js";

const AHEAD = 64;

/** What the curves of a rule protocol plot. A reading looks again only at the nodes that moved, and their neighbours. */
export class RuleGauges {
  /** The fields that hold one number. */
  readonly fields: readonly string[];
  /** Only keeps the reads ahead from being optimized away. */
  fetched = 0;
  private readonly machine: Machine;
  private readonly columns: readonly Float64Array[];
  private readonly isEnabled: Uint8Array;
  /** By node: whether it has moved since the last reading, and whether it is to be evaluated again. */
  private readonly moved: Uint8Array;
  private readonly stale: Uint8Array;
  /** By node: whether its last evaluation read a neighbour. If not, only its own move can change it. */
  private readonly heeds: Uint8Array;
  private readonly listed: Int32Array;
  private count = 0;

  constructor(machine: Machine) {
    const { setup, state } = machine;
    const { nodes } = setup.graph;
    const first = nameState(setup, 0, state);
    this.machine = machine;
    this.fields = Object.keys(first).filter((name) => typeof first[name] === "number");
    this.columns = this.fields.map(() => new Float64Array(nodes));
    this.isEnabled = new Uint8Array(nodes);
    this.moved = new Uint8Array(nodes);
    this.stale = new Uint8Array(nodes);
    this.heeds = new Uint8Array(nodes);
    this.listed = new Int32Array(nodes);
    for (let node = 0; node < nodes; node++) this.changed(node, nameState(setup, node, state));
  }

  /** Most of the time would go on cache misses, so it takes the nodes in order, and fetches ahead for a few at once. */
  get enabled(): number {
    const { machine, moved, stale, heeds, isEnabled, listed } = this;
    const { offsets, targets } = machine.setup.graph;
    for (let at = 0, count = takeMarked(moved, moved, listed); at < count; at++) {
      const node = listed[at];
      stale[node] = 1;
      heeds[node] = 1;
      for (let edge = offsets[node]; edge < offsets[node + 1]; edge++) stale[targets[edge]] = 1;
    }
    for (let at = 0, count = takeMarked(stale, heeds, listed); at < count; at++) {
      if (at % AHEAD === 0) this.fetch(at, Math.min(count, at + AHEAD));
      const now = machine.isEnabled(listed[at]) ? 1 : 0;
      this.count += now - isEnabled[listed[at]];
      isEnabled[listed[at]] = now;
      heeds[listed[at]] = +machine.listened;
    }
    return this.count;
  }

  changed(node: number, state: NamedState): void {
    const { fields, columns } = this;
    for (let field = 0; field < fields.length; field++) columns[field][node] = state[fields[field]] as number;
    this.moved[node] = 1;
  }

  /** The enabled nodes, and then each field's highest value and its mean. */
  read(): number[] {
    return [this.enabled, ...this.columns.flatMap(highestAndMean)];
  }

  private fetch(from: number, to: number): void {
    const { setup, state } = this.machine;
    const { offsets, targets } = setup.graph;
    for (const node of this.listed.subarray(from, to))
      for (let edge = offsets[node]; edge < offsets[node + 1]; edge++)
        this.fetched ^= state[firstCell(setup, targets[edge])];
  }
}

/** Lists the marked nodes that are wanted, and returns how many. It clears all marks. */
function takeMarked(marks: Uint8Array, wanted: Uint8Array, into: Int32Array): number {
  let count = 0;
  for (let node = 0; node < marks.length; node++) {
    into[count] = node;
    count += marks[node] & wanted[node];
  }
  marks.fill(0);
  return count;
}

function highestAndMean(column: Float64Array): number[] {
  let highest = Number.NEGATIVE_INFINITY;
  let sum = 0;
  for (let node = 0; node < column.length; node++) {
    sum += column[node];
    if (column[node] > highest) highest = column[node];
  }
  return [highest, sum / column.length];
}
