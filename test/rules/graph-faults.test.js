import { readFileSync } from "node:fs";
import { join } from "node:path";
import { replay, run, simulate, sweep, writeRunReport } from "coppice";
import { parse } from "csv-parse/sync";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { repeatCommand } from "#internal/study/sweep/repeat";
import { coppice, scratch } from "../support/cli.js";
import { fails } from "../support/errors.js";
import { example, readTrace } from "./support.js";

const trace = scratch("faults.ndjson");
const square = scratch(
  "square.dot",
  "graph { a -- b [weight=1]; b -- c [weight=2]; c -- d [weight=4]; d -- a [weight=20] }",
);
const paths = { protocol: "shortest-path", graph: square, seed: 1 };
const totals = ({ recoveries }) => recoveries.map(({ outputs }) => outputs.totalDistance);

test("edges and nodes go and come back with their constants", async () => {
  const shortcut = { kind: "add-edge", nodes: ["a", "c"], constants: { weight: 2 } };
  const faults = [
    "remove-edge:b,c",
    "add-edge:c,b",
    "leave:b",
    "join:b",
    shortcut,
    "leave:c",
    "remove-edge:a,c",
    "join:c",
  ];
  const expected = [45, 11, 44, 11, 9, 21, 21, 11];
  assert.equal(totals(await simulate({ ...paths, faults })), expected);
  assert.equal(totals(await run({ ...paths, faults, workers: 2, trace })), expected);
  const { valid, faults: count } = await replay(trace);
  assert.equal([valid, count], [true, 8]);
  await writeRunReport(trace, scratch("faults.html"));
  assert.match(readFileSync(scratch("faults.html"), "utf8"), "leave: b");
});

test("a partition cuts a side off until it heals", async () => {
  const job = { protocol: example("coloring.ts"), graph: "clique:5", seed: 1 };
  const { recoveries } = await simulate({ ...job, faults: ["partition:0,1", "leave:4", "heal", "join:4"] });
  assert.equal(
    recoveries.map(({ outputs }) => outputs.colors),
    [3, 2, 4, 5],
  );
});

test("a crashed node makes no moves until it restarts, and a replay holds it to that", async () => {
  const wrong = { kind: "corrupt", states: { c: { distance: 0 } } };
  for (const engine of [{}, { policy: "synchronous", workers: 2 }]) {
    const result = await run({ ...paths, ...engine, faults: ["crash:c", wrong, "restart:c"], trace });
    // While c is down it is left out of the sum, and d believes it.
    assert.equal(totals(result), [8, 5, 11]);
    assert.ok((await replay(trace)).valid);
  }
  const { lines } = readTrace(trace);
  const at = lines.findIndex(({ fault }) => fault === "corrupt");
  const forged = readFileSync(trace, "utf8").split("\n");
  forged[at + 2] = JSON.stringify({ ...lines[at + 1], node: "c", state: { distance: 3, parent: "b" } });
  assert.match((await replay(scratch("forged.ndjson", forged.join("\n")))).violation.message, /disabled/);
});

test("a Byzantine node lies until the calm, and the radius shows who was misled", async () => {
  const job = { faults: ["byzantine:10"], downtime: 500, calmAfter: 10_000, graph: "path:20", seed: 1 };
  const misled = await run({ ...job, protocol: "bfs-tree", trace });
  assert.equal([misled.recoveries.length, Math.max(...misled.recoveries.map(({ radius }) => radius))], [20, 9]);
  assert.ok(
    readTrace(trace)
      .lines.slice(readTrace(trace).lines.findIndex(({ fault }) => fault))
      .every(({ node }) => node !== "10"),
  );
  assert.ok((await replay(trace)).valid);
  const contained = await simulate({ ...job, protocol: example("independent-set.ts") });
  assert.ok(
    contained.recoveries.some(({ moves }) => moves > 0) && contained.recoveries.every(({ radius }) => radius <= 2),
  );
});

test("a fault's time counts moves from convergence", async () => {
  const faults = [{ kind: "corrupt", fraction: 1, at: 1000 }, "corrupt:0@1007"];
  const { recoveries } = await simulate({ protocol: "election", graph: "path:30", seed: 1, faults });
  assert.equal([recoveries[0].moves, ...recoveries.map(({ stopped }) => stopped)], [7, "paused", "converged"]);
});

test("churn comes at its rate, passes over what would split the graph, and gives all back", async () => {
  const job = { protocol: "bfs-tree", graph: "ring:10", seed: 1, calmAfter: 40_000, downtime: 300 };
  const calm = await simulate({ ...job, calmAfter: undefined, downtime: undefined });
  const result = await simulate({ ...job, edgeChurn: 0.25, turnover: 0.1 });
  const count = (...kinds) => result.recoveries.filter(({ fault }) => kinds.includes(fault)).length;
  // 140 are due, less the few that strike what is already struck.
  const drawn = count("remove-edge", "leave") + result.skippedFaults;
  assert.ok(drawn > 100 && drawn < 170 && result.skippedFaults > 20, `${drawn}`);
  assert.is(count("remove-edge", "leave"), count("add-edge", "join"));
  const distances = ({ states }) => Object.entries(states()).map(([name, { distance }]) => [name, distance]);
  assert.equal([result.converged, distances(result)], [true, distances(calm)]);
});

test("what cannot be done is refused", async () => {
  for (const [more, code, message] of [
    [{ faults: ["remove-edge:a,c"] }, "USAGE", /no edge between "a" and "c"/],
    [{ faults: ["add-edge:a,b"] }, "USAGE", /already an edge/],
    [{ faults: ["join:b"] }, "USAGE", /has not left/],
    [{ faults: ["leave:a"] }, "BAD_GRAPH", /root/],
    [{ faults: ["leave:b,d"] }, "BAD_GRAPH", /connected/],
    [{ faults: ["explode:a"] }, "USAGE", /kind must be one of/],
    [{ faults: ["crash:a@soon"] }, "USAGE", /time of crash/],
    [{ byzantine: 5 }, "USAGE", /needs 5 nodes/],
    [{ partitions: 1 }, "USAGE", /partitions would break/],
    [{ churn: 1000 }, "LIMIT", /400,000 faults/],
    [{ protocol: "election", graph: "path:4", faults: ["remove-edge"] }, "USAGE", /refused wherever it was tried/],
  ])
    await fails(() => simulate({ ...paths, ...more }), code, message);
});

test("faults are axes of a sweep, recovery ranks it, and the command line repeats a row", async () => {
  const out = scratch("recovery");
  const settings = { faults: ["remove-edge"], calmAfter: 3000, sampleMoves: 10 };
  const grid = { protocol: "bfs-election", graphs: "grid:16", policies: ["fifo", "lifo"], trials: 2, seed: 1 };
  const axes = { edgeChurn: [0, 0.1], corruptFraction: 0.5 };
  const result = await sweep({
    ...grid,
    ...axes,
    ...settings,
    metric: "recovery.moves",
    out,
    workers: 1,
    report: false,
  });
  assert.equal([result.succeeded, result.metric], [8, "recovery.moves"]);
  const rows = parse(readFileSync(join(out, "trials.csv")), { columns: true });
  assert.ok(
    rows.every((row) => (row.edgeChurn === "0") === (row["recovery.faults"] === "2") && row["max.enabled"] > 0),
  );
  const { graph, policy, seed, edgeChurn, corruptFraction, ...row } = rows.at(-1);
  const scenario = { graph, edgeChurn, corruptFraction, params: {} };
  const command = repeatCommand({ ...grid, kind: "rules", settings }, scenario, policy, seed);
  const { json } = coppice(...command.split(" ").slice(1), "--json");
  const moves = json.recoveries.reduce((sum, recovery) => sum + recovery.moves, 0);
  assert.equal([json.moves, moves], [+row.moves, +row["recovery.moves"]]);
});

test("a fault that would split the graph is named in its refusal", async () => {
  const split = () => simulate({ protocol: "bfs-election", graph: "path:5", faults: ["remove-edge:1,2"] });
  await fails(split, "BAD_GRAPH", /^after the fault remove-edge:1,2, the graph is not connected/);
});

test.run();
