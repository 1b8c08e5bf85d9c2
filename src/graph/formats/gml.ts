import { characterEntitiesHtml4 } from "character-entities-html4";
import { type Collector, type Column, type Columns, isOnlyName } from "../collector.js";
import { canonical } from "../input.js";
import { lineAt } from "../malformed.js";
import { Declarations } from "./declarations.js";
import { checkNesting, Scanner } from "./scanner.js";

const KEY = /[A-Za-z_][\w.-]*/y;
const STRING = /"[^"]*"/y;
const NUMBER = /[+-]?(?:(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?|inf|nan)(?![\w.])/iy;
const ENTITIES = new Map(Object.entries({ ...characterEntitiesHtml4, apos: "'" }));

function decoded(text: string): string {
  if (!text.includes("&")) return text;
  return canonical(
    text.replace(/&(?:(\w+)|#(\d{1,6}|[xX][\da-fA-F]{1,5}));/g, (entity, name, code) =>
      name ? (ENTITIES.get(name) ?? entity) : String.fromCodePoint(Number(`0${code}`)),
    ),
  );
}

/** The fields of a node or an edge. Attributes wait here, as they may come before the id. */
interface Item {
  id?: string;
  label?: string;
  source?: string;
  target?: string;
  readonly values: [Column, number][];
  readonly start: number;
}

class GmlReader {
  private readonly declarations: Declarations;
  private readonly labels: (string | undefined)[] = [];

  constructor(
    private readonly scanner: Scanner,
    private readonly collector: Collector,
  ) {
    this.declarations = new Declarations(collector);
  }

  readFile(): void {
    const { scanner } = this;
    let graphs = 0;
    while (scanner.peek() !== "") {
      if (this.key("a key such as graph").toLowerCase() !== "graph") this.value(0);
      else if (++graphs > 1) scanner.fail("a second graph begins here; keep one graph to a file");
      else this.readGraph();
    }
    if (graphs === 0) scanner.expected("graph [");
    this.declarations.finish((position) => lineAt(scanner.text, position));
    if (this.labels.every((label) => label)) this.collector.renameIfDistinct(this.labels as string[]);
  }

  private readGraph(): void {
    const { scanner } = this;
    if (!scanner.eat("[")) scanner.expected("[");
    while (!scanner.eat("]")) {
      const key = this.key().toLowerCase();
      if (key === "node") this.readNode();
      else if (key === "edge") this.readEdge();
      else if (key === "directed") this.collector.directed = this.value(1) === "1";
      else this.value(1);
    }
  }

  private readNode(): void {
    const { id, label, values, start } = this.item(this.collector.nodeColumns);
    const node = this.declarations.declare(id ?? this.scanner.fail("a node needs an id", start));
    while (this.labels.length < node) this.labels.push(undefined);
    this.labels[node] = label;
    for (const [column, value] of values) column.set(node, value);
  }

  private readEdge(): void {
    const { source, target, values, start } = this.item(this.collector.edgeColumns);
    const nodeOf = (id: string | undefined): number =>
      this.declarations.mention(id ?? this.scanner.fail("an edge needs a source and a target", start), start);
    const edge = this.collector.edge(nodeOf(source), nodeOf(target));
    for (const [column, value] of values) column.set(edge, value);
  }

  private item(columns: Columns): Item {
    const { scanner } = this;
    if (!scanner.eat("[")) scanner.expected("[");
    const item: Item = {
      id: undefined,
      label: undefined,
      source: undefined,
      target: undefined,
      values: [],
      start: scanner.tokenStart,
    };
    while (!scanner.eat("]")) {
      const key = this.key();
      const value = this.value(2);
      if (value === undefined) {
        if (key === "node" || key === "edge") scanner.fail("a [ opens here and never closes", item.start);
        continue;
      }
      if (key === "id" || key === "label" || key === "source" || key === "target") item[key] ??= value;
      const column = columns.named(key);
      if (column && !isOnlyName(key, value)) item.values.push([column, column.parse(value)]);
    }
    scanner.tokenStart = item.start;
    return item;
  }

  private key(what: string = "a key or ]"): string {
    return this.scanner.take(KEY) ?? this.scanner.expected(what);
  }

  /** A list is skipped, and gives undefined. */
  private value(depth: number): string | undefined {
    const { scanner } = this;
    if (scanner.peek() === '"') {
      return decoded(
        (scanner.take(STRING) ?? scanner.fail("a quote opens here and never closes", scanner.at)).slice(1, -1),
      );
    }
    if (!scanner.eat("[")) return scanner.take(NUMBER) ?? scanner.expected("a number, a quoted string or [");
    checkNesting(depth);
    while (!scanner.eat("]")) {
      this.key();
      this.value(depth + 1);
    }
    return undefined;
  }
}

/** Nodes go by their labels if each has one of its own, as networkx writes them, and otherwise by their ids. */
export function readGml(bytes: Buffer, collector: Collector): void {
  const scanner = new Scanner(bytes.toString(), /#.*/y, "#");
  scanner.run(() => new GmlReader(scanner, collector).readFile());
}
