import { deepStrictEqual } from "node:assert";
import { spawnSync } from "node:child_process";
import { setImmediate } from "node:timers/promises";
import { startActors } from "coppice";
import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { scratch } from "../support/cli.js";
import { fails } from "../support/errors.js";

const scripted = new URL("../fixtures/actors/scripted.js", import.meta.url);
const counter = () => new Int32Array(new SharedArrayBuffer(4));

async function withRun(options, body) {
  const run = await startActors(scripted, { graph: "path:2", workers: 2, seed: 1, ...options });
  try {
    await body(run);
  } finally {
    await run.close();
  }
}

test("idleness is exact on any number of threads, and a run takes up again after it", async () => {
  for (const workers of [1, 2, 4]) {
    await withRun({ graph: "random:40", workers }, async (run) => {
      for (let round = 1; round <= 60; round++) {
        for (let id = 0; id < 5; id++) {
          await run.send((id * round) % 40, { type: "hop", left: 20 });
          if (round % 3 === 0) await setImmediate();
        }
        const totals = await run.idle();
        assert.is(totals.messages, 100 * round);
        assert.is(totals.workers.length, workers);
      }
      const states = await run.states();
      assert.ok(states.every(({ id }, at) => id === at));
      assert.is(
        states.reduce((sum, { count }) => sum + count, 0),
        60 * 105,
      );
    });
  }
});

test("two actors that flood each other past every ring lose nothing and keep order", async () => {
  await withRun({}, async (run) => {
    await Promise.all([0, 1].map((id) => run.send(id, { type: "stream", to: 1 - id, count: 300_000 })));
    assert.is((await run.idle()).workers[0].remoteMessages, 300_000);
    assert.equal([(await run.stateOf(0)).count, (await run.stateOf(1)).count], [300_000, 300_000]);
  });
});

test("any cloneable value crosses threads unchanged", async () => {
  const cycle = { name: "cycle" };
  Object.assign(cycle, { left: cycle, right: [cycle] });
  const kinds = { withBigInt: true, withMap: true, withSet: true, withTypedArray: true, stringUnit: "binary" };
  const values = [
    ...fc.sample(fc.anything({ ...kinds, maxDepth: 3 }), { seed: 1, numRuns: 3000 }),
    ...[-0, Number.NaN, 2 ** 28, -(2 ** 28), 2 ** 28 - 1, 2 ** 53, "\ud800", "__proto__", "7", "é".repeat(400_001)],
    ...[
      cycle,
      new Date(5),
      JSON.parse('{"__proto__":1,"a\\"}; throw 1 //":2}'),
      { constructor: 1 },
      { 2: 0, b: 1, 1: 2 },
    ],
    ...Array.from({ length: 5000 }, (_, nth) => ({ [`key ${nth}`]: `text ${nth}` })),
  ];
  await withRun({}, async (run) => {
    const echoes = [];
    run.on("event", (value) => echoes.push(value));
    for (const value of values) await run.send(0, { type: "relay", to: 1, value });
    await run.idle();
    deepStrictEqual(echoes, values);
  });
});

test("timers fire in order and never early; replaced and cleared ones hold nothing up", async () => {
  await withRun({}, async (run) => {
    await run.send(1, { type: "timers" });
    const { fired } = await run.stateOf(1);
    assert.equal(fired.map(([name]) => name).sort(), ["early", "replaced"]);
    for (const [name, after] of fired) assert.ok(after >= (name === "early" ? 5 : 20));
  });
});

test("an outside sender waits for a slow actor, while the event loop stays free", async () => {
  const handled = counter();
  await withRun({ config: handled }, async (run) => {
    let turns = 0;
    const ticker = setInterval(() => turns++, 1);
    for (let sent = 0; sent < 5000; sent++) {
      await run.send(0, { type: "slow", ms: 0.02 });
      assert.ok(sent - Atomics.load(handled, 0) <= 1024);
    }
    await run.idle();
    clearInterval(ticker);
    assert.is(handled[0], 5000);
    assert.ok(turns > 5);
  });
});

test("it also waits when the slow actor is further down the line", async () => {
  const handled = counter();
  await withRun({ config: handled, mailBudgetMb: 8 }, async (run) => {
    for (let sent = 0; sent < 30_000; sent++) await run.send(0, { type: "fanOut", to: 1, count: 4, ms: 0.005 });
    await run.idle();
    assert.is(handled[0], 120_000);
  });
});

test("mail past the memory budget fails the run and names the actor", async () => {
  for (const size of [0, 100_000]) {
    await withRun({ graph: { edges: [["a", "b"]] }, mailBudgetMb: 4, supervision: "restart" }, async (run) => {
      await run.send(0, { type: "multiply", to: 1, size });
      await fails(() => run.idle(), "ACTOR_FAILED", /budget of 4 MB.*"scripted" at node "b", from node "b"/);
    });
  }
});

test("so does a handler that sends without end, near or far", async () => {
  for (const [to, supervision] of [
    [0, "fail"],
    [1, "fail"],
    [1, "stop"],
    [1, "restart"],
  ]) {
    await withRun({ mailBudgetMb: 2, supervision }, async (run) => {
      await run.send(0, { type: "stream", to, count: Number.POSITIVE_INFINITY });
      await fails(() => run.idle(), "ACTOR_FAILED", /(?=.*budget of 2 MB).*"scripted" at node "0"/);
    });
  }
});

test("many handlers that each send much to another thread wait for it, and stay within the budget", async () => {
  await withRun({ mailBudgetMb: 8, workers: 1 }, async (run) => {
    let events = 0;
    run.on("event", () => events++);
    await run.send(0, { type: "swell", light: 50_000, heavy: 200, size: 100_000 });
    await run.idle();
    assert.is(events, 200);
  });
});

test("an actor that fails at every start is restarted as often as allowed, and each failure is reported", async () => {
  await withRun({ config: "never starts", supervision: "restart", maxRestarts: 12_000 }, async (run) => {
    let failures = 0;
    run.on("failure", () => failures++);
    await fails(() => run.idle(), "ACTOR_FAILED", /node "0" failed: out of cheese/);
    assert.ok(failures > 6000, `${failures} failures`);
  });
});

test("by default an actor that throws fails the run, with the real error as the cause", async () => {
  await withRun({}, async (run) => {
    await run.send(1, { type: "throw" });
    const { cause } = await fails(() => run.idle(), "ACTOR_FAILED", /"scripted" at node "1" failed: out of cheese/);
    assert.instance(cause, RangeError);
    await fails(() => run.send(0, {}), "ACTOR_FAILED", /cheese/);
  });
});

test("self is refused in a callback, under any supervision, even if the run never rests", async () => {
  for (const busy of [false, true]) {
    await withRun({ supervision: "restart" }, async (run) => {
      await run.send(1, { type: "late", busy });
      await fails(() => run.idle(), "BAD_DEFINITION", /self.id after its handler had returned/);
    });
  }
});

test("a stopped actor's mail is reported, and the others go on", async () => {
  await withRun({ supervision: "stop" }, async (run) => {
    const log = [];
    run.on("failure", (error, id) => log.push([error.code, /scripted\.js/.test(error.stack), id]));
    run.on("dropped", (message, id, from) => log.push([message.type, id, from]));
    await run.send(1, { type: "throw" });
    await run.send(1, { type: "hop" });
    await run.idle();
    await run.send(0, { type: "relay", to: 1 });
    const { failures, dropped } = await run.idle();
    assert.equal(log, [
      ["CHEESE", true, 1],
      ["hop", 1, undefined],
      ["report", 1, 0],
    ]);
    assert.equal([failures, dropped], [1, 2]);
  });
});

test("a restarted actor starts afresh, its neighbours are told, and restarts are bounded", async () => {
  await withRun({ supervision: "restart", maxRestarts: 2 }, async (run) => {
    const errors = [];
    run.on("failure", ({ message }) => errors.push(message));
    await run.send(1, { type: "hop", left: 0 });
    await run.send(1, { type: "unsendable", to: 0 });
    await run.send(1, { type: "relay", to: 2 });
    await run.send(1, { type: "stream", to: 0, count: 3 });
    const [first, second] = await run.states();
    assert.equal([second.incarnation, second.count, first.resets, first.count], [2, 0, [1, 1], 3]);
    assert.match(errors.join("\n"), /could not be cloned.*\nthere is no actor with the id 2/s);
    await run.send(1, { type: "throw" });
    await fails(() => run.idle(), "ACTOR_FAILED", /cheese/);
  });
});

test("an abort ends even a handler that never returns, and a thread's exit fails the run", async () => {
  const controller = new AbortController();
  const stuck = counter();
  await withRun({ signal: controller.signal, config: stuck }, async (run) => {
    await run.send(0, { type: "hang" });
    while (Atomics.load(stuck, 0) === 0) await setImmediate();
    controller.abort(new Error("enough"));
    await fails(() => run.idle(), undefined, /enough/);
  });
  await withRun({}, async (run) => {
    await run.send(0, { type: "exit" });
    await fails(() => run.idle(), "WORKER_FAILED", /exited with status 3/);
  });
});

test("a process with an unclosed run exits by itself, and does not hide a failure", () => {
  const exitOf = (order) => {
    const program = `const { startActors } = await import("coppice");
      const run = await startActors(${JSON.stringify(scripted)}, { graph: "path:2", workers: 1 });
      run.on("event", console.log);
      await run.send(0, ${JSON.stringify(order)});`;
    return spawnSync(process.execPath, ["--input-type=module", "-e", program], { encoding: "utf8", timeout: 30_000 });
  };
  const good = exitOf({ type: "relay", to: 1, value: "hello" });
  assert.equal([good.status, good.stdout], [0, "hello 1\n"]);
  const bad = exitOf({ type: "throw" });
  assert.is(bad.status, 1);
  assert.match(bad.stderr, /out of cheese/);
});

test("a TypeScript module loads from any folder, and bad requests name their cause", async () => {
  const source = `import { defineActor, type ActorPlace } from "coppice";
    export default defineActor({ name: "typed", init: (place: ActorPlace): number => place.degree });`;
  const run = await startActors(scratch("typed.ts", source), { graph: "star:4" });
  assert.equal(await run.states(), [3, 1, 1, 1]);
  await fails(() => run.send(4, 0), "USAGE", /id must be an integer from 0 to 3/);
  await run.close();
  await fails(() => run.send(0, 0), "CLOSED", /closed/);
  const graph = "path:2";
  await fails(
    () => startActors(scratch("none.mjs", "export const a = 1"), { graph }),
    "BAD_DEFINITION",
    /export default/,
  );
  await fails(() => startActors(scratch("absent.js"), { graph }), "BAD_DEFINITION", /cannot load/);
  await fails(() => startActors({ name: "inline" }, { graph }), "USAGE", /path of the module/);
  await fails(() => startActors(scripted, { graph, faults: { loss: 0.1 } }), "USAGE", /no option "faults"/);
  await fails(() => startActors(scripted, { graph, config: { pick() {} } }), "USAGE", /config is copied/);
  await fails(() => startActors(scripted, { graph, workers: 65 }), "USAGE", /workers must be an integer from 1 to 64/);
  await fails(() => startActors(scripted, { graph, supervision: "ignore" }), "USAGE", /fail, stop or restart/);
});

test.run();
