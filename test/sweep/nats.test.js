import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { sweepWorker } from "coppice";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { moduleDigest } from "#internal/runtime/digest";
import { pinModule } from "#internal/runtime/modules";
import { engineCode } from "#internal/study/sweep/code";
import { STREAM, subjects } from "#internal/study/sweep/nats/messages";
import { JobStream } from "#internal/study/sweep/nats/stream";
import { connectNats } from "#internal/transport/nats/connect";
import { scratch } from "../support/cli.js";
import { fails } from "../support/errors.js";
import { freePorts, startNats } from "../support/nats.js";
import { requireProgram } from "../support/programs.js";
import { contentsOf, countdown, newFolder, rowCount, smallSweep, start, until } from "./support.js";

requireProgram("nats-server", "sweeps over NATS");
const server = await startNats();

/** Runs `work` while a worker in this process serves, and gives the worker's result. */
async function withWorker(options, work) {
  const [controller, notices] = [new AbortController(), []];
  const onNotice = (notice) => notices.push(notice);
  const serving = sweepWorker({ nats: server.url, workers: 1, ...options, signal: controller.signal, onNotice });
  try {
    await Promise.race([serving, until(() => notices.length > 0)]);
    await work(notices);
  } finally {
    controller.abort();
  }
  return serving;
}

async function assertAsLocal({ out }, grid) {
  assert.equal(contentsOf(out), contentsOf((await smallSweep(grid)).out));
}

test("the rows equal a local sweep's, with files that only the sweep has, and the queue is left empty", async () => {
  const edges = Array.from({ length: 3000 }, (_, node) => `n${node >> 1} n${node + 1}\n`);
  const levels = Array.from({ length: 3001 }, (_, node) => `n${node},${node % 7}\n`);
  const files = {
    graphs: scratch("far.edges", edges.join("")),
    inits: scratch("far.csv", `node,level\n${levels.join("")}`),
  };
  const grids = [
    { ...files, policies: ["random", "maximal"], trials: 3 },
    { graphs: "random:10", trials: 3000 },
    { protocol: "floor", graphs: "random:15", grants: 50, trials: 2 },
    {
      protocol: "raymond",
      graphs: "random:15",
      loss: [0, 0.2],
      policies: ["time", "random"],
      faults: ["pause:0@1", "resume:0@9"],
    },
  ];
  // Too small for the graph, and for a full batch of rows.
  const small = await startNats({ config: "max_payload: 16384" });
  let results;
  const served = await withWorker({ nats: small.url, workers: 2 }, async () => {
    results = await Promise.all(grids.map((grid) => smallSweep({ ...grid, nats: small.url })));
  });
  assert.is(served.sweeps, 4);
  for (const [at, grid] of grids.entries()) await assertAsLocal(results[at], grid);
  const { connection, jetstream } = await connectNats(small.url);
  const { state } = await (await jetstream.jetstreamManager(connection)).streams.info(STREAM);
  await connection.close();
  assert.equal([state.messages, state.consumer_count], [0, 0]);
});

test("a killed worker's trials go to another, and a trial that kills its thread is one failed row", async () => {
  const stalled = scratch("stalled");
  const top = `import { writeFileSync } from "node:fs"; const { STALL } = process.env;`;
  const inMove = `if (STALL) { writeFileSync(STALL, ""); Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0); }
    if (node.left === 29) process.exit(3);`;
  const grid = { protocol: countdown("stalls.js", { top, inMove, max: 29 }), graphs: "path:3", trials: 30 };
  // Workers know a module by its content, wherever they keep it.
  const copy = countdown("copy.js", { top, inMove, max: 29 });
  const doomed = start(["worker", "--nats", server.url, "--module", copy], { env: { STALL: stalled } });
  const sweeping = smallSweep({ ...grid, nats: server.url });
  await until(() => existsSync(stalled));
  await doomed.kill();
  await withWorker({ modules: [copy] }, () => sweeping);
  assert.ok((await sweeping).succeeded < 30);
  await assertAsLocal(await sweeping, grid);
});

test("a sweep outlives a crash of the server, and the loss of its queue", async () => {
  const [grid, out, own] = [{ graphs: "path:400", trials: 600 }, newFolder(), await startNats()];
  await withWorker({ nats: own.url }, async () => {
    const sweeping = smallSweep({ ...grid, out, nats: own.url });
    await until(() => rowCount(out) > 0);
    await own.restart();
    const { connection, jetstream } = await connectNats(own.url);
    await (await jetstream.jetstreamManager(connection)).streams.delete(STREAM).finally(() => connection.close());
    assert.ok(rowCount(out) < 600);
    await assertAsLocal(await sweeping, grid);
  });
});

test("a worker refuses a sweep made for other code, and says so at both ends", async () => {
  const [protocol, out] = [countdown("new.js", { max: 5 }), newFolder()];
  const served = await withWorker({ modules: [countdown("old.js", { max: 6 })] }, async (notices) => {
    const sweeping = () => smallSweep({ protocol, out, nats: server.url, waitSeconds: 1 });
    await fails(sweeping, "UNREACHABLE", /refused it because it was not started with the same code as .*new\.js/);
    assert.match(notices[1], /refused sweep/);
  });
  assert.equal([served, existsSync(out)], [{ trials: 0, sweeps: 0, refused: 1 }, false]);
});

test("a worker neither imports nor reads what a job names", async () => {
  const marker = scratch("imported");
  const module = countdown("named.js", {
    top: `import fs from "node:fs"; fs.writeFileSync(${JSON.stringify(marker)}, "");`,
  });
  const scenario = { graph: "path:5", family: null, nodes: 5, params: {}, seedKey: 1 };
  const shape = { settings: {}, columns: ["status"], measured: [], scenarioCount: 1, first: 0, count: 1 };
  const batch = {
    ...shape,
    kind: "rules",
    protocol: "election",
    modules: {},
    contenders: ["fifo"],
    scenarios: { 0: scenario },
  };
  const nats = await connectNats(server.url);
  const sweep = randomUUID();
  const stream = new JobStream(nats, sweep);
  await stream.held();
  const results = nats.connection.subscribe(subjects.results(sweep))[Symbol.asyncIterator]();
  const offer = () =>
    nats.connection.publish(
      subjects.offers,
      JSON.stringify({ sweep, code: { ...engineCode(), modules: {} }, over: false }),
    );
  const resultOf = async (changes, code = {}) => {
    offer();
    await stream.publish(JSON.stringify({ id: 0, ...engineCode(), ...code, batch: { ...batch, ...changes } }));
    const { value: message } = await results.next();
    message.respond();
    return message.json();
  };
  await withWorker({}, async (notices) => {
    await until(async () => {
      offer();
      return notices.length > 1;
    });
    await stream.publish("not a job");
    assert.is((await resultOf({})).rows.text, "converged\n");
    assert.match(notices[2], /malformed job/);
    assert.match((await resultOf({ protocol: module })).message, /does not have/);
    assert.match((await resultOf({ contenders: [module] })).message, /does not have/);
    assert.match(
      (await resultOf({ protocol: module, modules: { [module]: moduleDigest(pinModule(module)) } })).message,
      /not started with/,
    );
    const file = { ...scenario, graph: scratch("named.edges", "a b\nb c\n") };
    assert.match((await resultOf({ scenarios: { 0: file } })).message, /may not name a file/);
    assert.match((await resultOf({}, { version: "9.0.0", engine: "0".repeat(64) })).message, /needs 9\.0\.0/);
  }).finally(() => nats.connection.close());
  assert.not.ok(existsSync(marker));
});

test("credentials work from the URL and the environment, and reach no output", async () => {
  const own = await startNats({ config: 'authorization { user: "ada", password: "s3cret" }' });
  const worker = start(["worker", "--workers", 1], {
    env: { NATS_URL: own.url, NATS_USER: "ada", NATS_PASSWORD: "s3cret" },
  });
  const out = newFolder();
  const as = (password) =>
    start([
      "sweep",
      "election",
      "--graph",
      "path:9",
      "--out",
      out,
      "--nats",
      own.url.replace("//", `//ada:${password}@`),
    ]);
  const wrong = as("s3cret-not");
  assert.is(await wrong.exit, 2);
  assert.match(wrong.output, /refused the credentials/);
  const right = as("s3cret");
  assert.equal([await right.exit, await worker.kill("SIGTERM")], [0, 0]);
  assert.match(worker.output, /Ran 30 trials for 1 sweep/);
  assert.not.match(JSON.stringify([wrong.output, right.output, worker.output, contentsOf(out)]), /s3cret/);
});

test("an account that may not use the queue, and a server that stays away, end the sweep with the cause", async () => {
  const users = `{ user: all, password: x }, { user: few, password: x, permissions: { publish: "coppice.>" } }`;
  const own = await startNats({ config: `authorization { users: [${users}] }` });
  const as = (user) => ({ servers: own.url, user, pass: "x" });
  await fails(() => smallSweep({ nats: as("few") }), "UNREACHABLE", /Permissions Violation/);
  await withWorker({ nats: as("all") }, async () => {
    const options = { graphs: "path:400", trials: 1e6, nats: as("all"), waitSeconds: 3 };
    const onProgress = (done) => done > 0 && own.kill();
    await fails(() => smallSweep({ ...options, onProgress }), "UNREACHABLE", /cannot reach NATS at .* any more/);
  });
});

test("no server, or no worker, is said plainly", async () => {
  const [port] = await freePorts(1);
  await fails(() => smallSweep({ nats: `127.0.0.1:${port}` }), "UNREACHABLE", /cannot reach NATS/);
  await fails(() => sweepWorker({ nats: `127.0.0.1:${port}`, workers: 1 }), "UNREACHABLE", /cannot reach NATS/);
  const lonely = start([
    "sweep",
    "election",
    "--graph",
    "path:9",
    "--out",
    newFolder(),
    "--nats",
    server.url,
    "--wait",
    2,
  ]);
  assert.is(await lonely.exit, 2);
  assert.match(lonely.output, /no worker is listening.*Waiting up to 2 s\n.*start one with coppice worker --nats/);
});

test.run();
