// Slips that would otherwise run another experiment than the one that was meant.
import { readFileSync } from "node:fs";
import { definePolicy, defineProtocol, loadGraph, run, simulate } from "coppice";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { scratch } from "../support/cli.js";
import { fails } from "../support/errors.js";

const protocol = "shortest-path";
const graph = scratch("rooted.dot", "graph { a -- b [weight=10]; b -- c [weight=20]; b [root=1] }");
const distanceOf = async (source) => (await run({ protocol, graph: source })).outputs.totalDistance;

test("a loaded graph is refused by a protocol that reads what it skipped", async () => {
  await fails(async () => distanceOf(await loadGraph(graph)), "USAGE", /reads root.*nodeAttributes: \["root"\]/);
  const rooted = await loadGraph(graph, { nodeAttributes: ["root"] });
  await fails(async () => distanceOf(await loadGraph(rooted, { spanningTree: true })), "USAGE", /reads weight/);
  await fails(async () => distanceOf(await loadGraph({ edges: [[0, 1, 5]] })), "USAGE", /reads weight/);
  assert.is(await distanceOf(await loadGraph(graph, { nodeAttributes: ["root"], edgeAttributes: ["weight"] })), 30);
  assert.is(await distanceOf(await loadGraph("path:3")), 3);
  assert.is(await distanceOf(await loadGraph({ edges: [[0, 1]] })), 1);
});

test("a state saved as DOT keeps the constants of its graph", async () => {
  const out = scratch("saved.dot");
  await run({ protocol, graph, out });
  assert.is(await distanceOf(out), 30);
});

test("a fault's misspelt keys are refused", async () => {
  const slips = [
    [{ kind: "corrupt", fraction: 0.5, afterMove: 5 }, /no option "afterMove"/],
    [{ kind: "add-leaf", parent: "a", weight: 7 }, /no option "weight"/],
    [{ kind: "add-leaf", parent: "a", constants: { wieght: 7 } }, /no option "wieght"/],
  ];
  const handle = run({ protocol, graph });
  await handle;
  for (const [fault, pattern] of slips) {
    await fails(() => run({ protocol, graph, faults: [fault] }), "USAGE", pattern);
    await fails(() => handle.inject(fault), "USAGE", pattern);
  }
});

test("a policy's misspelt keys and hooks are refused", async () => {
  const create = ({ candidates }) => ({ pick: () => candidates.oldest, onMoved() {} });
  await fails(() => definePolicy({ name: "p", scope: "shard", lasy: true, create }), "BAD_DEFINITION", /no key lasy/);
  const policy = definePolicy({ name: "p", scope: "shard", create });
  await fails(() => simulate({ protocol, graph, policy }), "POLICY_FAULT", /has onMoved, but its hooks are/);
});

test("an output that follows a null pointer fails, by name", async () => {
  const orphans = defineProtocol({
    name: "orphans",
    fields: { parent: "pointer" },
    rules: ["never"],
    move() {},
    legitimate: () => true,
    outputs: { above: (system) => system.neighbor(0, system.node(0).parent) },
  });
  const simulation = () => simulate({ protocol: orphans, graph: "path:3", init: "zero" });
  await fails(simulation, "PROTOCOL_FAULT", /in its output above: it has no port null/);
});

test("no output replaces a file that a module imports", async () => {
  const helper = scratch("helper.ts", "export const kept = 1;");
  const module = scratch("importer.ts", 'import "./helper.js";');
  await fails(() => run({ protocol: module, graph, out: helper }), "USAGE", /named twice/);
  assert.match(readFileSync(helper, "utf8"), "kept");
});

test.run();
