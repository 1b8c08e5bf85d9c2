import { grown } from "../../../graph/names.js";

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
  /** By column, and then by slot. */
  readonly columns: Int32Array[] = [];
  private readonly spare = new Map<number, Map<string, number>>();
  private slots: number;

  constructor(slots: number) {
    this.slots = slots;
  }

  /** Makes room for this many slots. */
  widen(slots: number): void {
    this.slots = slots;
    for (const [at, column] of this.columns.entries()) this.columns[at] = grown(column, slots);
  }

  /** Returns the timer's column. */
  set(slot: number, timer: string, number: number): number {
    const column = this.columnOf(timer);
    if (column === SPARE_COLUMN) this.setSpare(slot, timer, number);
    else {
      const marks = this.columns[column];
      if (marks[slot] !== 0) this.dead++;
      marks[slot] = markOf(number);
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
    return this.columns[column][slot] === markOf(number);
  }

  /** Returns whether it was set. */
  unset(slot: number, column: number, timer: string): boolean {
    if (column === SPARE_COLUMN) return this.spare.get(slot)?.delete(timer) ?? false;
    const marks = this.columns[column];
    const wasSet = marks[slot] !== 0;
    marks[slot] = 0;
    return wasSet;
  }

  private columnOf(timer: string): number {
    const { names } = this;
    for (let column = 0; column < names.length; column++) if (names[column] === timer) return column;
    return names.length === SPARE_COLUMN ? SPARE_COLUMN : this.addColumn(timer);
  }

  private addColumn(timer: string): number {
    this.columns.push(new Int32Array(this.slots));
    return this.names.push(timer) - 1;
  }

  private setSpare(slot: number, timer: string, number: number): void {
    const own = this.spare.get(slot) ?? new Map<string, number>();
    if (own.has(timer)) this.dead++;
    this.spare.set(slot, own.set(timer, number));
  }
}
