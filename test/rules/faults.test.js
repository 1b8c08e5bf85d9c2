import { execFileSync } from "node:child_process";
import { replay, run } from "coppice";
import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { scratch } from "../support/cli.js";
import { fails } from "../support/errors.js";
import { example, readTrace, seeds, startOf, trees } from "./support.js";

const trace = scratch("run.ndjson");
/** A path of seven, settled around node 3. */
const settled = { protocol: "election", graph: "path:7", init: startOf([0, 1, 2, 3, 2, 1, 0]), seed: 1 };

test("a recovery tells its moves, its reach and whether the leader changed", async () => {
  const faults = [
    { kind: "corrupt", states: { 0: { level: 7 } } },
    { kind: "corrupt", states: { 2: { level: 4 }, 3: { level: 3 } } },
  ];
  const { recoveries, moves } = await run({ ...settled, faults });
  const seen = recoveries.map(({ moves, nodesHit, nodesMoved, radius, changed }) => [
    moves,
    nodesHit,
    nodesMoved,
    radius,
    changed.leader,
  ]);
  assert.equal(seen, [
    [1, 1, 1, 0, false],
    [0, 2, 0, 0, true],
  ]);
  assert.is(moves, 1);
});

test("a fault's reach is measured in edges from the nodes that it hit", async () => {
  const [{ radius, nodesMoved }] = (
    await run({ ...settled, trace, faults: [{ kind: "corrupt", states: { 1: { level: 6 } } }] })
  ).recoveries;
  const movers = new Set(readTrace(trace).moves.map(({ node }) => Number(node)));
  assert.equal([nodesMoved, radius], [movers.size, Math.max(...movers) - 1]);
  assert.ok(radius > 0);
});

test("every kind of fault recovers and replays, on any workers and for pointers too", async () => {
  const options = fc.record({
    protocol: fc.constantFrom("election", "matching", "shortest-path", "id-election"),
    graph: trees(4, 25),
    policy: fc.constantFrom("fifo", "lifo", "maximal"),
    workers: fc.integer({ min: 1, max: 2 }),
    seed: seeds,
  });
  const faults = [
    { kind: "corrupt", fraction: 0.3, afterMoves: 2 },
    { kind: "add-leaf", parent: 0, name: "x" },
    { kind: "add-leaf", parent: "x", name: "y", afterMoves: 1 },
    { kind: "move-subtree", node: "y", parent: 1 },
    { kind: "remove-leaf", node: "x" },
    { kind: "corrupt", nodes: ["y", 2] },
  ];
  const property = fc.asyncProperty(options, async (chosen) => {
    const result = await run({ ...chosen, faults, trace });
    const audit = await replay(trace);
    assert.equal([result.converged, result.nodes], [true, chosen.graph.nodes.length + 1]);
    assert.equal(
      [audit.violation, audit.faults, audit.moves, audit.outputs],
      [undefined, 6, result.moves, result.outputs],
    );
  });
  await fc.assert(property, { seed: 6, numRuns: 40 });
});

test("a randomized protocol's draws go on across a fault", async () => {
  await run({ protocol: "herman", graph: "ring:15", seed: 1, trace, faults: [{ kind: "corrupt", fraction: 1 }] });
  assert.ok((await replay(trace)).valid);
});

test("an edit keeps the states, and a defaulted C grows with n", async () => {
  const result = await run({ ...settled, trace, faults: [{ kind: "add-leaf", parent: 3 }] });
  assert.equal([result.moves, result.params.C, result.state(7), result.state(3)], [0, 8, { level: 0 }, { level: 3 }]);
});

test("a fault stops a running system, which then goes on", async () => {
  const running = run({ protocol: "election", graph: "path:400", seed: 1, workers: 2, moveCostUs: 10, trace });
  const injected = new Promise((resolve) =>
    running.once("move", () => resolve(running.inject({ kind: "corrupt", fraction: 0.1 }))),
  );
  const [result, recovery] = await Promise.all([running, injected]);
  assert.ok(result.converged && recovery.moves > 1000 && recovery.moves < result.moves);
  assert.equal([recovery.nodesHit, result.recoveries], [40, [recovery]]);
  assert.ok((await replay(trace)).valid);
  await fails(() => running.inject({ kind: "corrupt", nodes: [1] }), "CLOSED", /trace is closed/);
});

test("a listener can answer convergence with a fault", async () => {
  const running = run(settled);
  running.once("converged", ({ outputs }) =>
    running.inject({ kind: "corrupt", states: { [outputs.leader]: { level: 0 } } }),
  );
  assert.is((await running).recoveries.length, 1);
});

test("a refused fault leaves the system as it was", async () => {
  const running = run({ ...settled, params: { C: 7 } });
  const result = await running;
  const refusals = [
    [{ kind: "add-leaf", parent: 3 }, /C must be at least 8/],
    [{ kind: "add-leaf", parent: 3, name: 2 }, /already a node "2"/],
    [{ kind: "remove-leaf", node: 3 }, /not a leaf/],
    [{ kind: "move-subtree", node: 2, parent: 3 }, /cannot move/],
    [{ kind: "corrupt", nodes: ["nobody"] }, /no node "nobody"/],
    [{ kind: "corrupt", fraction: 2 }, /from 0 to 1/],
    [{ kind: "corrupt", nodes: [1], states: { 2: { level: -1 } } }, /level must be/],
    [{ kind: "melt" }, /kind must be/],
  ];
  for (const [fault, pattern] of refusals) await fails(() => running.inject(fault), "USAGE", pattern);
  assert.is((await running.inject({ kind: "corrupt", states: { 0: { level: 5 } } })).moves, 1);
  assert.equal(result.states(), settled.init);
  await fails(
    () => run({ protocol: "election", graph: "path:3", faults: [{ kind: "remove-leaf", node: 0 }] }),
    "BAD_GRAPH",
    /at least 3 nodes/,
  );
});

test("a fault that is refused in mid-run does not end the run", async () => {
  const running = run({ protocol: "election", graph: "path:300", seed: 1 });
  await fails(() => running.inject({ kind: "remove-leaf", node: 5 }), "USAGE", /not a leaf/);
  assert.ok((await running).converged);
});

test("the example recovers from each of its faults", () => {
  const output = execFileSync(process.execPath, [example("recovery.mjs")], { encoding: "utf8" });
  assert.is(output.match(/converged true/g).length, 5);
});

test.run();
