import { grown } from "../../../grown.js";

// An event is half a cache line: its due time, and then these words.
export const WORD_BITS = 3;
export const WORDS = 1 << WORD_BITS;
export const TO = 2;
export const FROM = 3;
export const NUMBER = 4;
/** A message's is its sender's incarnation, and so never negative. */
export const TAG = 5;
/** On reliable links: the incarnation of the receiver that it is for. */
export const EPOCH = 6;
/** The next of the free events. */
const NEXT = 7;

export const START_TAG = -1;
export const RESET_TAG = -2;
/** A timer's tag is this, less its column in the table of timers. */
export const TIMER_TAG = -3;

export const CHUNK_BITS = 5;
export const CHUNK = 1 << CHUNK_BITS;
const FIRST_CHUNKS = 4;

/** Room for events, which are known by their index. It is lent in chunks, or loose. Index 0 stands for none. */
export class EventPool {
  words = new Int32Array(FIRST_CHUNKS * CHUNK * WORDS);
  /** The same memory: an event's time is at half the index of its first word. */
  times = new Float64Array(this.words.buffer);
  readonly payloads: unknown[] = new Array(CHUNK).fill(undefined);
  /** By chunk: the next of its list. */
  links = new Int32Array(FIRST_CHUNKS);
  private isLoose = new Uint8Array(FIRST_CHUNKS);
  private freeChunks = 0;
  private freeEvents = 0;

  timeOf(event: number): number {
    return this.times[event << (WORD_BITS - 1)];
  }

  isBefore(one: number, other: number): boolean {
    const time = this.timeOf(one);
    return time < this.timeOf(other) || (time === this.timeOf(other) && this.precedes(one, other));
  }

  /** For two events that are due at the same time. Numbers are compared so that they may wrap. */
  precedes(one: number, other: number): boolean {
    const { words } = this;
    const sender = words[one * WORDS + FROM] - words[other * WORDS + FROM];
    return sender === 0 ? ((words[one * WORDS + NUMBER] - words[other * WORDS + NUMBER]) | 0) < 0 : sender < 0;
  }

  takeChunk(): number {
    const chunk = this.freeChunks || this.addChunk();
    this.freeChunks = this.links[chunk];
    return chunk;
  }

  freeChunk(chunk: number): void {
    this.links[chunk] = this.freeChunks;
    this.freeChunks = chunk;
  }

  takeLoose(): number {
    if (this.freeEvents === 0) this.loosenChunk();
    const event = this.freeEvents;
    this.freeEvents = this.words[event * WORDS + NEXT];
    return event;
  }

  /** Returns its payload. */
  free(event: number): unknown {
    this.release(event);
    return this.takePayload(event);
  }

  takePayload(event: number): unknown {
    const payload = this.payloads[event];
    this.payloads[event] = undefined;
    return payload;
  }

  /** For an event with no payload left. One in a chunk takes room until the chunk is freed. */
  release(event: number): void {
    if (this.isLoose[event >> CHUNK_BITS] === 0) return;
    this.words[event * WORDS + NEXT] = this.freeEvents;
    this.freeEvents = event;
  }

  private loosenChunk(): void {
    const chunk = this.takeChunk();
    this.isLoose[chunk] = 1;
    for (let nth = 0; nth < CHUNK; nth++) this.free(chunk * CHUNK + nth);
  }

  private addChunk(): number {
    const chunk = this.payloads.length >> CHUNK_BITS;
    for (let nth = 0; nth < CHUNK; nth++) this.payloads.push(undefined);
    if (chunk === this.links.length) {
      this.links = grown(this.links, 0);
      this.isLoose = grown(this.isLoose, 0);
      this.words = grown(this.words, 0);
      this.times = new Float64Array(this.words.buffer);
    }
    return chunk;
  }
}
