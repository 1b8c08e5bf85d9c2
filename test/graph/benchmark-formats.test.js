import { defineProtocol, replay, run, verify } from "coppice";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { scratch } from "../support/cli.js";
import { fails } from "../support/errors.js";
import { edgesOf, namesOf, read, reading } from "./support.js";

const { reads, refuses } = reading(test);
const matrix = (kind, body) => `%%MatrixMarket matrix ${kind}\n% it's "a (note\n${body}`;

for (const name of ["g.mtx", "g.txt"]) {
  reads(`Matrix Market in ${name}`, name, [
    [matrix("coordinate pattern symmetric", "3 3 3\n3 1\n2 2\n\n3 2\n"), "1-3 2-3"],
    [matrix("Coordinate Real General", " 3 3 3\r\n1 2 1.5e0\r\n2 1 1.5\r\n2 3 0\r\n"), "1-2=1.5 2-3=0"],
    [matrix("array integer general", "3 3\n0\n4\n0\n4\n0\n5\n0\n5\n0\n"), "1-2=4 2-3=5"],
    [matrix("array real symmetric", "3 3\n1\n0.0\n4\n1\n5\n1\n"), "1-3=4 2-3=5"],
    [matrix("array real skew-symmetric", "3 3\n7\n0\n8\n"), "1-2=7 2-3=8"],
  ]);
  reads(`DIMACS in ${name}`, name.replace("mtx", "gr"), [
    ["c it's \"a (note\nc\np edge 3 2\nn 1 5\ne 3 1\nc more\ne 2 3", "1-3 2-3"],
    ["p sp 3 3\r\na 1 2 7\r\na 2 1 7\r\na 2 3 1\r\n", "1-2=7 2-3=1"],
    ["p tw 3 2\n1 2\n2 3\n", "1-2 2-3"],
    ["p max 2 1\nn 1 s\nn 2 t\na 1 2 9\n", "1-2"],
  ]);
  reads(`graph6 in ${name}`, name.replace("mtx", "g6"), [
    ["DQc\n", "0-2 0-4 1-3 3-4"],
    [">>graph6<<DQc\r\n\r\n", "0-2 0-4 1-3 3-4"],
    [">A geng\n:Fa@x^\n>Z 1 graphs\n", "0-1 0-2 1-2 5-6"],
    ["&DI?AO?", "0-2 0-4 1-3 3-4"],
    [`~??~_${"?".repeat(325)}`, "0-1"],
  ]);
}

refuses("malformed Matrix Market", "g.mtx", [
  ["2 2 1\n1 2\n", /line 1: it must begin with/],
  [matrix("coordinate pattern general", "2 3 1\n1 3"), /line 3: .* square, and this is 2 by 3/],
  [matrix("coordinate pattern general", "3 3 2\n1 3"), /line 3: it declares 2 entries, and the file has 1/],
  [matrix("coordinate pattern general", "3 3 1\n0 1"), /line 4: the nodes are 1 to 3, and this names 0/],
  [matrix("coordinate real general", "3 3 1\n2 1"), /line 4: .* has 3 numbers, not 2/],
  [matrix("array real general", "2 2\n0\n1\n1\n0\n1\n1"), /declares 4 entries, and the file has 6/],
  [matrix("coordinate complex general", "2 2 1\n1 2 1 1"), /complex/],
  [matrix("coordinate pattern general", "9000000000 9000000000 0"), /up to 50,000,000 nodes/, "LIMIT"],
]);

refuses("malformed DIMACS", "g.col", [
  ["c\ne 1 2\n", /line 2: expected a line such as p edge/],
  ["c\n\np edge 3 2\ne 1 2\n", /line 3: it declares 2 edges, and the file has 1/],
  ["p edge 3 1\nc\ne 1 4\n", /line 3: the nodes are 1 to 3/],
  ["p edge 3 1\ne 1\n", /line 2: an edge has 2 to 3 numbers, not 1/],
  ["p edge 3 1\nq 1 2\n", /line 2: no line of DIMACS begins with "q"/],
  ["p cnf 2 1\n1 2 0\n", /not a graph/],
]);

refuses("malformed graph6", "g.g6", [
  ["DQc\nDQ\n", /line 2: for a graph of 5 nodes, it is too short by 1/],
  ["DQc?", /too long by 1/],
  ["a b", /"a b" is not a graph/],
  ["?", /no nodes/],
  ["Bw\nBW\n", /holds 2 graphs. Only verify takes them all.*sed -n/],
]);

test("declared nodes that have no edge are kept", async () => {
  assert.equal(namesOf(await read("g.col", "p edge 3 1\ne 3 2")), ["1", "2", "3"]);
  assert.equal(edgesOf(await read("g.g6", "C?")), []);
  assert.is((await read("g.g6", "C?")).nodes, 4);
});

test("verify takes every graph of a graph6 file", async () => {
  const lines = ["CF", "CU", "CV", "C]", "C^", "C~"];
  const check = (text) => verify({ protocol: "matching", graph: scratch("all.g6", text), seed: 1 });
  const all = await check(lines.join("\n"));
  const each = [];
  for (const line of lines) each.push(await check(line));
  const facts = ({ states, worstSteps }) => [states, worstSteps];
  assert.equal(all.graphs.map(facts), each.map(facts));
  assert.is(
    all.states,
    each.reduce((sum, { states }) => sum + states, 0),
  );
  assert.is(all.worstSteps, Math.max(...each.map(({ worstSteps }) => worstSteps)));
  assert.equal(all.witness, each[all.witnessGraph].witness);
  assert.is(all.graphs[5].edges.length, 6);
});

test("one graph that fails or is refused decides for the file", async () => {
  const rings = { protocol: "token-ring", graph: scratch("rings.g6", "Bw\nDhc\nC]\n"), params: { K: 3 } };
  const { holds, graphs, witnessGraph, nodes } = await verify(rings);
  assert.equal([holds, graphs.map((graph) => graph.holds), witnessGraph, nodes], [false, [true, false, true], 1, 5]);
  const graph = scratch("trees.g6", "CF\nC?\n");
  await fails(() => verify({ protocol: "election", graph }), "BAD_GRAPH", /graph 2: .*not connected.*geng -c/);
});

const arrows = ["rc", "cb", "ba", "ar"];
const nodes = [..."rabc"];
const numbered = arrows.map((arrow) => [...arrow].map((name) => nodes.indexOf(name) + 1).join(" "));
const directedRings = {
  "g.dot": "digraph { r; a; b; c; r -> c -> b -> a -> r }",
  "g.txt": "r -> r\na -> r\nb -> a\nc -> b\nr -> c",
  "g.json": JSON.stringify({ directed: true, nodes, links: arrows.map((arrow) => [...arrow]) }),
  "g.gml": `graph [ directed 1 ${nodes.map((id) => `node [ id "${id}" ]`).join(" ")}
    ${arrows.map(([from, to]) => `edge [ source "${from}" target "${to}" ]`).join(" ")} ]`,
  "g.graphml": `<graphml><graph edgedefault="directed">${nodes.map((id) => `<node id="${id}"/>`).join("")}
    ${arrows.map(([from, to]) => `<edge source="${from}" target="${to}"/>`).join("")}</graph></graphml>`,
  "g.gr": `p sp 4 4\n${numbered.map((pair) => `a ${pair} 1`).join("\n")}`,
  "g.mtx": matrix("coordinate pattern general", `4 4 4\n${numbered.join("\n")}`),
};

test("a ring follows its arrows, in a run and in its replay", async () => {
  const protocol = scratch(
    "follow.js",
    `import { defineProtocol } from "coppice";
    export default defineProtocol({
      name: "follow", topology: "ring", fields: { to: "pointer" }, rules: ["point"], legitimate: (system) => system.enabled === 0,
      move(node, next) { if (node.to === node.successor) return; next.to = node.successor; return "point"; },
    });`,
  );
  for (const [name, text] of Object.entries(directedRings)) {
    const [graph, trace] = [scratch(name, text), scratch("ring.ndjson")];
    const names = namesOf(await read(name, text));
    const result = await run({ protocol, graph, trace, init: "zero" });
    assert.equal(
      names.map((node) => names.indexOf(result.state(node).to)),
      [3, 0, 1, 2],
      name,
    );
    assert.ok((await replay(trace, { protocol })).valid, name);
  }
  const opposed = scratch("g.dot", "digraph { a -> b -> c; a -> c }");
  await fails(() => run({ protocol, graph: opposed }), "BAD_GRAPH", /arrows point against each other/);
  assert.ok(
    (await run({ protocol, graph: scratch("g.dot", "digraph { a -> b -> c -> a -> c -> b -> a }") })).converged,
  );
});

test("a root is tried at every node of each graph of a list", async () => {
  const protocol = defineProtocol({
    name: "leaf-root",
    nodeConstants: { root: { default: ({ index }) => (index === 0 ? 1 : 0) } },
    fields: { bit: "boolean" },
    rules: ["never"],
    move() {},
    legitimate: () => true,
    property: (system) => system.every((node) => !node.root || node.degree <= node.params.most),
    params: { most: { default: 1 } },
  });
  // An edge, and a path of three with node 0 at one end.
  const graph = scratch("paths.g6", "A_\nBg\n");
  const { holds, witnessGraph, constants } = await verify({ protocol, graph });
  assert.equal([holds, witnessGraph, constants.root], [false, 1, { source: "every", values: { 0: 0, 1: 1, 2: 0 } }]);
  const wider = await verify({ protocol, graph, params: { most: 2 } });
  assert.equal([wider.holds, wider.assignments], [true, 5]);
});

test.run();
