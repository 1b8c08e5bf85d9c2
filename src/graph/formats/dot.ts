import { checkSize, MAX_NODES } from "../build.js";
import type { Collector, Column, Columns } from "../collector.js";
import { checkNesting, Scanner } from "./scanner.js";

const COMMENT = /(?:#|\/\/).*|\/\*[\s\S]*?\*\//y;
const BARE = /[A-Za-z_\u0080-\uffff][\w\u0080-\uffff]*|-?(?:\.\d+|\d+(?:\.\d*)?)(?![\w.\u0080-\uffff])/y;
const QUOTED = /"[^"\\]*(?:\\[\s\S][^"\\]*)*"/y;
const KEYWORD = /(?:node|edge|graph|digraph|subgraph|strict)(?![\w\u0080-\uffff])/iy;
const EDGE_OPERATOR = /-[->]/y;

type Settings = readonly (readonly [Column, number])[];
/** One side of an edge operator: a node, or several from a list or a subgraph. */
type Operand = number | readonly number[];

/** A graph or a subgraph. One that has a name can be opened again from the same parent, and goes on as it was. */
interface Scope {
  /** The defaults in force: those of the parent, and over them its own. */
  node: Settings;
  edge: Settings;
  readonly own: { node: Settings; edge: Settings };
  readonly depth: number;
  /** Where its members are among the mentions. */
  readonly stretches: [start: number, end: number][];
  subgraphs?: Map<string, Scope>;
}

function emptyScope(depth: number): Scope {
  return { node: NO_SETTINGS, edge: NO_SETTINGS, own: { node: NO_SETTINGS, edge: NO_SETTINGS }, depth, stretches: [] };
}

function merged(earlier: Settings, later: Settings): Settings {
  return later.length === 0 ? earlier : [...new Map([...earlier, ...later])];
}

const NO_SETTINGS: Settings = [];

class DotReader {
  /** Every node named inside a subgraph, in order. A subgraph's members are stretches of it. */
  private readonly mentions: number[] = [];
  /** In a strict graph, an edge that is stated again is the same edge. Only its attributes can tell. */
  private strictEdges: Map<number, number> | undefined;

  constructor(
    private readonly scanner: Scanner,
    private readonly collector: Collector,
  ) {}

  readFile(): void {
    const { scanner, collector } = this;
    if (scanner.take(/strict\b/iy) && collector.edgeColumns.all.length > 0) this.strictEdges = new Map();
    collector.directed = scanner.take(/digraph\b/iy) !== undefined;
    if (!collector.directed && !scanner.take(/graph\b/iy)) scanner.expected("graph or digraph");
    if (scanner.peek() !== "{") this.id("{");
    this.block(emptyScope(0));
    scanner.eat(";");
    if (scanner.take(KEYWORD)) scanner.fail("a second graph begins here; keep one graph to a file");
    if (scanner.peek() !== "") scanner.expected("nothing after the last }");
  }

  private block(scope: Scope): void {
    const { scanner } = this;
    if (!scanner.eat("{")) scanner.expected("{");
    checkNesting(scope.depth);
    while (!scanner.eat("}")) if (!scanner.eat(";")) this.statement(scope);
  }

  private statement(scope: Scope): void {
    const { scanner, collector } = this;
    const keyword = scanner.take(KEYWORD)?.toLowerCase();
    if (keyword === "node" || keyword === "edge" || keyword === "graph") {
      if (scanner.peek() !== "[") scanner.expected(`[ after ${keyword} (quote it if it is a name)`);
      if (keyword === "graph") this.settings(undefined);
      else {
        scope.own[keyword] = merged(scope.own[keyword], this.settings(collector[`${keyword}Columns`]));
        scope[keyword] = merged(scope[keyword], scope.own[keyword]);
      }
      return;
    }
    if (keyword) scanner.at = scanner.tokenStart;
    if (keyword || scanner.peek() === "{") {
      const members = this.subgraph(scope);
      if (scanner.peek() === "-") this.edges(members(), scope);
      else this.settings(undefined);
      return;
    }
    const name = this.id("a statement or }");
    if (scanner.eat("=")) {
      this.id("a value");
      return;
    }
    const nodes = this.nodeList(name, scope);
    if (scanner.peek() === "-") this.edges(nodes, scope);
    else
      for (const [column, value] of this.settings(collector.nodeColumns))
        for (const node of listOf(nodes)) column.set(node, value);
  }

  private edges(first: Operand, scope: Scope): void {
    const { scanner, collector } = this;
    const operands = [first];
    while (scanner.take(EDGE_OPERATOR)) operands.push(this.operand(scope));
    const settings = this.settings(collector.edgeColumns);
    for (let at = 1; at < operands.length; at++) {
      const [tails, heads] = [operands[at - 1], operands[at]];
      if (typeof tails === "number" && typeof heads === "number") this.join(tails, heads, scope, settings);
      else {
        checkSize(0, collector.edges + listOf(tails).length * listOf(heads).length);
        for (const tail of listOf(tails)) for (const head of listOf(heads)) this.join(tail, head, scope, settings);
      }
    }
  }

  private join(tail: number, head: number, scope: Scope, settings: Settings): void {
    const { collector, strictEdges } = this;
    const key = collector.directed || tail < head ? tail * MAX_NODES + head : head * MAX_NODES + tail;
    let edge = strictEdges?.get(key);
    if (edge === undefined) {
      edge = collector.edge(tail, head);
      strictEdges?.set(key, edge);
      for (const [column, value] of scope.edge) column.set(edge, value);
    }
    for (const [column, value] of settings) column.set(edge, value);
  }

  private operand(scope: Scope): Operand {
    const { scanner } = this;
    const hasKeyword = scanner.take(KEYWORD) !== undefined;
    if (hasKeyword) scanner.at = scanner.tokenStart;
    return hasKeyword || scanner.peek() === "{" ? this.subgraph(scope)() : this.nodeList(this.id("a node"), scope);
  }

  /** Returns a function that lists the members, since most subgraphs are never asked for them. */
  private subgraph(scope: Scope): () => Operand {
    const { scanner, mentions } = this;
    if (scanner.peek() !== "{" && !scanner.take(/subgraph/iy))
      scanner.expected("a node (quote a keyword used as a name)");
    const name = scanner.peek() === "{" ? undefined : this.id("{");
    const inner = (name !== undefined && scope.subgraphs?.get(name)) || emptyScope(scope.depth + 1);
    if (name !== undefined) scope.subgraphs = (scope.subgraphs ?? new Map()).set(name, inner);
    inner.node = merged(scope.node, inner.own.node);
    inner.edge = merged(scope.edge, inner.own.edge);
    const start = mentions.length;
    this.block(inner);
    inner.stretches.push([start, mentions.length]);
    return () => [...new Set(inner.stretches.flatMap(([from, to]) => mentions.slice(from, to)))];
  }

  private nodeList(firstName: string, scope: Scope): Operand {
    const first = this.node(firstName, scope);
    if (this.scanner.peek() !== ",") return first;
    const nodes = [first];
    while (this.scanner.eat(",")) nodes.push(this.node(this.id("a node"), scope));
    return nodes;
  }

  private node(name: string, scope: Scope): number {
    const known = this.collector.nodes;
    const node = this.collector.node(name);
    if (node === known) for (const [column, value] of scope.node) column.set(node, value);
    if (scope.depth > 0) this.mentions.push(node);
    while (this.scanner.eat(":")) this.id("a port");
    return node;
  }

  /** Reads any attribute lists, and returns the settings that are wanted. */
  private settings(columns: Columns | undefined): Settings {
    const { scanner } = this;
    let settings = NO_SETTINGS;
    while (scanner.eat("[")) {
      while (!scanner.eat("]")) {
        const key = this.id("an attribute or ]");
        const value = scanner.eat("=") ? this.id("a value") : "true";
        const column = columns?.named(key);
        if (column) settings = [...settings.filter(([other]) => other !== column), [column, column.parse(value)]];
        if (!scanner.eat(",")) scanner.eat(";");
      }
    }
    return settings;
  }

  private id(what: string): string {
    const { scanner } = this;
    const first = scanner.peek();
    if (first === "<") return this.html();
    if (first !== '"') return scanner.take(BARE) ?? scanner.expected(what);
    let text = this.quotedString();
    while (scanner.eat("+")) text += scanner.peek() === '"' ? this.quotedString() : scanner.expected("a quoted string");
    return text;
  }

  private quotedString(): string {
    const { scanner } = this;
    const text = (scanner.take(QUOTED) ?? scanner.fail("a quote opens here and never closes", scanner.at)).slice(1, -1);
    return text.includes("\\") ? text.replace(/\\(?:(["\\])|\r\n?|\n)/g, "$1") : text;
  }

  private html(): string {
    const { scanner } = this;
    const { text, at: start } = scanner;
    for (let at = start, depth = 0; at < text.length; at++) {
      if (text[at] === "<") depth++;
      else if (text[at] === ">" && --depth === 0) {
        [scanner.tokenStart, scanner.at] = [start, at + 1];
        return text.slice(start + 1, at);
      }
    }
    return scanner.fail("a < opens here and never closes", start);
  }
}

function listOf(operand: Operand): readonly number[] {
  return typeof operand === "number" ? [operand] : operand;
}

export function readDot(bytes: Buffer, collector: Collector): void {
  const scanner = new Scanner(bytes.toString(), COMMENT, "#/");
  scanner.run(() => new DotReader(scanner, collector).readFile());
}
