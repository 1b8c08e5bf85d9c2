import { deserialize } from "node:v8";
import { faithfulBytes } from "../../../copying.js";
import { grown } from "../../../grown.js";
import type { RecordQueue } from "../../router/ring.js";
import { HEADER_WORDS, KIND_BITS, SHAPE, STRING } from "./records.js";

// A value starts with one word: a tag in its low bits, and above them a small integer, a length or an index.
const TAG_BITS = 3;
const INTEGER = 0;
const FLOAT = 1;
const KNOWN = 2;
const TEXT = 3;
const ARRAY = 4;
const OBJECT = 5;
const CLONED = 6;

const CONSTANTS = [undefined, null, false, true];
const MAX_KNOWN = 4096;
const MAX_KNOWN_LENGTH = 32;
const MAX_SHAPE_KEYS = 4096;
const MAX_OBJECT_KEYS = 64;
const MAX_DEPTH = 32;

const float = new Float64Array(1);
const floatWords = new Int32Array(float.buffer);

/** Whether a number fits beside its tag. */
function isSmall(value: number): boolean {
  return (value << TAG_BITS) >> TAG_BITS === value && (value !== 0 || 1 / value > 0);
}

/** A list of keys that objects have begun with. */
class Shape {
  /** Its index on the link, once an object has ended here. */
  index = -1;
  lastKey: string | undefined = undefined;
  lastChild: Shape = this;
  /** The known string that its last key had most recently, as a message's type does again and again. */
  lastText: string | undefined = undefined;
  lastTextIndex = 0;
  readonly children = new Map<string, Shape>();

  constructor(readonly keys: readonly string[]) {}
}

/**
 * Writes values to one link. It learns the short strings and the shapes of objects that cross it and from then on
 * sends their indices, so plain messages are fast with no schema. Anything else goes as a structured clone,
 * or is refused if that would change it.
 */
export class Encoder {
  private words = new Int32Array(256);
  private length = 0;
  private readonly known = new Map<unknown, number>(CONSTANTS.map((constant, index) => [constant, index]));
  private readonly root = new Shape([]);
  private shapes = 0;
  private shapeKeys = 0;

  constructor(readonly link: RecordQueue) {}

  send(kind: number, subject: number, sender: number, value: unknown): void {
    if (!(typeof value === "number" && isSmall(value) && subject < 2 ** 31)) {
      this.sendAny(kind, subject, sender, value);
      return;
    }
    const at = this.link.record(HEADER_WORDS + 1);
    const { words } = this.link;
    words[at] = kind;
    words[at + 1] = subject;
    words[at + 2] = sender;
    words[at + 3] = (value << TAG_BITS) | INTEGER;
  }

  private sendAny(kind: number, subject: number, sender: number, value: unknown): void {
    this.length = 0;
    if (!this.write(value, 0)) {
      this.length = 0;
      this.writeClone(value);
    }
    if (subject < 2 ** 31) this.flush(kind, subject, sender, 0);
    else this.flush(kind | (Math.floor(subject / 2 ** 31) << KIND_BITS), subject % 2 ** 31, sender, 0);
  }

  /** Moves the scratch words from `start` on into a record. */
  private flush(kind: number, subject: number, sender: number, start: number): void {
    const { link, words: source, length } = this;
    let at = link.record(HEADER_WORDS + length - start);
    const { words } = link;
    words[at++] = kind;
    words[at++] = subject;
    words[at++] = sender;
    for (let word = start; word < length; word++) words[at++] = source[word];
    this.length = start;
  }

  /** A definition is a record of its own, so it stands even if the value that called for it cannot be sent. */
  private define(kind: number, text: string): void {
    const start = this.length;
    this.writeText(text);
    this.flush(kind, 0, 0, start);
  }

  private claim(count: number): number {
    this.length += count;
    if (this.length > this.words.length) this.words = grown(this.words, this.length);
    return this.length - count;
  }

  private put(tag: number, argument: number): void {
    const at = this.claim(1);
    this.words[at] = (argument << TAG_BITS) | tag;
  }

  /** Returns false for a value that has to be cloned whole: one with a cycle, or with too many shapes. */
  private write(value: unknown, depth: number): boolean {
    if (typeof value === "number") this.writeNumber(value);
    else if (typeof value === "string") this.writeString(value);
    else if (value === undefined) this.put(KNOWN, 0);
    else if (value === null) this.put(KNOWN, 1);
    else if (typeof value === "boolean") this.put(KNOWN, value ? 3 : 2);
    else if (depth === MAX_DEPTH) return false;
    else if (value.constructor === Object) return this.writeObject(value as Record<string, unknown>, depth + 1);
    else if (value.constructor === Array && Array.isArray(value)) return this.writeArray(value, depth + 1);
    else this.writeClone(value);
    return true;
  }

  private writeNumber(value: number): void {
    if (isSmall(value)) {
      this.put(INTEGER, value);
      return;
    }
    const at = this.claim(3);
    float[0] = value;
    this.words[at] = FLOAT;
    this.words[at + 1] = floatWords[0];
    this.words[at + 2] = floatWords[1];
  }

  /** Returns its index on the link, or -1 if it has none. */
  private writeString(text: string): number {
    let index = text.length > MAX_KNOWN_LENGTH ? -1 : this.known.get(text);
    if (index === undefined && this.known.size < MAX_KNOWN) {
      index = this.known.size;
      this.known.set(text, index);
      this.define(STRING, text);
    }
    if (index === undefined || index < 0) this.writeText(text);
    else this.put(KNOWN, index);
    return index ?? -1;
  }

  private writeField(text: string, shape: Shape): void {
    if (text === shape.lastText) this.put(KNOWN, shape.lastTextIndex);
    else {
      const index = this.writeString(text);
      if (index < 0) return;
      shape.lastText = text;
      shape.lastTextIndex = index;
    }
  }

  private writeText(text: string): void {
    this.put(TEXT, text.length);
    const at = this.claim((text.length + 1) >> 1);
    Buffer.from(this.words.buffer, 4 * at).write(text, "utf16le");
  }

  private writeArray(array: readonly unknown[], depth: number): boolean {
    this.put(ARRAY, array.length);
    for (let at = 0; at < array.length; at++) if (!this.write(array[at], depth)) return false;
    return true;
  }

  private writeObject(object: Record<string, unknown>, depth: number): boolean {
    const at = this.claim(1);
    let shape = this.root;
    for (const key in object) {
      if (key !== shape.lastKey && !this.extend(shape, key)) return false;
      shape = shape.lastChild;
      const part = object[key];
      if (typeof part === "number") this.writeNumber(part);
      else if (typeof part === "string") this.writeField(part, shape);
      else if (!this.write(part, depth)) return false;
    }
    if (shape.index < 0) {
      shape.index = this.shapes++;
      this.define(SHAPE, JSON.stringify(shape.keys));
    }
    this.words[at] = (shape.index << TAG_BITS) | OBJECT;
    return true;
  }

  private extend(shape: Shape, key: string): boolean {
    let child = shape.children.get(key);
    if (!child) {
      if (this.shapeKeys === MAX_SHAPE_KEYS || shape.keys.length === MAX_OBJECT_KEYS) return false;
      this.shapeKeys++;
      child = new Shape([...shape.keys, key]);
      shape.children.set(key, child);
    }
    shape.lastKey = key;
    shape.lastChild = child;
    return true;
  }

  private writeClone(value: unknown): void {
    const bytes = faithfulBytes(value);
    this.put(CLONED, bytes.length);
    const at = this.claim((bytes.length + 3) >> 2);
    new Uint8Array(this.words.buffer).set(bytes, 4 * at);
  }
}

/** Reads what one link's `Encoder` wrote. */
export class Decoder {
  private words: Int32Array = new Int32Array(0);
  private at = 0;
  private readonly known: unknown[] = [...CONSTANTS];
  private readonly builders: ((decoder: Decoder) => object)[] = [];

  /** Returns the value of the record at `at`. A definition is only remembered. */
  decode(words: Int32Array, at: number): unknown {
    this.words = words;
    this.at = at + HEADER_WORDS;
    const value = this.read();
    if (words[at] === STRING || words[at] === SHAPE) this.remember(words[at], value as string);
    return value;
  }

  private remember(kind: number, text: string): void {
    // A string that has served as a key is interned, and then compares with literals by address.
    if (kind === STRING) this.known.push(Object.keys({ [text]: 0 })[0]);
    else this.builders.push(compileBuilder(JSON.parse(text)));
  }

  read(): unknown {
    const word = this.words[this.at++];
    const argument = word >> TAG_BITS;
    const tag = word & ((1 << TAG_BITS) - 1);
    if (tag === INTEGER) return argument;
    if (tag === KNOWN) return this.known[argument];
    if (tag === OBJECT) return this.builders[argument](this);
    if (tag !== FLOAT) return this.readRarer(tag, word >>> TAG_BITS);
    floatWords[0] = this.words[this.at++];
    floatWords[1] = this.words[this.at++];
    return float[0];
  }

  private readRarer(tag: number, length: number): unknown {
    if (tag === ARRAY) {
      const array: unknown[] = [];
      while (array.length < length) array.push(this.read());
      return array;
    }
    const bytes = Buffer.from(this.words.buffer, 4 * this.at, tag === TEXT ? 2 * length : length);
    this.at += (bytes.length + 3) >> 2;
    // Cloned typed arrays are views of the bytes that they came from, so those must be a copy.
    return tag === TEXT ? bytes.toString("utf16le") : deserialize(new Uint8Array(bytes));
  }
}

/** An object literal gives every message of a shape one hidden class, as it had when it was sent. */
function compileBuilder(keys: readonly string[]): (decoder: Decoder) => object {
  const name = (key: string): string => (key === "__proto__" ? '["__proto__"]' : JSON.stringify(key));
  const members = keys.map((key) => `${name(key)}: decoder.read()`);
  return new Function("decoder", `return { ${members.join(", ")} }`) as (decoder: Decoder) => object;
}
