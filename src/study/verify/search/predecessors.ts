import { grown } from "../../../grown.js";
import type { Option } from "../../../model/choices.js";
import { createMachine, DISABLED, type Machine } from "../../../model/machine.js";
import type { Protocol } from "../../../model/protocol.js";
import type { Setup } from "../../../model/setup.js";
import { Numbering } from "../exhaustive/numbering.js";
import { localStates } from "../exhaustive/size.js";

const MOST_CODES = 256;
/** For one node: the combinations of its neighbours' codes. */
const MOST_CONTEXTS = 1 << 16;

function contextsOf(setup: Setup, slot: number): number {
  const { offsets, targets } = setup.layout;
  const neighbors = targets.subarray(offsets[slot], offsets[slot + 1]);
  return neighbors.reduce((product, other) => product * localStates(setup, other), 1);
}

/** Whether each node's moves are few enough to tabulate. */
export function canUndo(setup: Setup): boolean {
  const fits = (slot: number): boolean =>
    localStates(setup, slot) <= MOST_CODES && contextsOf(setup, slot) <= MOST_CONTEXTS;
  return setup.fields.every(({ kind }) => kind !== "real") && setup.layout.order.every((_, slot) => fits(slot));
}

/**
 * The moves that lead to a state, which is one code for each node. A node's moves are tabulated in a row for each
 * context that is met: whether each code is enabled, where each code's sources begin, and the sources.
 */
export class Predecessors {
  readonly machine: Machine;
  /** It holds the machine's state. */
  readonly numbering: Numbering;
  /** How many moves it has evaluated. */
  evaluations = 0;
  rows = new Int32Array(1 << 10);
  private length = 1;
  /** By slot and context: where the row begins, or 0. */
  private readonly places: Int32Array[];

  constructor(protocol: Protocol, setup: Setup) {
    this.numbering = new Numbering(setup);
    this.machine = createMachine(protocol, setup, this.numbering.values);
    this.places = Array.from(this.numbering.sizes, (_, slot) => new Int32Array(contextsOf(setup, slot)));
  }

  isEnabled(codes: Uint8Array, slot: number): number {
    const row = this.rowOf(codes, slot);
    return this.rows[row + codes[slot]];
  }

  /** The codes from which the node's move gives its present one lie in `rows`, from `rows[at]` up to `rows[at + 1]`. */
  sourcesAt(codes: Uint8Array, slot: number): number {
    return this.rowOf(codes, slot) + this.numbering.sizes[slot] + codes[slot];
  }

  /** The codes that the slot can take in the machine's state, each with the daemon's option for it. */
  outcomesOf(slot: number): Map<number, Option> {
    const { machine, numbering } = this;
    const outcomes = new Map<number, Option>();
    for (const option of machine.protocol.chooses ? machine.optionsOf(slot) : [[]]) {
      this.evaluations++;
      if (machine.choices.with(slot, option, () => machine.evaluate(slot)) !== DISABLED)
        outcomes.set(numbering.codeOf(slot, machine.pending, 0), option);
    }
    return outcomes;
  }

  private rowOf(codes: Uint8Array, slot: number): number {
    const { offsets, targets } = this.machine.setup.layout;
    const { sizes } = this.numbering;
    let context = 0;
    for (let edge = offsets[slot]; edge < offsets[slot + 1]; edge++)
      context = Math.imul(context, sizes[targets[edge]]) + codes[targets[edge]];
    this.places[slot][context] ||= this.tabulate(codes, slot);
    return this.places[slot][context];
  }

  private tabulate(codes: Uint8Array, slot: number): number {
    const { numbering, length: row } = this;
    const { offsets, targets } = this.machine.setup.layout;
    for (const other of targets.subarray(offsets[slot], offsets[slot + 1])) numbering.loadNode(other, codes[other]);
    const sources = Array.from({ length: numbering.sizes[slot] }, (): number[] => []);
    const enabled = sources.map((_, code) => {
      numbering.loadNode(slot, code);
      const outcomes = this.outcomesOf(slot);
      for (const outcome of outcomes.keys()) sources[outcome].push(code);
      return Math.min(1, outcomes.size);
    });
    const bounds = [row + 2 * sources.length + 1];
    for (const [code, { length }] of sources.entries()) bounds.push(bounds[code] + length);
    this.length = bounds[sources.length];
    if (this.length > this.rows.length) this.rows = grown(this.rows, this.length);
    this.rows.set(enabled.concat(bounds, ...sources), row);
    return row;
  }
}
