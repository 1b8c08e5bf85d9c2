// The shared memory through which a token visits an application thread. While it is there, the thread enters and
// leaves without a message; whenever nobody is inside, the service thread can take it back, even from a blocked thread.
import { wallMs } from "../runtime/clock.js";
import { shared } from "../shared-memory.js";
import { monotonicMs, wallTimeOf } from "./clock.js";

const WORD = 0;
const ENTRIES = 1;
const DEADLINE = 2;
const WAITING_EXCLUSIVE = 3;
const WAITING_SHARED = 4;
/** The deadline again, for a thread that wakes with the machine before the service thread has noticed. */
const WALL_DEADLINE = 5;
const CELL_LENGTH = 6;
const PAGE_LENGTH = 256 * CELL_LENGTH;

/** The word's low bits count the holders. */
const HOLDERS = (1 << 24) - 1;
const OPEN = 1 << 24;
/** The thread has not entered yet. It may, whatever else is set. */
const FRESH = 1 << 25;
/** A conflicting request is waiting. */
export const WANTED: number = 1 << 26;
/** The token goes back as soon as nobody is inside. */
export const DUE: number = 1 << 27;
export const LEASED: number = 1 << 28;
/** The visit is counted in the name table. */
export const COUNTED: number = 1 << 29;

/**
 * How long a leased visit lets one holder in after another. Its fences followed the wall clock when it began, and after
 * a pause they could be below those of a rival that lost writes have let in.
 */
const REENTRY_MS = 100;

export class Cell {
  /** Known only to the application thread. */
  private reentryEnds = 0;

  constructor(
    readonly page: Int32Array,
    readonly at: number,
  ) {}

  /** A cell serves one visit and is never reused, so a thread that acts late can only touch its own. */
  static after(last: Cell | undefined): Cell {
    if (last && last.at + CELL_LENGTH < PAGE_LENGTH) return new Cell(last.page, last.at + CELL_LENGTH);
    return new Cell(shared(Int32Array, PAGE_LENGTH), 0);
  }

  get word(): number {
    return Atomics.load(this.page, this.at + WORD);
  }

  get holders(): number {
    return this.word & HOLDERS;
  }

  get fresh(): boolean {
    return (this.word & FRESH) !== 0;
  }

  /** Entries so far. Read it after the word, which orders it. */
  get entries(): number {
    return this.page[this.at + ENTRIES];
  }

  /** How many of the thread's requests wait, exclusive and shared. */
  get waiting(): [exclusive: number, shared: number] {
    return [Atomics.load(this.page, this.at + WAITING_EXCLUSIVE), Atomics.load(this.page, this.at + WAITING_SHARED)];
  }

  /** Whether the token is here and its lease, if it has one, still runs. */
  isValid(word: number, now: number = word & LEASED ? monotonicMs() : 0): boolean {
    if ((word & OPEN) === 0) return false;
    return (word & LEASED) === 0 || (this.isAhead(DEADLINE, Math.ceil(now)) && this.isAhead(WALL_DEADLINE, wallMs()));
  }

  /** Deadlines wrap at 32 bits, so only their difference from the clock means anything. */
  private isAhead(deadline: number, now: number): boolean {
    return ((Atomics.load(this.page, this.at + deadline) - now) | 0) > 0;
  }

  mark(flags: number): void {
    Atomics.or(this.page, this.at + WORD, flags);
  }

  get counted(): boolean {
    return (this.word & COUNTED) !== 0;
  }

  /** Either side may end a visit. Only the first gets true, and takes it off the table's count. */
  uncount(): boolean {
    return (Atomics.and(this.page, this.at + WORD, ~COUNTED) & COUNTED) !== 0;
  }

  // The application thread's side.

  setWaiting(exclusive: number, sharing: number): void {
    this.page[this.at + WAITING_EXCLUSIVE] = exclusive;
    this.page[this.at + WAITING_SHARED] = sharing;
  }

  /** Lets `count` holders in together, unless the token has gone or must go. `mayOvertake` is despite `WANTED`. */
  enter(count: number, mayOvertake: boolean): boolean {
    for (;;) {
      const { word } = this;
      const barred = (word & HOLDERS ? 0 : DUE) | (mayOvertake ? 0 : WANTED);
      const now = word & LEASED ? monotonicMs() : 0;
      if (!this.isValid(word, now)) return false;
      if (word & FRESH) this.reentryEnds = now + REENTRY_MS;
      else if (word & barred || ((word & HOLDERS) === 0 && now > this.reentryEnds)) return false;
      if (Atomics.compareExchange(this.page, this.at + WORD, word, (word & ~FRESH) + count) === word) break;
    }
    this.page[this.at + ENTRIES] += count;
    return true;
  }

  /** From inside: counts fences that were passed over as if each had been an entry. */
  skip(fences: number): void {
    this.page[this.at + ENTRIES] += fences;
  }

  /** Returns the word as it was. */
  leave(): number {
    return Atomics.sub(this.page, this.at + WORD, 1);
  }

  // The service thread's side.

  open(deadline: number): void {
    this.extend(deadline);
    this.mark(OPEN | FRESH | (Number.isFinite(deadline) ? LEASED : 0));
  }

  extend(deadline: number): void {
    Atomics.store(this.page, this.at + DEADLINE, Math.floor(deadline) | 0);
    Atomics.store(this.page, this.at + WALL_DEADLINE, Math.floor(wallTimeOf(deadline)) | 0);
  }

  /** Takes the token back if nobody is inside; from a thread that has yet to enter, only if `evenFresh`. */
  take(evenFresh: boolean): boolean {
    for (;;) {
      const { word } = this;
      if (word & (evenFresh ? HOLDERS : HOLDERS | FRESH)) return false;
      // Between two queued requests the thread is running, and gives the token back itself without losing its place.
      if ((word & FRESH) === 0 && this.waiting.some(Boolean)) return false;
      if (Atomics.compareExchange(this.page, this.at + WORD, word, word & ~(OPEN | FRESH)) === word) return true;
    }
  }

  /** The lease is over, whoever is inside. */
  shut(): void {
    Atomics.and(this.page, this.at + WORD, ~(OPEN | FRESH));
  }
}
