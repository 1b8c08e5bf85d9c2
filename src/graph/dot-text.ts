import type { Graph } from "./graph.js";
import { plainLayout } from "./layout.js";
import { nodeName } from "./names.js";
import { orient } from "./ring.js";

type Attributes = Readonly<Record<string, string | number>>;

/** Graphviz refuses a quoted string past 16 kB, but joins shorter ones. */
const PIECE_LENGTH = 2000;
const PIECE = new RegExp(`.{1,${PIECE_LENGTH}}`, "gsu");

/** The graph in DOT, nodes first so that their order survives. All text shows as written, line breaks included. */
export function* dotText(graph: Graph, attributesOf: (node: number) => Attributes): Iterable<string> {
  const { nodes, offsets, targets } = graph;
  const [nodeColumns, edgeColumns] = [Object.entries(graph.nodeAttributes), Object.entries(graph.edgeAttributes)];
  const idOf = (node: number): string => (graph.names ? dotString(nodeName(graph, node)) : String(node));
  // Only a ring that would otherwise be read the other way needs its arrows.
  const successors = graph.arrows === "backward" ? orient(plainLayout(graph), graph.arrows) : undefined;
  yield successors ? "digraph {\n" : "graph {\n";
  // Graphviz shows `label`, so where that is an attribute to keep, the text goes beside the node.
  const textKey = nodeColumns.some(([key]) => /^label$/i.test(key)) ? "xlabel" : "label";
  for (let node = 0; node < nodes; node++) {
    const name = nodeName(graph, node);
    const attributes = new Map<string, string | number>();
    // By default the label is the name, in which Graphviz would expand entities.
    if (/^%|&/.test(name)) attributes.set(textKey, name);
    for (const [key, value] of Object.entries(attributesOf(node)))
      attributes.set(key === "label" ? textKey : key, value);
    for (const [key, value] of valuesAt(nodeColumns, node)) attributes.set(key, value);
    yield `  ${idOf(node)}${attributeList(attributes)};\n`;
  }
  for (let node = 0; node < nodes; node++) {
    for (let slot = offsets[node]; slot < offsets[node + 1]; slot++) {
      if (successors ? slot !== offsets[node] + successors[node] : targets[slot] < node) continue;
      yield `  ${idOf(node)} ${successors ? "->" : "--"} ${idOf(targets[slot])}${attributeList(valuesAt(edgeColumns, slot))};\n`;
    }
  }
  yield "}\n";
}

function valuesAt(columns: readonly [string, ArrayLike<number>][], at: number): [string, number][] {
  return columns.filter(([, values]) => !Number.isNaN(values[at])).map(([key, values]) => [key, values[at]]);
}

function attributeList(attributes: Iterable<[string, string | number]>): string {
  let list = "";
  for (const [key, value] of attributes) {
    const text = /label$|tooltip$/.test(key) ? String(value).replaceAll("&", "&amp;") : String(value);
    const isPlainKey = /^(?!(?:node|edge|strict|(?:di|sub)?graph)$)[a-z_]\w*$/i.test(key);
    list += `${list ? ", " : ""}${isPlainKey ? key : dotString(key)}=${Number.isSafeInteger(value) ? text : dotString(text)}`;
  }
  return list && ` [${list}]`;
}

function dotString(text: string): string {
  return text.length <= PIECE_LENGTH ? inQuotes(text) : Array.from(text.match(PIECE) ?? [], inQuotes).join(" + ");
}

function inQuotes(text: string): string {
  return `"${/["\\]/.test(text) ? text.replace(/["\\]/g, "\\$&") : text}"`;
}
