import { execFileSync } from "node:child_process";
import { loadGraph } from "coppice";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { dotText } from "#internal/graph/dot-text";
import { requireProgram } from "../support/programs.js";
import { edgesOf, namesOf, read } from "./support.js";

const dot = requireProgram("dot", "DOT export", "graphviz");
const graphviz = (format, input) => execFileSync(dot, [`-T${format}`], { input, encoding: "utf8" });

test("Graphviz shows every name as it is written", async () => {
  const nodes = ['"] x [label="', "ends in \\", "\\N\\n", "&lt;b&gt;", "<b>", "node", "%1", "樹"];
  const graph = await loadGraph({ edges: nodes.slice(1).map((name) => [nodes[0], name]) });
  const { objects, edges } = JSON.parse(graphviz("json", [...dotText(graph, (node) => ({ level: -node }))].join("")));
  assert.equal(
    objects.map(({ _ldraw_ }) => _ldraw_.find(({ op }) => op === "T").text),
    nodes,
  );
  assert.is(edges.length, nodes.length - 1);
});

test("a very long name is accepted, and read back", async () => {
  const nodes = ["樹".repeat(9000), "b"];
  const text = [...dotText(await loadGraph({ edges: [nodes] }), () => ({ label: "x" }))].join("");
  assert.ok(graphviz("plain", text));
  assert.equal(namesOf(await read("long.dot", text)), nodes);
});

test("the reader agrees with Graphviz on subgraphs, lists and defaults", async () => {
  const text = `graph { a; b; c; d; e; f; edge [weight=2]; a -- {b c} -- subgraph s { edge [weight=5] d -- e }
    subgraph t { a } subgraph t { e } f:n, d -- subgraph t {} [weight=5] }`;
  const { objects, edges } = JSON.parse(graphviz("json0", text));
  const names = objects.filter(({ pos }) => pos).map(({ name }) => name);
  const expected = edges.map(
    ({ tail, head, weight }) =>
      `${[names[tail - (objects.length - 6)], names[head - (objects.length - 6)]].sort().join("-")}=${weight}`,
  );
  assert.equal(edgesOf(await read("peer.dot", text, { edgeAttributes: ["weight"] })), [...new Set(expected)].sort());
});

test.run();
