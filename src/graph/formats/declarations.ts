import type { Collector } from "../collector.js";
import { Malformed } from "../malformed.js";
import { quoted } from "../names.js";

/** For formats that list their nodes: each is declared once, and an edge to any other is a slip. */
export class Declarations {
  /** The nodes that edges have named ahead of their declaration, with where that was. */
  private readonly awaited = new Map<number, { name: string; place: number }>();

  constructor(private readonly collector: Collector) {}

  declare(name: string): number {
    const known = this.collector.nodes;
    const node = this.collector.node(name);
    if (node < known && !this.awaited.delete(node)) throw new Malformed(`two nodes have the id ${quoted(name)}`);
    return node;
  }

  mention(name: string, place: number): number {
    const known = this.collector.nodes;
    const node = this.collector.node(name);
    if (node === known) this.awaited.set(node, { name, place });
    return node;
  }

  finish(lineOf: (place: number) => number): void {
    const [first] = this.awaited.values();
    if (first)
      throw new Malformed(`an edge ends at ${quoted(first.name)}, but no node has that id`, lineOf(first.place));
  }
}
