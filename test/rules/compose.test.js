import {
  bfsElection,
  bfsTree,
  defineProtocol,
  isTreeEdge,
  matching,
  replay,
  run,
  simulate,
  tokenRing,
  verify,
} from "coppice";
import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { copiesViews } from "#internal/model/copies";
import { scratch } from "../support/cli.js";
import { fails } from "../support/errors.js";
import { graphs, neighborsOf, range, ruleR, seeds, valuesOf } from "./support.js";

const trace = scratch("composed.ndjson");

/** Each node's neighbours in the tree of `parent` pointers, which must be a breadth-first one of the graph. */
function treeOf(result, graph) {
  const [distances, parents] = ["distance", "parent"].map((field) => valuesOf(result, field));
  for (const [node, around] of neighborsOf(graph).entries()) {
    assert.is(distances[node], node === 0 ? 0 : Math.min(...around.map((other) => distances[other])) + 1);
    assert.ok(node === 0 || (around.includes(+parents[node]) && distances[parents[node]] === distances[node] - 1));
  }
  return neighborsOf({ nodes: graph.nodes, edges: graph.nodes.slice(1).map((node) => [node, +parents[node]]) });
}

test("the election ends on a breadth-first tree of any graph, with no node privileged under rule R", async () => {
  const elects = async (graph, seed, policy) => {
    const result = await simulate({ protocol: bfsElection, graph, seed, policy });
    const [tree, levels] = [treeOf(result, graph), valuesOf(result, "level")];
    assert.ok(graph.nodes.every((node) => !ruleR(tree, levels, node, graph.nodes.length)));
    assert.is(result.outputs.leader, String(levels.indexOf(Math.max(...levels))));
  };
  const policies = fc.constantFrom("fifo", "lifo", "greedy", "maximal");
  await fc.assert(fc.asyncProperty(graphs(3, 14), seeds, policies, elects), { seed: 1, numRuns: 40 });
  assert.not.ok(copiesViews(bfsElection));
});

test("it holds from every start of a triangle, and recovers from the loss of a tree's link", async () => {
  assert.ok((await verify({ protocol: "bfs-election", graph: "ring:3" })).holds);
  const job = { protocol: "bfs-election", graph: "ring:9", seed: 1, workers: 2, trace };
  const result = await run({ ...job, faults: ["remove-edge:0,1"] });
  const path = { nodes: range(9), edges: range(8).map((at) => [at + 1, (at + 2) % 9]) };
  const [tree, levels] = [treeOf(result, path), valuesOf(result, "level")];
  assert.ok(
    result.converged && result.recoveries[0].moves > 0 && range(9).every((node) => !ruleR(tree, levels, node, 9)),
  );
  assert.ok((await replay(trace)).valid);
});

test("a protocol with pointers runs on the selected edges alone", async () => {
  const protocol = defineProtocol({ ...matching, name: "tree-matching", base: bfsTree, edges: isTreeEdge });
  const matches = async (graph, seed) => {
    const result = await simulate({ protocol, graph, seed });
    const partners = valuesOf(result, "partner");
    assert.ok(result.converged);
    for (const [node, around] of treeOf(result, graph).entries()) {
      if (partners[node] === null) assert.ok(around.every((other) => partners[other] !== null));
      else assert.ok(around.includes(+partners[node]) && +partners[partners[node]] === node);
    }
  };
  await fc.assert(fc.asyncProperty(graphs(2, 10), seeds, matches), { seed: 1, numRuns: 25 });
  assert.ok((await verify({ protocol, graph: "ring:3" })).holds);
});

const over = (base, more) =>
  defineProtocol({
    name: "top",
    base,
    fields: { x: { max: 1 } },
    rules: ["go"],
    legitimate: (system) => system.enabled === 0,
    ...more,
  });

test("values for ports keep to their edges", async () => {
  const protocol = over(bfsTree, {
    edges: (node, port) => node.parent === port,
    fields: { seen: { perPort: { max: 9 } } },
    move(node, next) {
      if (node.degree === 0 || node.seen[0] === node.distance) return;
      next.seen = [node.distance];
      return "go";
    },
  });
  const init = ({ neighbors }) => ({
    distance: 0,
    parent: null,
    seen: Object.fromEntries(neighbors.map((name) => [name, 9])),
  });
  const result = await simulate({ protocol, graph: "path:3", init, policy: "round-robin" });
  assert.equal(valuesOf(result, "seen"), [{ 1: 9 }, { 0: 1, 2: 9 }, { 1: 2 }]);
});

test("a base that never falls silent does not starve the layer above", async () => {
  const protocol = over(tokenRing, {
    rules: ["copy"],
    move(node, next) {
      if (node.x === 0 || (node.value === node.neighbor(node.predecessor).value) !== (node.root === 1)) return;
      next.x = 0;
      return "copy";
    },
    legitimate: (system) => system.every((node) => node.x === 0),
  });
  assert.equal(protocol.rules, ["advance", "token-ring.copy", "copy"]);
  assert.ok((await verify({ protocol, graph: "ring:3" })).holds);
});

test("a layer may not write to its base, and each one's conditions count", async () => {
  const meddling = over(bfsTree, {
    move(node, next) {
      next.distance = node.distance === 0 ? 1 : 0;
      return "go";
    },
  });
  await fails(
    () => simulate({ protocol: meddling, graph: "path:3" }),
    "PROTOCOL_FAULT",
    /distance belongs to bfs-tree/,
  );
  const wrong = defineProtocol({
    ...bfsTree,
    invariants: { shallow: (system) => system.every((node) => node.distance < 2) },
  });
  const { stopped, broken } = await simulate({ protocol: over(wrong, { move() {} }), graph: "path:3" });
  assert.equal([stopped, broken], ["violation", "shallow"]);
  for (const [more, message] of [
    [{ fields: { parent: "pointer" } }, /called parent too/],
    [{ base: "bfs-tree" }, /base must be a protocol/],
    [{ base: undefined, edges: isTreeEdge }, /it has none/],
    [{ base: tokenRing, topology: "tree" }, /needs a tree, and its base a ring/],
  ])
    await fails(() => over(bfsTree, { move() {}, ...more }), "BAD_DEFINITION", message);
});

test.run();
