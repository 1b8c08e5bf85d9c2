import { fileURLToPath } from "node:url";
import { scale, simulate } from "coppice";
import { mean } from "simple-statistics";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { scaleRow } from "#internal/study/sweep/scale/rows";
import { coppice, scratch } from "../support/cli.js";
import { fails } from "../support/errors.js";
import { contentsOf, newFolder, smallSweep, tableOf, textOf } from "./support.js";

const study = {
  protocol: "election",
  graph: "random:200",
  workers: 2,
  moveCostsUs: 0,
  repeats: 2,
  warmups: 0,
  seed: 1,
};

test("each worker count is timed at each cost, and the figures are those of the runs", async () => {
  const out = newFolder();
  const flags = "--graph random:200 --workers 3,2 --move-cost 0 20 --repeats 3 --warmups 1 --seed 1".split(" ");
  const { status, json } = coppice("scale", "election", ...flags, "--out", out, "--json");
  assert.is(status, 0);
  const combinations = json.rows.map(({ moveCostUs, workers }) => `${moveCostUs} ${workers}`);
  assert.equal(combinations, ["0 1", "0 2", "0 3", "20 1", "20 2", "20 3"]);
  const runs = tableOf(out, "runs.csv");
  const secondsOf = (cost, workers) =>
    mean(
      runs
        .filter((run) => `${run.moveCostUs} ${run.workers}` === `${cost} ${workers}`)
        .map((run) => Number(run.seconds)),
    );
  assert.is(runs.length, 18);
  for (const { moveCostUs, workers, speedUp, cutEdges, seconds, moves } of json.rows) {
    assert.ok(Math.abs(speedUp.value - secondsOf(moveCostUs, 1) / secondsOf(moveCostUs, workers)) < 1e-9);
    assert.ok(seconds.mean >= (moves.mean * moveCostUs) / 1e6 / workers);
    assert.ok(workers === 1 ? cutEdges === 0 : cutEdges >= workers - 1);
  }
  assert.ok(json.rows[5].permitWaits.mean > 0);
  assert.is(json.rows[0].moves.mean, (await simulate({ protocol: "election", graph: "random:200", seed: 1 })).moves);
  assert.is(tableOf(out, "scale.csv").length, 6);
  assert.match(textOf(out, "report.html"), /<svg/);
});

test("no interval reaches below zero, and the baseline's speed-up has none", () => {
  const runs = (workers, times) =>
    times.map((seconds) => ({ workers, seconds, status: "converged", moves: 1, permitWaits: 0 }));
  const alone = runs(1, [1, 1, 9]);
  assert.is(scaleRow(alone, alone).seconds.meanInterval.low, 0);
  assert.equal(scaleRow(alone, alone).speedUp, { value: 1, interval: null });
  assert.is(scaleRow(runs(2, [20, 21, 22]), alone).speedUp.interval.low, 0);
});

test("a run that does not converge has no time and no speed-up", () => {
  const flags = "--graph random:200 --workers 2 --move-cost 0 --repeats 2 --max-moves 10".split(" ");
  const { status, stdout } = coppice("scale", "election", ...flags);
  assert.is(status, 1);
  assert.match(stdout, /0 µs +2 +- +- .*2 DID NOT CONVERGE/);
});

test("a file's constants and spanning tree reach every run", async () => {
  const graph = scratch("links.csv", "source,target,cost\na,b,9\nb,c,1\na,c,1\nc,d,4\n");
  const problem = {
    protocol: "shortest-path",
    graph,
    constants: { weight: "cost" },
    spanningTree: true,
    init: "zero",
    seed: 1,
  };
  const { rows } = await scale({ ...study, ...problem });
  assert.is(rows[0].moves.mean, (await simulate(problem)).moves);
});

test("only the same study replaces a folder's results", async () => {
  const out = newFolder();
  await scale({ ...study, out });
  await scale({ ...study, out });
  for (const folder of [out, (await smallSweep()).out]) {
    const before = contentsOf(folder);
    await fails(() => scale({ ...study, repeats: 3, out: folder }), "MISMATCH", /different study/);
    assert.equal(contentsOf(folder), before);
  }
  await fails(() => smallSweep({ out }), "MISMATCH", /not a sweep's/);
});

test("bad counts and costs are refused", async () => {
  await fails(() => scale({ ...study, workers: 201 }), "USAGE", /from 1 to 200, not 201/);
  await fails(() => scale({ ...study, moveCostsUs: -1 }), "USAGE", /cost of a move/);
  await fails(() => scale({ ...study, moveCostUs: 1 }), "USAGE", /no option "moveCostUs"/);
  await fails(() => scale({ ...study, repeats: 0 }), "USAGE", /repeats/);
});

test("an actor is timed too, and the model follows how its work is spread", async () => {
  const out = newFolder();
  const actor = fileURLToPath(new URL("../../examples/phold.ts", import.meta.url));
  const flags = "--graph empty:640 --param remote=0 --until 5 --workers 2 --repeats 2 --warmups 0 --seed 1".split(" ");
  const { status, stdout } = coppice("scale", actor, ...flags, "--out", out);
  assert.is(status, 0);
  assert.match(stdout, /2 runs of 3,840 events.*A model, not a measurement.* 16.0 on 16 shards and 64.0 on 64 shards/s);
  assert.equal(
    tableOf(out, "scale.csv").map(({ workers, moves }) => [Number(workers), moves]),
    [
      [1, undefined],
      [2, undefined],
    ],
  );
  assert.match(textOf(out, "report.html"), /Modelled speed-up/);

  const token = {
    protocol: new URL("../fixtures/actors/token.js", import.meta.url),
    graph: "empty:64",
    workers: 1,
    repeats: 1,
    warmups: 0,
  };
  for (const { speedUp } of (await scale(token)).model) assert.ok(speedUp < 1.01);
  await fails(() => scale({ ...token, delay: "exponential:1" }), "USAGE", /keeps to one worker, since a message may/);
  await fails(() => scale({ ...token, moveCostsUs: 1 }), "USAGE", /no option "moveCostsUs"/);
});

test.run();
