import { grown } from "../../../grown.js";
import { COUNTER_BITS, COUNTERS, FIRST_TIMER, type SlotRows } from "./slot-rows.js";

/** The first names that a shard meets get a column each. Later ones, such as one for each request, share maps. */
export const SPARE_COLUMN = 16;

/** Odd, so that 0 stands for a timer that is not set. */
function markOf(number: number): number {
  return (number << 1) | 1;
}

/** Which event each timer that is set will fire by, known by its number. Any other timer event is dead. */
export class TimerTable {
  /** How many dead events are still pending. */
  dead = 0;
  readonly names: string[] = [];
  /** By column: a view of some rows that begins at the column's word. */
  private columns: Int32Array[] = [];
  /** The first columns are in the slots' own rows, and the rest in blocks of narrow rows. */
  private readonly rows: SlotRows;
  private blocks: Int32Array[] = [];
  private readonly spare = new Map<number, Map<string, number>>();

  constructor(rows: SlotRows) {
    this.rows = rows;
  }

  /** Call it when the rows have moved. */
  follow(): void {
    const words = this.rows.slots << COUNTER_BITS;
    this.blocks = this.blocks.map((block) => (block.length < words ? grown(block, words) : block));
    this.columns = this.names.map((_, column) => this.viewOf(column));
  }

  /** Returns the timer's column. */
  set(slot: number, timer: string, number: number): number {
    const column = this.columnOf(timer);
    if (column === SPARE_COLUMN) this.setSpare(slot, timer, number);
    else {
      const marks = this.columns[column];
      const at = this.placeOf(slot, column);
      if (marks[at] !== 0) this.dead++;
      marks[at] = markOf(number);
    }
    return column;
  }

  clear(slot: number, timer: string): void {
    const column = this.names.indexOf(timer);
    if (this.unset(slot, column < 0 ? SPARE_COLUMN : column, timer)) this.dead++;
  }

  clearAll(slot: number): void {
    for (const timer of this.names) this.clear(slot, timer);
    this.dead += this.spare.get(slot)?.size ?? 0;
    this.spare.delete(slot);
  }

  isLive(slot: number, column: number, timer: string, number: number): boolean {
    if (column === SPARE_COLUMN) return this.spare.get(slot)?.get(timer) === number;
    return this.columns[column][this.placeOf(slot, column)] === markOf(number);
  }

  /** Unsets a timer, if it has a column and this is the event that it fires by. */
  fire(slot: number, column: number, number: number): boolean {
    if (column >>> 0 >= SPARE_COLUMN) return false;
    const marks = this.columns[column];
    const at = this.placeOf(slot, column);
    if (marks[at] !== markOf(number)) return false;
    marks[at] = 0;
    return true;
  }

  /** Returns whether it was set. */
  unset(slot: number, column: number, timer: string): boolean {
    if (column === SPARE_COLUMN) return this.spare.get(slot)?.delete(timer) ?? false;
    const marks = this.columns[column];
    const at = this.placeOf(slot, column);
    const wasSet = marks[at] !== 0;
    marks[at] = 0;
    return wasSet;
  }

  private columnOf(timer: string): number {
    const { names } = this;
    for (let column = 0; column < names.length; column++) if (names[column] === timer) return column;
    return names.length === SPARE_COLUMN ? SPARE_COLUMN : this.addColumn(timer);
  }

  private addColumn(timer: string): number {
    this.columns.push(this.viewOf(this.names.length));
    return this.names.push(timer) - 1;
  }

  private viewOf(column: number): Int32Array {
    const word = FIRST_TIMER + column;
    if (word < COUNTERS) return this.rows.words.subarray(word);
    const block = (word >> COUNTER_BITS) - 1;
    this.blocks[block] ??= new Int32Array(this.rows.slots << COUNTER_BITS);
    return this.blocks[block].subarray(word % COUNTERS);
  }

  private placeOf(slot: number, column: number): number {
    return slot << (column < COUNTERS - FIRST_TIMER ? this.rows.shift : COUNTER_BITS);
  }

  private setSpare(slot: number, timer: string, number: number): void {
    const own = this.spare.get(slot) ?? new Map<string, number>();
    if (own.has(timer)) this.dead++;
    this.spare.set(slot, own.set(timer, number));
  }
}
