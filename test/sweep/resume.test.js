import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { readSweep, sweep } from "coppice";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { scratch } from "../support/cli.js";
import { fails } from "../support/errors.js";
import { contentsOf, countdown, newFolder, rowCount, smallSweep, start, tableOf, textOf, until } from "./support.js";

const GRID = "--graph path:300 random:50 --policy fifo random --trials 400 --no-report".split(" ");
const grid = { graphs: ["path:300", "random:50"], policies: ["fifo", "random"], trials: 400 };

function edit(folder, name, change) {
  writeFileSync(join(folder, name), change(textOf(folder, name)));
}

async function refused(options, pattern) {
  const before = contentsOf(options.out);
  await fails(() => smallSweep(options), "MISMATCH", pattern);
  assert.equal(contentsOf(options.out), before);
}

test("after kill -9 and Ctrl-C, the same command, which names no seed, finishes the same sweep", async () => {
  const out = newFolder();
  const command = ["sweep", "election", ...GRID, "--out", out];
  for (const [signal, status] of [
    ["SIGKILL", null],
    ["SIGINT", 130],
  ]) {
    const [before, running] = [rowCount(out), start(command)];
    await until(() => rowCount(out) > before + 10);
    assert.is(await running.kill(signal), status);
  }
  const kept = rowCount(out);
  assert.ok(kept < 1600);
  const last = start([...command, "--json"]);
  assert.is(await last.exit, 0);
  const { resumed, seed } = JSON.parse(last.output);
  assert.is(resumed, kept);
  assert.equal(contentsOf(out), contentsOf((await smallSweep({ ...grid, seed })).out));
});

test("a file cut at any byte, or ending in a crash's zeros, resumes to the same results", async () => {
  const options = { graphs: "kary:9,3", policies: ["fifo", "maximal"], trials: 3, maxMoves: 14 };
  const { out, scenarios } = await smallSweep(options);
  const whole = contentsOf(out);
  for (let length = 0; length < whole["trials.csv"].length; length += 7) {
    edit(out, "trials.csv", (text) => text.slice(0, length) + "\0".repeat(length % 2 ? 2000 : 0));
    assert.equal((await smallSweep({ ...options, out })).scenarios, scenarios);
    assert.equal(contentsOf(out), whole);
  }
});

test("two processes on one folder double no row", async () => {
  const { out } = await smallSweep({ trials: 2000 });
  const whole = contentsOf(out);
  rmSync(join(out, "trials.csv"));
  const command = ["sweep", "election", "--graph", "random:20", "--trials", 2000, "--no-report", "--out", out];
  assert.equal(await Promise.all([start(command).exit, start(command).exit]), [0, 0]);
  assert.equal(contentsOf(out), whole);
});

test("a second sweep into a busy folder says so", async () => {
  const out = scratch("busy");
  const options = { protocol: "election", graphs: ["random:20"], workers: 1, report: false, out };
  const outcomes = await Promise.allSettled([1, 2].map((seed) => sweep({ ...options, trials: 5, seed })));
  assert.equal(outcomes.map(({ status }) => status).sort(), ["fulfilled", "rejected"]);
  assert.match(outcomes.find(({ reason }) => reason).reason.message, /busy is in use by another sweep/);

  const manifest = join(out, "manifest.json");
  const extendMeanwhile = () => {
    const plan = JSON.parse(readFileSync(manifest, "utf8"));
    writeFileSync(manifest, JSON.stringify({ ...plan, grid: { ...plan.grid, trials: 20 } }));
  };
  await fails(() => sweep({ ...options, trials: 10, extend: true, onProgress: extendMeanwhile }), "MISMATCH", /in use/);
});

test("an aborted sweep can be read as far as it got", async () => {
  const [out, controller] = [newFolder(), new AbortController()];
  const onProgress = () => rowCount(out) > 20 && controller.abort(new Error("enough"));
  const error = await smallSweep({ ...grid, out, signal: controller.signal, onProgress }).catch((thrown) => thrown);
  assert.is(error.message, "enough");
  const partial = await readSweep(out);
  assert.is(partial.trialsPerCell, Math.floor(rowCount(out) / 4));
  assert.equal(partial.scenarios, (await smallSweep({ ...grid, trials: partial.trialsPerCell })).scenarios);
});

test("a sweep grows only on request, into the one that would have been run at once", async () => {
  const { out } = await smallSweep();
  await refused({ out, trials: 20 }, /has 8 trials a cell, not 20 \(--extend/);
  await refused({ out, trials: 4, extend: true }, /has 8 trials a cell, not 4/);
  assert.is((await smallSweep({ out, trials: 20, extend: true })).resumed, 8);
  assert.equal(contentsOf(out), contentsOf((await smallSweep({ trials: 20 })).out));
});

test("a folder that holds anything else is refused and left alone", async () => {
  const { out } = await smallSweep();
  await refused({ out, seed: 2 }, /seed is 1 there and 2 here/);
  await refused({ out, graphs: "random:21" }, /graphs is \["random:20"\] there/);
  await refused({ out, maxMoves: 5 }, /maxMoves is unset there and 5 here/);
  edit(out, "manifest.json", (text) => text.replace('"version": 2,', '"version": 3,'));
  await refused({ out }, /format 3.*upgrade/);
  edit(out, "manifest.json", () => "{}");
  await refused({ out }, /not a sweep's manifest/);
  const other = newFolder();
  mkdirSync(other);
  writeFileSync(join(other, "summary.csv"), "mine");
  await refused({ out: other }, /summary.csv that is not a sweep's/);
  await fails(() => smallSweep({ out: join(other, "summary.csv") }), "BAD_FILE", /cannot use the folder/);
});

test("rows that were sorted, removed or repeated are refused", async () => {
  const { out } = await smallSweep({ policies: ["fifo", "lifo"] });
  const lines = textOf(out).split("\n");
  const changes = [
    [lines.with(1, lines[2]).with(2, lines[1]), /line 2/],
    [lines.toSpliced(3, 2), /line 4/],
    [lines.toSpliced(-1, 0, lines.at(-2)), /line 18/],
    [lines.map((line) => line.replaceAll(",", ";")), /line 1/],
  ];
  for (const [changed, pattern] of changes) {
    edit(out, "trials.csv", () => changed.join("\n"));
    await refused({ out, policies: ["fifo", "lifo"] }, pattern);
  }
});

test("a changed graph, start, module or imported file makes it a different sweep", async () => {
  const files = {
    "in.edges": "a b\nb c\n",
    "in.csv": "node,left\na,1\nb,2\nc,3\n",
    "step.mjs": "export const step = 1;",
  };
  const [graphs, inits] = Object.entries(files).map(([name, text]) => scratch(name, text));
  const protocol = countdown("stepper.ts", { top: 'import { step } from "./step.mjs";', outputs: "step: () => step" });
  const options = { protocol, graphs, inits, trials: 1 };
  const { out } = await smallSweep(options);
  for (const [name, from, to, blamed] of [
    ["in.edges", "b c", "a c"],
    ["in.csv", "3", "4"],
    ["step.mjs", "1", "2", "stepper.ts"],
  ]) {
    scratch(name, files[name].replace(from, to));
    await refused({ ...options, out }, new RegExp(`${blamed ?? name}(, or a file that it imports,)? has changed`));
    if (!blamed) scratch(name, files[name]);
  }
  assert.equal(
    [out, (await smallSweep(options)).out].map((folder) => tableOf(folder)[0].step),
    ["1", "2"],
  );
});

test("editing a module while it is being swept changes no row", async () => {
  const write = (version) => countdown("edited.js", { outputs: `version: () => ${version}` });
  const onProgress = (done) => done > 0 && write(2);
  const { out } = await smallSweep({ protocol: write(1), trials: 200, workers: 1, onProgress });
  assert.equal([...new Set(tableOf(out).map(({ version }) => version))], ["1"]);
});

test("another release may summarize a sweep, by any metric, but not add to it", async () => {
  const { out } = await smallSweep({ metric: "rounds" });
  edit(out, "manifest.json", (text) => text.replace(/"engine": "\w+"/, `"engine": "${"0".repeat(64)}"`));
  const again = await smallSweep({ out, metric: "moves.raise" });
  assert.equal([again.resumed, tableOf(out, "summary.csv")[0].metric], [8, "moves.raise"]);
  assert.is(again.scenarios[0].cells[0].metrics.rounds.count, 8);
  await refused({ out, trials: 9, extend: true }, /begun by another build/);
});

test.run();
