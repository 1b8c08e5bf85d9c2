import { messageOf } from "../../errors.js";
import type { Collector } from "../collector.js";
import { addEdge, eachItem, isRecord, nameOf } from "../data.js";
import { lineAt, Malformed } from "../malformed.js";
import { quoted } from "../names.js";
import { Declarations } from "./declarations.js";
import { isMatrix, isMeasure } from "./lookalikes.js";

/** How much text V8 quotes before a token that it did not expect. */
const CONTEXT_CHARACTERS = 10;

/** Node-link JSON as networkx and D3 write it. A bare array is taken for the edges. */
export function readNodeLink(bytes: Buffer, collector: Collector): void {
  const json = parsed(bytes.toString());
  const data = isRecord(json) ? json : { edges: json };
  const key = "links" in data ? "links" : "edges";
  const { nodes = [], [key]: edges } = data;
  if (!Array.isArray(nodes) || !Array.isArray(edges)) {
    throw new Malformed('node-link JSON needs an array "links" or "edges", and may have an array "nodes"');
  }
  collector.directed = data.directed === true;
  refuseOtherArrays(edges);
  // In D3's older form nodes have no ids, and links give their places in the array.
  const isByPlace = nodes.length > 0 && nodes.every((node) => isRecord(node) && node.id === undefined);
  const declarations = new Declarations(collector);
  eachItem("nodes", nodes, (item, place) => {
    const node = declarations.declare(isByPlace ? String(place) : nameOf(isRecord(item) ? item.id : item));
    if (isRecord(item)) collector.nodeColumns.setAll(node, item);
  });
  const names = isByPlace ? nodes.map((node) => node.name) : [];
  const isNamed = isByPlace && names.every((name) => typeof name === "string");
  const isLinkedByName = typeof edges[0]?.source === "string";
  if (isNamed && isLinkedByName) collector.renameIfDistinct(names);
  eachItem(key, edges, (item) =>
    addEdge(collector, item, (name) => {
      const node = collector.node(name);
      if (nodes.length === 0 || node < nodes.length) return node;
      throw new Malformed(`an edge ends at ${quoted(name)}, but no node has that id`);
    }),
  );
  if (isNamed && !isLinkedByName) collector.renameIfDistinct(names);
}

function refuseOtherArrays(edges: unknown[]): void {
  const rows = edges.slice(0, 4).map((edge) => (Array.isArray(edge) ? edge.map(String) : []));
  if (isMatrix(rows) && edges.length === rows.length) {
    throw new Malformed("it looks like an adjacency matrix; write each edge as {source, target, weight}");
  }
  const [, , third] = Array.isArray(edges[0]) ? edges[0] : [];
  if (typeof third === "string" && !isMeasure(third)) {
    throw new Malformed(`${quoted(third)} follows two nodes, and is no weight; write each edge as {source, target}`);
  }
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    const message = messageOf(error);
    const cause = message.replace(/(?: in JSON)? at position .*|, (?:\.\.\.)?".*/s, "");
    throw new Malformed(`the JSON is malformed: ${cause}`, lineAt(text, faultPosition(text, message)));
  }
}

/** V8 gives either a position, or the text around the fault. */
function faultPosition(text: string, message: string): number {
  const position = / at position (\d+)/.exec(message);
  if (position) return Number(position[1]);
  const [, token, cutBefore, context, cutAfter] =
    /^Unexpected token '(.+?)', (\.{3})?"(.*)"(\.{3})? is not/s.exec(message) ?? [];
  if (context === undefined) return text.trimEnd().length;
  if (cutBefore) return text.indexOf(context) + CONTEXT_CHARACTERS;
  return cutAfter ? context.length - CONTEXT_CHARACTERS : text.indexOf(token);
}
