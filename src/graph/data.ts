import { CoppiceError } from "../errors.js";
import { Collector, type WantedAttributes } from "./collector.js";
import type { Graph } from "./graph.js";
import { Malformed } from "./malformed.js";

export type NodeId = string | number;
type Attributes = Readonly<Record<string, unknown>>;

/** A graph as plain data. Properties other than `id`, `source` and `target` are attributes. */
export interface GraphData {
  readonly nodes?: readonly (NodeId | ({ readonly id: NodeId } & Attributes))[];
  readonly edges: readonly (
    | readonly [NodeId, NodeId, Attributes?]
    | readonly NodeId[]
    | ({ readonly source: NodeId; readonly target: NodeId } & Attributes)
  )[];
}

export function graphFromData({ nodes = [], edges }: GraphData, wanted: WantedAttributes): Graph {
  const collector = new Collector(wanted);
  let place = (): string => "the graph";
  try {
    if (!Array.isArray(nodes) || !Array.isArray(edges)) throw new Malformed("nodes and edges must be arrays");
    let at = 0;
    place = () => `the graph's nodes[${at}]`;
    for (at = 0; at < nodes.length; at++) addNode(collector, nodes[at]);
    place = () => `the graph's edges[${at}]`;
    for (at = 0; at < edges.length; at++) addEdge(collector, edges[at]);
    place = () => "the graph";
    return collector.finish();
  } catch (error) {
    throw error instanceof Malformed ? new CoppiceError("BAD_GRAPH", `${place()}: ${error.message}`) : error;
  }
}

function isRecord(value: unknown): value is Attributes {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** networkx writes a tuple that names a node as an array. */
function nameOf(id: unknown, role: string): string {
  if (typeof id === "string" || typeof id === "number") return String(id);
  if (Array.isArray(id)) return JSON.stringify(id);
  throw new Malformed(`${role} must be a string or a number`);
}

function addNode(collector: Collector, item: unknown): void {
  const node = collector.node(nameOf(isRecord(item) ? item.id : item, "a node's id"));
  if (isRecord(item)) collector.nodeColumns.setAll(node, item);
}

function addEdge(collector: Collector, item: unknown): void {
  if (!Array.isArray(item) && !isRecord(item)) throw new Malformed("an edge must be [a, b] or {source, target}");
  const [source, target, rest] = Array.isArray(item) ? item : [item.source, item.target, item];
  const one = collector.node(nameOf(source, "an edge's source"));
  const edge = collector.edge(one, collector.node(nameOf(target, "an edge's target")));
  if (rest !== undefined) collector.edgeColumns.setAll(edge, isRecord(rest) ? rest : { weight: rest });
}
