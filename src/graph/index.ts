import type { Graph } from "./graph.js";
import type { GraphSource, LoadOptions } from "./load.js";

export type { GraphData, NodeId } from "./data.js";
export type { Graph, GraphSource, LoadOptions };

/** Reads or generates a graph once, for use in many runs. */
export async function loadGraph(source: GraphSource, options: Partial<LoadOptions> = {}): Promise<Graph> {
  const [load, { chooseSeed }, { checkKnown }] = await Promise.all([
    import("./load.js"),
    import("../random.js"),
    import("../known-options.js"),
  ]);
  checkKnown("loadGraph", options, ["seed", "format", "spanningTree", "nodeAttributes", "edgeAttributes"]);
  return load.loadGraphForLater(source, { ...options, seed: chooseSeed(options.seed) });
}
