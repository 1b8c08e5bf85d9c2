import { mkdirSync } from "node:fs";
// Each built-in protocol against an answer worked out another way.
import { basename } from "node:path";
import { defineProtocol, replay, run, simulate } from "coppice";
import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { importDefault, pinModule } from "#internal/runtime/modules";
import { scratch } from "../support/cli.js";
import { fails } from "../support/errors.js";
import { example, fixture, graphs, neighborsOf, range, readTrace, seeds, valuesOf } from "./support.js";

const trace = scratch("run.ndjson");
const policies = fc.constantFrom("fifo", "random", "lifo", "greedy", "maximal");
const forAll = (arbitraries, check) => fc.assert(fc.asyncProperty(...arbitraries, check), { seed: 5, numRuns: 80 });

test("token-ring stops at its first state with one token", () =>
  forAll(
    [fc.integer({ min: 3, max: 12 }), fc.constantFrom("fifo", "random", "lifo", "distributed", "synchronous"), seeds],
    async (n, policy, seed) => {
      const result = await run({ protocol: "token-ring", graph: `ring:${n}`, policy, seed, trace, workers: 1 });
      const { header, moves } = readTrace(trace);
      const values = header.state.value;
      const tokens = () =>
        values.filter((value, node) => (node === 0 ? value === values[n - 1] : value !== values[node - 1])).length;
      for (const [at, { node, state, step }] of moves.entries()) {
        if (step === undefined || step !== moves[at - 1]?.step) assert.ok(tokens() > 1);
        values[node] = state.value;
      }
      assert.equal([result.converged, tokens(), result.params.K], [true, 1, n]);
    },
  ));

test("herman's three evenly spaced tokens take 4abc/n steps on average, as McIver and Morgan proved", async () => {
  const init = Object.fromEntries([0, 1, 0, 0, 1, 0, 0, 1, 0].map((bit, node) => [node, { bit }]));
  let steps = 0;
  for (const seed of range(3000)) steps += (await simulate({ protocol: "herman", graph: "ring:9", init, seed })).steps;
  assert.ok(Math.abs(steps / 3000 - 12) < 0.6, `the mean was ${steps / 3000}`);
  await fails(() => simulate({ protocol: "herman", graph: "ring:8" }), "BAD_GRAPH", /odd number/);
});

test("shortest-path agrees with Floyd and Warshall", () =>
  forAll([graphs(2, 14), policies, seeds], async ({ nodes, edges }, policy, seed) => {
    const root = seed % nodes.length;
    const weighted = edges.map(([source, target], at) => ({ source, target, weight: 1 + ((at * 7 + seed) % 9) }));
    const direct = nodes.map((one) => nodes.map((other) => (one === other ? 0 : Infinity)));
    for (const { source, target, weight } of weighted) direct[source][target] = direct[target][source] = weight;
    const best = structuredClone(direct);
    for (const via of nodes)
      for (const one of nodes)
        for (const other of nodes) best[one][other] = Math.min(best[one][other], best[one][via] + best[via][other]);
    const graph = { nodes: nodes.map((id) => (id === root ? { id, root: true } : id)), edges: weighted };
    const result = await simulate({ protocol: "shortest-path", graph, policy, seed });
    assert.ok(result.converged);
    assert.equal(valuesOf(result, "distance"), best[root]);
    for (const [node, parent] of valuesOf(result, "parent").entries()) {
      assert.is(parent === null ? 0 : best[root][parent] + direct[node][parent], best[root][node]);
    }
  }));

test("matching leaves a matching to which no edge can be added", () =>
  forAll([graphs(2, 30), policies, seeds], async (graph, policy, seed) => {
    const result = await simulate({ protocol: "matching", graph, policy, seed });
    const partners = valuesOf(result, "partner");
    for (const [node, partner] of partners.entries()) if (partner !== null) assert.is(partners[partner], String(node));
    for (const [one, other] of graph.edges) assert.ok(partners[one] !== null || partners[other] !== null);
    assert.equal(
      [result.converged, result.outputs.pairs],
      [true, partners.filter((partner) => partner !== null).length / 2],
    );
  }));

test("id-election elects the greatest id, from the graph or from the seed", () =>
  forAll([graphs(2, 20), policies, seeds], async ({ nodes, edges }, policy, seed) => {
    const ids = nodes.map((node) => (node * 37 + seed) % 101);
    const graph = { nodes: nodes.map((id) => ({ id, serial: ids[id] })), edges };
    const given = await simulate({ protocol: "id-election", graph, policy, seed, constants: { id: "serial" } });
    assert.is(given.outputs.leader, String(ids.indexOf(Math.max(...ids))));
    const drawn = await run({ protocol: "id-election", graph: { nodes, edges }, seed, trace });
    assert.is(drawn.outputs.leader, String(readTrace(trace).header.graph.nodeConstants.id.indexOf(nodes.length - 1)));
  }));

test("pointers, constants and draws survive shards and a replay", async () => {
  for (const protocol of ["matching", "shortest-path", "id-election", example("coloring.ts")]) {
    const result = await run({ protocol, graph: "grid:144", workers: 3, partition: "random", seed: 1, trace });
    const audit = await replay(trace, { protocol });
    assert.equal([audit.valid, audit.converged, audit.outputs], [true, true, result.outputs]);
  }
});

test("the example colours properly", () =>
  forAll([graphs(2, 30), seeds], async (graph, seed) => {
    const colors = valuesOf(await simulate({ protocol: example("coloring.ts"), graph, seed }), "color");
    assert.ok(graph.edges.every(([one, other]) => colors[one] !== colors[other]));
  }));

test("ports are in node order and lead back, whatever the layout", () =>
  forAll([graphs(2, 20)], async (graph) => {
    const neighbors = neighborsOf(graph);
    const protocol = defineProtocol({
      name: "ports",
      nodeConstants: { place: { default: ({ index }) => index } },
      edgeConstants: { noise: { default: ({ random }) => random(1000) } },
      fields: { unused: { max: 0 } },
      rules: ["none"],
      move() {},
      legitimate: (system) =>
        system.every((node, index) =>
          neighbors[index].every((other, port) => {
            const { place, back, noise } = node.neighbor(port);
            return (
              place === other && neighbors[other][back] === index && system.node(other).neighbor(back).noise === noise
            );
          }),
        ),
    });
    assert.ok((await simulate({ protocol, graph })).converged);
  }));

test("bad constants are refused by name", async () => {
  const refused = (protocol, graph, pattern, more) =>
    fails(() => simulate({ protocol, graph, ...more }), "BAD_GRAPH", pattern);
  await refused(
    "shortest-path",
    {
      edges: [
        ["a", "b", 2],
        ["b", "c", 0.5],
      ],
    },
    /weight of edge b -- c must be an integer/,
  );
  await refused(
    "shortest-path",
    {
      edges: [
        ["a", "b", 2],
        ["b", "c"],
      ],
    },
    /weight of edge b -- c is missing/,
  );
  await refused(
    "shortest-path",
    {
      nodes: [
        { id: "a", root: 1 },
        { id: "b", root: 1 },
      ],
      edges: [["a", "b"]],
    },
    /root must add up to 1, not 2/,
  );
  await refused("shortest-path", "path:3", /no attribute cost/, { constants: { weight: "cost" } });
  await refused(
    "id-election",
    {
      nodes: [
        { id: "a", n: 4 },
        { id: "b", n: 4 },
      ],
      edges: [["a", "b"]],
    },
    /a and b have the same id/,
    { constants: { id: "n" } },
  );
});

test("a protocol's mistakes name the protocol, the node and its state", async () => {
  const causes = {
    throw: "a bad day .*faulty.js:\\d+",
    misread: "a neighbour has no cuont",
    range: "from 0 to 3, not 4",
    fraction: "not 1.5",
    typo: "cuont",
    port: "no port 1",
    draw: "randomized",
    rule: "not tock",
  };
  for (const [wrong, cause] of Object.entries(causes)) {
    for (const policy of ["fifo", "lifo", "maximal"]) {
      const running = () =>
        run({ protocol: fixture("faulty.js"), graph: "path:6", init: "zero", params: { wrong }, policy, workers: 2 });
      await fails(running, "PROTOCOL_FAULT", new RegExp(`faulty failed at node 5 in state {"count":2}: .*${cause}`));
    }
  }
});

test("silence in a state that is not legitimate is not convergence", async () => {
  const { converged, stopped } = await simulate({
    protocol: fixture("faulty.js"),
    graph: "path:3",
    params: { target: 2 },
  });
  assert.equal([converged, stopped], [false, "stuck"]);
});

test("a definition's mistakes are refused when it is made", async () => {
  const good = { name: "p", fields: { x: { max: 1 } }, rules: ["r"], move() {}, legitimate: () => true };
  const changes = [
    [{ fields: {} }, /at least one field/],
    [{ fields: { x: {} } }, /x needs a max/],
    [{ fields: { degree: { max: 1 } } }, /degree is taken/],
    [{ fields: { "a;b": { max: 1 } } }, /not a name/],
    [{ randomised: true }, /no key randomised/],
    [{ fields: { x: { max: 1, minimum: -1 } } }, /field x has the key minimum/],
    [{ nodeConstants: { id: { default: 1, uniqe: true } } }, /constant id has the key uniqe/],
    [{ params: { k: { default: 1, maximum: 2 } } }, /parameter k has the key maximum/],
    [{ rules: ["r", "r"] }, /same name/],
    [{ legitimate: undefined }, /legitimate/],
    [{ outputs: { moves: () => 0 } }, /cannot be called moves/],
  ];
  for (const [change, pattern] of changes)
    await fails(() => defineProtocol({ ...good, ...change }), "BAD_DEFINITION", pattern);
});

test("a warm thread sees an edit to any kind of file that a module imports", async () => {
  const helpers = {
    "typed.ts": (goal) => `export default { goal: ${goal} as number };`,
    "plain.js": (goal) => `export default { goal: ${goal} };`,
    "awaiting.mjs": (goal) => `export default { goal: await Promise.resolve(${goal}) };`,
    "common.cjs": (goal) =>
      `module.exports = require("./${basename(scratch("deep.cjs", `exports.goal = ${goal};`))}");`,
    "frozen.cjs": (goal) => `sloppy = ${goal}; module.exports = Object.freeze({ goal: sloppy });`,
    "circular.mjs": (goal) => `import "./climb-circular.mjs.mjs"; export default { goal: ${goal} };`,
    "data.json": (goal) => `{ "goal": ${goal} }`,
    "keyed.json": (goal) => `\ufeff{ "goal": ${goal}, "default": { "goal": 9 } }`,
    "running.cjs": (goal) => `exports.goal = require("coppice").defineProtocol ? ${goal} : 9;`,
    "assigned.cts": (goal) => `module.exports = { goal: ${goal} as number };`,
  };
  for (const [name, helper] of Object.entries(helpers)) {
    const protocol = scratch(
      `climb-${name}.mjs`,
      `import { defineProtocol } from "coppice"; import helper from "./${name}";
      export default defineProtocol({ name: "climb", fields: { x: { max: 9 } }, rules: ["up"], legitimate: () => true,
        move(node, next) { if (node.x < helper.goal) { next.x++; return "up"; } } });`,
    );
    for (const goal of [1, 2]) {
      scratch(name, helper(goal));
      const options = { protocol, graph: "path:3", init: "zero" };
      assert.is((await run({ ...options, workers: 2 })).moves, 3 * goal, name);
      assert.is((await simulate(options)).moves, 3 * goal, name);
    }
  }
});

test("a module loads from any folder, with its own imports, and again once it is edited", async () => {
  scratch("goal.ts", "export const goal = (times: number): number => 2 * times;");
  const source = (times) => `import { defineProtocol } from "coppice"; import { goal } from "./goal.js";
    export default defineProtocol({ name: "climb", fields: { x: { max: 9 } }, rules: ["up"], legitimate: () => true,
      move(node, next) { if (node.x < goal(${times})) { next.x++; return "up"; } } });`;
  for (const name of ["climb.ts", "climb.js", "climb.mjs"]) {
    for (const times of [1, 2]) {
      const protocol = scratch(
        name,
        name.endsWith(".ts") ? source(times) : source(times).replace("goal.js", "goal.ts"),
      );
      assert.is((await run({ protocol, graph: "path:3", init: "zero", workers: 2 })).moves, 6 * times);
    }
  }
  await fails(
    () => run({ protocol: scratch("broken.ts", "export default {"), graph: "path:3" }),
    "BAD_DEFINITION",
    /cannot load .*broken\.ts/,
  );
  await fails(
    () => run({ protocol: scratch("plain.js", "export default {}"), graph: "path:3" }),
    "BAD_DEFINITION",
    /defineProtocol/,
  );
});

test("tsconfig's paths and package.json's imports name a module's own files", async () => {
  mkdirSync(scratch("aliased/lib"), { recursive: true });
  scratch("aliased/base.json", '{ "compilerOptions": { "paths": { "@lib/*": ["./lib/*"] } } }');
  scratch("aliased/tsconfig.json", '{ "extends": "./base.json", /* a comment */ }');
  scratch("aliased/package.json", '{ "imports": { "#more": "./lib/more.mjs" } }');
  for (const specifier of ["@lib/goal", "@lib/goal.js"]) {
    const protocol = scratch(
      "aliased/climb.ts",
      `import { defineProtocol } from "coppice"; import { goal } from "${specifier}"; import { more } from "#more";
      export default defineProtocol({ name: "climb", fields: { x: { max: 9 } }, rules: ["up"], legitimate: () => true,
        move(node, next) { if (node.x < goal + more) { next.x++; return "up"; } } });`,
    );
    for (const goal of [1, 2]) {
      scratch("aliased/lib/goal.ts", `export const goal: number = ${goal};`);
      scratch("aliased/lib/more.mjs", `export const more = ${2 * goal};`);
      assert.is((await run({ protocol, graph: "path:3", init: "zero" })).moves, 9 * goal);
    }
  }
});

test("a pinned module runs the texts that it had, whatever their kind", async () => {
  const texts = (value) => {
    scratch("pinned.json", String(value));
    scratch("pinned.cjs", `module.exports = ${value};`);
  };
  texts(1);
  const imports = 'import a from "./pinned.json" with { type: "json" }; import b from "./pinned.cjs";';
  const pinned = pinModule(scratch("pinned.ts", `${imports} export default [a, b];`));
  texts(2);
  assert.equal(await importDefault(pinned), [1, 1]);
});

test("slips that would pass unseen are errors", async () => {
  const base = { name: "p", fields: { x: { max: 1 } }, rules: ["r"], move() {}, legitimate: () => true };
  const refused = (change, pattern) =>
    fails(
      () => simulate({ protocol: defineProtocol({ ...base, ...change }), graph: "grid:400", init: "zero" }),
      "PROTOCOL_FAULT",
      pattern,
    );
  await refused({ move: (node) => Object.assign(node, { x: 1 }) && "r" }, /assign to next/);
  await refused({ move: () => (Math.random() < 0.2 ? "r" : undefined) }, /two answers in one state/);
  await refused({ outputs: { all: (system) => system.names(() => true) } }, /output all must be/);
});

test("saving a module in mid-run changes nothing, and it may be CommonJS", async () => {
  const text = `module.exports = require("coppice").defineProtocol({ name: "once", fields: { x: { max: 1 } }, rules: ["r"], legitimate: () => true,
    move(node, next) { next.x = 1; return node.x ? undefined : "r"; } });`;
  const protocol = scratch("once.cjs", text);
  const running = run({ protocol, graph: "path:3", init: "zero", out: scratch("once.csv") });
  running.once("move", () => scratch("once.cjs", "half typed {"));
  assert.ok((await running).converged);
  assert.is((await running.inject({ kind: "corrupt", states: { 0: { x: 0 } } })).moves, 1);
});

test.run();
