import { serialize } from "node:v8";

// What stands in the sender's place when the mail is not a message.
export const INPUT = -1;
/** The payload is the sender and a letter, or a message from a sender whose id is past `MAX_SENDER`. */
export const ENVELOPE = -2;
export const START = -3;
/** The payload is the peer: a neighbour that was restarted, or an actor whose link may have lost mail. */
export const RESTARTED = -4;
export const LINK_RESET = -5;
/** The payload is an effect's number, and how it ended. */
export const RESULT = -6;
/** The payload is the number of the application's request. */
export const PEEK = -7;
export const STOP = -8;
/** An input that wants a reply: this, less the request's number. */
export const ASK = -9;

export const MAX_SENDER = 2 ** 31 - 1;

const FIRST_CAPACITY = 1024;
const KEPT_CAPACITY = 1 << 17;
const ENTRY_BYTES = 32;
const OBJECT_BYTES = 32;
const SAMPLES = 16;

function bytesOf(message: unknown): number {
  if (typeof message === "string") return OBJECT_BYTES + message.length;
  if (typeof message !== "object" || message === null) return 0;
  try {
    return OBJECT_BYTES + serialize(message).length;
  } catch {
    return OBJECT_BYTES;
  }
}

function commonest(values: readonly number[]): number {
  const counts = new Map<number, number>();
  let best = values[0];
  for (const value of values) {
    const count = (counts.get(value) ?? 0) + 1;
    counts.set(value, count);
    if (count > (counts.get(best) ?? 0)) best = value;
  }
  return best;
}

/** The mail of all a shard's actors, in one ring, in order of arrival. */
export class Mailbox {
  /** For each entry, its receiver's place in the shard and then its sender. */
  addresses = new Int32Array(0);
  payloads: unknown[] = [undefined];
  mask = 0;
  head = 0;
  tail = 0;

  constructor(
    private readonly onGrowth: (mailbox: Mailbox) => void,
    capacity: number = FIRST_CAPACITY,
  ) {
    this.clear(capacity);
  }

  get length(): number {
    return (this.tail - this.head) & this.mask;
  }

  push(place: number, from: number, payload: unknown): void {
    const { tail, addresses } = this;
    addresses[2 * tail] = place;
    addresses[2 * tail + 1] = from;
    this.payloads[tail] = payload;
    this.tail = (tail + 1) & this.mask;
    if (this.tail === this.head) this.grow();
  }

  /** The receiver of the oldest entry. */
  get place(): number {
    return this.addresses[2 * this.head];
  }

  get from(): number {
    return this.addresses[2 * this.head + 1];
  }

  /** Removes the oldest entry, and returns its payload. */
  take(): unknown {
    const { head } = this;
    const payload = this.payloads[head];
    this.payloads[head] = undefined;
    this.head = (head + 1) & this.mask;
    return payload;
  }

  /** Once it is empty: gives back the room that a burst took. */
  trim(): void {
    if (this.mask >= KEPT_CAPACITY) this.clear(KEPT_CAPACITY);
  }

  /** The memory that the mail holds, from a sample. A message that waits for many receivers counts once. */
  estimateBytes(): number {
    const sample = this.sample(SAMPLES).map((at) => this.payloads[at]);
    const share = (message: unknown): number =>
      sample.indexOf(message) === sample.lastIndexOf(message) ? this.length / sample.length : 1;
    return [...new Set(sample)].reduce<number>(
      (bytes, message) => bytes + bytesOf(message) * share(message),
      this.length * ENTRY_BYTES,
    );
  }

  /** The receiver with the most mail, and the sender of most of that, from a sample. */
  busiest(): { readonly place: number; readonly from: number } {
    const { addresses } = this;
    const sample = this.sample(4096);
    const place = commonest(sample.map((at) => addresses[2 * at]));
    const from = commonest(sample.filter((at) => addresses[2 * at] === place).map((at) => addresses[2 * at + 1]));
    return { place, from };
  }

  private sample(most: number): number[] {
    const count = Math.min(most, this.length);
    return Array.from({ length: count }, (_, nth) => (this.head + Math.floor((nth * this.length) / count)) & this.mask);
  }

  private clear(capacity: number): void {
    this.addresses = new Int32Array(2 * capacity);
    this.payloads = new Array(capacity).fill(undefined);
    this.mask = capacity - 1;
    this.head = 0;
    this.tail = 0;
  }

  private grow(): void {
    const { addresses, payloads, head, mask } = this;
    const capacity = mask + 1;
    this.addresses = new Int32Array(4 * capacity);
    this.addresses.set(addresses.subarray(2 * head));
    this.addresses.set(addresses.subarray(0, 2 * head), 2 * (capacity - head));
    this.payloads = payloads.slice(head).concat(payloads.slice(0, head), new Array(capacity).fill(undefined));
    this.mask = 2 * capacity - 1;
    this.head = 0;
    this.tail = capacity;
    this.onGrowth(this);
  }
}
