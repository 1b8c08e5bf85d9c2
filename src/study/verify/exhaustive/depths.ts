import { grown } from "../../../grown.js";
import { specialize } from "./specialize.js";
import type { Lister } from "./steps.js";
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

const constants = { ENDLESS, GOAL, UNKNOWN, WORK_AT_ONCE };

/** Returns a function that settles the states from `from` up to `to`, until its moment or its stacks run out. */
function searchLoop(
  steps: Lister,
  table: Table,
  frames: Int32Array,
  pending: Int32Array,
  reversed: boolean,
  given: typeof constants,
): (search: Depths, from: number, to: number) => number {
  const { list, targets } = steps;
  const { ENDLESS, GOAL, UNKNOWN, WORK_AT_ONCE } = given;
  const ceiling = Math.min(2 ** (8 * table.BYTES_PER_ELEMENT) - 1, 2 ** 31 - 1) | 0;
  return (search: Depths, from: number, to: number): number => {
    const { finding } = search;
    let { depth, top } = search;
    let root = from;
    let settled = 0;
    for (let work = 0; work < WORK_AT_ONCE && root < to; work++) {
      let state = depth === 0 ? root : pending[top - 1];
      let entry = table[state] | 0;
      if (entry === UNKNOWN) {
        const count = list(state);
        work += count;
        if (count === 0) finding.deadlock = Math.min(finding.deadlock, state);
        if (top + count > pending.length) {
          search.room = top + count;
          break;
        }
        // Arithmetic stands in for branches that the processor could not predict.
        let endless = +(count === 0);
        let greatest = GOAL;
        let end = top;
        for (let at = 0; at < count; at++) {
          const target = targets[reversed ? count - 1 - at : at];
          const known = table[target] | 0;
          const gain = (known - greatest) | 0;
          greatest = (greatest + (gain & ~(gain >> 31))) | 0;
          endless |= +(known === ENDLESS);
          pending[end] = target;
          end = (end + +(known === UNKNOWN)) | 0;
        }
        if (endless === 0 && end > top) {
          // The shared table cannot say which states are on this thread's stack. But in a cycle the stack repeats
          // itself, so watching the frame at the last power of two finds it, as in Brent's algorithm.
          if (depth === 0 || frames[3 * ((1 << (31 - Math.clz32(depth))) - 1)] !== state) {
            frames[3 * depth] = state;
            frames[3 * depth + 1] = top;
            frames[3 * depth++ + 2] = greatest;
            top = end;
            continue;
          }
          endless = 1;
        }
        entry = endless === 0 ? greatest + 1 : ENDLESS;
      } else if (depth === 0) {
        if (entry === ENDLESS) finding.endless++;
        if (entry > finding.deepest) {
          finding.deepest = entry;
          finding.deepestState = root;
        }
        root++;
        continue;
      } else {
        const frame = 3 * (depth - 1);
        const gain = (entry - frames[frame + 2]) | 0;
        frames[frame + 2] += gain & ~(gain >> 31);
        if (--top > frames[frame + 1] && entry !== ENDLESS) continue;
        state = frames[frame];
        top = frames[frame + 1];
        entry = entry === ENDLESS ? ENDLESS : frames[frame + 2] + 1;
        depth--;
      }
      if (entry > ceiling) {
        finding.overflow = true;
        break;
      }
      table[state] = entry;
      settled++;
    }
    search.depth = depth;
    search.top = top;
    search.done += settled;
    return root;
  };
}

/** Gives every state the length of its longest execution, by depth-first search. */
export class Depths implements Pass<DepthFinding> {
  readonly finding = { deepest: UNKNOWN, deepestState: NO_STATE, endless: 0, deadlock: NO_STATE, overflow: false };
  done = 0;
  /** How much of `frames` and of `pending` is in use, and how long `pending` must be. Each frame has a part of it. */
  depth = 0;
  top = 0;
  room = 1 << 14;
  private readonly steps: Lister;
  private readonly table: Table;
  private readonly reversed: boolean;
  /** Triples: a state, where its successors start in `pending`, and the greatest entry among those that are settled. */
  private frames = new Int32Array(0);
  /** The successors that the frames still wait for. */
  private pending = new Int32Array(0);
  private search: ReturnType<typeof searchLoop> | undefined;

  /** Threads that take successors in the same order soon fall into step, and then repeat each other's work. */
  constructor(steps: Lister, table: Table, reversed: boolean) {
    this.reversed = reversed;
    this.steps = steps;
    this.table = table;
  }

  advance(from: number, to: number): number {
    if (this.finding.overflow) return to;
    if (!this.search || this.room > this.pending.length) {
      this.pending = grown(this.pending, this.room);
      this.frames = grown(this.frames, 3 * this.pending.length);
      this.search = specialize(searchLoop, this.table.length)(
        this.steps,
        this.table,
        this.frames,
        this.pending,
        this.reversed,
        constants,
      );
    }
    return this.search(this, from, to);
  }
}
