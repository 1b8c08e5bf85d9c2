import { CoppiceError } from "../errors.js";
import { wrongSwitch } from "../known-options.js";
import { Collector, type WantedAttributes } from "./collector.js";
import type { Graph } from "./graph.js";
import { Malformed } from "./malformed.js";

export type NodeId = string | number;
type Attributes = Readonly<Record<string, unknown>>;

/** A graph as plain data. Properties other than `source`, `target` and an `id` that is no number are attributes. */
export interface GraphData {
  /** Whether a ring follows its edges, from source to target. */
  readonly directed?: boolean;
  readonly nodes?: readonly (NodeId | ({ readonly id: NodeId } & Attributes))[];
  readonly edges: readonly (
    | readonly [NodeId, NodeId, Attributes?]
    | readonly NodeId[]
    | ({ readonly source: NodeId; readonly target: NodeId } & Attributes)
  )[];
}

export function graphFromData({ nodes = [], edges, directed }: GraphData, wanted: WantedAttributes): Graph {
  const collector = new Collector(wanted);
  collector.directed = directed === true;
  try {
    const problem = wrongSwitch({ directed });
    if (problem) throw new Malformed(problem);
    if (!Array.isArray(nodes) || !Array.isArray(edges)) throw new Malformed("its nodes and edges must be arrays");
    eachItem("nodes", nodes, (item) => {
      const node = collector.node(nameOf(isRecord(item) ? item.id : item));
      if (isRecord(item)) collector.nodeColumns.setAll(node, item);
    });
    eachItem("edges", edges, (item) => addEdge(collector, item, (name) => collector.node(name)));
    return collector.finish();
  } catch (error) {
    if (!(error instanceof Malformed)) throw error;
    throw new CoppiceError(error.code === "LIMIT" ? "LIMIT" : "BAD_GRAPH", `the graph: ${error.message}`);
  }
}

/** Visits the items, and says which one is malformed. */
export function eachItem(key: string, items: readonly unknown[], visit: (item: unknown, place: number) => void): void {
  let place = 0;
  try {
    for (; place < items.length; place++) visit(items[place], place);
  } catch (error) {
    if (error instanceof Malformed) error.message = `in ${key}[${place}], ${error.message}`;
    throw error;
  }
}

export function isRecord(value: unknown): value is Attributes {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function nameOf(id: unknown): string {
  if (typeof id === "string") return id;
  if (typeof id === "number" && Math.abs(id) <= Number.MAX_SAFE_INTEGER) return String(id);
  if (typeof id === "number") throw new Malformed(`the id ${id} is not exact as a number; make it a string`);
  // networkx writes a tuple as an array.
  if (Array.isArray(id) && id.every((part) => typeof part !== "object")) return `(${id.join(", ")})`;
  throw new Malformed("each id, source and target must be a string or a number");
}

export function addEdge(collector: Collector, item: unknown, nodeOf: (name: string) => number): void {
  if (!Array.isArray(item) && !isRecord(item)) throw new Malformed("an edge must be [a, b] or {source, target}");
  if (Array.isArray(item) && item.length > 3) throw new Malformed(`an edge has up to 3 parts, not ${item.length}`);
  const [source, target, rest] = Array.isArray(item) ? item : [item.source, item.target, item];
  const edge = collector.edge(nodeOf(nameOf(source)), nodeOf(nameOf(target)));
  if (rest !== undefined) collector.edgeColumns.setAll(edge, isRecord(rest) ? rest : { weight: rest });
}
