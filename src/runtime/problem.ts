import { CoppiceError, usage } from "../errors.js";
import type { Graph } from "../graph/graph.js";
import { type LoadOptions, loadGraph, mapGraphs } from "../graph/load.js";
import type { Protocol } from "../model/protocol.js";
import { checkGraph, type GraphDemands } from "../model/setup.js";
import type { ProblemOptions } from "./problem-options.js";

type Demands = GraphDemands & Pick<Protocol, "nodeConstants" | "edgeConstants">;

/** Loads a graph that the protocol accepts, with an attribute under the name of each constant that has one. */
export async function loadGraphFor(protocol: Demands, options: ProblemOptions, seed: number): Promise<Graph> {
  return fitted(protocol, options, await loadGraph(options.graph, loadOptionsFor(protocol, options, seed)));
}

/** Likewise for each graph of a source that may hold many. */
export function mapGraphsFor<Result>(
  protocol: Demands,
  options: ProblemOptions,
  seed: number,
  visit: (graph: Graph, isOneOfMany: boolean) => Result,
): Promise<Result[]> {
  const loading = loadOptionsFor(protocol, options, seed);
  return mapGraphs(options.graph, loading, (graph, isOneOfMany) =>
    visit(fitted(protocol, options, graph), isOneOfMany),
  );
}

function loadOptionsFor(protocol: Demands, options: ProblemOptions, seed: number): LoadOptions {
  const { format, spanningTree, constants = {} } = options;
  const [onNodes, onEdges] = [Object.keys(protocol.nodeConstants), Object.keys(protocol.edgeConstants)];
  for (const name of Object.keys(constants)) {
    if (onNodes.includes(name) || onEdges.includes(name)) continue;
    const known = [...onNodes, ...onEdges].join(", ") || "none";
    usage(`${protocol.name} has no constant ${name} (it has: ${known})`);
  }
  const attributeOf = (name: string): string => constants[name] ?? name;
  const wanted = { nodeAttributes: onNodes.map(attributeOf), edgeAttributes: onEdges.map(attributeOf) };
  for (const option of ["nodeAttributes", "edgeAttributes"] as const) {
    const kept = (options.graph as Partial<Graph> | undefined)?.keptOnly?.[option];
    const skipped = kept && wanted[option].find((name) => !kept.includes(name));
    if (!skipped) continue;
    const advice = `give loadGraph ${option}: ${JSON.stringify(wanted[option])}`;
    usage(`${protocol.name} reads ${skipped}, which this graph was loaded without: ${advice}`);
  }
  return { seed, format, spanningTree, ...wanted };
}

function fitted(protocol: Demands, { constants = {} }: ProblemOptions, graph: Graph): Graph {
  checkGraph(protocol, graph);
  const attributeOf = (name: string): string => constants[name] ?? name;
  const renamed = (names: string[], attributes: Graph["nodeAttributes"]): Graph["nodeAttributes"] => {
    const absent = names.find((name) => constants[name] !== undefined && !attributes[constants[name]]);
    if (absent) throw new CoppiceError("BAD_GRAPH", `the graph has no attribute ${constants[absent]} for ${absent}`);
    const present = names.filter((name) => attributes[attributeOf(name)]);
    return Object.fromEntries(present.map((name) => [name, attributes[attributeOf(name)]]));
  };
  return {
    ...graph,
    nodeAttributes: renamed(Object.keys(protocol.nodeConstants), graph.nodeAttributes),
    edgeAttributes: renamed(Object.keys(protocol.edgeConstants), graph.edgeAttributes),
  };
}
