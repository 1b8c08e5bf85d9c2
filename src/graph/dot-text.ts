import type { Graph } from "./graph.js";
import { plainLayout } from "./layout.js";
import { nodeName } from "./names.js";
import { orient } from "./ring.js";

type Attributes = Readonly<Record<string, string | number>>;

/** Graphviz refuses a quoted string past 16 kB, but joins shorter ones. */
const PIECE = /.{1,2000}/gsu;

/** The graph in DOT, nodes first so that their order survives. All text shows as written, line breaks included. */
export function* dotText(graph: Graph, attributesOf: (node: number) => Attributes): Iterable<string> {
  const { nodes, offsets, targets, edgeAttributes } = graph;
  const idOf = (node: number): string => (graph.names ? dotString(nodeName(graph, node)) : String(node));
  // Only a ring that would otherwise be read the other way needs its arrows.
  const successors = graph.arrows === "backward" ? orient(plainLayout(graph), graph.arrows) : undefined;
  yield successors ? "digraph {\n" : "graph {\n";
  // Graphviz shows `label`, so where that is an attribute to keep, the text goes beside the node.
  const textKey = Object.keys(graph.nodeAttributes).some((key) => /^label$/i.test(key)) ? "xlabel" : "label";
  for (let node = 0; node < nodes; node++) {
    const name = nodeName(graph, node);
    const attributes = {
      // By default the label is the name, in which Graphviz would expand entities.
      ...(/^%|&/.test(name) && { [textKey]: name }),
      ...Object.fromEntries(
        Object.entries(attributesOf(node)).map(([key, value]) => [key === "label" ? textKey : key, value]),
      ),
      ...Object.fromEntries(valuesAt(graph.nodeAttributes, node)),
    };
    yield `  ${idOf(node)}${attributeList(Object.entries(attributes))};\n`;
  }
  for (let node = 0; node < nodes; node++) {
    for (let slot = offsets[node]; slot < offsets[node + 1]; slot++) {
      if (successors ? slot !== offsets[node] + successors[node] : targets[slot] < node) continue;
      yield `  ${idOf(node)} ${successors ? "->" : "--"} ${idOf(targets[slot])}${attributeList(valuesAt(edgeAttributes, slot))};\n`;
    }
  }
  yield "}\n";
}

function valuesAt(columns: Graph["nodeAttributes"], at: number): [string, number][] {
  return Object.entries(columns).flatMap(([key, values]) => (Number.isNaN(values[at]) ? [] : [[key, values[at]]]));
}

function attributeList(attributes: [string, string | number][]): string {
  const settings = attributes.map(([key, value]) => {
    const text = /label$|tooltip$/.test(key) ? String(value).replaceAll("&", "&amp;") : String(value);
    const isPlainKey = /^(?!(?:node|edge|strict|(?:di|sub)?graph)$)[a-z_]\w*$/i.test(key);
    return `${isPlainKey ? key : dotString(key)}=${Number.isSafeInteger(value) ? text : dotString(text)}`;
  });
  return settings.length > 0 ? ` [${settings.join(", ")}]` : "";
}

function dotString(text: string): string {
  return (text.match(PIECE) ?? [""]).map((piece) => `"${piece.replace(/["\\]/g, "\\$&")}"`).join(" + ");
}
