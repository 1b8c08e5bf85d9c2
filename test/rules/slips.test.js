// Slips that would otherwise run another experiment than the one that was meant.
import { readFileSync } from "node:fs";
import {
  definePolicy,
  defineProtocol,
  loadGraph,
  measureFloor,
  run,
  simulate,
  simulateActors,
  sweep,
  verify,
} from "coppice";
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

const idle = { name: "idle", fields: { bit: "boolean" }, rules: ["set"], move() {}, legitimate: () => true };

test("only move may draw or choose", async () => {
  for (const draw of [(node) => node.random(2) < 2, (node) => node.chance(1), (node) => node.choose(2) < 2]) {
    const condition = (system) => system.every(draw);
    const tallied = { tally: draw, legitimate: (system) => system.tally > 0 };
    for (const slip of [{ legitimate: condition }, { property: condition }, { invariants: { condition } }, tallied]) {
      const protocol = defineProtocol({ ...idle, randomized: true, chooses: true, ...slip });
      await fails(() => verify({ protocol, graph: "path:2" }), "PROTOCOL_FAULT", /outside move/);
    }
  }
});

test("a write to a port that does not exist is refused", async () => {
  for (const port of [null, undefined, -1, Number.NaN, 7]) {
    const move = (node, next) => {
      if (node.bit) return;
      next.bit = true;
      next.sent[port] = 1;
      return "set";
    };
    const fields = { bit: "boolean", sent: { perPort: { max: 1 } } };
    const protocol = defineProtocol({ ...idle, fields, move, legitimate: (system) => system.enabled === 0 });
    const cause = port === 7 ? /one value for each/ : new RegExp(`sent\\[${port}\\], and there is no such port`);
    await fails(() => simulate({ protocol, graph: "path:2", init: "zero" }), "PROTOCOL_FAULT", cause);
  }
});

test("a switch is true or false, and no text or number", async () => {
  const calls = [
    (value) => simulate({ protocol, graph, allowAdjacent: value }),
    (value) => run({ protocol, graph, rounds: value }).result,
    (value) => verify({ protocol, graph, allowAdjacent: value }),
    (value) => loadGraph("path:3", { spanningTree: value }),
    (value) => measureFloor({ graph: "path:3", twoSteps: value }),
    (value) => sweep({ protocol, graphs: "path:3", out: scratch("never"), report: value }),
  ];
  for (const value of ["false", 0]) {
    for (const call of calls) await fails(() => call(value), "USAGE", /must be true or false, not ("false"|0)/);
  }
  const nodeConstants = { id: { default: 0, unique: "false" } };
  await fails(() => defineProtocol({ ...idle, nodeConstants }), "BAD_DEFINITION", /unique must be true or false/);
  const lazy = { name: "p", scope: "shard", lazy: "false", create() {} };
  await fails(() => definePolicy(lazy), "BAD_DEFINITION", /lazy must be true or false/);
});

test("a start may not call Math.random", async () => {
  const init = () => ({ level: Math.floor(3 * Math.random()) });
  await fails(() => simulate({ protocol: "election", graph: "path:3", init }), "USAGE", /calls Math.random/);
});

test("a policy may not call Math.random or read the clock, even through a helper", async () => {
  const policyOf = (scope, create) => definePolicy({ name: "p", scope, create });
  const direct = () => ({ pick: () => (Date.now() > 0 ? 0 : 1) });
  await fails(() => policyOf("shard", direct), "BAD_DEFINITION", /policy p: it calls Date.now/);
  class Late {
    pick(step) {
      return step > 1e6 ? Math.random() : 0;
    }
  }
  const late = policyOf("shard", () => new Late());
  await fails(() => simulate({ protocol, graph, policy: late }), "POLICY_FAULT", /calls Math.random/);
  const anyOf = (items) => [...items][Math.floor(Math.random())];
  const create = (system) => ({ pick: () => anyOf(system.candidates) });
  const cause = /calls Math.random.*in the policy p/;
  for (const scope of ["shard", "graph"]) {
    const policy = policyOf(scope, create);
    await fails(() => simulate({ protocol, graph, init: "zero", policy }), "BAD_DEFINITION", cause);
  }
  const policy = policyOf("delivery", create);
  await fails(() => simulateActors({ actor: "raymond", graph: "path:2", policy }), "BAD_DEFINITION", cause);
  const later = (system) => ({ pick: (step) => (step > 50 ? anyOf(system.candidates) : [...system.candidates][0]) });
  for (const scope of ["shard", "graph"]) {
    const options = { protocol: "election", graph: "path:99", seed: 1, policy: policyOf(scope, later) };
    await fails(() => simulate(options), "BAD_DEFINITION", /calls Math.random/);
  }
  const text = `const anyOf = ${anyOf}; export default { kind: "policy", name: "p", scope: "shard", params: {}, create: ${later} };`;
  const onThread = { protocol: "election", graph: "path:99", seed: 1, policy: scratch("later.js", text) };
  await fails(() => run(onThread), "BAD_DEFINITION", /calls Math.random/);
  const delivered = { actor: "raymond", graph: "path:40", policy: policyOf("delivery", later) };
  await fails(() => simulateActors(delivered), "BAD_DEFINITION", /calls Math.random/);
  // Only code counts.
  policyOf("shard", () => ({ pick: () => "Math.random()".length /* Date.now() */ }));
});

test.run();
