// A verdict covers what it seems to, and says what it assumed.
import { readFileSync } from "node:fs";
import { defineProtocol, replay, run, verify, verifyTrees, worst } from "coppice";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { coppice, scratch } from "../support/cli.js";
import { fails } from "../support/errors.js";

/** Elects each node whose id is above its neighbours', which on a path of three is wrong if the least is in the middle. */
function localMaxima(id = { default: ({ shuffled }) => shuffled, unique: true }) {
  return defineProtocol({
    name: "local-maxima",
    nodeConstants: { id },
    fields: { leads: { max: 1 } },
    rules: ["decide"],
    move(node, next) {
      next.leads = 1;
      for (let port = 0; port < node.degree; port++) if (node.neighbor(port).id > node.id) next.leads = 0;
      if (next.leads !== node.leads) return "decide";
    },
    legitimate: (system) => system.enabled === 0,
    property: (system) => system.count((node) => node.leads) === 1,
  });
}

/** Copies the neighbour's bit: that ends when one moves at a time, and never when both do. */
function copying(more) {
  return defineProtocol({
    name: "copying",
    exclusive: false,
    fields: { bit: { max: 1 } },
    rules: ["copy"],
    move(node, next) {
      next.bit = node.neighbor(0).bit;
      if (next.bit !== node.bit) return "copy";
    },
    legitimate: (system) => system.enabled === 0,
    ...more,
  });
}

test("a check covers every assignment of drawn constants, whatever the seed", async () => {
  const [protocol, trace] = [localMaxima(), scratch("ids.ndjson")];
  for (let seed = 1; seed <= 6; seed++) {
    const { failure, assignments, states, constants } = await verify({ protocol, graph: "path:3", seed, trace });
    assert.equal([failure, assignments, states], ["property", 6, 48]);
    assert.equal(constants, { id: { source: "every", values: { 0: 1, 1: 0, 2: 2 } } });
    const replayed = await replay(trace, { protocol });
    assert.equal([replayed.valid, replayed.constants], [true, constants]);
  }
  const { trees } = await verifyTrees({ protocol, nodes: 2 });
  assert.equal(
    trees.map(({ holds, assignments }) => [holds, assignments]),
    [
      [true, 1],
      [true, 2],
    ],
  );
  const drawn = localMaxima({ default: ({ random }) => random(3), unique: true });
  assert.is((await verify({ protocol: drawn, graph: "path:2" })).assignments, 6);
});

test("both ends of an edge get each of its drawn values", async () => {
  const property = (system) => system.node(0).neighbor(0).cost === system.node(1).neighbor(0).cost;
  const protocol = copying({ edgeConstants: { cost: { default: ({ random }) => random(4) } }, property });
  const { holds, assignments } = await verify({ protocol, graph: "path:3" });
  assert.equal([holds, assignments], [true, 16]);
});

test("too many assignments are refused, and the advice pins them", async () => {
  const protocol = localMaxima();
  await fails(() => verify({ protocol, graph: "clique:9" }), "LIMIT", /draws its constant id.*Pin them.*--out pinned/);
  const wide = localMaxima({ default: ({ random }) => random(2 ** 30) });
  await fails(() => verify({ protocol: wide, graph: "path:2" }), "LIMIT", /Pin them/);
  const out = scratch("pinned.dot");
  const drawn = (await run({ protocol: "id-election", graph: "clique:9", seed: 1, out })).constants.id;
  const { holds, assignments, constants, graph } = await verify({ protocol, graph: out });
  assert.equal([holds, assignments, graph, drawn.source], [true, 1, "pinned.dot", "seed"]);
  assert.equal(constants.id, { source: "graph", values: drawn.values });
});

test("a check and a search follow the protocol's own policy", async () => {
  const daemons = {
    fifo: "central",
    synchronous: "synchronous",
    "distributed:p=0.3": "distributed",
    "distributed:p=1": "synchronous",
    maximal: "maximal",
    "independent:p=0.2": "independent",
  };
  const trace = scratch("daemon.ndjson");
  for (const [policy, daemon] of Object.entries(daemons)) {
    const options = { protocol: copying({ policy }), graph: "path:2", trace };
    const failure = daemon === "synchronous" || daemon === "distributed" ? "livelock" : undefined;
    for (const study of [() => verify(options), () => worst({ ...options, runs: 300, seed: 1 })]) {
      const result = await study();
      assert.equal([result.policy, result.failure], [daemon, failure]);
      assert.is((await replay(trace, { protocol: options.protocol })).violation, undefined);
    }
  }
  await fails(() => verify({ protocol: copying({ policy: "synchronus" }), graph: "path:2" }), "USAGE", /no policy/);
});

test("a livelock that the declared policy rules out is not reported", async () => {
  const waiting = (policy) =>
    copying({
      policy,
      move(node, next) {
        if (node.bit === 0 && node.neighbor(0).bit === 0) return;
        next.bit = 0;
        return "copy";
      },
    });
  const options = { graph: "path:2", runs: 300, seed: 1 };
  const { failure, moves, steps } = await worst({ ...options, protocol: waiting("synchronous") });
  assert.equal([failure, moves, steps], [undefined, 2, 1]);
  const protocol = waiting("round-robin");
  await fails(() => worst({ ...options, protocol }), "USAGE", /declares the policy round-robin.*--policy central/);
  assert.is((await worst({ ...options, protocol, policy: "central" })).failure, "livelock");
  assert.is((await verify({ protocol, graph: "path:2" })).declaredPolicy, "round-robin");
});

test("the maximal daemon's worst case is that of trying every maximal set", async () => {
  // On a path of three, the ends move together or the middle moves alone, so each node's two moves take four steps.
  const move = (node, next) => (node.bit > 0 ? Object.assign(next, { bit: node.bit - 1 }) && "copy" : undefined);
  const options = { protocol: copying({ fields: { bit: { max: 2 } }, move }), graph: "path:3" };
  assert.is((await verify({ ...options, policy: "maximal" })).worstSteps, 4);
  assert.is((await verify({ ...options, policy: "independent" })).worstSteps, 6);
  const { moves, steps } = await worst({ ...options, policy: "maximal", measure: "moves", runs: 300, seed: 1 });
  assert.equal([moves, steps], [6, 4]);
});

test("a replay does not take a trace's word for a failure", async () => {
  const trace = scratch("claim.ndjson");
  await verify({ protocol: "election", graph: "path:4", trace });
  const text = readFileSync(trace, "utf8");
  for (const failure of ["closure", "deadlock", "livelock", "property"]) {
    scratch("claim.ndjson", text.replace('"tool":"verify"', `"tool":"verify","failure":"${failure}"`));
    assert.match((await replay(trace)).violation.message, `a failure (${failure}), and it does not`);
  }
});

test("every verdict shows its daemon, constants and links", () => {
  const problem = ["token-ring", "--graph", "ring:4", "--param", "K=2"];
  for (const command of [["verify"], ["worst", "--runs", 200], ["run", "--init", "zero"]]) {
    const { stdout } = coppice(...command, ...problem);
    for (const row of [/^(daemon +central|policy +fifo)$/m, /^graph +ring:4$/m, /^parameters +K=2$/m])
      assert.match(stdout, row);
    assert.match(stdout, /^constant root +0=1 1=0 2=0 3=0 \(by default\)\nlinks +shared state$/m);
  }
  const { json } = coppice("run", ...problem, "--init", "zero", "--delay", 5, "--loss", 0.1, "--json");
  assert.is(json.links, "messages:delay=5 loss=0.1");
});

test.run();
