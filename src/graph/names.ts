import { usage } from "../errors.js";
import { grown } from "../grown.js";
import { sharedCopy } from "../shared-memory.js";
import type { Graph, NameTable } from "./graph.js";

type Named = Pick<Graph, "nodes" | "names">;

const QUOTED_CHARACTERS = 60;
const JOINED_BYTES = 12;
const DIRECT_NUMBERS = 1 << 24;
export const BATCH_NAMES = 256;
const prefetched = new Int32Array(BATCH_NAMES);

export function nodeName({ names }: Named, node: number): string {
  if (!names) return String(node);
  const { bytes, offsets } = names;
  const start = offsets[node];
  const end = offsets[node + 1];
  // A short ASCII name is quicker to join by hand than to send through the decoder.
  let name = "";
  if (end - start <= JOINED_BYTES) {
    for (let at = start; at < end && bytes[at] < 0x80; at++) name += String.fromCharCode(bytes[at]);
  }
  if (name.length === end - start) return name;
  return Buffer.from(bytes.buffer, bytes.byteOffset + start, end - start).toString();
}

/** Users' text as a message shows it: quoted, with control characters escaped, and cut short if long. */
export function quoted(text: string): string {
  return JSON.stringify(text.length > QUOTED_CHARACTERS ? `${text.slice(0, QUOTED_CHARACTERS)}…` : text);
}

export function quotedName(graph: Named, node: number): string {
  return quoted(nodeName(graph, node));
}

/** Returns a function from a name to its node, or to -1. Making it takes linear time, so keep it. */
export function nodeLookup({ nodes, names }: Named): (name: string) => number {
  if (!names) return (name) => (/^(?:0|[1-9]\d*)$/.test(name) && Number(name) < nodes ? Number(name) : -1);
  const index = new NameIndex();
  for (let first = 0; first < nodes; first += BATCH_NAMES) {
    const count = Math.min(BATCH_NAMES, nodes - first);
    const bounds = new Int32Array(2 * count).map((_, at) => names.offsets[first + ((at + 1) >> 1)]);
    index.internAll(names.bytes, bounds, new Int32Array(count));
  }
  return (name) => index.find(name);
}

/** The node that a user has named. */
export function findNode(indexOf: (name: string) => number, name: string | number): number {
  const node = indexOf(String(name));
  return node >= 0 ? node : usage(`the graph has no node ${quoted(String(name))}`);
}

/**
 * A name that spells a smallish number has that number for its key, and is found by it directly.
 * Any other has a hash, which is negative.
 */
function keyOf(bytes: Uint8Array, start: number, end: number): number {
  let at = start;
  if (end > start && end - start <= 8 && (bytes[start] !== 48 || end - start === 1)) {
    let number = 0;
    for (; at < end && (bytes[at] - 48) >>> 0 < 10; at++) number = number * 10 + bytes[at] - 48;
    if (at === end && number < DIRECT_NUMBERS) return number;
  }
  let hash = 0x811c9dc5 | 0;
  for (at = start; at < end; at++) hash = Math.imul(hash ^ bytes[at], 0x01000193);
  return (hash ^ (hash >>> 15)) | (1 << 31);
}

/** Numbers names in order of first appearance, straight from their bytes: no string or object for each. */
export class NameIndex {
  count = 0;
  private bytes = new Uint8Array(256);
  private offsets = new Uint32Array(64);
  /** Entries here and in `slots` are a name's number plus one, so that zero is none. */
  private direct = new Int32Array(64);
  /** Open addressing over pairs of a hash and an entry. */
  private slots = new Int32Array(64);
  private hashed = 0;
  private encoded = Buffer.allocUnsafe(256);

  intern(name: string): number {
    const length = this.encode(name);
    return this.internBytes(keyOf(this.encoded, 0, length), this.encoded, 0, length);
  }

  find(name: string): number {
    const length = this.encode(name);
    return this.findBytes(this.encoded, 0, length);
  }

  findBytes(source: Uint8Array, start: number, end: number): number {
    const key = keyOf(source, start, end);
    return (key >= 0 ? (this.direct[key] ?? 0) : this.slots[this.probe(key, source, start, end) + 1]) - 1;
  }

  /** Fills `numbers` for the names from `bounds[2 * n]` to `bounds[2 * n + 1]`. It takes up to `BATCH_NAMES`. */
  internAll(source: Uint8Array, bounds: Int32Array, numbers: Int32Array): void {
    for (let n = 0; n < numbers.length; n++) numbers[n] = keyOf(source, bounds[2 * n], bounds[2 * n + 1]);
    this.prefetch(numbers);
    for (let n = 0; n < numbers.length; n++) {
      numbers[n] = this.internBytes(numbers[n], source, bounds[2 * n], bounds[2 * n + 1]);
    }
  }

  /** The names so far, in shared memory; undefined if each is its own number. */
  table(): NameTable | undefined {
    const { count, direct, bytes, offsets } = this;
    let numbered = 0;
    while (numbered < count && direct[numbered] === numbered + 1) numbered++;
    if (numbered === count) return undefined;
    return {
      bytes: sharedCopy(Uint8Array, bytes.subarray(0, offsets[count])),
      offsets: sharedCopy(Uint32Array, offsets.subarray(0, count + 1)),
    };
  }

  /** One by one, look-ups wait for memory in turn. These loops have no such chains, so their cache misses overlap. */
  private prefetch(keys: Int32Array): void {
    const { direct, slots, offsets, bytes } = this;
    const mask = slots.length - 2;
    for (let n = 0; n < keys.length; n++) {
      prefetched[n] = keys[n] < 0 ? slots[((keys[n] << 1) & mask) + 1] : direct[Math.min(keys[n], direct.length - 1)];
    }
    if (this.hashed === 0) return;
    for (let n = 0; n < keys.length; n++) prefetched[n] = offsets[prefetched[n]];
    for (let n = 0; n < keys.length; n++) prefetched[n] = bytes[prefetched[n]];
  }

  private internBytes(key: number, source: Uint8Array, start: number, end: number): number {
    if (key >= 0) {
      if (key >= this.direct.length) this.direct = grown(this.direct, key + 1);
      if (this.direct[key] === 0) this.direct[key] = this.append(source, start, end);
      return this.direct[key] - 1;
    }
    const slot = this.probe(key, source, start, end);
    if (this.slots[slot + 1] !== 0) return this.slots[slot + 1] - 1;
    this.slots[slot] = key;
    this.slots[slot + 1] = this.append(source, start, end);
    if (++this.hashed * 4 > this.slots.length) this.rehash();
    return this.count - 1;
  }

  /** Returns the new entry. */
  private append(source: Uint8Array, start: number, end: number): number {
    let length = this.offsets[this.count];
    if (length + end - start >= this.bytes.length) this.bytes = grown(this.bytes, length + end - start + 1);
    if (this.count + 2 > this.offsets.length) this.offsets = grown(this.offsets, 0);
    const { bytes } = this;
    for (let at = start; at < end; at++) bytes[length++] = source[at];
    this.offsets[++this.count] = length;
    return this.count;
  }

  /** Writes the name into `encoded`, and returns its length there. */
  private encode(name: string): number {
    if (name.length * 3 > this.encoded.length) this.encoded = Buffer.allocUnsafe(name.length * 3);
    const { encoded } = this;
    for (let at = 0; at < name.length; at++) {
      const code = name.charCodeAt(at);
      if (code >= 0x80) return encoded.write(name);
      encoded[at] = code;
    }
    return name.length;
  }

  /** The slot that holds the name, or the empty one where it belongs. */
  private probe(hash: number, source: Uint8Array, start: number, end: number): number {
    const { slots, bytes, offsets } = this;
    const mask = slots.length - 2;
    for (let slot = (hash << 1) & mask; ; slot = (slot + 2) & mask) {
      const entry = slots[slot + 1];
      if (entry === 0) return slot;
      if (slots[slot] !== hash || offsets[entry] - offsets[entry - 1] !== end - start) continue;
      const shift = offsets[entry - 1] - start;
      let at = start;
      while (at < end && bytes[at + shift] === source[at]) at++;
      if (at === end) return slot;
    }
  }

  private rehash(): void {
    const old = this.slots;
    const slots = new Int32Array(old.length * 2);
    const mask = slots.length - 2;
    for (let at = 0; at < old.length; at += 2) {
      if (old[at + 1] === 0) continue;
      let slot = (old[at] << 1) & mask;
      while (slots[slot + 1] !== 0) slot = (slot + 2) & mask;
      slots[slot] = old[at];
      slots[slot + 1] = old[at + 1];
    }
    this.slots = slots;
  }
}
