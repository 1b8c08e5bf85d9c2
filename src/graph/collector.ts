import { buildGraph, checkSize, MAX_NODES, sharedCopy } from "./build.js";
import type { Graph } from "./graph.js";
import { Malformed } from "./malformed.js";
import { grown, NameIndex, quoted } from "./names.js";

/** The attributes to keep. Others are skipped unread, whatever they hold. */
export interface WantedAttributes {
  readonly nodeAttributes?: readonly string[];
  readonly edgeAttributes?: readonly string[];
}

const MAX_NAME_BYTES = 65_536;
/** Names that spell a number below this are found by that number, with no hashing. */
const DIRECT_NUMBERS = 1 << 24;
const DECIMAL = /^[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?$/i;
const TRUTHS = new Map([
  ["true", 1],
  ["yes", 1],
  ["false", 0],
  ["no", 0],
]);

export function isDecimal(text: string): boolean {
  return DECIMAL.test(text);
}

/** The values of one attribute, for nodes or for edges. */
export class Column {
  private values = new Float64Array(0);
  /** What the source declares for items that have no value of their own. */
  fallback = Number.NaN;

  constructor(readonly name: string) {}

  /** An empty or null value is a missing one. */
  parse(value: unknown): number {
    if (typeof value === "boolean" || (typeof value === "number" && Math.abs(value) !== Infinity)) return Number(value);
    if (typeof value === "object" && value !== null) throw new Malformed(`${this.name} must be a number, not a list`);
    const text = String(value ?? "").trim();
    if (text === "") return Number.NaN;
    const number = isDecimal(text) ? Number(text) : TRUTHS.get(text.toLowerCase());
    if (number !== undefined && Number.isFinite(number)) return number;
    throw new Malformed(`${this.name} must be a number such as 12 or 0.5, or true or false, not ${quoted(text)}`);
  }

  set(item: number, value: unknown): void {
    const { length } = this.values;
    if (item >= length) this.values = grown(this.values, item + 1).fill(Number.NaN, length);
    this.values[item] = this.parse(value);
  }

  /** Undefined if no item has a value. */
  finish(items: number): Float64Array | undefined {
    const values = new Float64Array(items).fill(this.fallback);
    const given = Math.min(items, this.values.length);
    for (let item = 0; item < given; item++) if (!Number.isNaN(this.values[item])) values[item] = this.values[item];
    return values.every(Number.isNaN) ? undefined : values;
  }
}

/** The wanted columns. A spreadsheet's `Weight` is a protocol's `weight`, so case does not count. */
export class Columns {
  readonly all: readonly Column[];

  constructor(names: readonly string[] = []) {
    this.all = [...new Set(names)].map((name) => new Column(name));
  }

  named(name: string): Column | undefined {
    if (this.all.length === 0) return undefined;
    const lower = name.toLowerCase();
    return (
      this.all.find((column) => column.name === name) ?? this.all.find((column) => column.name.toLowerCase() === lower)
    );
  }

  setAll(item: number, values: object): void {
    if (this.all.length === 0) return;
    for (const [name, value] of Object.entries(values)) this.named(name)?.set(item, value);
  }

  finish(items: number): Record<string, Float64Array> {
    const columns = this.all.map((column) => [column.name, column.finish(items)]);
    return Object.fromEntries(columns.filter(([, values]) => values));
  }
}

/** Gathers the nodes and edges that a reader meets, in the order that it meets them. */
export class Collector {
  readonly nodeColumns: Columns;
  readonly edgeColumns: Columns;
  edges = 0;
  private names = new NameIndex();
  private from = new Int32Array(64);
  private to = new Int32Array(64);
  /** Each number's node, plus one. */
  private byNumber = new Int32Array(64);

  constructor(wanted: WantedAttributes) {
    this.nodeColumns = new Columns(wanted.nodeAttributes);
    this.edgeColumns = new Columns(wanted.edgeAttributes);
  }

  get nodes(): number {
    return this.names.count;
  }

  node(name: string): number {
    const length = this.names.encode(name);
    return this.nodeAt(this.names.encoded, 0, length);
  }

  /** The node whose name is these bytes of UTF-8, added if it is new. */
  nodeAt(bytes: Uint8Array, start: number, end: number): number {
    let number = 0;
    let at = start;
    if (end - start <= 8 && (bytes[start] !== 48 || end - start === 1)) {
      for (; at < end && (bytes[at] - 48) >>> 0 < 10; at++) number = number * 10 + bytes[at] - 48;
    }
    if (at < end || at === start || number >= DIRECT_NUMBERS) return this.hashedNode(bytes, start, end);
    if (number >= this.byNumber.length) this.byNumber = grown(this.byNumber, number + 1);
    if (this.byNumber[number] === 0) this.byNumber[number] = this.names.append(bytes, start, end) + 1;
    return this.byNumber[number] - 1;
  }

  /** Returns the edge's place in the columns. */
  edge(one: number, other: number): number {
    if (this.edges === this.from.length) {
      checkSize(this.nodes, this.edges);
      this.from = grown(this.from, 0);
      this.to = grown(this.to, 0);
    }
    this.from[this.edges] = one;
    this.to[this.edges] = other;
    return this.edges++;
  }

  /** Gives every node a new name, unless two would share one. */
  renameIfDistinct(names: readonly string[]): void {
    const renamed = new Collector({});
    if (!names.every((name, node) => renamed.node(name) === node)) return;
    this.names = renamed.names;
    this.byNumber = renamed.byNumber;
  }

  finish(): Graph {
    const { nodes, edges } = this;
    if (nodes === 0) throw new Malformed("it has no nodes");
    checkSize(nodes, edges);
    const { bytes, offsets } = this.names.table();
    let numbered = 0;
    while (numbered < nodes && this.byNumber[numbered] === numbered + 1) numbered++;
    return buildGraph({
      nodes,
      from: this.from.subarray(0, edges),
      to: this.to.subarray(0, edges),
      names:
        numbered === nodes
          ? undefined
          : { bytes: sharedCopy(Uint8Array, bytes), offsets: sharedCopy(Uint32Array, offsets) },
      nodeAttributes: this.nodeColumns.finish(nodes),
      edgeAttributes: this.edgeColumns.finish(edges),
    });
  }

  private hashedNode(bytes: Uint8Array, start: number, end: number): number {
    if (end - start > MAX_NAME_BYTES)
      throw new Malformed(`a name may have up to ${MAX_NAME_BYTES} bytes`, undefined, "LIMIT");
    if (this.names.count > MAX_NODES) checkSize(this.names.count, 0);
    return this.names.internBytes(bytes, start, end);
  }
}
