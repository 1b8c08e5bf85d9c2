import type { Calendar } from "./calendar.js";
import { TO, WORD_BITS, WORDS } from "./event-pool.js";
import type { Residents } from "./residents.js";

/** Longer runs than this are not sorted by insertion. */
const SHORT_RUN = 12;

function runOf(id: number, nodes: number, first: number, mask: number): number {
  return ((id < nodes ? id : id % nodes) - first) & mask;
}

/**
 * The events that a window began with, in an order in which they may be taken. A counting sort puts them in runs, and
 * each run is in the order of the whole simulation.
 */
export class Agenda {
  events = new Int32Array(64);
  size = 0;
  private readonly calendar: Calendar;
  private readonly residents: Residents;
  /** When runs are by family: the bits of its slot that give the run. */
  private mask = 0;
  /** By place in the batch: its run. */
  private runs = new Int32Array(64);
  /** By run: first how many events it has, and in the end where it starts. */
  private bounds = new Int32Array(256);
  /** The runs with more than one event. */
  private crowded = new Int32Array(64);

  constructor(calendar: Calendar, residents: Residents) {
    this.calendar = calendar;
    this.residents = residents;
  }

  /** Each run is a span of time, so the whole is in order. */
  sortByTime(start: number): void {
    const { batch, batchSize, pool } = this.calendar;
    const runs = this.makeRoom();
    let last = start;
    for (let at = 0; at < batchSize; at++) last = Math.max(last, pool.timeOf(batch[at]));
    const scale = Math.min((2 * batchSize - 1) / (last - start), Number.MAX_VALUE);
    for (let at = 0; at < batchSize; at++) runs[at] = (pool.timeOf(batch[at]) - start) * scale;
    this.mask = 0;
    this.sort(2 * batchSize);
  }

  /**
   * No family's events bear on another's within a window, so a run need only hold whole families. In a full window each
   * has its own, and the actors are met in the order in which they lie in memory. `span`, a power of two, bounds the runs.
   */
  sortByFamily(span: number = 2 ** 30): void {
    const { batch, batchSize, pool } = this.calendar;
    const { words } = pool;
    const runs = this.makeRoom();
    const { nodes, first, count } = this.residents;
    const wanted = Math.min(2 << (32 - Math.clz32(batchSize)), span);
    this.mask = wanted - 1;
    for (let at = 0; at < batchSize; at++)
      runs[at] = runOf(words[(batch[at] << WORD_BITS) | TO], nodes, first, wanted - 1);
    this.sort(Math.min(wanted, count));
  }

  /** After `sortByTime`, every event counts as of one run. */
  runOf(event: number): number {
    return this.runOfActor(this.calendar.pool.words[event * WORDS + TO]);
  }

  runOfActor(id: number): number {
    return runOf(id, this.residents.nodes, this.residents.first, this.mask);
  }

  private makeRoom(): Int32Array {
    const { batchSize } = this.calendar;
    this.size = batchSize;
    if (batchSize >= this.events.length) {
      const room = 1 << (32 - Math.clz32(batchSize));
      this.events = new Int32Array(room);
      this.runs = new Int32Array(room);
      this.crowded = new Int32Array(room);
      this.bounds = new Int32Array(4 * room);
    }
    return this.runs;
  }

  private sort(runCount: number): void {
    const { events, runs, bounds, crowded, size } = this;
    const { batch } = this.calendar;
    let crowds = 0;
    if (size <= 1) {
      events[0] = batch[0];
      return;
    }
    bounds.fill(0, 0, runCount + 1);
    for (let at = 0; at < size; at++) {
      crowded[crowds] = runs[at];
      crowds += +(++bounds[runs[at]] === 2);
    }
    for (let run = 0, end = 0; run <= runCount; run++) {
      end = (end + bounds[run]) | 0;
      bounds[run] = end;
    }
    for (let at = 0; at < size; at++) events[--bounds[runs[at]]] = batch[at];
    for (let nth = 0; nth < crowds; nth++) this.sortRun(bounds[crowded[nth]], bounds[crowded[nth] + 1]);
  }

  private sortRun(start: number, end: number): void {
    const { events } = this;
    const { pool } = this.calendar;
    const one = events[start];
    const other = events[start + 1];
    // Most runs are pairs, whose order is too hard to predict for a branch.
    if (end - start === 2 && pool.timeOf(one) !== pool.timeOf(other)) {
      const swap = +(pool.timeOf(other) < pool.timeOf(one));
      events[start + swap] = one;
      events[start + 1 - swap] = other;
      return;
    }
    if (end - start > SHORT_RUN) {
      events.subarray(start, end).sort((first, second) => (pool.isBefore(first, second) ? -1 : 1));
      return;
    }
    for (let next = start + 1; next < end; next++) {
      const event = events[next];
      let at = next;
      for (; at > start && pool.isBefore(event, events[at - 1]); at--) events[at] = events[at - 1];
      events[at] = event;
    }
  }
}
