import { grown } from "../../../grown.js";
import type { Residents } from "./residents.js";

// A row holds two links: when the last message of each is due, and then the latest due time of the row's other links.
const OTHERS_DUE = 2;
const ROW = 6;
// After those come three words for each of the two: its sender, its receiver and that one's incarnation.
const KEYS = 6;
const KEY = 3;
const FIRST_ROWS = 2048;
/** There are to be this many rows for each link that found no room in them. */
const CROWDED = 16;
// An entry of the table is a link's receiver and incarnation, as two words, its due time and its sender.
const DUE = 1;
const SENDER = 2;
const ENTRY = 3;
const FIRST_ENTRIES = 64;

function differs(words: Int32Array, key: number, from: number, to: number, epoch: number): number {
  return (words[key] ^ from) | (words[key + 1] ^ to) | (words[key + 2] ^ epoch);
}

/**
 * Keeps messages from overtaking each other on reliable links. Only links with mail in flight matter. A sender keeps its
 * latest in a row, which it shares with others while traffic is light, so that the rows stay in the cache. The rest are
 * in a hash table that forgets what has arrived.
 */
export class LinkOrder {
  /** No message that is sent from now on is due before this. */
  floor = 0;
  private readonly residents: Residents;
  private rows = new Float64Array(ROW * FIRST_ROWS);
  private rowWords = new Int32Array(this.rows.buffer);
  private rowMask = FIRST_ROWS - 1;
  private table = new Float64Array(ENTRY * FIRST_ENTRIES);
  private tableWords = new Int32Array(this.table.buffer);
  private mask = FIRST_ENTRIES - 1;
  private used = 0;

  constructor(residents: Residents) {
    this.residents = residents;
  }

  /** Brings some senders' rows into the cache, unless all are likely to be there. It returns only to keep the reads. */
  touch(slots: Int32Array, count: number): number {
    const { rowWords, rowMask } = this;
    let sum = 0;
    for (let at = 0; at < count && rowMask >= FIRST_ROWS; at++) {
      const first = 2 * ROW * (slots[at] & rowMask);
      sum ^= rowWords[first] ^ rowWords[first + 2 * ROW - 1];
    }
    return sum;
  }

  /** Puts a message off until those ahead of it have arrived. A restart of its receiver makes a new link. */
  delay(from: number, to: number, epoch: number, message: { due: number }): void {
    const { rows, rowWords } = this;
    const row = ROW * (this.residents.slotOf(from) & this.rowMask);
    const keys = 2 * row + KEYS;
    let link = +(differs(rowWords, keys, from, to, epoch) !== 0);
    if (differs(rowWords, keys + KEY * link, from, to, epoch) !== 0) {
      link = +(rows[row + 1] < rows[row]);
      if (rows[row + link] > this.floor) this.setAside(row, link);
      const key = keys + KEY * link;
      rowWords[key] = from;
      rowWords[key + 1] = to;
      rowWords[key + 2] = epoch;
      rows[row + link] = rows[row + OTHERS_DUE] > message.due ? this.table[this.find(from, to, epoch) + DUE] : 0;
    }
    message.due = Math.max(rows[row + link], message.due);
    rows[row + link] = message.due;
    if (2 * this.used > this.mask) this.rebuild();
  }

  private setAside(row: number, link: number): void {
    const { rows, rowWords } = this;
    const key = 2 * row + KEYS + KEY * link;
    rows[row + OTHERS_DUE] = Math.max(rows[row + OTHERS_DUE], rows[row + link]);
    this.store(rowWords[key], rowWords[key + 1], rowWords[key + 2], rows[row + link]);
  }

  /** Each half starts with all that the rows held, since it is not known whose that is. */
  private doubleRows(): void {
    const { length } = this.rows;
    this.rows = grown(this.rows, 2 * length).copyWithin(length, 0, length);
    this.rowWords = new Int32Array(this.rows.buffer);
    this.rowMask = 2 * this.rowMask + 1;
  }

  private store(from: number, to: number, epoch: number, due: number): void {
    const at = this.find(from, to, epoch);
    const { table, tableWords } = this;
    if (table[at + DUE] === 0) this.used++;
    tableWords[2 * at] = to;
    tableWords[2 * at + 1] = epoch;
    table[at + DUE] = Math.max(table[at + DUE], due);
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
    while (this.rowMask < this.residents.rows.slots - 1 && this.rowMask < CROWDED * live) this.doubleRows();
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
