import { CoppiceError, usage } from "../errors.js";
import type { Graph } from "../graph/graph.js";
import { type GraphSource, type LoadOptions, loadGraph, mapGraphs } from "../graph/load.js";
import type { ParamValues } from "../model/params.js";
import type { Protocol } from "../model/protocol.js";
import { checkGraph, type GraphDemands } from "../model/setup.js";

/** How a protocol meets its graph. */
export interface ProblemOptions {
  /** A generator such as `random:1000`, a file, or `{ nodes, edges }`. */
  readonly graph: GraphSource;
  /** The graph file's format, where its name and content do not tell. */
  readonly format?: string;
  /** Use a breadth-first spanning tree of the graph. */
  readonly spanningTree?: boolean;
  readonly params?: ParamValues;
  /** The attribute to read for a constant, where it is not the constant's own name: `{ weight: "LinkSpeed" }`. */
  readonly constants?: Readonly<Record<string, string>>;
  /** Fixes a generated graph, the start and every draw. Default: a fresh one, which the result gives. */
  readonly seed?: number;
}

export const PROBLEM_OPTIONS = ["graph", "format", "spanningTree", "params", "constants", "seed"] as const;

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
