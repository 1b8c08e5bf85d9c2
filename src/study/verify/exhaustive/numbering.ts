import { degreeOf } from "../../../graph/graph.js";
import { cellCount, firstCell, stateLength } from "../../../model/cells.js";
import { cellOf, domainAt, type Field, lowOf } from "../../../model/fields.js";
import type { Setup } from "../../../model/setup.js";
import { casesOf, listsBelow, localStates } from "./size.js";

/**
 * Numbers a protocol's states, and holds one of them in `values`. A node's cells are the digits of its code, and the
 * nodes' codes are the digits of the state's number, the first slot's being the most significant. A list is one digit,
 * in the cell of its length, so that each list has just one number.
 */
export class Numbering {
  readonly states: number;
  /** How many codes each node has. */
  readonly sizes: Int32Array;
  /** What one unit of a node's code adds to the state's number. */
  readonly strides: Int32Array;
  /** The fields of the loaded state, as a machine reads them. */
  readonly values: Int32Array;
  /** Its number divided by each stride: where two numbers agree in this, they agree in all earlier nodes. */
  private readonly quotients: Int32Array;
  private readonly setup: Setup;
  private readonly lists: readonly Field[];
  /** Where each slot's cells begin, and where the last one's end. */
  private readonly starts: Int32Array;
  /** Parallel to `values`. */
  private readonly lows: Int32Array;
  private readonly spans: Int32Array;
  /** What one unit of the cell adds to the state's number. */
  private readonly weights: Int32Array;

  constructor(setup: Setup) {
    const { layout, lows, highs } = setup;
    this.setup = setup;
    this.lists = setup.fields.filter(({ shape }) => shape === "list");
    this.starts = new Int32Array(layout.nodes + 1).map((_, slot) => firstCell(setup, slot));
    this.quotients = new Int32Array(layout.nodes);
    this.sizes = this.quotients.map((_, slot) => localStates(setup, slot));
    const statesFrom = (slot: number): number => this.sizes.subarray(slot).reduce((product, size) => product * size, 1);
    this.strides = this.sizes.map((_, slot) => statesFrom(slot + 1));
    this.states = statesFrom(0);
    this.lows = new Int32Array(stateLength(setup));
    this.spans = this.lows.slice();
    for (let slot = 0; slot < layout.nodes; slot++) {
      const [at, degree] = [this.starts[slot], degreeOf(layout, slot)];
      for (let cell = 0; cell < cellCount(setup, slot); cell++) {
        this.lows[at + cell] = lows[domainAt(setup, degree, cell)];
        this.spans[at + cell] = highs[domainAt(setup, degree, cell)] - this.lows[at + cell] + 1;
      }
      for (const list of this.lists) {
        const [from, to] = [0, list.maxLength].map((nth) => at + cellOf(setup, list, nth));
        this.spans.fill(1, from, to)[at + list.offset] = listsBelow(list.maxLength + 1, casesOf(setup, list, degree));
        this.lows.fill(0, from, to);
      }
    }
    this.values = this.lows.slice();
    this.weights = this.lows.slice();
    for (let slot = 0; slot < layout.nodes; slot++) {
      for (
        let at = this.starts[slot], weight = this.strides[slot];
        at < this.starts[slot + 1];
        weight *= this.spans[at++]
      )
        this.weights[at] = weight;
    }
  }

  load(state: number): void {
    const { quotients } = this;
    for (let slot = quotients.length - 1, rest = state; slot >= 0 && rest !== quotients[slot]; slot--) {
      quotients[slot] = rest;
      rest = this.loadNode(slot, rest);
    }
  }

  /** Gives a node the code in a number's last digits, and returns the other digits. Do not mix it with `load`. */
  loadNode(slot: number, number: number): number {
    const { values, lows, spans, starts } = this;
    let rest = number;
    for (let at = starts[slot], end = starts[slot + 1]; at < end; at++) {
      const above = (rest / spans[at]) | 0;
      values[at] = lows[at] + rest - Math.imul(above, spans[at]);
      rest = above;
    }
    if (this.lists.length > 0) this.unpack(slot);
    return rest;
  }

  codeIn(state: number, slot: number): number {
    return Math.floor(state / this.strides[slot]) % this.sizes[slot];
  }

  /** What it adds to the loaded state's number if a node takes these fields. */
  shiftTo(slot: number, fields: Int32Array): number {
    if (this.lists.length > 0) return this.shiftOfLists(slot, fields);
    const { values, weights, starts } = this;
    let shift = 0;
    for (let first = starts[slot], cell = first; cell < starts[slot + 1]; cell++)
      shift = (shift + Math.imul(fields[cell - first] - values[cell], weights[cell])) | 0;
    return shift;
  }

  private shiftOfLists(slot: number, fields: Int32Array): number {
    return Math.imul(
      this.codeOf(slot, fields, 0) - this.codeOf(slot, this.values, this.starts[slot]),
      this.strides[slot],
    );
  }

  /** The code of a node whose cells begin at `cells[at]`. */
  codeOf(slot: number, cells: Int32Array, at: number): number {
    const { lows, spans, starts } = this;
    const digits = this.lists.length > 0 ? this.packed(slot, cells, at) : cells;
    const shift = (digits === cells ? at : 0) - starts[slot];
    let code = 0;
    for (let cell = starts[slot + 1] - 1; cell >= starts[slot]; cell--)
      code = (Math.imul(code, spans[cell]) + digits[cell + shift] - lows[cell]) | 0;
    return code;
  }

  /** Turns each of a slot's list digits into the list's cells. A list's values are digits from 1, the first the least. */
  private unpack(slot: number): void {
    const { setup, values } = this;
    const [at, degree] = [this.starts[slot], degreeOf(setup.layout, slot)];
    for (const list of this.lists) {
      const [low, cases] = [lowOf(setup, list, degree), casesOf(setup, list, degree)];
      let length = 0;
      for (let rest = values[at + list.offset]; rest > 0; rest = Math.floor((rest - 1) / cases))
        values[at + cellOf(setup, list, length++)] = low + ((rest - 1) % cases);
      values[at + list.offset] = length;
    }
  }

  /** The reverse, on a copy. */
  private packed(slot: number, cells: Int32Array, at: number): Int32Array {
    const { setup } = this;
    const degree = degreeOf(setup.layout, slot);
    const digits = cells.slice(at, at + cellCount(setup, slot));
    for (const list of this.lists) {
      const [low, cases] = [lowOf(setup, list, degree), casesOf(setup, list, degree)];
      let digit = 0;
      for (let nth = digits[list.offset] - 1; nth >= 0; nth--) {
        digit = digit * cases + digits[cellOf(setup, list, nth)] - low + 1;
        digits[cellOf(setup, list, nth)] = 0;
      }
      digits[list.offset] = digit;
    }
    return digits;
  }
}
