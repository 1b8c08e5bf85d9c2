// Expected steps by value iteration, with a proof of how far off they are.
//
// Let B give each state 1 plus the expected value after the daemon's best (or worst) action. The true values are its
// fixed point. If B moves no value of v by more than d < 1, then B lowers v / (1 − d) and raises v / (1 + d), so the
// true values lie between those two. That holds however v was found, so the iteration is free to take short cuts.
import { components, PAUSE_BITS, type Pause } from "./digraph.js";
import type { DecisionProcess } from "./process.js";

/** Whether the daemon goes for the greatest value or for the least. */
export type Aim = "most" | "least";

export interface Solution {
  /** By state. */
  readonly values: Float64Array;
  readonly errorBound: number;
}

/** Well inside the 1e-6 that is promised. */
const AIMED_ERROR = 1e-8;
/** The passes over which the pace of convergence is measured. */
const STRIDE = 12;

/** The value of a vertex, from those of its targets. A state adds `reward`, and one without actions keeps its value. */
function backUp(process: DecisionProcess, values: Float64Array, vertex: number, sign: number, reward: number): number {
  const { offsets, targets, chances } = process;
  const first = offsets[vertex];
  const end = offsets[vertex + 1];
  if (vertex >= process.states) {
    const actions = process.movers.length;
    let mean = 0;
    for (let edge = first; edge < end; edge++) mean += chances[edge - actions] * values[targets[edge]];
    return mean;
  }
  if (first === end) return values[vertex];
  let best = sign * values[targets[first]];
  for (let edge = first + 1; edge < end; edge++) {
    const value = sign * values[targets[edge]];
    if (value > best) best = value;
  }
  return reward + sign * best;
}

class Iteration {
  readonly values: Float64Array;
  private readonly next: Float64Array;
  private readonly sign: number;

  constructor(
    private readonly process: DecisionProcess,
    aim: Aim,
    private readonly reward: number,
    private readonly pause: Pause,
  ) {
    this.values = new Float64Array(process.offsets.length - 1);
    this.next = new Float64Array(process.states);
    this.sign = aim === "most" ? 1 : -1;
  }

  /** Updates the vertices in place, in this order. Returns the greatest change. */
  async pass(order: Int32Array): Promise<number> {
    let change = 0;
    for (let from = 0; from < order.length; from += PAUSE_BITS) {
      change = Math.max(change, this.update(order.subarray(from, from + PAUSE_BITS)));
      await this.pause();
    }
    return change;
  }

  /** Applies B once, and returns the greatest change. The values are replaced only with `keep`. */
  async step(keep: boolean): Promise<number> {
    const { values, next } = this;
    await this.compute(next.length, values.length, values);
    await this.compute(0, next.length, next);
    const change = next.reduce((most, value, state) => Math.max(most, Math.abs(value - values[state])), 0);
    if (keep) values.set(next);
    return change;
  }

  private update(vertices: Int32Array): number {
    const { process, values, sign, reward } = this;
    let change = 0;
    for (let at = 0; at < vertices.length; at++) {
      const vertex = vertices[at];
      const value = backUp(process, values, vertex, sign, reward);
      const difference = Math.abs(value - values[vertex]);
      if (difference > change) change = difference;
      values[vertex] = value;
    }
    return change;
  }

  private async compute(from: number, to: number, results: Float64Array): Promise<void> {
    const { process, values, sign, reward } = this;
    for (let vertex = from; vertex < to; vertex++) {
      results[vertex] = backUp(process, values, vertex, sign, reward);
      if ((vertex & PAUSE_BITS) === 0) await this.pause();
    }
  }
}

/** Once the changes shrink by a steady ratio, it adds the rest of their geometric series in one leap. */
class Extrapolation {
  private readonly earlier: Float64Array;
  private distance = Number.NaN;
  private ratio = Number.NaN;
  private leaptAt = Number.POSITIVE_INFINITY;

  constructor(private readonly values: Float64Array) {
    this.earlier = values.slice();
  }

  consider(): void {
    const { values, earlier } = this;
    let distance = 0;
    for (let at = 0; at < values.length; at++) distance += Math.abs(values[at] - earlier[at]);
    const ratio = distance / this.distance;
    const steady = Math.abs(ratio - this.ratio) < (1 - ratio) / 50;
    [this.distance, this.ratio] = [distance, ratio];
    // Each leap must find the changes halved since the last, so leaps that do harm cannot go on for ever.
    if (steady && distance < this.leaptAt / 2) {
      for (let at = 0; at < values.length; at++) values[at] += ((values[at] - earlier[at]) * ratio) / (1 - ratio);
      [this.leaptAt, this.distance] = [distance, Number.NaN];
    }
    earlier.set(values);
  }
}

/** One pass in the order of components settles whatever has no cycles. Inside each, memory is read from low to high. */
async function updateOrder(process: DecisionProcess, pause: Pause): Promise<Int32Array> {
  const { componentOf, order } = await components(process, pause);
  for (let first = 0, end = 1; first < order.length; first = end++) {
    while (end < order.length && componentOf[order[end]] === componentOf[order[first]]) end++;
    if (end > first + 1) order.subarray(first, end).sort();
  }
  return order;
}

/** The steps to a state without actions. Every value must be finite: some daemon, or with "most" every one, gets there. */
export async function expectedSteps(process: DecisionProcess, aim: Aim, pause: Pause): Promise<Solution> {
  const order = await updateOrder(process, pause);
  const iteration = new Iteration(process, aim, 1, pause);
  const extrapolation = new Extrapolation(iteration.values);
  const values = iteration.values.subarray(0, process.states);
  for (let passes = 1, top = 1; ; passes++) {
    const change = await iteration.pass(order);
    if (change < 1) top = values.reduce((most, value) => Math.max(most, value), 1);
    // Large values cannot be pinned down to the aim in double precision.
    const enough = Math.max(AIMED_ERROR / top, process.rounding * top);
    const residual = change <= enough ? await iteration.step(false) : Number.POSITIVE_INFINITY;
    if (residual <= enough) {
      const slack = residual + process.rounding * top;
      return { values, errorBound: (top * slack) / (1 - slack) };
    }
    if (passes % STRIDE === 0) extrapolation.consider();
  }
}

/** By state: the probability of being at a goal after at most this many steps. */
export async function probabilitiesWithin(
  process: DecisionProcess,
  aim: Aim,
  steps: number,
  isGoal: (state: number) => boolean,
  pause: Pause,
): Promise<Float64Array> {
  const iteration = new Iteration(process, aim, 0, pause);
  for (let state = 0; state < process.states; state++) iteration.values[state] = isGoal(state) ? 1 : 0;
  for (let step = 0, change = 1; step < steps && change > 0; step++) change = await iteration.step(true);
  return iteration.values.subarray(0, process.states);
}
