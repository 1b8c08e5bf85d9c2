// Slips in the manual's protocol that would pass for convergence, or for a proof.
import { mkdirSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { inspect } from "node:util";
import { definePolicy, defineProtocol, replay, run, simulate, sweep, verify, worst } from "coppice";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { copiesViews } from "#internal/model/copies";
import { loadProtocol } from "#internal/runtime/definitions";
import { hopsText } from "../fixtures/rules/hops.js";
import { coppice, scratch } from "../support/cli.js";
import { fails } from "../support/errors.js";

const graph = "path:4";
let files = 0;
const hops = (slip) => scratch(`hops${files++}.js`, hopsText(slip));
const sweepOf = (protocol, more) =>
  sweep({
    protocol,
    graphs: graph,
    trials: 8,
    seed: 1,
    workers: 1,
    report: false,
    out: scratch(`out${files++}`),
    ...more,
  });

const tools = {
  simulate: (protocol) => simulate({ protocol, graph, seed: 1 }),
  run: (protocol) => run({ protocol, graph, seed: 1, workers: 2 }).result,
  lockstep: (protocol) => simulate({ protocol, graph, seed: 1, policy: "maximal" }),
  delayed: (protocol) => run({ protocol, graph, seed: 1, network: { delay: 2 } }).result,
  verify: (protocol) => verify({ protocol, graph, workers: 1 }),
  worst: (protocol) => worst({ protocol, graph, runs: 50, seed: 1, workers: 1 }),
  async sweep(protocol) {
    const failure = (await sweepOf(protocol)).scenarios[0].cells[0].firstFailure;
    if (failure) throw new Error(failure.error);
  },
};

mkdirSync(scratch("node_modules/copier"), { recursive: true });
scratch("node_modules/copier/index.js", "exports.copy = (object) => ({ ...object });");

const slips = [
  ["no rule is returned", { end: "return;" }, /changed next but returned no rule/],
  ["a parameter is misspelt", { start: "if (node.hops > node.params.Limit) return;" }, /params has no Limit/],
  ["a bound misspells one", { more: "fields: { hops: { max: ({ params }) => params.Limit ?? 4 } }," }, /has no Limit/],
  ["the system is misspelt", { more: "legitimate: (system) => !system.Enabled," }, /system has no Enabled/],
  ["legitimate is async", { more: "legitimate: async () => false," }, /legitimate is async/],
  ["it gives a promise", { more: "legitimate: () => Promise.resolve(false)," }, /true or false, not a promise/],
  ["it gives a list", { more: "legitimate: (system) => system.names(() => false)," }, /true or false, not a list/],
  ["a test gives nothing", { more: "legitimate: (system) => system.count(() => {}) === 0," }, /not undefined/],
  ["a draw disables", { start: "if (node.chance(0.001)) return;", more: "randomized: true," }, /a draw decided/],
  [
    "legitimate draws",
    { more: "randomized: true, legitimate: (system) => system.node(0).random(1) === 0 && system.enabled === 0," },
    /outside move/,
  ],
  ["Math.random disables", { start: "if (Math.random() < 1e-9) return;" }, /Math\.random/],
  ["a counter disables", { top: "let calls = 0;", start: "if (++calls % 3 === 0) return;" }, /two answers/],
  ["neighbours are compared", { start: "if (node.neighbor(0) !== node.neighbor(0)) return;" }, /compare their ports/],
  [
    "a kept neighbour is compared",
    {
      start:
        "const best = node.neighbor(0); { const other = node.neighbor(0); if (other.hops > 0 && best !== other) return; }",
    },
    /compare their ports/,
  ],
  ["a neighbour is assigned", { start: "node.neighbor(0).hops = 0;" }, /hops/],
  [
    "a package copies a neighbour",
    {
      top: 'import { copy } from "copier";',
      start: "if (node.neighbor(0).hops > 3) return;",
      read: "(copy(node.neighbor(port)).hops ?? 9)",
    },
    /copy of a neighbour/,
  ],
];

for (const [title, slip, pattern] of slips) {
  test(`every tool names the slip when ${title}`, async () => {
    const protocol = hops(slip);
    for (const [name, tool] of Object.entries(tools)) {
      const error = await tool(protocol).then(
        () => assert.unreachable(`${name} accepted it`),
        (thrown) => thrown,
      );
      assert.match(error.message, pattern, `${name}: ${error.message}`);
    }
  });
}

test("a neighbour's perPort field is not indexed even by a helper, and a neighbour may meet itself", async () => {
  const more = "fields: { hops: { max: 4 }, sent: { perPort: { max: 1 } } },";
  const indexing = hops({
    top: "const at = (list) => list[0];",
    start: "if (at(node.neighbor(0).sent) !== 0) return;",
    more,
  });
  for (const tool of [tools.simulate, tools.verify])
    await fails(() => tool(indexing), "PROTOCOL_FAULT", /indexes a neighbour/);
  assert.is((0)[0], undefined);
  const start = `const other = node.neighbor(0); const best = other;
    if (best !== other || node.neighbor(0) === null || node.neighbor(0).hops !== other.hops) return;`;
  assert.ok((await tools.simulate(hops({ start }))).converged);
});

test("a replay refuses them too", async () => {
  const trace = scratch("hops.ndjson");
  await run({ protocol: hops(), graph, seed: 1, trace });
  for (const [, slip, pattern] of slips) {
    const error = await replay(trace, { protocol: hops(slip) }).catch((thrown) => thrown);
    assert.match(String(error.message), pattern);
  }
});

test("a slip in one state of thousands is caught when the run gets there", async () => {
  const rare = [
    [{ end: "if (hops === 1500) return;" }, /returned no rule/],
    [{ end: "if (hops === 1500) node.hops = 0;" }, /assigned to node/],
    [{ start: "if (node.hops === 1500 && node.params.Limit) return;" }, /params has no Limit/],
    [{ start: "if (node.hops === 1500 && node.random(2) === 0) return;", more: "randomized: true," }, /a draw decided/],
    [{ top: "let fuel = 50_000;", start: "if (fuel-- < 0) return;" }, /two answers/],
  ];
  for (const [slip, pattern] of rare) {
    const far = () => simulate({ protocol: hops(slip), graph: "path:2000", init: "zero", seed: 1 });
    await fails(far, "PROTOCOL_FAULT", pattern);
  }
});

test("what only looks like a slip is accepted, and a copy of a view works", async () => {
  const fine = [
    { start: "node.random(2);", more: "randomized: true," },
    { start: "next.hops = node.hops;" },
    { read: "({ ...node.neighbor(port) }).hops" },
    { read: "Object.assign({}, node.neighbor(port)).hops" },
    { top: "const clone = (it) => ({ ...it });", read: "clone(node.neighbor(port)).hops" },
    { start: "if (({ ...node }).root === undefined || ({ ...node.neighbor(0) }).back === undefined) return;" },
  ];
  for (const variant of fine) {
    const protocol = hops(variant);
    for (const name of ["simulate", "run", "delayed"]) assert.equal((await tools[name](protocol)).outputs, { last: 3 });
    assert.is((await tools.verify(protocol)).legitimateStates, 1);
  }
});

test("a final state without the property is a violation", async () => {
  const protocol = hops({ more: "property: (system) => system.node(3).hops === 2," });
  for (const name of ["simulate", "run", "lockstep", "delayed"]) {
    const { converged, stopped } = await tools[name](protocol);
    assert.equal([converged, stopped], [false, "violation"]);
  }
  for (const name of ["verify", "worst"]) assert.is((await tools[name](protocol)).failure, "property");
  assert.equal((await sweepOf(protocol)).scenarios[0].cells[0].failures, { violation: 8 });
  const trace = scratch("violation.ndjson");
  const { status, stdout } = coppice("run", protocol, "--graph", graph, "--trace", trace);
  assert.is(status, 1);
  assert.match(stdout, "ended in a violation");
  const { valid, stopped } = await replay(trace, { protocol });
  assert.equal([valid, stopped], [true, "violation"]);
  // The first release called such a run converged, and its trace is still true to the rules.
  scratch("violation.ndjson", readFileSync(trace, "utf8").replace('"converged":false', '"converged":true'));
  assert.ok((await replay(trace, { protocol })).valid);
});

test("no seed decides whether a sweep runs", async () => {
  const throwing = hops({ start: 'if (node.root && node.hops >= 3) throw new Error("too far");' });
  const slipping = hops({ end: "if (node.root && node.hops >= 3) return;" });
  for (let seed = 1; seed <= 6; seed++) {
    const { succeeded, failures } = (await sweepOf(throwing, { seed, trials: 40 })).scenarios[0].cells[0];
    assert.ok(succeeded > 0 && failures.error > 0);
    await fails(() => sweepOf(slipping, { seed, trials: 1 }), "PROTOCOL_FAULT", /returned no rule/);
  }
});

test("a policy's misspelt parameter or hook is refused, whatever its spelling", async () => {
  const under = (create, more) =>
    simulate({
      protocol: "election",
      graph: "path:5",
      init: "zero",
      policy: definePolicy({ name: "mine", scope: "shard", params: { k: { default: 1 } }, create, ...more }),
    });
  for (const hook of ["enable", "Moved", "afterStep", "woke", "zzz"]) {
    const create = ({ candidates }) => ({ pick: () => candidates.oldest, [hook]() {} });
    await fails(() => under(create), "POLICY_FAULT", new RegExp(`has ${hook}, but its hooks are`));
  }
  class Tidy {
    constructor({ candidates }) {
      this.candidates = candidates;
    }
    oldest() {
      return this.candidates.oldest;
    }
    pick() {
      return this.oldest();
    }
  }
  class Untidy extends Tidy {
    disbaled() {}
  }
  assert.ok((await under((system) => new Tidy(system))).converged);
  await fails(() => under((system) => new Untidy(system)), "POLICY_FAULT", /has disbaled/);
  const lazy = () => ({ woke() {}, moved() {}, pick: () => -1 });
  await fails(() => under(lazy, { lazy: true }), "POLICY_FAULT", /has moved, but its hooks are woke, choose and pick/);
  const misread = (system) => ({ pick: () => (system.params.K ? system.candidates.newest : system.candidates.oldest) });
  await fails(() => under(misread), "POLICY_FAULT", /params has no K/);
  await fails(() => under((system) => ({ pick: () => system.candidates.size })), "POLICY_FAULT", /has no size/);
});

test("a protocol's own copies of a neighbour hold its fields", async () => {
  const { worstSteps } = await tools.verify(hops({}));
  for (const copy of [
    "(one, other) => ({ ...one, ...other })",
    "(one) => [one].map((each, port) => ({ ...each, port }))[0]",
    "({ back, ...rest }) => rest",
    "(one) => Object.assign({ port: 0 }, one)",
    "(one) => Object.fromEntries(Object.entries(one))",
    "(one) => { const all = {}; for (const key in one) all[key] = one[key]; return all; }",
  ]) {
    const protocol = hops({ top: `const copy = ${copy};`, read: "(copy(node.neighbor(port)).hops ?? 0)" });
    const result = await tools.verify(protocol);
    assert.equal([result.holds, result.worstSteps], [true, worstSteps], copy);
  }
});

test("no built-in or example pays for copies that it does not make", async () => {
  const examples = ["coloring", "dfs-tree", "four-state", "independent-set", "k-clustering", "three-state"];
  const paths = examples.map((name) => fileURLToPath(new URL(`../../examples/${name}.ts`, import.meta.url)));
  for (const source of ["election", "bfs-election", "matching", "id-election", "shortest-path", ...paths])
    assert.not.ok(copiesViews(await loadProtocol(source)), source);
});

test("the console shows a view's fields", async () => {
  const shown = [];
  const protocol = defineProtocol({
    name: "shown",
    nodeConstants: { id: { default: ({ index }) => index + 5 } },
    fields: { x: { max: 3 }, parent: "pointer" },
    rules: ["never"],
    move() {},
    legitimate: () => true,
    outputs: { all: (system) => shown.push(inspect(system.node(0)), inspect(system.node(0).neighbor(0))) },
  });
  await simulate({ protocol, graph: "path:2", init: "zero" });
  assert.equal(shown, ["{ x: 0, parent: null, id: 5, degree: 1 }", "{ x: 0, parent: null, id: 6, back: 0 }"]);
});

test.run();
