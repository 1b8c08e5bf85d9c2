import { loadGraph } from "coppice";
import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { buildGraph } from "#internal/graph/build";
import { generateGraph, generatorUsages } from "#internal/graph/generators";
import { degreeOf, edgeCount } from "#internal/graph/graph";
import { nodeLookup } from "#internal/graph/names";
import { breadthFirstParents } from "#internal/graph/search";
import { requireRing, requireTree } from "#internal/graph/shape";
import { fails } from "../support/errors.js";
import { awkwardName, check, edgesOf, namesOf, neighboursOf } from "./support.js";

const pairs = (text) => ({ edges: text.split(" ").map((pair) => [...pair]) });

test("rows are sorted, symmetric and free of repeats and loops", () =>
  check(fc.array(fc.tuple(fc.nat(3), fc.nat(59)), { maxLength: 300, size: "max" }), async (edges) => {
    const graph = buildGraph({ nodes: 60, from: edges.map(([one]) => one), to: edges.map(([, other]) => other) });
    for (let node = 0; node < 60; node++) {
      const ends = edges.filter((edge) => edge.includes(node)).flat();
      assert.equal(
        neighboursOf(graph, node),
        [...new Set(ends)].filter((end) => end !== node).sort((a, b) => a - b),
      );
    }
    assert.is(graph.targets.length, graph.offsets[60]);
    assert.instance(graph.targets.buffer, SharedArrayBuffer);
  }));

test("names come back as given, and are found again", () => {
  const name = fc.oneof(awkwardName, fc.nat(40).map(String), fc.nat().map(String));
  return check(fc.uniqueArray(name, { minLength: 2, maxLength: 600, size: "max" }), async ([absent, ...nodes]) => {
    const graph = await loadGraph({ nodes, edges: [] });
    assert.equal(namesOf(graph), nodes);
    assert.equal([absent, ...nodes].map(nodeLookup(graph)), [-1, ...nodes.keys()]);
  });
});

test("a generated node has one spelling", () => {
  assert.equal(
    ["0", "9", "10", "07", "-1", "1.0", ""].map(nodeLookup(generateGraph("path:10", 1))),
    [0, 9, -1, -1, -1, -1, -1],
  );
});

test("fixed generators have their shapes", () => {
  const shapes = {
    "path:4": "0-1 1-2 2-3",
    "star:4": "0-1 0-2 0-3",
    "kary:6,3": "0-1 0-2 0-3 1-4 1-5",
    "caterpillar:6,2": "0-1 0-2 0-3 1-4 1-5",
    "broom:5,3": "0-1 1-2 2-3 2-4",
    "spider:6,2": "0-1 0-2 1-3 2-4 3-5",
    "ring:4": "0-1 0-3 1-2 2-3",
    "grid:2x3": "0-1 0-3 1-2 1-4 2-5 3-4 4-5",
    "grid:5": "0-1 0-3 1-2 1-4 3-4",
    "clique:4": "0-1 0-2 0-3 1-2 1-3 2-3",
  };
  for (const [spec, edges] of Object.entries(shapes)) assert.is(edgesOf(generateGraph(spec, 1)).join(" "), edges, spec);
});

test("every generator gives N connected nodes, fixed by the seed", () => {
  for (const usage of generatorUsages().filter((usage) => !/^(empty|regular)/.test(usage))) {
    for (const nodes of usage.startsWith("ring") ? [3, 200] : [1, 2, 3, 7, 200]) {
      const spec = usage.replace(/:.*/, `:${nodes}`);
      const graph = generateGraph(spec, 5);
      assert.is(graph.nodes, nodes, spec);
      assert.not.ok(breadthFirstParents(graph).includes(-1), spec);
      assert.equal(edgesOf(generateGraph(spec, 5)), edgesOf(graph));
    }
  }
  assert.not.equal(edgesOf(generateGraph("random:50", 1)), edgesOf(generateGraph("random:50", 2)));
});

test("regular graphs are connected, and every degree is K", () => {
  for (const nodes of [1, 2, 3, 4, 5, 6, 7, 8, 9, 12, 31, 60]) {
    for (let k = Math.min(2, nodes - 1); k < nodes; k++) {
      for (let seed = 0; seed < 5 && (nodes * k) % 2 === 0; seed++) {
        const graph = generateGraph(`regular:${nodes},${k}`, seed);
        assert.equal([...new Set(namesOf(graph).map((_, node) => degreeOf(graph, node)))], [k]);
        assert.not.ok(breadthFirstParents(graph).includes(-1));
      }
    }
  }
  const drawn = Array.from({ length: 1500 }, (_, seed) => edgesOf(generateGraph("regular:6,3", seed)).join());
  assert.is(new Set(drawn).size, 70, "there are 70 labelled cubic graphs on six nodes");
  assert.is(edgesOf(generateGraph("regular:6,3", 0)).join(), drawn[0]);
});

test("an empty graph has no edges, and is not taken for connected", async () => {
  const graph = generateGraph("empty:4", 1);
  assert.equal([graph.nodes, edgeCount(graph)], [4, 0]);
  await fails(() => requireTree(graph), "BAD_GRAPH", /4 components/);
});

test("random trees are uniform over all 125 labelled trees of five nodes", () => {
  const counts = new Map();
  for (let seed = 0; seed < 25_000; seed++) {
    const key = edgesOf(generateGraph("random:5", seed)).join();
    counts.set(key, (counts.get(key) ?? 0) + 1);
  }
  assert.is(counts.size, 125);
  const chiSquare = [...counts.values()].reduce((sum, count) => sum + (count - 200) ** 2 / 200, 0);
  assert.ok(chiSquare < 180, `chi-square is ${chiSquare}, with 124 degrees of freedom`);
});

test("random graphs have the density or the hubs that they should", () => {
  const near = (spec, share) => {
    const ratio = edgeCount(generateGraph(spec, 3)) / (share * 999 * 500);
    assert.ok(Math.abs(ratio - 1) < 0.05, `${spec}: ${ratio}`);
  };
  near("erdos-renyi:1000,0.05", 0.05);
  near("unit-disk:1000,0.1", Math.PI * 0.1 ** 2 - (8 / 3) * 0.1 ** 3 + 0.1 ** 4 / 2);
  const graph = generateGraph("preferential:20000", 3);
  const leaves = namesOf(graph).filter((_, node) => degreeOf(graph, node) === 1).length;
  assert.ok(Math.abs(leaves / 20_000 - 2 / 3) < 0.02);
});

test("a bad spec says what is wrong", async () => {
  await fails(() => loadGraph("random:ten"), "USAGE", /write it as random:N/);
  await fails(() => loadGraph("random:1,000"), "USAGE", /write it as random:N/);
  await fails(() => loadGraph("path:2.5"), "USAGE", /N must be an integer/);
  await fails(() => loadGraph("kary:9,0"), "USAGE", /K must be/);
  await fails(() => loadGraph("regular:9"), "USAGE", /write it as regular:N,K/);
  await fails(() => loadGraph("regular:9,3"), "USAGE", /N or K must be even/);
  await fails(() => loadGraph("regular:8,1"), "USAGE", /K must be/);
  await fails(() => loadGraph("regular:8,8"), "USAGE", /K must be/);
  await fails(() => loadGraph("rnadom:9"), "BAD_FILE", /neither a file nor one of the generators random:N/);
  await fails(() => loadGraph("path:1e12"), "LIMIT", /up to 50,000,000 nodes/);
  await fails(() => loadGraph("clique:1e6"), "LIMIT", /edges/);
  await fails(() => loadGraph("erdos-renyi:1000,0.001"), "BAD_GRAPH", /raise P/);
});

test("shape errors name the nodes", async () => {
  const shape = async (require, text) => require(await loadGraph(pairs(text)));
  await fails(() => shape(requireTree, "ab bc cd db de"), "BAD_GRAPH", /"b" - "c" - "d" - "b".*--spanning-tree/);
  await fails(() => shape(requireTree, "ab bc ca de"), "BAD_GRAPH", /2 components.*"a", "d"$/);
  await fails(() => shape(requireRing, "ab bc"), "BAD_GRAPH", /"a" has 1 neighbour/);
  await fails(() => shape(requireRing, "ab bc ca de ef fd"), "BAD_GRAPH", /not connected/);
  await shape(requireTree, "ab ba bb bc");
  await shape(requireRing, "ab cd bc da");
});

test("a spanning tree is breadth-first, and keeps attributes", async () => {
  const data = {
    nodes: [{ id: "a", root: true }],
    edges: [
      ["a", "b", 1],
      ["b", "c", 2],
      ["c", "a", 3],
      ["c", "d", 4],
    ],
  };
  const tree = await loadGraph(data, {
    spanningTree: true,
    edgeAttributes: ["weight"],
    nodeAttributes: ["root", "absent"],
  });
  assert.equal(edgesOf(tree), ["a-b=1", "a-c=3", "c-d=4"]);
  assert.equal(Object.keys(tree.nodeAttributes), ["root"]);
  assert.is(tree.nodeAttributes.root.join(), "1,NaN,NaN,NaN");
  await fails(() => loadGraph(pairs("ab cd"), { spanningTree: true }), "BAD_GRAPH", /not connected/);
});

test("attributes are judged only when they are in use", async () => {
  const data = {
    edges: [
      ["a", "b", { weight: 1, colour: "red" }],
      ["b", "a", { weight: 2 }],
    ],
  };
  assert.equal(edgesOf(await loadGraph(data)), ["a-b"]);
  await fails(
    () => loadGraph(data, { edgeAttributes: ["weight"] }),
    "BAD_GRAPH",
    /"b" and "a" disagree on weight: 1 and 2/,
  );
  await fails(
    () => loadGraph(data, { edgeAttributes: ["colour"] }),
    "BAD_GRAPH",
    /edges\[0\], colour must be a number/,
  );
});

test("bad data is refused", async () => {
  await fails(() => loadGraph({ edges: [["a", "b"], ["c"]] }), "BAD_GRAPH", /edges\[1\]/);
  await fails(() => loadGraph({ edges: [] }), "BAD_GRAPH", /no nodes/);
  await fails(() => loadGraph(undefined), "USAGE", /a graph must be/);
});

test("a misspelt option of loadGraph is refused", () =>
  fails(() => loadGraph("ring:5", { spanningtree: true }), "USAGE", /no option "spanningtree"/));

test.run();
