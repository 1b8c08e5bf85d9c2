import type { Graph, NameTable } from "./graph.js";

type Named = Pick<Graph, "nodes" | "names">;

const QUOTED_CHARACTERS = 60;
const JOINED_BYTES = 12;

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
  const index = new NameIndex(nodes);
  for (let node = 0; node < nodes; node++) index.internBytes(names.bytes, names.offsets[node], names.offsets[node + 1]);
  return (name) => index.find(name);
}

/** A copy with room for at least `length` elements. */
export function grown<Elements extends Uint8Array | Int32Array | Uint32Array | Float64Array>(
  old: Elements,
  length: number,
): Elements {
  const copy = new (old.constructor as new (length: number) => Elements)(Math.max(length, old.length * 2));
  copy.set(old);
  return copy;
}

function hashOf(bytes: Uint8Array, start: number, end: number): number {
  let hash = 0x811c9dc5 | 0;
  for (let at = start; at < end; at++) hash = Math.imul(hash ^ bytes[at], 0x01000193);
  return hash ^ (hash >>> 15);
}

/** Numbers names in order of first appearance, straight from their bytes: no string or object for each. */
export class NameIndex {
  count = 0;
  private bytes: Uint8Array;
  private offsets: Uint32Array;
  /** Open addressing over pairs: a hash, then its name's number plus one. */
  private slots: Int32Array;
  private hashed = 0;
  encoded = Buffer.allocUnsafe(256);

  constructor(expected: number = 64) {
    this.bytes = new Uint8Array(expected * 8);
    this.offsets = new Uint32Array(expected + 2);
    this.slots = new Int32Array(4 * 2 ** Math.ceil(Math.log2(expected + 1)));
  }

  intern(name: string): number {
    const length = this.encode(name);
    return this.internBytes(this.encoded, 0, length);
  }

  find(name: string): number {
    const length = this.encode(name);
    return this.slots[this.probe(hashOf(this.encoded, 0, length), this.encoded, 0, length) + 1] - 1;
  }

  internBytes(source: Uint8Array, start: number, end: number): number {
    const hash = hashOf(source, start, end);
    const slot = this.probe(hash, source, start, end);
    if (this.slots[slot + 1] !== 0) return this.slots[slot + 1] - 1;
    this.slots[slot] = hash;
    this.slots[slot + 1] = this.count + 1;
    if (++this.hashed * 4 > this.slots.length) this.rehash();
    return this.append(source, start, end);
  }

  /** Numbers a name that the caller knows to be new, and finds again by its own means. */
  append(source: Uint8Array, start: number, end: number): number {
    let length = this.offsets[this.count];
    if (length + end - start > this.bytes.length) this.bytes = grown(this.bytes, length + end - start);
    if (this.count + 2 > this.offsets.length) this.offsets = grown(this.offsets, 0);
    const { bytes } = this;
    for (let at = start; at < end; at++) bytes[length++] = source[at];
    this.offsets[++this.count] = length;
    return this.count - 1;
  }

  /** Views of the names so far, not copies. */
  table(): NameTable {
    return {
      bytes: this.bytes.subarray(0, this.offsets[this.count]),
      offsets: this.offsets.subarray(0, this.count + 1),
    };
  }

  /** Writes the name into `encoded`, and returns its length there. */
  encode(name: string): number {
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
