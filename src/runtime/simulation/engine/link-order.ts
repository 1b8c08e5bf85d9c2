import { grown } from "../../../graph/names.js";

// Each sender has a row of three doubles: its latest link, as two words, that link's due time, and the latest due time
// of its other links.
const ROW = 3;
const DUE = 1;
const OTHERS_DUE = 2;
// An entry of the table is three doubles too: the receiver and its incarnation, the due time, and the sender.
const SENDER = 2;
const FIRST_ENTRIES = 64;

/**
 * Keeps messages from overtaking each other on reliable links. Only links with mail in flight matter, and most senders
 * have one such at a time, so the rest share a hash table that forgets what has arrived.
 */
export class LinkOrder {
  /** No message that is sent from now on is due before this. */
  floor = 0;
  private rows: Float64Array;
  private rowWords: Int32Array;
  private table = new Float64Array(ROW * FIRST_ENTRIES);
  private tableWords = new Int32Array(this.table.buffer);
  private mask = FIRST_ENTRIES - 1;
  private used = 0;

  constructor(slots: number) {
    this.rows = new Float64Array(ROW * slots);
    this.rowWords = new Int32Array(this.rows.buffer);
  }

  widen(slots: number): void {
    this.rows = grown(this.rows, ROW * slots);
    this.rowWords = new Int32Array(this.rows.buffer);
  }

  touch(slot: number): number {
    return this.rowWords[2 * ROW * slot];
  }

  /** For a slot that passes to another actor. */
  reset(slot: number): void {
    this.rows.fill(0, ROW * slot, ROW * (slot + 1));
  }

  /** When a message arrives that would be due then by its own delay. A restart of its receiver makes a new link. */
  arrival(slot: number, from: number, to: number, epoch: number, due: number): number {
    const { rows, rowWords } = this;
    const row = ROW * slot;
    let latest = rows[row + DUE];
    if (rowWords[2 * row] !== to || rowWords[2 * row + 1] !== epoch) {
      const mayWait = rows[row + OTHERS_DUE] > due;
      if (latest > this.floor) this.setAside(row, from);
      latest = mayWait ? this.table[this.find(from, to, epoch) + DUE] : 0;
      rowWords[2 * row] = to;
      rowWords[2 * row + 1] = epoch;
    }
    rows[row + DUE] = Math.max(latest, due);
    return rows[row + DUE];
  }

  private setAside(row: number, from: number): void {
    const { rows, rowWords } = this;
    const due = rows[row + DUE];
    if (due > rows[row + OTHERS_DUE]) rows[row + OTHERS_DUE] = due;
    if (2 * this.used > this.mask) this.rebuild();
    this.store(from, rowWords[2 * row], rowWords[2 * row + 1], due);
  }

  private store(from: number, to: number, epoch: number, due: number): void {
    const at = this.find(from, to, epoch);
    const { table, tableWords } = this;
    if (table[at + DUE] === 0) this.used++;
    tableWords[2 * at] = to;
    tableWords[2 * at + 1] = epoch;
    table[at + DUE] = due;
    table[at + SENDER] = from;
  }

  /** Where the link's entry is, or else an empty one. */
  private find(from: number, to: number, epoch: number): number {
    const { table, tableWords, mask } = this;
    const hash = Math.imul(Math.imul(from, 0x9e3779b1) ^ to, 0x85ebca6b);
    for (let entry = hash ^ (hash >>> 15); ; entry++) {
      const at = ROW * (entry & mask);
      if (table[at + DUE] === 0) return at;
      if (tableWords[2 * at] === to && table[at + SENDER] === from && tableWords[2 * at + 1] === epoch) return at;
    }
  }

  private rebuild(): void {
    const { table, tableWords, floor } = this;
    let live = 0;
    for (let at = 0; at < table.length; at += ROW) if (table[at + DUE] > floor) live++;
    const entries = Math.max(FIRST_ENTRIES, 2 ** Math.ceil(Math.log2(5 * live)));
    this.table = new Float64Array(ROW * entries);
    this.tableWords = new Int32Array(this.table.buffer);
    this.mask = (entries - 1) | 0;
    this.used = 0;
    for (let at = 0; at < table.length; at += ROW) {
      if (table[at + DUE] > floor)
        this.store(table[at + SENDER], tableWords[2 * at], tableWords[2 * at + 1], table[at + DUE]);
    }
  }
}
