import { execFileSync } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";
import { readSweep, simulate, writeSweepReport } from "coppice";
import { mean, quantile } from "simple-statistics";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { scenariosOf } from "#internal/study/sweep/plan";
import { runRows } from "#internal/study/sweep/schedule";
import { cliPath, coppice, scratch } from "../support/cli.js";
import { fails } from "../support/errors.js";
import { contentsOf, countdown, newFolder, smallSweep, tableOf, textOf } from "./support.js";

const tree = scratch("tree.edges", "a b\nb c\nc d\nc e\n");
const start = scratch("start.csv", "node,level\na,5\nb,1\nc,4\nd,0\ne,2\n");

function repeated(command) {
  const script = `coppice() { "$NODE" "$CLI" "$@" --json || true; }; ${command}`;
  const env = { NODE: process.execPath, CLI: cliPath };
  return JSON.parse(execFileSync("/bin/sh", ["-c", script], { env, encoding: "utf8" }));
}

test("the command writes the folder, ranks the policies, and each row repeats alone", () => {
  const out = newFolder();
  const grid = "--graph random kary:N,3 --sizes 20,40 --policy fifo,independent:p=0.3 maximal --trials 6".split(" ");
  const { status, stdout } = coppice("sweep", "election", ...grid, "--out", out);
  assert.is(status, 0);
  assert.match(stdout, /kary:40,3\n# +policy +mean moves.*\n1 +\S+ +\d/);
  assert.match(stdout, /random:N +fifo +\d\.\d+ \[/);
  assert.match(textOf(out, "report.html"), /<svg/);
  const rows = tableOf(out);
  assert.is(rows.length, 72);
  assert.is(tableOf(out, "summary.csv").length, 12);
  for (const { graph, policy, seed, moves, converged, leader } of [rows[0], rows[40], rows[71]]) {
    const { json } = coppice("run", "election", "--graph", graph, "--policy", policy, "--seed", seed, "--json");
    assert.equal([json.moves, json.converged, json.leader ?? ""].map(String), [moves, converged, leader]);
  }
});

test("every row of a full grid is what one run gives, on the same graph and start for each policy", async () => {
  const axes = {
    policies: ["random", "lifo", "independent"],
    params: { C: [5, 50] },
    inits: ["random", "zero", start],
  };
  const { out, trials } = await smallSweep({ ...axes, graphs: tree, trials: 4, rounds: true });
  const rows = tableOf(out);
  assert.equal([trials, rows.length, new Set(rows.map(({ seed }) => seed)).size], [72, 72, 4]);
  for (const row of rows) {
    const { graph, policy, init } = row;
    const options = { graph, policy, init, params: { C: row["param.C"] }, seed: Number(row.seed), rounds: true };
    const { moves, steps, rounds, rules, outputs } = await simulate({ protocol: "election", ...options });
    const expected = [moves, steps, rounds, rules.raise, outputs.leader].map(String);
    assert.equal([row.moves, row.steps, row.rounds, row["moves.raise"], row.leader], expected);
  }
});

test("sweeps with neighbouring seeds share no trial, nor do two sizes", async () => {
  const seeds = [];
  for (const seed of [1, 2]) {
    const { out } = await smallSweep({ seed, graphs: "random", sizes: [5, 6], trials: 50 });
    seeds.push(...tableOf(out).map((row) => row.seed));
  }
  assert.is(new Set(seeds).size, 200);
});

test("every file is the same on any number of workers", async () => {
  const grid = { graphs: ["random", "path"], sizes: [10, 60], policies: ["random", "maximal"], trials: 60 };
  const one = await smallSweep({ ...grid, workers: 1 });
  assert.equal(contentsOf((await smallSweep({ ...grid, workers: 3 })).out), contentsOf(one.out));
});

test("rows come out in order even when batches finish backwards", async () => {
  const { out } = await smallSweep({ trials: 40 });
  const plan = JSON.parse(textOf(out, "manifest.json"));
  assert.is(scenariosOf(plan).length, 1);
  const [waiting, finishing, yielded] = [[], [], []];
  const timer = setInterval(() => waiting.pop()?.(), 1);
  const run = ({ first, count }) =>
    new Promise((resolve) => waiting.push(resolve)).then(() => {
      finishing.push(first);
      return { numbers: Array.from({ length: count }, (_, at) => first + at), seconds: Array(count).fill(0.3) };
    });
  for await (const { numbers } of runRows(plan, [], 0, { lanes: 4, batchSeconds: 1, run }, {}))
    yielded.push(...numbers);
  clearInterval(timer);
  assert.is(finishing.at(-1), 0);
  assert.equal(yielded, [...Array(40).keys()]);
});

test("the summary is that of the rows, and paths grow quadratically", async () => {
  const grid = { graphs: ["path", "star"], sizes: [100, 200, 400], policies: ["random", "fifo"], trials: 20 };
  const { out, growth, scenarios } = await smallSweep(grid);
  const rows = tableOf(out);
  const movesOf = (graph, policy) =>
    rows.filter((row) => row.graph === graph && row.policy === policy).map(({ moves }) => Number(moves));
  for (const { graph, policy, ...figures } of tableOf(out, "summary.csv")) {
    assert.is(Number(figures.mean), mean(movesOf(graph, policy)));
    assert.is(Number(figures.median), quantile(movesOf(graph, policy), 0.5));
  }
  for (const { graph, first, second, higher, ratio } of tableOf(out, "comparisons.csv")) {
    const [behind, ahead] = [movesOf(graph, first), movesOf(graph, second)];
    assert.is(Number(higher), behind.filter((moves, trial) => moves > ahead[trial]).length);
    assert.ok(Number(ratio) >= 1 && Number(ratio) === mean(behind) / mean(ahead));
  }
  assert.equal(
    scenarios[0].cells.map(({ rank }) => rank),
    [1, 2],
  );
  const exponents = growth.map(({ family, exponent }) => `${family} ${Math.round(exponent.value)}`);
  assert.equal(exponents, ["path:N 2", "path:N 2", "star:N 1", "star:N 1"]);
});

test("a trial that hits its budget is shown as such, and is in no mean, rank or fit", async () => {
  const grid = { graphs: "path", sizes: [8, 12, 30, 200], policies: ["fifo", "random"], trials: 30, maxMoves: 185 };
  const { out, scenarios, growth, succeeded } = await smallSweep(grid);
  const rows = tableOf(out);
  assert.is(succeeded, rows.filter(({ converged }) => converged === "true").length);
  const [best, worst] = scenarios[2].cells;
  assert.ok(0 < worst.succeeded && worst.succeeded < best.succeeded && best.succeeded < 30);
  const good = rows.filter((row) => row.nodes === "30" && row.policy === worst.contender && row.status === "converged");
  assert.is(worst.metrics.moves.mean, mean(good.map(({ moves }) => Number(moves))));
  assert.equal(worst.failures, { "max-moves": 30 - good.length });
  assert.ok(scenarios[2].comparisons[0].pairs <= good.length);
  assert.equal(
    scenarios[3].cells.map(({ rank, metrics }) => [rank, metrics]),
    [
      [null, {}],
      [null, {}],
    ],
  );
  assert.equal(growth[0].omittedSizes, [30, 200]);
  assert.is(repeated(worst.firstFailure.command).stopped, "max-moves");
});

test("a trial that throws or kills its thread is one failed row, and the rest go on", async () => {
  const inMove = `if (node.left === 29) process.exit(3); if (node.left === 28) throw new Error("=bad,\\n\\"state\\"");`;
  const options = { protocol: countdown("fatal.js", { inMove, max: 29 }), graphs: "path:3", trials: 30, workers: 2 };
  const { out, scenarios } = await smallSweep(options);
  const rows = tableOf(out);
  const [died, threw] = [/thread died/, /=bad, "state"/].map((pattern) =>
    rows.filter(({ error }) => pattern.test(error)),
  );
  assert.ok(died.length > 0 && threw.length > 0);
  assert.equal(scenarios[0].cells[0].failures, { error: died.length + threw.length });
  assert.equal([rows.length, died[0].converged, died[0].moves], [30, "false", ""]);
  assert.is(textOf((await smallSweep({ ...options, workers: 1 })).out), textOf(out));
});

test("a trial that would never end meets the default budget", async () => {
  const protocol = countdown("endless.js", { inMove: `next.left = (node.left + 1) % 10; return "tick";` });
  const { out } = await smallSweep({ protocol, graphs: "path:3", policies: "random", trials: 1 });
  assert.equal(
    tableOf(out).map(({ status, moves }) => [status, moves]),
    [["max-moves", "1009000"]],
  );
});

test("text stays text in a spreadsheet, and an output can be the metric", async () => {
  const outputs = `formula: () => "=1+1", local: () => "a;=2", lines: () => "a\\nb", size: (system) => -system.nodes`;
  const options = { protocol: countdown("outputs.js", { outputs }), graphs: "path:3", trials: 2, metric: "size" };
  const { out, scenarios } = await smallSweep(options);
  assert.match(textOf(out), `,'=1+1,"a;=2",a\\nb,-3,\n`);
  assert.is(scenarios[0].cells[0].metrics.size.mean, -3);
  assert.equal((await smallSweep({ ...options, out })).scenarios, scenarios);
});

test("floor control is swept over algorithms and loads", async () => {
  const axes = { algorithms: ["acp", "central"], policies: ["cursor", "fifo"], loads: ["saturated", 0.05] };
  const { out, scenarios } = await smallSweep({
    protocol: "floor",
    graphs: "kary:40,3",
    ...axes,
    grants: 400,
    trials: 2,
  });
  assert.equal(
    scenarios.map(({ load }) => load),
    ["saturated", "0.05"],
  );
  assert.is(scenarios[0].cells.at(-1).contender, "central");
  const { graph, algorithm, policy, load, seed, messagesPerGrant } = tableOf(out).at(-2);
  const flags = Object.entries({ graph, algorithm, policy, load, seed, grants: 400 }).flatMap(([name, value]) => [
    `--${name}`,
    value,
  ]);
  assert.is(coppice("floor", ...flags, "--json").json.messagesPerGrant, Number(messagesPerGrant));
});

test("algorithms are compared over equally many grants, though their own defaults differ", async () => {
  const grid = { protocol: "floor", algorithms: ["acp", "central"], trials: 1 };
  const { out, scenarios } = await smallSweep({ ...grid, graphs: "path:200" });
  assert.equal(
    tableOf(out).map(({ grants }) => Number(grants)),
    [scenarios[0].grants, scenarios[0].grants],
  );
  await fails(() => smallSweep({ ...grid, graphs: "path:2000" }), "USAGE", /give --grants \(20000 would do\)/);
});

test("nothing is ranked by a metric that the rows lack", async () => {
  const { out } = await smallSweep({ policies: ["maximal", "fifo"] });
  await fails(() => readSweep(out, { metric: "rounds" }), "USAGE", /did not count rounds under fifo/);
  const words = {
    protocol: countdown("words.js", { outputs: 'word: () => "ash"' }),
    graphs: "path:3",
    out: newFolder(),
  };
  await fails(() => smallSweep({ ...words, metric: "word" }), "USAGE", /word is not a number/);
  assert.is((await smallSweep(words)).resumed, 8);
});

test("a folder reads back its settings, and misspelt options are refused", async () => {
  await fails(() => smallSweep({ rounds: 1 }), "USAGE", /rounds must be true or false/);
  const { out } = await smallSweep({ rounds: true, spanningTree: false, format: null });
  assert.equal((await readSweep(out)).settings, { rounds: true });
  await fails(() => readSweep(out, { metrics: "steps" }), "USAGE", /no option "metrics"/);
  await fails(() => writeSweepReport(out, scratch("never.html")), "USAGE", /what sweep or readSweep returned/);
});

test("rows with Windows line ends are read, and added to", async () => {
  const { out, scenarios } = await smallSweep({});
  writeFileSync(`${out}/trials.csv`, textOf(out).replaceAll("\n", "\r\n"));
  assert.equal((await readSweep(out)).scenarios, scenarios);
  await smallSweep({ out, trials: 10, extend: true });
  assert.is(textOf(out).replaceAll("\r", ""), textOf((await smallSweep({ trials: 10 })).out));
});

test("bad input is refused before anything is written", async () => {
  const cases = [
    [{ policies: ["fifo", "fast"] }, "USAGE", /no policy called fast/],
    [{ policies: ["fifo", "distributed"] }, "USAGE", /distributed moves adjacent nodes together/],
    [{ policies: "distributed:q=1" }, "USAGE", /no parameter q/],
    [{ graphs: ["path:5", "path:50"], params: { C: [10] } }, "USAGE", /C must be at least 50/],
    [{ graphs: ["path:5", "ring:5"] }, "BAD_GRAPH", /^ring:5: .*cycle/],
    [{ graphs: "missing.graphml" }, "BAD_FILE", /no such file/],
    [{ graphs: "kary:N,3" }, "USAGE", /needs sizes/],
    [{ sizes: [5] }, "USAGE", /size is open/],
    [{ inits: start }, "BAD_FILE", /has no node/],
    [{ metric: "speed" }, "USAGE", /no metric speed/],
    [{ policy: "lifo" }, "USAGE", /no option "policy"/],
    [{ trials: 0 }, "USAGE", /trials must be/],
    [{ loads: "light" }, "USAGE", /loads is for sweeps of floor control/],
    [{ protocol: "floor", loads: "heavy" }, "USAGE", /the load must be/],
    [{ protocol: "./missing.js" }, "BAD_DEFINITION", /cannot load/],
    [{ protocol: { kind: "protocol" } }, "USAGE", /by name or path/],
    [{ params: { C: [...Array(10_001).keys()] } }, "LIMIT", /up to 10000 cells/],
  ];
  for (const [options, code, pattern] of cases) {
    const out = newFolder();
    await fails(() => smallSweep({ ...options, out }), code, pattern);
    assert.not.ok(existsSync(out));
  }
  const { status, stderr } = coppice("sweep", "election", "--graph", "path", "--sizes", "10,000", "--out", newFolder());
  assert.equal([status, /Commas separate values/.test(stderr)], [2, true]);
});

test.run();
