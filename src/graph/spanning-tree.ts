import { buildGraph } from "./build.js";
import { edgeCount, type Graph, slotOf } from "./graph.js";
import { breadthFirstParents } from "./search.js";
import { requireConnected, vouchConnected } from "./shape.js";

/** The breadth-first tree from the first node. Nodes keep their order, names and attributes, and edges theirs. */
export function spanningTree(graph: Graph): Graph {
  requireConnected(graph);
  if (edgeCount(graph) < graph.nodes) return graph;
  const to = breadthFirstParents(graph).subarray(1);
  const from = to.map((_, edge) => edge + 1);
  const edgeAttributes: Record<string, Float64Array> = {};
  for (const [name, slots] of Object.entries(graph.edgeAttributes)) {
    edgeAttributes[name] = Float64Array.from(to, (parent, edge) => slots[slotOf(graph, edge + 1, parent)]);
  }
  return vouchConnected(buildGraph({ ...graph, from, to, edgeAttributes }));
}
