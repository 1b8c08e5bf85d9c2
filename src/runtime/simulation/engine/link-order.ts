import type { Residents } from "./residents.js";

// A row holds two links: when the last message of each is due, and then the latest due time of the row's other links.
const OTHERS_DUE = 2;
const ROW = 6;
// After those come three words for each of the two: its sender (inverted, so that no link is all zeros), its receiver and
// that one's incarnation.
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

function isLink(words: Int32Array, key: number, from: number, to: number, epoch: number): boolean {
  return words[key + 1] === to && words[key] === ~from && words[key + 2] === epoch;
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
    const row = this.rowOf(from);
    const keys = 2 * row + KEYS;
    let link = isLink(rowWords, keys, from, to, epoch) ? 0 : 1;
    if (link === 1 && !isLink(rowWords, keys + KEY, from, to, epoch)) {
      link = +(rows[row + 1] < rows[row]);
      if (rows[row + link] > this.floor) this.setAside(row, link);
      const key = keys + KEY * link;
      rowWords[key] = ~from;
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
    this.store(~rowWords[key], rowWords[key + 1], rowWords[key + 2], rows[row + link]);
  }

  /** Call it before the table is filled afresh, which marks the new rows. */
  private spreadRows(count: number): void {
    const { rows, rowWords } = this;
    this.rows = new Float64Array(ROW * count);
    this.rowWords = new Int32Array(this.rows.buffer);
    this.rowMask = count - 1;
    for (let row = 0; row < rows.length; row += ROW) {
      for (let link = 0; link < 2; link++) {
        const key = 2 * row + KEYS + KEY * link;
        if (rows[row + link] <= this.floor || this.residents.slotOf(~rowWords[key]) < 0) continue;
        const own = this.rowOf(~rowWords[key]);
        this.rows[own + link] = rows[row + link];
        for (let word = 0; word < KEY; word++) this.rowWords[key + 2 * (own - row) + word] = rowWords[key + word];
      }
    }
  }

  private rowOf(from: number): number {
    return ROW * (this.residents.slotOf(from) & this.rowMask);
  }

  private store(from: number, to: number, epoch: number, due: number): void {
    const at = this.find(from, to, epoch);
    const { table, tableWords } = this;
    if (table[at + DUE] === 0) this.used++;
    tableWords[2 * at] = to;
    tableWords[2 * at + 1] = epoch;
    table[at + DUE] = due;
    table[at + SENDER] = from;
    const others = this.rowOf(from) + OTHERS_DUE;
    this.rows[others] = Math.max(this.rows[others], due);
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
    const wanted = Math.min(this.residents.rows.slots, CROWDED * live);
    if (wanted > this.rowMask + 1) this.spreadRows(2 << (31 - Math.clz32(wanted - 1)));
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
