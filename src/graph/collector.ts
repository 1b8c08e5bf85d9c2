import { grown } from "../grown.js";
import { buildGraph, checkSize } from "./build.js";
import type { Graph } from "./graph.js";
import { Malformed } from "./malformed.js";
import { BATCH_NAMES, NameIndex, quoted } from "./names.js";

/** The attributes to keep. Others are skipped unread, whatever they hold. */
export interface WantedAttributes {
  readonly nodeAttributes?: readonly string[];
  readonly edgeAttributes?: readonly string[];
}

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

/** An id names its item, and is an attribute too only where it is a number. */
export function isOnlyName(key: string, value: unknown): boolean {
  return key === "id" && !isDecimal(String(value));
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
    for (const [name, value] of Object.entries(values))
      if (!isOnlyName(name, value)) this.named(name)?.set(item, value);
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
  directed = false;
  /** The user has said that the file is an edge list, whatever else it resembles. */
  isTrusted = false;
  private names = new NameIndex();
  private from = new Int32Array(64);
  private to = new Int32Array(64);
  /** The bounds of the names of the latest edges, which are numbered a batch at a time. */
  private readonly pending = new Int32Array(2 * BATCH_NAMES);
  private readonly numbers = new Int32Array(BATCH_NAMES);
  private pendingEdges = 0;

  constructor(wanted: WantedAttributes) {
    this.nodeColumns = new Columns(wanted.nodeAttributes);
    this.edgeColumns = new Columns(wanted.edgeAttributes);
  }

  get nodes(): number {
    return this.names.count;
  }

  /** The node with this name, added if it is new. */
  node(name: string): number {
    return this.names.intern(name);
  }

  has(name: string): boolean {
    return this.names.find(name) >= 0;
  }

  /** For formats whose nodes are `1` to `count`. */
  numberNodes(count: number): void {
    checkSize(count, 0);
    for (let number = 1; number <= count; number++) this.node(String(number));
  }

  /**
   * The quick way to add an edge, between two words of UTF-8 with the given bounds. Returns its place in the columns.
   * Call `settle` after the last.
   */
  edgeBetween(bytes: Uint8Array, bounds: Int32Array, oneWord: number, otherWord: number): number {
    const { pending } = this;
    const at = 4 * this.pendingEdges++;
    pending[at] = bounds[2 * oneWord];
    pending[at + 1] = bounds[2 * oneWord + 1];
    pending[at + 2] = bounds[2 * otherWord];
    pending[at + 3] = bounds[2 * otherWord + 1];
    if (at + 4 === pending.length) this.settle(bytes);
    return this.edges + this.pendingEdges - 1;
  }

  settle(bytes: Uint8Array): void {
    const numbers = this.numbers.subarray(0, 2 * this.pendingEdges);
    this.names.internAll(bytes, this.pending, numbers);
    for (let at = 0; at < numbers.length; at += 2) this.edge(numbers[at], numbers[at + 1]);
    this.pendingEdges = 0;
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

  /** Whether the first edge shares no node with another. */
  startsApart(): boolean {
    const { from, to, edges } = this;
    for (let edge = 1; edge < edges; edge++) if (from[edge] < 2 || to[edge] < 2) return false;
    return true;
  }

  /** Gives every node a new name, unless two would share one. */
  renameIfDistinct(names: readonly string[]): void {
    const renamed = new NameIndex();
    if (names.every((name, node) => renamed.intern(name) === node)) this.names = renamed;
  }

  finish(): Graph {
    const { nodes, edges } = this;
    if (nodes === 0) throw new Malformed("it has no nodes");
    checkSize(nodes, edges);

    return buildGraph({
      nodes,
      from: this.from.subarray(0, edges),
      to: this.to.subarray(0, edges),
      directed: this.directed,
      names: this.names.table(),
      nodeAttributes: this.nodeColumns.finish(nodes),
      edgeAttributes: this.edgeColumns.finish(edges),
    });
  }
}
