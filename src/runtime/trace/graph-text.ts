import type { Graph } from "../../graph/graph.js";
import { nodeName } from "../../graph/names.js";

/** A graph as a trace holds it. Arrays run in node order, and edges are pairs of indices into `nodes`. */
export interface TracedGraph {
  readonly nodes: readonly string[];
  readonly edges: readonly (readonly [number, number])[];
  readonly arrows?: "backward";
  readonly nodeConstants: Readonly<Record<string, readonly number[]>>;
  /** Parallel to `edges`. */
  readonly edgeConstants: Readonly<Record<string, readonly number[]>>;
}

/** A JSON array with a value for each node. */
export function* byNode({ nodes }: Graph, valueAt: (node: number) => unknown): Iterable<string> {
  for (let node = 0; node < nodes; node++) yield (node === 0 ? "[" : ",") + JSON.stringify(valueAt(node));
  yield "]";
}

function* byEdge(graph: Graph, textOf: (node: number, port: number, other: number) => unknown): Iterable<string> {
  const { nodes, offsets, targets } = graph;
  yield "[";
  let comma = "";
  for (let node = 0; node < nodes; node++) {
    for (let at = offsets[node]; at < offsets[node + 1]; at++) {
      if (targets[at] < node) continue;
      yield comma + textOf(node, at - offsets[node], targets[at]);
      comma = ",";
    }
  }
  yield "]";
}

/** The member `key`, which holds an array under each of the names. */
export function* columns(
  key: string,
  names: readonly string[],
  columnOf: (column: number) => Iterable<string>,
): Iterable<string> {
  yield `,"${key}":{`;
  for (const [column, name] of names.entries()) {
    yield `${column === 0 ? "" : ","}${JSON.stringify(name)}:`;
    yield* columnOf(column);
  }
  yield "}";
}

/** The member `graph`, in pieces: as one object it would take many times the memory of the run. */
export function* graphText(
  graph: Graph,
  declared: { readonly nodeConstants: object; readonly edgeConstants: object },
  onNode: (column: number, node: number) => number,
  onEdge: (column: number, node: number, port: number) => number,
): Iterable<string> {
  yield ',"graph":{"nodes":';
  yield* byNode(graph, (node) => nodeName(graph, node));
  if (graph.arrows === "backward") yield ',"arrows":"backward"';
  yield ',"edges":';
  yield* byEdge(graph, (node, _, other) => `[${node},${other}]`);
  yield* columns("nodeConstants", Object.keys(declared.nodeConstants), (column) =>
    byNode(graph, (node) => onNode(column, node)),
  );
  yield* columns("edgeConstants", Object.keys(declared.edgeConstants), (column) =>
    byEdge(graph, (node, port) => onEdge(column, node, port)),
  );
  yield "}";
}
