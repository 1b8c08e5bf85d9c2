import type { Collector } from "../collector.js";
import { NameIndex } from "../names.js";
import { Scanner } from "./scanner.js";

/** Comments that begin with & hold attributes, so they are read as tokens. */
const COMMENT = /\[(?!&)[^\]]*\]/y;
const ANNOTATION = /\[&[^\]]*\]/y;
const QUOTED = /'[^']*(?:''[^']*)*'/y;
const BARE = /[^\s()[\]':;,][^()[\]:;,\r\n\t]*/y;
const LENGTH = /[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?/iy;

/** Numbers nodes as they begin, a parent at its opening parenthesis. The edge above node `v` is edge `v - 1`. */
class NewickReader {
  private readonly labels: string[] = [];

  constructor(
    private readonly scanner: Scanner,
    private readonly collector: Collector,
  ) {}

  readFile(): void {
    const { scanner, labels } = this;
    const open: number[] = [];
    while (scanner.take(ANNOTATION));
    // Some programs put a label before the tree.
    const title = this.label();
    if (scanner.peek() !== "(") scanner.expected("( to begin a tree");
    do {
      while (scanner.eat("(")) open.push(this.addNode(open.at(-1)));
      this.describe(this.addNode(open.at(-1)));
      while (open.length > 0 && scanner.eat(")")) this.describe(open.pop() as number);
      if (open.length > 0 && !scanner.eat(",")) scanner.expected("a comma or )");
    } while (open.length > 0);
    if (scanner.peek() !== "" && !scanner.eat(";")) scanner.expected("; to end the tree");
    if (scanner.peek() !== "") scanner.fail("more follows the tree; keep one tree to a file", scanner.at);
    labels[0] ||= title;
    this.nameNodes();
  }

  private addNode(parent: number | undefined): number {
    const node = this.labels.push("") - 1;
    if (parent !== undefined) this.collector.edge(parent, node);
    return node;
  }

  private label(): string {
    const { scanner } = this;
    if (scanner.peek() !== "'") return scanner.take(BARE)?.trimEnd() ?? "";
    const text = scanner.take(QUOTED) ?? scanner.fail("a quote opens here and never closes", scanner.at);
    return text.slice(1, -1).replace(/(?<! )( ?) *[\r\n]+|'(')/g, "$1$2");
  }

  /** Reads what follows a node's children: its label, its branch length and its annotations. */
  private describe(node: number): void {
    const { scanner, collector } = this;
    this.labels[node] = this.label();
    this.annotate(node);
    if (!scanner.eat(":")) return;
    this.annotate(node);
    const length = scanner.take(LENGTH) ?? scanner.expected("a branch length");
    if (node > 0) for (const name of ["length", "weight"]) collector.edgeColumns.named(name)?.set(node - 1, length);
    this.annotate(node);
  }

  /** Both `[&&NHX:key=1:other=2]` and `[&key=1,other=2]`. */
  private annotate(node: number): void {
    while (this.scanner.peek() === "[") {
      const text =
        this.scanner.take(ANNOTATION) ?? this.scanner.fail("a [ opens here and never closes", this.scanner.at);
      for (const [, key, value] of text.matchAll(/[&:,](\w+)=(\{[^}]*\}|[^:,\]]*)/g)) {
        this.collector.nodeColumns.named(key)?.set(node, value);
      }
    }
  }

  /** The first node with a label keeps it. Others add `#2`, `#3` and so on, and those with none are `node#1`, `node#2`. */
  private nameNodes(): void {
    const { labels, collector } = this;
    const given = new NameIndex();
    const isFirst = labels.map((label) => label !== "" && given.count === given.intern(label));
    const counts = new Map<string, number>([["", 0]]);
    for (const [node, label] of labels.entries()) {
      if (isFirst[node]) collector.node(label);
      while (collector.nodes === node) {
        const count = (counts.get(label) ?? 1) + 1;
        counts.set(label, count);
        const name = `${label || "node"}#${count}`;
        if (given.find(name) < 0) collector.node(name);
      }
    }
  }
}

export function readNewick(bytes: Buffer, collector: Collector): void {
  const scanner = new Scanner(bytes.toString(), COMMENT, "[");
  scanner.run(() => new NewickReader(scanner, collector).readFile());
}
