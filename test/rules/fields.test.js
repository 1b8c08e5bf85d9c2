import { readFileSync } from "node:fs";
import { defineProtocol, replay, run, simulate, verify, worst, writeRunReport } from "coppice";
import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { scratch } from "../support/cli.js";
import { fails } from "../support/errors.js";
import { fixture, graphs, neighborsOf, range, seeds } from "./support.js";

const protocol = fixture("kinds.js");
const trace = scratch("kinds.ndjson");

/** The one legitimate state of kinds.js, by a breadth-first search. */
function expected(graph) {
  const neighbors = neighborsOf(graph);
  const depths = new Map([[0, 0]]);
  for (const [node, depth] of depths)
    for (const other of neighbors[node]) if (!depths.has(other)) depths.set(other, depth + 1);
  const parentOf = (node) => neighbors[node].find((other) => depths.get(other) < depths.get(node));
  const routeTo = (node) => (node === 0 ? [] : [...routeTo(parentOf(node)), neighbors[parentOf(node)].indexOf(node)]);
  const shareOf = (node) => 1 / (1 + depths.get(node));
  const stateOf = (node) => {
    const byPort = (value) => Object.fromEntries(neighbors[node].map((other) => [other, value(other)]));
    return {
      above: byPort((other) => other === parentOf(node)),
      route: routeTo(node),
      share: shareOf(node),
      echo: byPort((other) => (parentOf(other) === node ? 1 : -1) * shareOf(other)),
      leaf: neighbors[node].every((other) => parentOf(other) !== node),
      parity: depths.get(node) % 2 === 0 ? "even" : "odd",
      parent: node === 0 ? null : String(parentOf(node)),
    };
  };
  return Object.fromEntries(graph.nodes.map((node) => [node, stateOf(node)]));
}

test("every engine brings every kind of field to the right value, and its trace replays", async () => {
  const engines = [
    { workers: 1, rounds: true },
    { workers: 2, partition: "stripes" },
    { policy: "greedy" },
    { policy: "synchronous", workers: 2 },
    { network: { delay: "uniform:1,5" } },
  ];
  const agrees = async (graph, seed) => {
    for (const engine of engines) {
      const result = await run({ protocol, graph, seed, trace, ...engine });
      assert.equal(result.states(), expected(graph));
      const { valid, converged, moves } = await replay(trace, { protocol });
      assert.equal([valid, converged, moves], [true, true, result.moves]);
    }
  };
  await fc.assert(fc.asyncProperty(graphs(2, 9), seeds, agrees), { seed: 1, numRuns: 4 });
  await writeRunReport(trace, scratch("kinds.html"), { protocol });
});

test("a saved state is a start, as a file or by name", async () => {
  const out = scratch("kinds.csv");
  const job = { protocol, graph: "grid:9", seed: 1 };
  const cut = await run({ ...job, maxMoves: 3, out });
  for (const init of [out, cut.states()])
    assert.equal((await simulate({ ...job, seed: 2, init, maxMoves: 0 })).states(), cut.states());
  const shouted = scratch(
    "shouted.csv",
    readFileSync(out, "utf8").replace(/,(true|false),/g, (cell) => cell.toUpperCase()),
  );
  assert.equal((await simulate({ ...job, init: shouted, maxMoves: 0 })).states(), cut.states());
  for (const [change, message] of [
    [{ leaf: "maybe" }, /leaf must be true or false, not maybe/],
    [{ parity: "Odd" }, /parity must be one of even, odd/],
    [{ share: "1.5" }, /share must be a number from 0 to 1/],
    [{ route: "0 1" }, /route must be a list/],
    [{ route: range(10).fill(0) }, /at most 9 values/],
    [{ above: { 1: true, 8: true } }, /a value for each neighbour/],
  ]) {
    const init = { ...cut.states(), 0: { ...cut.state(0), ...change } };
    await fails(() => simulate({ ...job, init }), "USAGE", message);
  }
});

test("ports take memory by the edge, even at a hub whose move is longer than the trace's buffer", async () => {
  const result = await run({ protocol, graph: "star:25000", params: { depth: 2 }, init: "zero", workers: 1, trace });
  assert.equal([result.converged, result.state(0).echo[24999]], [true, 0.5]);
});

test("an edit keeps each port's value with its neighbour", async () => {
  const graph = {
    nodes: range(4),
    edges: [
      [0, 1],
      [1, 2],
      [1, 3],
    ],
  };
  const faults = [{ kind: "remove-leaf", node: 2 }];
  const { recoveries, state } = await run({ protocol, graph, faults, seed: 1, params: { depth: 4 } });
  assert.equal([state(1).echo, state(3).route], [{ 0: -1, 3: 1 / 3 }, [0, 1]]);
  // The route of node 3 was cut to its new bound, which happens to be right.
  assert.is(recoveries[0].moves, 0);
});

const made = (fields, move) =>
  defineProtocol({ name: "made", fields, rules: ["go"], move, legitimate: (system) => system.enabled === 0 });

test("a check counts each list and each port's value once, and refuses reals", async () => {
  const fields = { stack: { list: { min: 1, max: 2 }, maxLength: 2 }, owed: { perPort: "boolean" } };
  // Popping a value takes as many moves as the value, and each debt one more.
  const draining = made(fields, (node, next) => {
    if (node.owed.includes(true)) next.owed[node.owed.indexOf(true)] = false;
    else if (node.stack.length === 0) return;
    else if (next.stack.pop() === 2) next.stack.push(1);
    return "go";
  });
  const job = { protocol: draining, graph: "path:3", trace };
  const { holds, states, legitimateStates, worstSteps, witness } = await verify(job);
  assert.equal([holds, states, legitimateStates, worstSteps], [true, 7 ** 3 * 2 ** 4, 1, 3 * 4 + 4]);
  assert.equal(witness.start[1].state, { stack: [2, 2], owed: { 0: true, 2: true } });
  assert.is((await replay(trace, { protocol: draining })).moves, 16);
  assert.is((await worst({ ...job, runs: 2000, seed: 1 })).moves, 16);
  await fails(() => verify({ protocol, graph: "path:2" }), "USAGE", /real field share/);
  const searched = await worst({ protocol, graph: "path:3", runs: 50, seed: 1, workers: 1, trace });
  assert.is((await replay(trace, { protocol })).moves, searched.moves);
});

test("a value outside its field is an error that names it", async () => {
  const list = { list: "boolean", maxLength: 1 };
  for (const [spec, change, message] of [
    ["boolean", (_, next) => (next.x = 1), /x must be true or false, not 1/],
    [{ choices: ["a", "b"] }, (_, next) => (next.x = "c"), /x must be one of a, b, not "c"/],
    [{ real: true, max: 1 }, (_, next) => (next.x = Number.NaN), /x must be a number from 0 to 1, not NaN/],
    [list, (_, next) => next.x.push(true, true), /x may have at most 1 values/],
    [list, (_, next) => (next.x = [0]), /x\[0\] must be true or false/],
    [list, (node) => node.x.push(true), /not extensible/],
    [list, (node) => node.neighbor(0).x.push(true), /not extensible/],
    [{ perPort: "boolean" }, (_, next) => next.x.push(true), /one value for each of its 1 ports, not 2/],
  ]) {
    const slipping = made({ x: spec }, (node, next) => {
      change(node, next);
      return "go";
    });
    await fails(() => simulate({ protocol: slipping, graph: "path:2", maxMoves: 9 }), "PROTOCOL_FAULT", message);
  }
  const silent = made({ x: list }, (_, next) => void next.x.push(true));
  await fails(() => simulate({ protocol: silent, graph: "path:2" }), "PROTOCOL_FAULT", /returned no rule/);
  for (const [spec, message] of [
    ["bool", /needs a max or choices/],
    [{ choices: ["a", "a"] }, /different words/],
    [{ list: "boolean" }, /needs a maxLength/],
    [{ perPort: list }, /single values/],
  ])
    await fails(() => made({ x: spec }, () => {}), "BAD_DEFINITION", message);
});

test("misuse of a list or of a port's value is an error that says what to write", async () => {
  const fields = { sent: { perPort: { max: 1 } }, path: { list: { max: 1 }, maxLength: 2 } };
  const attempt = (move, init = "zero") => {
    const protocol = defineProtocol({ name: "p", fields, rules: ["r"], move, legitimate: () => true });
    return simulate({ protocol, graph: "path:3", init });
  };
  const direct = (node) => (node.neighbor(0).sent[0] === 0 ? "r" : undefined);
  function byBack(node) {
    const other = node.neighbor(0);
    if (other.sent[other.back] === 0) return "r";
  }
  for (const move of [direct, byBack]) await fails(() => attempt(move), "PROTOCOL_FAULT", /Leave out the index/);
  function extend(node, next) {
    next.path = node.neighbor(0).path;
    next.path.push(0);
    return "r";
  }
  await fails(() => attempt(extend), "PROTOCOL_FAULT", /read-only: change a copy/);
  const oneSided = ({ neighbors }) => ({ sent: { [neighbors[0]]: 0 } });
  await fails(() => attempt(() => {}, oneSided), "USAGE", /each neighbour, "2" included/);
});

test.run();
