// Computed and restricted starts, steps past legitimacy, and samples.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { defineProtocol, replay, run, simulate, sweep, tokenRing, verify, worst } from "coppice";
import { parse } from "csv-parse/sync";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { coppice, scratch } from "../support/cli.js";
import { fails } from "../support/errors.js";
import { example, range, readTrace, valuesOf } from "./support.js";

const trace = scratch("course.ndjson");

test("a function computes the start, in a run and in a sweep", async () => {
  const job = { protocol: "shortest-path", graph: "path:4", seed: 1, maxMoves: 0 };
  const init = ({ index, max, constants, neighbors }) => ({
    distance: max.distance - index,
    parent: constants.root ? null : neighbors[0],
  });
  const expected = range(4).map((index) => ({ distance: 3 - index, parent: index === 0 ? null : String(index - 1) }));
  const path = scratch("start.js", `export default ${init};`);
  assert.equal(Object.values((await simulate({ ...job, init })).states()), expected);
  assert.equal(Object.values((await run({ ...job, init: path })).states()), expected);
  const partial = await simulate({ ...job, init: () => ({ parent: null }) });
  assert.equal(valuesOf(partial, "distance"), valuesOf(await simulate(job), "distance"));
  for (const [wrong, message] of [
    [() => ({ distanse: 1 }), /no field distanse/],
    [(node) => ({ distance: node.idx }), /has no idx/],
    [async () => ({}), /not a promise/],
    [() => ({ distance: 4 }), /node "0": distance must be an integer from 0 to 3/],
  ])
    await fails(() => simulate({ ...job, init: wrong }), "USAGE", message);

  const settled = scratch("settled.js", "export default ({ index }) => ({ level: [0, 1, 0][index] });");
  const out = scratch("starts");
  await sweep({ protocol: "election", graphs: "path:3", inits: [settled], trials: 2, out, workers: 1, report: false });
  const rows = parse(readFileSync(join(out, "trials.csv")), { columns: true });
  assert.equal(
    rows.map(({ status, moves }) => [status, moves]),
    range(2).fill(["converged", "0"]),
  );
});

/** A node counts down to 0, unless it is at 4 or 5, between which it goes back and forth. */
const restricted = (mayStart) =>
  defineProtocol({
    name: "restricted",
    fields: { left: { max: 5 } },
    rules: ["tick"],
    move(node, next) {
      if (node.left === 0) return;
      next.left = node.left === 4 ? 5 : node.left - 1;
      return "tick";
    },
    legitimate: (system) => system.enabled === 0,
    mayStart,
  });

test("every tool keeps to the starts that a protocol allows", async () => {
  const protocol = restricted((system) => system.every((node) => node.left === 2 || node.left === 3));
  const job = { protocol, graph: "path:2", seed: 1 };
  const { holds, starts, states, worstSteps } = await verify(job);
  assert.equal([holds, starts, states, worstSteps], [true, 4, 16, 6]);
  const { expectedSteps, bestExpectedSteps } = await verify({ ...job, measure: "expected-steps" });
  assert.equal([expectedSteps, bestExpectedSteps].map(Math.round), [6, 4]);
  assert.is((await worst({ ...job, runs: 300 })).moves, 6);
  for (const seed of range(10)) assert.ok([4, 5, 6].includes((await simulate({ ...job, seed, maxMoves: 99 })).moves));
  await fails(() => simulate({ ...job, init: "zero" }), "USAGE", /may not start so/);

  const loose = await verify({ ...job, protocol: restricted((system) => system.node(0).left === 3) });
  assert.equal([loose.failure, loose.starts, loose.divergentStarts], ["livelock", 6, 2]);
  const never = { ...job, protocol: restricted(() => false) };
  await fails(() => verify(never), "BAD_DEFINITION", /allows no state/);
  await fails(() => worst({ ...never, runs: 10 }), "LIMIT", /allowed none/);
  await fails(() => simulate({ ...never, graph: "path:5000" }), "LIMIT", /allowed none of/);
});

const ringWith = (name, more) =>
  scratch(
    name,
    `import { defineProtocol, tokenRing } from "coppice"; export default defineProtocol({ ...tokenRing, ${more} });`,
  );

test("steps past legitimacy test the invariants and closure, and a replay agrees", async () => {
  const bounded = ringWith("bounded.js", "invariants: { low: (system) => system.node(0).value < 2 }");
  const leaky = ringWith("leaky.js", "legitimate: (system) => system.node(0).value < 2");
  for (const policy of ["fifo", "synchronous"]) {
    const job = { graph: "ring:4", init: "zero", policy, trace };
    const fine = await run({ ...job, protocol: bounded, continueSteps: 4 });
    assert.equal([fine.converged, fine.moves, fine.continued], [true, 0, { steps: 4, moves: 4, nodesMoved: 4 }]);
    for (const [protocol, broken] of [
      [bounded, "low"],
      [leaky, "closure"],
    ]) {
      const result = await run({ ...job, protocol, continueSteps: 100 });
      assert.equal([result.stopped, result.broken, result.continued.steps], ["violation", broken, 5]);
      const replayed = await replay(trace, { protocol });
      assert.equal([replayed.valid, replayed.stopped, replayed.broken], [true, "violation", broken]);
    }
  }
  const { status, stdout } = coppice("run", bounded, "--graph", "ring:4", "--init", "zero", "--continue", 9);
  assert.is(status, 1);
  assert.match(stdout, "breaks the invariant low");
});

test("samples show the states that the trace goes through, and do not change the run", async () => {
  const protocol = ringWith("summed.js", "tally: (node) => node.value, metrics: { sum: (system) => system.tally }");
  for (const engine of [{ policy: "random" }, { policy: "distributed", workers: 2 }]) {
    const job = { protocol, graph: "ring:12", seed: 3, ...engine };
    const { samples, moves, states, metrics } = await run({ ...job, sampleMoves: 5, trace });
    assert.equal(states(), (await run(job)).states());
    const { header, moves: made } = readTrace(trace);
    const sumAfter = (count) => {
      const values = [...header.state.value];
      for (const { node, state } of made.slice(0, count)) values[node] = state.value;
      return values.reduce((sum, value) => sum + value);
    };
    assert.ok(samples.length > 3);
    for (const sample of samples) assert.is(sample.values.sum, sumAfter(sample.moves));
    assert.equal([samples[0].moves, samples.at(-1)], [0, { moves, values: metrics }]);
  }
  const file = scratch("samples.csv");
  assert.is(coppice("run", example("three-state.ts"), "--graph", "ring:30", "--seed", 1, "--metrics", file).status, 0);
  assert.match(readFileSync(file, "utf8"), /^moves,enabled,privileges\n0,\d+,\d+\n30,.*,1,1\n$/s);
  const wrong = defineProtocol({ ...tokenRing, metrics: { sum() {} } });
  await fails(() => simulate({ protocol: wrong, graph: "ring:4" }), "PROTOCOL_FAULT", /metric sum must be a number/);
});

test.run();
