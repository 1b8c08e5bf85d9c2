import { degreeOf } from "../../../graph/graph.js";
import type { Setup } from "../../../model/setup.js";
import { localStates } from "./size.js";

/**
 * Numbers a protocol's states, and holds one of them in `values`. A node's fields are the digits of its code, and the
 * nodes' codes are the digits of the state's number, the first slot's being the most significant.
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
  private readonly width: number;
  /** Parallel to `values`. */
  private readonly lows: Int32Array;
  private readonly spans: Int32Array;

  constructor(setup: Setup) {
    const { layout, lows, highs, width } = setup;
    this.width = width;
    this.quotients = new Int32Array(layout.nodes);
    this.sizes = this.quotients.map((_, slot) => localStates(setup, slot));
    const statesFrom = (slot: number): number => this.sizes.subarray(slot).reduce((product, size) => product * size, 1);
    this.strides = this.sizes.map((_, slot) => statesFrom(slot + 1));
    this.states = statesFrom(0);
    const domain = (at: number): number => degreeOf(layout, Math.floor(at / width)) * width + (at % width);
    this.lows = new Int32Array(layout.nodes * width).map((_, at) => lows[domain(at)]);
    this.spans = this.lows.map((low, at) => highs[domain(at)] - low + 1);
    this.values = this.lows.slice();
  }

  load(state: number): void {
    const { quotients, values, lows, spans, width } = this;
    let rest = state;
    for (let slot = quotients.length - 1; slot >= 0 && rest !== quotients[slot]; slot--) {
      quotients[slot] = rest;
      for (let at = slot * width, end = at + width; at < end; at++) {
        const above = (rest / spans[at]) | 0;
        values[at] = lows[at] + rest - Math.imul(above, spans[at]);
        rest = above;
      }
    }
  }

  codeIn(state: number, slot: number): number {
    return Math.floor(state / this.strides[slot]) % this.sizes[slot];
  }

  /** What it adds to the loaded state's number if a node takes these fields. */
  shiftTo(slot: number, fields: Int32Array): number {
    const { values, spans, width } = this;
    let change = 0;
    for (let field = width - 1, at = slot * width + field; field >= 0; field--, at--) {
      change = (Math.imul(change, spans[at]) + fields[field] - values[at]) | 0;
    }
    return Math.imul(change, this.strides[slot]);
  }
}
