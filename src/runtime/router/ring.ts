import { shared } from "../../shared-memory.js";

// The two ends' positions sit on cache lines of their own. They count words and wrap at 32 bits.
const READ = 0;
const WRITTEN = 16;
const WANTS_ROOM = 17;
const HEADER = 32;

/** `capacity` is in words, and a power of two. */
export function ringMemory(capacity: number): Int32Array {
  return shared(Int32Array, HEADER + capacity);
}

/** A growable run of words: those from `start` to `end` are waiting to be used. */
export class WordQueue {
  words: Int32Array = new Int32Array(64);
  start = 0;
  end = 0;

  get length(): number {
    return this.end - this.start;
  }

  /** Makes room for `count` more words and returns the index of the first. It may replace `words`. */
  claim(count: number): number {
    if (this.end + count > this.words.length) this.makeRoom(count);
    this.end += count;
    return this.end - count;
  }

  private makeRoom(count: number): void {
    const waiting = this.words.subarray(this.start, this.end);
    const wanted = 2 * (waiting.length + count);
    if (wanted > this.words.length) this.words = new Int32Array(wanted);
    this.words.set(waiting);
    this.start = 0;
    this.end = waiting.length;
  }
}

/** Words that come in records, each behind its length. */
export class RecordQueue extends WordQueue {
  private lastLength = 0;

  /** Starts a record of `length` words and returns where in `words` to write them. Read `words` after the call. */
  record(length: number): number {
    const at = this.claim(length + 1);
    this.words[at] = length;
    this.lastLength = length;
    return at + 1;
  }

  /** Adds words to the record that was just made, and returns where it now ends. */
  lengthen(count: number): number {
    const at = this.claim(count);
    this.words[at - this.lastLength - 1] += count;
    return at + count;
  }
}

/** Below this many words a loop beats `set`, which needs a view allocated. */
const SHORT_COPY = 48;

function copy(from: Int32Array, fromAt: number, to: Int32Array, toAt: number, count: number): void {
  if (count >= SHORT_COPY) to.set(from.subarray(fromAt, fromAt + count), toAt);
  else for (let word = 0; word < count; word++) to[toAt + word] = from[fromAt + word];
}

/** A stream of words in shared memory, from one thread to one other. */
export class Ring {
  private readonly memory: Int32Array;
  private readonly capacity: number;

  constructor(memory: Int32Array) {
    this.memory = memory;
    this.capacity = memory.length - HEADER;
  }

  /** For the writer: how many words fit now. */
  room(): number {
    return this.capacity - ((this.memory[WRITTEN] - Atomics.load(this.memory, READ)) | 0);
  }

  /** For the writer: asks to be told when the reader makes room. */
  wantRoom(): void {
    Atomics.store(this.memory, WANTS_ROOM, 1);
  }

  /** Moves `count` words, no more than `room()`, out of the queue. */
  write(queue: WordQueue, count: number): void {
    const written = this.memory[WRITTEN];
    const at = written & (this.capacity - 1);
    const straight = Math.min(count, this.capacity - at);
    copy(queue.words, queue.start, this.memory, HEADER + at, straight);
    copy(queue.words, queue.start + straight, this.memory, HEADER, count - straight);
    queue.start += count;
    Atomics.store(this.memory, WRITTEN, (written + count) | 0);
  }

  /** Moves all that has been written into the queue, and returns the number of words. */
  read(queue: WordQueue): number {
    const read = this.memory[READ];
    const count = (Atomics.load(this.memory, WRITTEN) - read) | 0;
    if (count === 0) return 0;
    const at = read & (this.capacity - 1);
    const straight = Math.min(count, this.capacity - at);
    const into = queue.claim(count);
    copy(this.memory, HEADER + at, queue.words, into, straight);
    copy(this.memory, HEADER, queue.words, into + straight, count - straight);
    Atomics.store(this.memory, READ, (read + count) | 0);
    return count;
  }

  /** For the reader, after `read`: whether the writer asked for room since the last call. */
  takeRoomRequest(): boolean {
    return Atomics.load(this.memory, WANTS_ROOM) === 1 && Atomics.exchange(this.memory, WANTS_ROOM, 0) === 1;
  }
}
