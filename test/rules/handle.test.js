import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { dirname } from "node:path";
import { run, WorkerPool } from "coppice";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { election } from "#internal/protocols/election";
import { scratch } from "../support/cli.js";
import { fails } from "../support/errors.js";
import { fixture, readTrace } from "./support.js";

const endless = { protocol: "election", graph: "path:500000", workers: 2 };
const faulty = (wrong, more) =>
  run({ protocol: fixture("faulty.js"), graph: "path:6", init: "zero", params: { wrong }, workers: 3, ...more });

test("events tell of every move in order, of progress and of convergence", async () => {
  const trace = scratch("events.ndjson");
  const heard = { move: [], progress: [], converged: [] };
  const running = run({ protocol: "election", graph: "random:3000", workers: 2, trace });
  for (const name of Object.keys(heard)) running.on(name, (event) => heard[name].push(event));
  const result = await running.result;
  assert.equal(heard.move, readTrace(trace).moves);
  assert.equal([heard.move.length, heard.progress.at(-1).moves], [result.moves, result.moves]);
  assert.equal(
    heard.converged.map(({ outputs }) => outputs),
    [result.outputs],
  );
});

test("moves can be heard without a trace", async () => {
  let heard = 0;
  const { moves } = await run({ protocol: "election", graph: "random:100" }).on("move", () => heard++);
  assert.is(heard, moves);
});

test("the caller's loop runs during a run, and an abort rejects with its reason and keeps old files", async () => {
  const controller = new AbortController();
  const [out, trace] = [scratch("kept.csv", "good"), scratch("kept.ndjson", "good")];
  const running = run({ ...endless, out, trace, signal: controller.signal });
  running.on("progress", ({ moves }) => moves > 0 && controller.abort("enough"));
  assert.is(await running.catch((reason) => reason), "enough");
  assert.equal([readFileSync(out, "utf8"), readFileSync(trace, "utf8")], ["good", "good"]);
  assert.equal(
    readdirSync(dirname(out)).filter((name) => name.endsWith(".part")),
    [],
  );
  assert.is(await run({ ...endless, signal: controller.signal }).catch((reason) => reason), "enough");
});

test("an abort stops a move that never returns", async () => {
  assert.is(
    (await faulty("hang", { signal: AbortSignal.timeout(1500) }).catch((reason) => reason)).name,
    "TimeoutError",
  );
});

test("a worker that throws, exits or runs out of memory rejects the run with the cause", async () => {
  const { cause } = await fails(() => faulty("throw"), "PROTOCOL_FAULT", /a bad day/);
  assert.instance(cause, RangeError);
  await fails(() => faulty("exit"), "WORKER_FAILED", /exited with status 7/);
  await fails(
    () => faulty("exit", { policy: "maximal", trace: scratch("t") }),
    "WORKER_FAILED",
    /exited with status 7/,
  );
  await fails(() => faulty("memory", { pool: new WorkerPool({ heapMb: 64 }) }), "WORKER_FAILED", /memory/);
  assert.ok((await faulty("none")).converged);
});

test("a pool reuses its threads, serves runs side by side, and rejects them when it closes", async () => {
  const protocol = scratch(
    "whoami.mjs",
    `import { threadId } from "node:worker_threads"; import { defineProtocol } from "coppice";
     export default defineProtocol({ name: "whoami", fields: { x: { max: 0 } }, rules: ["none"], move() {}, legitimate: () => true, outputs: { thread: () => threadId } });`,
  );
  const pool = new WorkerPool();
  const thread = async () => (await run({ protocol, graph: "path:3", pool })).outputs.thread;
  assert.is(await thread(), await thread());
  assert.is(new Set(await Promise.all([thread(), thread()])).size, 2);
  const running = run({ ...endless, pool });
  running.once("progress", () => pool.close());
  await fails(() => running, "WORKER_FAILED", /stopped/);
  await fails(thread, "CLOSED", /closed/);
});

test("the process exits by itself", () => {
  const script =
    'const { run } = await import("coppice"); console.log((await run({ protocol: "election", graph: "star:9", workers: 2 })).outputs.leader)';
  const options = { cwd: import.meta.dirname, encoding: "utf8", timeout: 60_000 };
  assert.is(execFileSync(process.execPath, ["--input-type=module", "-e", script], options), "0\n");
});

test("options that cannot work say why", async () => {
  const refused = (options, pattern) =>
    fails(() => run({ protocol: "election", graph: "path:5", ...options }), "USAGE", pattern);
  await refused({ protocol: election }, /use simulate/);
  await refused({ polciy: "lifo" }, /no option "polciy"/);
  await refused({ workers: 0 }, /workers must be an integer from 1/);
  await refused({ workers: 2, rounds: true }, /counting rounds needs all moves in one order/);
  await refused({ protocol: "token-ring", graph: "ring:5", workers: 2 }, /never falls silent/);
  await refused({ init: { 0: { level: 1 } } }, /node "1": level is missing/);
  await refused({ network: {}, rounds: true }, /rounds/);
  await refused({ out: "same", trace: "./same" }, /named twice/);
});

test.run();
