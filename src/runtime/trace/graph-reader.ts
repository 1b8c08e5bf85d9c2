import * as z from "zod/mini";
import { buildGraph } from "../../graph/build.js";
import type { Graph } from "../../graph/graph.js";
import { Malformed } from "../../graph/malformed.js";
import { NameIndex, quoted } from "../../graph/names.js";
import type { TracedGraph } from "./graph-text.js";

/** A schema for each of a million elements would take longer than the replay. */
export function listOf<Element>(fits: (element: never) => boolean): z.ZodMiniType<Element[]> {
  return z.custom((list) => Array.isArray(list) && list.every(fits as (element: unknown) => boolean));
}

export function isCount(value: unknown): value is number {
  return Number.isSafeInteger(value) && (value as number) >= 0;
}

export const count = z.int().check(z.minimum(0));
export const paramsSchema = z.record(z.string(), z.union([z.number(), z.string(), z.boolean()]));
const constants = z.record(z.string(), listOf<number>(Number.isFinite));

export const graphSchema = z.object({
  nodes: listOf<string>((name) => typeof name === "string"),
  edges: listOf<[number, number]>((edge: unknown[]) => edge?.length === 2 && isCount(edge[0]) && isCount(edge[1])),
  arrows: z.optional(z.literal("backward")),
  nodeConstants: constants,
  edgeConstants: constants,
});

export interface RestoredGraph {
  readonly graph: Graph;
  readonly names: NameIndex;
}

export function restoreGraph({ nodes, edges, arrows, nodeConstants, edgeConstants }: TracedGraph): RestoredGraph {
  const names = new NameIndex();
  for (let node = 0; node < nodes.length; node++) {
    if (names.intern(nodes[node]) !== node) throw new Malformed(`its graph names ${quoted(nodes[node])} twice`);
  }
  if (edges.some((edge) => Math.max(edge[0], edge[1]) >= nodes.length)) throw new Malformed("an edge ends at no node");
  const sized = (columns: TracedGraph["nodeConstants"], length: number): boolean =>
    Object.values(columns).every((column) => column.length === length);
  if (!sized(nodeConstants, nodes.length) || !sized(edgeConstants, edges.length)) {
    throw new Malformed("its constants do not fit its graph");
  }
  const undirected = buildGraph({
    nodes: nodes.length,
    from: edges.map((edge) => edge[0]),
    to: edges.map((edge) => edge[1]),
    names: names.table(),
    nodeAttributes: nodeConstants,
    edgeAttributes: edgeConstants,
  });
  return { graph: { ...undirected, arrows }, names };
}

export function nodeOf({ names }: Pick<RestoredGraph, "names">, name: string): number {
  const node = names.find(name);
  if (node < 0) throw new Malformed(`the graph has no node ${quoted(name)}`);
  return node;
}
