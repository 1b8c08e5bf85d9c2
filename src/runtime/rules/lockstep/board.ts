import { ROW } from "../segment.js";

// What a shard posts in its row. A cell is written in one phase of a step and read in the next.
export const MOVES = 0;
export const ENABLED = 1;
export const TALLY = 2;
export const PENDING = 3;
/** How many fields differ from the state that the livelock check last saved. */
export const DIFFERENT = 4;
export const PAUSED = 5;
export const CHANGES = 6;
export const CHOSEN = 7;
export const LEAST_HASH = 8;
export const PICKED = 9;
export const WAKES = 10;

/** The figures that shards in lockstep post for each other between barriers. */
export class Board {
  private readonly cells: Float64Array;
  private readonly row: number;

  constructor(cells: Float64Array, shard: number) {
    this.cells = cells;
    this.row = shard * ROW;
  }

  post(cell: number, value: number): void {
    this.cells[this.row + cell] = value;
  }

  of(shard: number, cell: number): number {
    return this.cells[shard * ROW + cell];
  }

  sum(cell: number): number {
    let sum = 0;
    for (let at = cell; at < this.cells.length; at += ROW) sum += this.cells[at];
    return sum;
  }

  least(cell: number): number {
    let least = Number.POSITIVE_INFINITY;
    for (let at = cell; at < this.cells.length; at += ROW) least = Math.min(least, this.cells[at]);
    return least;
  }
}
