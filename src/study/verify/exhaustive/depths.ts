import { grown } from "../../../graph/names.js";
import type { StateSpace } from "./space.js";
import { ENDLESS, GOAL, NO_STATE, type Pass, type Table, UNKNOWN, WORK_AT_ONCE } from "./table.js";

export interface DepthFinding {
  /** The greatest entry of the table, and the first state that has it. */
  deepest: number;
  deepestState: number;
  endless: number;
  /** The first state that is not legitimate and has no move. */
  deadlock: number;
  /** Whether an execution was too long for the table. Only `deadlock` is then of use. */
  overflow: boolean;
}

/** A frame holds a state, where its successors start in `pending`, and the greatest entry among those that are done. */
const FRAME = 3;

/** Gives every state the length of its longest execution, by depth-first search. */
export class Depths implements Pass<DepthFinding> {
  readonly finding = { deepest: UNKNOWN, deepestState: NO_STATE, endless: 0, deadlock: NO_STATE, overflow: false };
  done = 0;
  private readonly space: StateSpace;
  private readonly table: Table;
  private readonly ceiling: number;
  private frames = new Int32Array(256 * FRAME);
  private depth = 0;
  /** The successors that the frames still wait for. */
  private pending = new Int32Array(1024);
  private top = 0;

  constructor(space: StateSpace, table: Table) {
    this.space = space;
    this.table = table;
    this.ceiling = Math.min(2 ** (8 * table.BYTES_PER_ELEMENT) - 1, NO_STATE);
  }

  advance(from: number, to: number): number {
    const { table, finding } = this;
    let state = from;
    for (let work = 0; state < to && work < WORK_AT_ONCE; work++) {
      if (finding.overflow) return to;
      const entry = table[state];
      if (this.depth > 0 || entry === UNKNOWN) {
        const next = this.depth > 0 ? this.resume() : state;
        if (next !== NO_STATE) work += this.enter(next);
        continue;
      }
      if (entry === ENDLESS) finding.endless++;
      if (entry > finding.deepest) {
        finding.deepest = entry;
        finding.deepestState = state;
      }
      state++;
    }
    return state;
  }

  /** Settles a state, or gives it a frame if it has successors to wait for. Returns how many successors it has. */
  private enter(state: number): number {
    const { targets, count } = this.space.stepsFrom(state);
    if (count === 0) this.finding.deadlock = Math.min(this.finding.deadlock, state);
    if (this.top + count > this.pending.length) this.pending = grown(this.pending, this.top + count);
    const { table, pending } = this;
    let top = this.top;
    let greatest = GOAL;
    let endless = +(count === 0);
    // Arithmetic stands in for branches that the processor could not predict.
    for (let at = 0; at < count; at++) {
      const target = targets[at];
      const entry = table[target] | 0;
      const gain = (entry - greatest) | 0;
      greatest = (greatest + (gain & ~(gain >> 31))) | 0;
      endless |= +(entry === ENDLESS);
      pending[top] = target;
      top = (top + +(entry === UNKNOWN)) | 0;
    }
    if (endless !== 0) this.settle(state, ENDLESS);
    else if (top === this.top) this.settle(state, greatest + 1);
    else this.push(state, greatest, top);
    return count;
  }

  private push(state: number, greatest: number, top: number): void {
    const { depth } = this;
    // The shared table cannot say which states are on this thread's stack. But in a cycle the stack repeats itself,
    // so watching the frame at the last power of two finds it, as in Brent's algorithm.
    if (depth > 0 && this.frames[((1 << (31 - Math.clz32(depth))) - 1) * FRAME] === state) {
      this.settle(state, ENDLESS);
      return;
    }
    const frame = depth * FRAME;
    if (frame === this.frames.length) this.frames = grown(this.frames, 0);
    this.frames[frame] = state;
    this.frames[frame + 1] = this.top;
    this.frames[frame + 2] = greatest;
    this.top = top;
    this.depth++;
  }

  /** Returns the next successor that the top frame waits for, or else settles its state. */
  private resume(): number {
    const { table, frames, pending } = this;
    const frame = (this.depth - 1) * FRAME;
    const bottom = frames[frame + 1];
    for (; this.top > bottom; this.top--) {
      const entry = table[pending[this.top - 1]];
      if (entry === UNKNOWN) return pending[this.top - 1];
      if (entry === ENDLESS) break;
      frames[frame + 2] = Math.max(frames[frame + 2], entry);
    }
    this.settle(frames[frame], this.top > bottom ? ENDLESS : frames[frame + 2] + 1);
    this.top = bottom;
    this.depth--;
    return NO_STATE;
  }

  private settle(state: number, entry: number): void {
    if (entry > this.ceiling) this.finding.overflow = true;
    else this.table[state] = entry;
    this.done++;
  }
}
