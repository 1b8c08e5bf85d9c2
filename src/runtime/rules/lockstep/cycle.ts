import { type CellLayout, firstCell } from "../../../model/cells.js";
/**
 * A shard's part of Brent's cycle search: the state is saved after 0, 1, 3, 7... steps, and the run is in a livelock
 * once no shard differs from it. Counting the fields that differ is exact, where a hash would only be likely.
 */
export class CycleWatch {
  different = 0;
  /** The step after which the state was saved. */
  savedAt = 0;
  private readonly state: Int32Array;
  private readonly saved: Int32Array;
  private readonly cells: CellLayout;
  private readonly from: number;

  constructor(state: Int32Array, cells: CellLayout, first: number, end: number) {
    this.state = state;
    this.cells = cells;
    this.from = firstCell(cells, first);
    this.saved = state.slice(this.from, firstCell(cells, end));
  }

  /** Call with -1 before a slot moves, and with 1 after. */
  count(slot: number, sign: number): void {
    for (let at = firstCell(this.cells, slot), end = firstCell(this.cells, slot + 1); at < end; at++) {
      if (this.state[at] !== this.saved[at - this.from]) this.different += sign;
    }
  }

  /** Call once `steps` steps have been made without a repeat. */
  pass(steps: number): void {
    if (steps <= 2 * this.savedAt) return;
    this.saved.set(this.state.subarray(this.from, this.from + this.saved.length));
    this.savedAt = steps;
    this.different = 0;
  }
}
