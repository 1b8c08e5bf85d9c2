// A Bloom filter of names. The directory stores it, so a change to the hashing is a new format of record.

const PROBES = 6;
const BYTES_PER_NAME = 4;
const MIN_BYTES = 64;
/** It is written whole each time. Past 4,096 names it grows no more, and mistakes more and more others for them. */
const MAX_BYTES = 16_384;

export interface NameFilter {
  /** Its length is a power of two. */
  readonly bits: Uint8Array;
  /** How many more names it takes before a larger one would be better. */
  room: number;
}

function scramble(word: number): number {
  const once = Math.imul(word ^ (word >>> 16), 0x85ebca6b);
  const twice = Math.imul(once ^ (once >>> 13), 0xc2b2ae35);
  return twice ^ (twice >>> 16);
}

/** Returns whether all of the name's bits were set, and sets them if asked. */
function probe({ bits }: NameFilter, name: string, set: boolean): boolean {
  let hash = 0x811c9dc5;
  for (let at = 0; at < name.length; at++) hash = Math.imul(hash ^ name.charCodeAt(at), 0x01000193);
  let found = true;
  for (let count = 0; count < PROBES; count++) {
    const bit = scramble(hash + Math.imul(count, 0x9e3779b9)) & (bits.length * 8 - 1);
    found &&= (bits[bit >>> 3] & (1 << (bit & 7))) !== 0;
    if (set) bits[bit >>> 3] |= 1 << (bit & 7);
  }
  return found;
}

export function addName(filter: NameFilter, name: string): void {
  probe(filter, name, true);
  filter.room--;
}

export function mayContain(filter: NameFilter, name: string): boolean {
  return probe(filter, name, false);
}

export function filterOf(names: readonly string[]): NameFilter {
  let bytes = MIN_BYTES;
  while (bytes < MAX_BYTES && bytes < names.length * BYTES_PER_NAME) bytes *= 2;
  const room = bytes < MAX_BYTES ? bytes / BYTES_PER_NAME : Number.POSITIVE_INFINITY;
  const filter = { bits: new Uint8Array(bytes), room };
  for (const name of names) addName(filter, name);
  return filter;
}

export function encodeFilter({ bits }: NameFilter): string {
  return Buffer.from(bits).toString("base64");
}

export function decodeFilter(text: string): NameFilter {
  return { bits: Buffer.from(text, "base64"), room: 0 };
}
