import { grown } from "../../../graph/names.js";
import type { Calendar } from "./calendar.js";
import { NEXT, TO, WORDS } from "./event-pool.js";
import type { Residents } from "./residents.js";

/** With events for more than this share of the nodes, a scan of all is cheaper than the misses that it saves. */
const DENSE_SHARE = 1 / 16;
/** Fewer nodes than this stay in the cache. */
const CACHED_NODES = 4096;
const TOUCHED_AHEAD = 64;

interface Toucher {
  touch(slots: Int32Array, from: number, to: number): number;
}

/** A window's events, in one list for each family. No family's events bear on another's, so any order will do. */
export class Groups {
  /** Only keeps the reads ahead from being optimized away. */
  touched = 0;
  private readonly calendar: Calendar;
  private readonly residents: Residents;
  private readonly toucher: Toucher;
  /** By slot: the first event of its list. */
  private readonly heads: Int32Array;
  private slots = new Int32Array(64);
  private size = 0;
  private taken = 0;
  private touchAt = 0;

  constructor(calendar: Calendar, residents: Residents, toucher: Toucher) {
    this.calendar = calendar;
    this.residents = residents;
    this.toucher = toucher;
    this.heads = new Int32Array(residents.count);
  }

  /** Takes in the calendar's batch. */
  fill(): void {
    const { batch, batchSize, pool } = this.calendar;
    const { nodes, first, count } = this.residents;
    if (this.slots.length <= batchSize) this.slots = grown(this.slots, batchSize + 1);
    const { heads, slots } = this;
    const { words } = pool;
    let size = 0;
    for (let at = 0; at < batchSize; at++) {
      const event = batch[at];
      const to = words[event * WORDS + TO];
      const slot = (to < nodes ? to : to % nodes) - first;
      const head = heads[slot];
      words[event * WORDS + NEXT] = head;
      heads[slot] = event;
      slots[size] = slot;
      size += Number(head === 0);
    }
    if (count > CACHED_NODES && size > DENSE_SHARE * count) this.sortSlots();
    this.size = size;
    this.taken = 0;
    this.touchAt = count > CACHED_NODES ? 0 : -1;
  }

  /** The first event of the next list, or 0 once there is none. */
  next(): number {
    if (this.taken === this.size) return 0;
    if (this.taken === this.touchAt) this.touchAhead();
    const slot = this.slots[this.taken++];
    const event = this.heads[slot];
    this.heads[slot] = 0;
    return event;
  }

  private sortSlots(): void {
    const { heads, slots } = this;
    for (let slot = 0, size = 0; slot < heads.length; slot++) {
      slots[size] = slot;
      size += Number(heads[slot] !== 0);
    }
  }

  private touchAhead(): void {
    const { heads, slots, taken } = this;
    const { words, payloads } = this.calendar.pool;
    const end = Math.min(this.size, taken + TOUCHED_AHEAD);
    let sum = 0;
    for (let at = taken; at < end; at++) {
      const event = heads[slots[at]];
      sum ^= words[event * WORDS + NEXT];
      if (typeof payloads[event] === "object") sum++;
    }
    this.touched = sum ^ this.toucher.touch(slots, taken, end);
    this.touchAt = end;
  }
}
