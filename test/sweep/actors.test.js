import { cpSync, readdirSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { readSweep, simulateActors } from "coppice";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { coppice, scratch } from "../support/cli.js";
import { fails } from "../support/errors.js";
import { contentsOf, newFolder, smallSweep, tableOf, textOf } from "./support.js";

const path = (relative) => fileURLToPath(new URL(relative, import.meta.url));
const tally = path("../fixtures/actors/tally.js");

test("each row of an actor's sweep is the run that its cells name, on any number of threads", async () => {
  const axes = { loss: [0, 0.3], delay: [1, "uniform:1,30"], churn: [0, 20], params: { rounds: [2, 4] } };
  const settings = { until: 60, downtime: 5, faults: ["pause:0@5"] };
  const grid = { protocol: tally, graphs: "ring:6", policies: ["time", "random"], trials: 2, ...axes, ...settings };
  const { out, kind, trials, succeeded } = await smallSweep({ ...grid, workers: 2 });
  assert.equal([kind, trials, succeeded], ["actors", 64, 64]);
  assert.equal(contentsOf((await smallSweep({ ...grid, workers: 1 })).out), contentsOf(out));
  for (const row of tableOf(out)) {
    const { graph, policy, delay } = row;
    const numbers = { seed: Number(row.seed), loss: Number(row.loss), churn: Number(row.churn) };
    const params = { rounds: row["param.rounds"] };
    const alone = await simulateActors({ actor: tally, graph, policy, delay, params, ...numbers, ...settings });
    const figures = [alone.events, alone.outputs.total, alone.outputs.luck, alone.samples.at(-1).values.heard];
    assert.equal([row.events, row.total, row.luck, row["last.heard"]].map(Number), figures);
  }
});

test("the command sweeps losses, ranks by an output, and plots it against the loss", async () => {
  const out = newFolder();
  const grid = [tally, "--graph", "ring:50", "--loss", "0,0.2,0.5", "--trials", 20, "--seed", 1, "--out", out];
  const { status, json } = coppice("sweep", ...grid, "--metric", "total", "--json");
  assert.is(status, 0);
  for (const { loss, cells } of json.scenarios) {
    assert.ok(Math.abs(cells[0].metrics.total.mean - 300 * (1 - loss)) < 8);
  }
  assert.equal(
    tableOf(out, "summary.csv").map(({ loss }) => loss),
    ["0", "0.2", "0.5"],
  );
  assert.match(textOf(out, "report.html"), /Mean total against loss/);
});

test("either end of a metric can rank first", async () => {
  const { out, scenarios } = await smallSweep({ policies: ["fifo", "maximal"] });
  const order = ([{ cells }]) => cells.map(({ contender }) => contender);
  assert.equal(order((await readSweep(out, { better: "higher" })).scenarios), order(scenarios).reverse());
  await fails(() => readSweep(out, { better: "most" }), "USAGE", /one of lower, higher/);
});

test("a broken condition is a failed row, and its command repeats it", async () => {
  const grid = { protocol: tally, graphs: "ring:4", params: { most: 3 }, loss: 0.1, faults: ["crash:1@15", "heal@20"] };
  const [{ firstFailure }] = (await smallSweep(grid)).scenarios[0].cells;
  assert.equal([firstFailure.status, firstFailure.error], ["violation", "always.modest does not hold"]);
  const { status, json } = coppice(...firstFailure.command.split(" ").slice(1), "--json");
  assert.equal([status, json.violation.name, json.faults.crash], [1, "modest", 1]);
});

test("an actor that never ends does not hold up a sweep", async () => {
  const tick = `(_, __, self) => self.setTimer("t", 1)`;
  const protocol = scratch(
    "endless.js",
    `export default { name: "endless", init: () => ({}), onStart: (_, self) => self.setTimer("t", 1), onTimer: ${tick} };`,
  );
  const [{ firstFailure }] = (await smallSweep({ protocol, graphs: "path:1", trials: 1 })).scenarios[0].cells;
  assert.match(firstFailure.error, /still going after 1010000 events.*--until/);
});

test("a bad value on any axis is refused before a row is written", async () => {
  for (const [options, cause] of [
    [{ loss: [0, 1.5] }, /loss must be/],
    [{ delay: [1, "soon"] }, /a delay is/],
    [{ churn: [0, -1] }, /churn must be/],
    [{ faults: ["crash:nobody@1"] }, /no node "nobody"/],
    [{ params: { round: 1 } }, /no parameter round/],
    [{ policies: "fifo" }, /is for rule protocols/],
    [{ inits: "zero" }, /inits is for sweeps of rule protocols/],
    [{ protocol: "floor", delay: [1, 2] }, /takes one delay/],
  ]) {
    await fails(
      () => smallSweep({ protocol: tally, until: 50, ...options, ...(options.protocol && { until: undefined }) }),
      "USAGE",
      cause,
    );
  }
});

test("one sweep ranks a user's algorithm and queue policy beside the built-ins", async () => {
  const own = path("../../examples/naimi-trehel.ts");
  const queue = scratch("newest.js", "export default (first, second) => second.arrived - first.arrived;");
  const grid = { protocol: "floor", graphs: "path:30", loads: "light", grants: 200, trials: 3 };
  const { scenarios, succeeded } = await smallSweep({ ...grid, algorithms: ["acp", own], policies: ["cursor", queue] });
  assert.is(succeeded, 9);
  assert.equal(
    scenarios[0].cells.map(({ contender }) => contender),
    [own, "acp:cursor", `acp:${queue}`],
  );
});

test("the floor-control algorithms are swept as any actor is", async () => {
  const grid = { protocol: "acp", graphs: "kary:13,3", params: { requests: 4, entries: [1, 4] }, trials: 2 };
  const [one, four] = (await smallSweep(grid)).scenarios.map(({ cells }) => cells[0].metrics);
  assert.equal([one.grants.mean, four.grants.mean], [52, 52]);
  assert.ok(four.messages.mean < one.messages.mean);
});

test("folders of format 1 open whole, and the same command writes the same tables", () => {
  for (const [name, grid] of Object.entries({
    rules: "election --graph path --sizes 4,8 --policy fifo random --init zero random",
    floor: "floor --graph path:4 --algorithm acp central --policy cursor fifo --load light 0.5 --grants 40 --delay 2",
  })) {
    const [stored, out] = [path(`../fixtures/sweeps-v1/${name}`), newFolder()];
    cpSync(stored, out, { recursive: true, filter: (file) => !/(summary|growth|comparisons)\.csv$/.test(file) });
    const { status, json } = coppice("sweep", ...grid.split(" "), "--trials", 2, "--out", out, "--json");
    assert.equal([status, json.resumed, json.kind], [0, json.trials, name]);
    const rounded = (text) => text.replace(/\d+\.\d{8,}(e-\d+)?/g, (digits) => Number(digits).toPrecision(5));
    for (const file of readdirSync(stored)) assert.is(rounded(textOf(out, file)), rounded(textOf(stored, file)), file);
  }
});

test("a slip stops a sweep under every seed, and any other error is a trial's row", async () => {
  const actorWith = (name, body) =>
    scratch(
      `${name}.js`,
      `export default { name: "${name}", init: () => ({ n: 0 }), params: { slips: { default: 0 } },
        onStart: (_, self) => self.send(0, { n: 1 }), onMessage(state, message, from, self) { ${body} } };`,
    );
  const slips = [
    [actorWith("meddler", "if (self.params.slips) message.n++;"), /changed a message/],
    [actorWith("gambler", "if (self.params.slips) state.n = Math.random();"), /Math.random/],
  ];
  const grid = { graphs: "path:2", trials: 3, params: { slips: [0, 1] }, workers: 1 };
  for (const [protocol, cause] of slips) {
    for (const seed of [1, 2]) await fails(() => smallSweep({ ...grid, protocol, seed }), "ACTOR_FAILED", cause);
  }
  const protocol = actorWith("thrower", 'if (self.params.slips) throw new Error("no");');
  const { trials, succeeded } = await smallSweep({ ...grid, protocol });
  assert.equal([trials, succeeded], [6, 3]);
});

test.run();
