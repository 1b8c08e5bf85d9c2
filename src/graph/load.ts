import { CoppiceError } from "../errors.js";
import type { WantedAttributes } from "./collector.js";
import type { GraphData } from "./data.js";
import { generateGraph, isGeneratorSpec } from "./generators.js";
import type { Graph } from "./graph.js";

/** A generator spec such as `random:1000`, a file's path or `file:` URL, plain data, or a graph already loaded. */
export type GraphSource = string | URL | GraphData | Graph;

export interface LoadOptions extends WantedAttributes {
  /** Fixes a generated graph. */
  readonly seed: number;
  /** Keep only a breadth-first spanning tree. */
  readonly spanningTree?: boolean;
  /** A file's format, where its extension and content do not tell. */
  readonly format?: string;
}

export async function loadGraph(source: GraphSource, options: LoadOptions): Promise<Graph> {
  const graphs = await wholeGraphs(source, options);
  if (graphs.length === 1) return trimmed(graphs[0], options);
  const advice = "Only verify takes them all: for anything else, pick one line, as in sed -n 1p FILE > one.g6";
  throw new CoppiceError("BAD_FILE", `${source} holds ${graphs.length} graphs. ${advice}`);
}

/** Visits every graph of a source that may hold many, and says which one is refused. */
export async function mapGraphs<Result>(
  source: GraphSource,
  options: LoadOptions,
  visit: (graph: Graph, isOneOfMany: boolean) => Result,
): Promise<Result[]> {
  const graphs = await wholeGraphs(source, options);
  const results: Result[] = [];
  try {
    for (const graph of graphs) results.push(visit(await trimmed(graph, options), graphs.length > 1));
  } catch (error) {
    if (graphs.length === 1 || !(error instanceof CoppiceError) || error.code === "USAGE") throw error;
    const advice = error.message.includes("not connected") ? ". geng -c lists only connected graphs" : "";
    throw new CoppiceError(error.code, `${source}, graph ${results.length + 1}: ${error.message}${advice}`);
  }
  return results;
}

async function trimmed(graph: Graph, { spanningTree }: LoadOptions): Promise<Graph> {
  return spanningTree ? (await import("./spanning-tree.js")).spanningTree(graph) : graph;
}

/** For runs that are yet to be chosen. The graph remembers what was kept, so that none takes a default in its place. */
export async function loadGraphForLater(source: GraphSource, options: LoadOptions): Promise<Graph> {
  const graph = await loadGraph(source, options);
  if (typeof source === "object" && "offsets" in source) return { ...graph, keptOnly: source.keptOnly };
  const isData = typeof source === "object" && !(source instanceof URL);
  if (!isData && isGeneratorSpec(String(source))) return graph;
  const { nodeAttributes = [], edgeAttributes = [] } = options;
  const bareNodes = isData && (source.nodes ?? []).every((node) => typeof node !== "object");
  const bareEdges = isData && source.edges.every((edge) => Array.isArray(edge) && edge.length === 2);
  return { ...graph, keptOnly: { ...(!bareNodes && { nodeAttributes }), ...(!bareEdges && { edgeAttributes }) } };
}

async function wholeGraphs(source: GraphSource, options: LoadOptions): Promise<Graph[]> {
  if (typeof source === "string" && isGeneratorSpec(source)) return [generateGraph(source, options.seed)];
  if (typeof source === "string" || source instanceof URL) {
    return (await import("./formats/file.js")).readGraphFile(source, options);
  }
  if (typeof source !== "object" || source === null) {
    throw new CoppiceError("USAGE", "a graph must be a generator such as random:100, a file's path, or {nodes, edges}");
  }
  return ["offsets" in source ? source : (await import("./data.js")).graphFromData(source, options)];
}
