import { SaxesParser } from "saxes";
import type { Collector, Column } from "../collector.js";
import { Malformed, onLine } from "../malformed.js";
import { Declarations } from "./declarations.js";
import { checkNesting } from "./scanner.js";

type Attributes = Record<string, string>;

/** The wanted columns that a `<key>` stands for. */
interface Key {
  readonly node?: Column;
  readonly edge?: Column;
}

class GraphmlReader {
  private readonly parser = new SaxesParser();
  private readonly declarations: Declarations;
  private readonly keys = new Map<string, Key>();
  /** The open elements, with the node or edge that each stands for. */
  private readonly open: { readonly name: string; readonly item: number }[] = [];
  private latestKey: Key = {};
  private graphs = 0;
  /** The prefixes of GraphML's own elements, colon and all. */
  private readonly prefixes = new Set<string>();
  private namespace: string | undefined;
  /** How deep the parser is inside data or another namespace's element, where nothing is part of the graph. */
  private hidden = 0;
  private edgeDefault: string | undefined;
  /** Set inside an element whose text is wanted. */
  private onText: ((text: string) => void) | undefined;
  private text = "";

  constructor(private readonly collector: Collector) {
    this.declarations = new Declarations(collector);
  }

  read(xml: string): void {
    const { parser } = this;
    parser.on("opentag", ({ name, attributes }) => this.enter(name, attributes));
    parser.on("closetag", () => this.leave());
    if (this.collector.nodeColumns.all.length + this.collector.edgeColumns.all.length > 0) {
      const gather = (text: string): void => {
        if (this.onText) this.text += text;
      };
      parser.on("text", gather);
      parser.on("cdata", gather);
    }
    parser.on("error", ({ message }) => {
      throw new Malformed(`the XML is malformed: ${message.replace(/^\d+:\d+: /, "")}`);
    });
    let lastLine: number | undefined;
    try {
      lastLine = parser.write(xml).line;
      parser.close();
    } catch (error) {
      throw onLine(error, lastLine ?? parser.line);
    }
    this.declarations.finish((line) => line);
  }

  private enter(tag: string, attributes: Attributes): void {
    const parent = this.open.at(-1);
    const name = tag.slice(tag.indexOf(":") + 1);
    const prefix = tag.slice(0, -name.length);
    if (!parent) this.enterRoot(prefix, name, attributes);
    const isOwn =
      this.prefixes.has(prefix) && (prefix !== "" || (attributes.xmlns ?? this.namespace) === this.namespace);
    if (this.hidden > 0 || !isOwn || parent?.name === "data" || parent?.name === "default") {
      checkNesting(this.open.length + ++this.hidden);
      return;
    }
    if (name === "graph") this.edgeDefault ??= attributes.edgedefault;
    let item = -1;
    if (parent?.name === "graph") item = this.graphMember(name, attributes);
    else if (name === "key") this.declareKey(attributes);
    else if (name === "default" && parent?.name === "key") this.onText = (text) => this.setDefault(text);
    else if (name === "data" && (parent?.name === "node" || parent?.name === "edge") && parent.item >= 0) {
      const column = this.keys.get(attributes.key)?.[parent.name];
      this.onText = column && ((text) => column.set(parent.item, text));
    } else if (name === "graph" && parent?.name === "graphml" && ++this.graphs > 1) {
      throw new Malformed("a second graph begins here; keep one graph to a file");
    }
    checkNesting(this.open.push({ name, item }));
  }

  private enterRoot(prefix: string, name: string, attributes: Attributes): void {
    if (name !== "graphml") throw new Malformed(`it is XML, but its root is <${name}>, not <graphml>`);
    this.namespace = attributes[prefix ? `xmlns:${prefix.slice(0, -1)}` : "xmlns"];
    this.prefixes.add(prefix);
    if (attributes.xmlns === undefined) this.prefixes.add("");
    for (const [key, value] of Object.entries(attributes)) {
      if (value === this.namespace && key.startsWith("xmlns"))
        this.prefixes.add(key === "xmlns" ? "" : `${key.slice(6)}:`);
    }
  }

  private leave(): void {
    if (this.hidden > 0) {
      this.hidden--;
      return;
    }
    this.open.pop();
    this.onText?.(this.text);
    this.onText = undefined;
    this.text = "";
  }

  private graphMember(name: string, { id, source, target, directed }: Attributes): number {
    const { declarations, parser } = this;
    if (name === "node") {
      if (id === undefined) throw new Malformed("a <node> needs an id");
      return declarations.declare(id);
    }
    if (name === "hyperedge") throw new Malformed("hyperedges are not read; join nodes in pairs with <edge>");
    if (name !== "edge") return -1;
    if (source === undefined || target === undefined) throw new Malformed("an <edge> needs a source and a target");
    const isArrow = directed === undefined ? this.edgeDefault === "directed" : directed === "true" || directed === "1";
    this.collector.directed = isArrow && (this.collector.directed || this.collector.edges === 0);
    return this.collector.edge(declarations.mention(source, parser.line), declarations.mention(target, parser.line));
  }

  private declareKey({ id, for: domain = "all", "attr.name": name = id ?? "" }: Attributes): void {
    const { nodeColumns, edgeColumns } = this.collector;
    this.latestKey = {
      node: domain === "node" || domain === "all" ? nodeColumns.named(name) : undefined,
      edge: domain === "edge" || domain === "all" ? edgeColumns.named(name) : undefined,
    };
    this.keys.set(id, this.latestKey);
  }

  private setDefault(text: string): void {
    for (const column of [this.latestKey.node, this.latestKey.edge]) if (column) column.fallback = column.parse(text);
  }
}

/** Nested graphs are flattened: a group is a node like any other. */
export function readGraphml(bytes: Buffer, collector: Collector): void {
  new GraphmlReader(collector).read(bytes.toString());
}
