import { grown } from "../../../graph/names.js";

// A link takes two doubles: its receiver and that one's incarnation, as two words, and when its last message is due.
const DUE = 1;
const LINK = 2;
// Each sender has a row of two links, and the latest due time of its others.
const OTHERS_DUE = 2 * LINK;
const ROW = OTHERS_DUE + 1;
// An entry of the table is a link and its sender.
const SENDER = LINK;
const ENTRY = LINK + 1;
const FIRST_ENTRIES = 64;

/**
 * Keeps messages from overtaking each other on reliable links. Only links with mail in flight matter, and most senders
 * have few such at a time, so the rest share a hash table that forgets what has arrived.
 */
export class LinkOrder {
  /** No message that is sent from now on is due before this. */
  floor = 0;
  private rows: Float64Array;
  private rowWords: Int32Array;
  private table = new Float64Array(ENTRY * FIRST_ENTRIES);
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

  /** Puts a message off until those ahead of it have arrived. A restart of its receiver makes a new link. */
  delay(slot: number, from: number, to: number, epoch: number, message: { due: number }): void {
    const { due } = message;
    const { rows, rowWords } = this;
    const row = ROW * slot;
    const isFirst = rowWords[2 * row] === to && rowWords[2 * row + 1] === epoch;
    let link = isFirst ? row : row + LINK;
    if (!isFirst && (rowWords[2 * link] !== to || rowWords[2 * link + 1] !== epoch)) {
      link = row + LINK * Number(rows[row + LINK + DUE] < rows[row + DUE]);
      const latest = rows[row + OTHERS_DUE] > due ? this.table[this.find(from, to, epoch) + DUE] : 0;
      if (rows[link + DUE] > this.floor) this.setAside(row, link, from);
      rowWords[2 * link] = to;
      rowWords[2 * link + 1] = epoch;
      rows[link + DUE] = latest;
    }
    message.due = Math.max(rows[link + DUE], due);
    rows[link + DUE] = message.due;
  }

  private setAside(row: number, link: number, from: number): void {
    const { rows, rowWords } = this;
    rows[row + OTHERS_DUE] = Math.max(rows[row + OTHERS_DUE], rows[link + DUE]);
    if (2 * this.used > this.mask) this.rebuild();
    this.store(from, rowWords[2 * link], rowWords[2 * link + 1], rows[link + DUE]);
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
      const at = ENTRY * (entry & mask);
      if (table[at + DUE] === 0) return at;
      if (tableWords[2 * at] === to && table[at + SENDER] === from && tableWords[2 * at + 1] === epoch) return at;
    }
  }

  private rebuild(): void {
    const { table, tableWords, floor } = this;
    let live = 0;
    for (let at = 0; at < table.length; at += ENTRY) if (table[at + DUE] > floor) live++;
    const entries = Math.max(FIRST_ENTRIES, 2 ** Math.ceil(Math.log2(5 * live)));
    this.table = new Float64Array(ENTRY * entries);
    this.tableWords = new Int32Array(this.table.buffer);
    this.mask = (entries - 1) | 0;
    this.used = 0;
    for (let at = 0; at < table.length; at += ENTRY) {
      if (table[at + DUE] > floor)
        this.store(table[at + SENDER], tableWords[2 * at], tableWords[2 * at + 1], table[at + DUE]);
    }
  }
}
