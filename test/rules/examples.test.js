import { run, simulate, verify } from "coppice";
import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { example, graphs, neighborsOf, seeds, valuesOf } from "./support.js";

const check = (name, graph, more) => verify({ protocol: example(`${name}.ts`), graph, workers: 1, ...more });

async function onRandomGraphs(name, inspect, more) {
  const holds = async (graph, seed) => {
    const result = await simulate({ protocol: example(`${name}.ts`), graph, seed, ...more });
    assert.ok(result.converged);
    inspect(result, neighborsOf(graph));
  };
  await fc.assert(fc.asyncProperty(graphs(2, 12), seeds, holds), { seed: 1, numRuns: 15 });
}

test("each holds from every start of a small graph", async () => {
  for (const [name, graph, more] of [
    ["coloring", "ring:5"],
    ["independent-set", "grid:6"],
    ["synchronous-unison", "path:4"],
    ["asynchronous-unison", "ring:4", { policy: "distributed" }],
    ["dfs-tree", "ring:3"],
    ["four-state", "path:5", { policy: "distributed" }],
    ["k-clustering", "ring:3", { params: { k: 1 } }],
  ])
    assert.ok((await check(name, graph, more)).holds, name);
  assert.is((await check("three-state", "ring:6")).worstSteps, 39);
});

test("and fails where the literature says that it must", async () => {
  const together = { policy: "synchronous", allowAdjacent: true };
  assert.is((await check("independent-set", "path:2", together)).failure, "livelock");
  assert.is((await check("synchronous-unison", "path:4", { params: { period: 4 } })).failure, "livelock");
  const { failure, witness } = await check("asynchronous-unison", "ring:4", { params: { period: 4 } });
  assert.equal([failure, witness.broken], ["property", "ticking"]);
});

test("the depth-first tree is that of a search which takes the lowest port first", async () => {
  await onRandomGraphs("dfs-tree", (result, neighbors) => {
    const paths = [];
    const visit = (node, path) => {
      paths[node] = path;
      for (const [port, other] of neighbors[node].entries()) if (!paths[other]) visit(other, [...path, port]);
    };
    visit(0, [-1]);
    assert.equal(valuesOf(result, "path"), paths);
  });
});

test("every node is within k edges of one of few cluster heads", async () => {
  await onRandomGraphs("k-clustering", (result, neighbors) => {
    const alphas = valuesOf(result, "alpha");
    const heads = [...alphas.keys()].filter((node) => alphas[node] === 2 || (node === 0 && alphas[0] < 2));
    const widen = (nodes) => [...new Set(nodes.flatMap((node) => [node, ...neighbors[node]]))];
    assert.equal([widen(widen(heads)).length, result.outputs.clusters], [alphas.length, heads.length]);
    assert.ok(heads.length <= Math.ceil(alphas.length / 3));
  });
});

test("clocks and tokens keep going past legitimacy", async () => {
  const allMove = ({ continued, nodes }) => assert.equal([continued.steps, continued.nodesMoved], [400, nodes]);
  await onRandomGraphs("asynchronous-unison", allMove, { continueSteps: 400, policy: "random" });
  await onRandomGraphs("synchronous-unison", allMove, { continueSteps: 400 });
  for (const [name, graph] of [
    ["three-state", "ring:9"],
    ["four-state", "path:9"],
  ])
    allMove(await run({ protocol: example(`${name}.ts`), graph, seed: 1, continueSteps: 400 }));
});

test.run();
