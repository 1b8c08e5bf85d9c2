import { spawnSync } from "node:child_process";
import { getEventListeners } from "node:events";
import { setTimeout } from "node:timers/promises";
import { startActors } from "coppice";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { plain } from "../fixtures/actors/application.js";
import { fails } from "../support/errors.js";

const module = new URL("../fixtures/actors/application.js", import.meta.url);
const effects = { work: (input) => input };

async function withRun(options, body) {
  const run = await startActors(module, { workers: 2, effects, ...options });
  try {
    await body(run);
  } finally {
    await run.close();
  }
}

const living = async (run) => (await run.idle()).workers.map(({ actors }) => actors);

test("spawned actors spread over the threads, and each answers for itself", async () => {
  await withRun({}, async (run) => {
    const ids = await run.ask(0, { type: "spawn", kind: "plain", count: 3000, config: { size: 7 } });
    const answers = await Promise.all(ids.map((id) => run.ask(id, { type: "who" })));
    assert.is(new Set(ids).size, 3000);
    assert.ok(answers.every(({ id, config }, at) => id === ids[at] && config.size === 7));
    assert.is(new Set(answers.map(({ threadId }) => threadId)).size, 2);
    for (const count of await living(run)) assert.ok(count > 1000, `${count} actors`);
    const hidden = await run.ask(0, { type: "spawn", kind: "hidden", count: 50 });
    assert.is(await run.ask(hidden[49], { type: "add", by: 2 }), 2);
    assert.is((await run.ask(0, { type: "spawnWithFunction", count: 2000 })).length, 2000);
    assert.is((await run.ask(await run.spawn(plain, "mine"), { type: "who" })).config, "mine");
    assert.is((await run.ask(0, { type: "who" })).config, undefined);
    await fails(() => run.spawn("hidden"), "USAGE", /exactly one actor called hidden/);
    await fails(() => run.ask(10 ** 9, {}), "USAGE", /id must be/);
  });
});

test("mail that overtakes a spawn on its way from a third thread waits for it, in order", async () => {
  await withRun({ workers: 3, graph: "path:3" }, async (run) => {
    run.on("dropped", () => assert.unreachable());
    for (let round = 0; round < 6; round++)
      await run.send(round % 3, { type: "introduce", count: 4000, via: (round + 1) % 3 });
    const { messages, dropped } = await run.idle();
    assert.equal([messages, dropped], [4 * 24_000, 0]);
  });
});

test("a stopped actor is gone, its id is not used again, and mail to it is reported", async () => {
  await withRun({}, async (run) => {
    const dropped = [];
    run.on("dropped", (...report) => dropped.push(report));
    const old = await run.ask(0, { type: "spawn", kind: "plain", count: 8 });
    for (const id of old) await run.send(id, { type: "stop" });
    await Promise.all(old.map((id) => fails(() => run.ask(id, { type: "who" }), "STOPPED", /has stopped/)));
    await run.ask(0, { type: "spawn", kind: "mayfly", count: 20_000 });
    assert.equal(await living(run), [1, 0]);
    const fresh = await run.ask(0, { type: "spawn", kind: "plain", count: 8 });
    dropped.length = 0;
    for (const to of old) await run.send(0, { type: "send", to, message: "hello" });
    await run.idle();
    assert.equal(
      dropped.sort((one, other) => one[1] - other[1]),
      old.sort((one, other) => one - other).map((id) => ["hello", id, 0]),
    );
    for (const id of fresh) assert.equal((await run.stateOf(id)).log, []);
    await fails(() => run.stateOf(old[0]), "STOPPED", /has stopped/);
    await fails(() => run.peek(old[0]), "STOPPED", /has stopped/);
  });
});

test("a watcher hears once of each end, with its error, even of one that came before the watch", async () => {
  await withRun({}, async (run) => {
    const [quits, throws, early, forgotten] = await Promise.all(
      ["plain", "fragile", "plain", "plain"].map((kind) => run.spawn(kind)),
    );
    await run.stop(early);
    for (const id of [quits, quits, throws, early, forgotten]) await run.send(0, { type: "watch", id });
    await run.send(0, { type: "unwatch", id: forgotten });
    for (const [id, type] of [
      [quits, "stop"],
      [throws, "throw"],
      [forgotten, "stop"],
    ]) {
      await run.idle();
      await run.send(id, { type });
    }
    assert.equal((await run.stateOf(0)).log, [
      ["end", early, undefined],
      ["end", quits, undefined],
      ["end", throws, "CHEESE"],
    ]);
  });
});

test("a reply may come later, or end in an error, a timeout, an abort or a stop", async () => {
  await withRun({}, async (run) => {
    const id = await run.spawn("plain");
    for (const wrap of [
      (options) => run.ask(id, { type: "later" }, options),
      (options) => run.ask(0, { type: "ask", to: id, input: { type: "later" }, ...options }),
    ]) {
      const reply = wrap();
      await run.idle();
      await run.send(id, { type: "release", value: new Map([[1, 2]]) });
      assert.is((await reply).get(1), 2);
      const refused = fails(wrap, "CHEESE", /out of cheese/);
      await run.idle();
      await run.send(id, { type: "release", error: true });
      assert.equal((await refused).cause.cows, [1, 2]);
      await fails(() => wrap({ timeoutMs: 5 }), "TIMEOUT", /reply/);
    }
    const controller = new AbortController();
    const aborted = run.ask(id, { type: "later" }, { signal: controller.signal });
    controller.abort(new Error("enough"));
    await fails(() => aborted, undefined, /enough/);
    await fails(() => run.ask(id, { type: "add", by: 1 }, { signal: controller.signal }), undefined, /enough/);
    await fails(() => run.ask(id, {}, { timeout: 5 }), "USAGE", /no option "timeout"/);
    assert.is((await run.peek(id)).sum, 0);
    const orphan = fails(() => run.ask(0, { type: "ask", to: id, input: { type: "later" } }), "STOPPED", /stopped/);
    await run.idle();
    await run.stop(id);
    await orphan;
    await fails(() => run.ask(0, { type: "ask", to: id, input: {} }), "STOPPED", /stopped/);
    const closed = fails(() => run.ask(0, { type: "later" }), "CLOSED", /closed/);
    await run.close();
    await closed;
  });
});

test("many asks share a signal with one listener, which goes with the last of them", async () => {
  await withRun({}, async (run) => {
    const controller = new AbortController();
    const { signal } = controller;
    await run.ask(0, { type: "add", by: 1 }, { signal });
    assert.is(getEventListeners(signal, "abort").length, 0);
    const asks = Array.from({ length: 50 }, () => run.ask(0, { type: "later" }, { signal }).catch((reason) => reason));
    await run.ask(0, { type: "add", by: 1 }, { signal });
    assert.is(getEventListeners(signal, "abort").length, 1);
    controller.abort("enough");
    assert.equal(await Promise.all(asks), Array(50).fill("enough"));
    assert.is(getEventListeners(signal, "abort").length, 0);
  });
});

test("thousands of asks at once each get their own reply, and a state is read while timers run", async () => {
  await withRun({}, async (run) => {
    const sums = await Promise.all(Array.from({ length: 5000 }, () => run.ask(0, { type: "add", by: 1 })));
    assert.ok(sums.every((sum, at) => sum === at + 1));
    await run.send(0, { type: "tick" });
    while ((await run.peek(0)).sum < 5003) await setTimeout(1);
  });
});

test("an effect's value or error comes back, the run is not idle before, and closing aborts it", async () => {
  let pending;
  const work = async (input, call) => {
    if (input === "hang") return new Promise(() => (pending = call));
    await setTimeout(20);
    if (input === "fail") throw Object.assign(new Error("gone"), { code: "HTTP", status: 410 });
    return input === "socket" ? () => {} : [input, call.id];
  };
  await withRun({ effects: { work } }, async (run) => {
    const id = await run.spawn("performer");
    let value;
    run.ask(id, { type: "perform", input: 1 }).then((reply) => (value = reply));
    await run.idle();
    assert.equal(value, [1, id]);
    assert.is((await fails(() => run.ask(id, { type: "perform", input: "fail" }), "HTTP", /gone/)).status, 410);
    await run
      .ask(id, { type: "perform", input: "socket" })
      .then(assert.unreachable, ({ message }) => assert.match(message, /cloned/));
    await run.send(id, { type: "perform", input: "hang" });
    while (!pending) await setTimeout(1);
  });
  assert.ok(pending.signal.aborted);
  await fails(() => startActors(module), "USAGE", /"performer" has the effect work/);
});

test("an effect that fails after its actor has stopped or restarted is reported to the application", async () => {
  for (const ending of ["stop", "throw"]) {
    let release;
    const held = new Promise((resolve) => (release = resolve));
    const work = (input) => held.then(() => (input === "fail" ? Promise.reject(new Error("disk full")) : input));
    await withRun({ effects: { work }, supervision: "restart" }, async (run) => {
      const failures = [];
      const id = await run.spawn("performer");
      run.on("failure", ({ message }, from) => message !== "out of cheese" && failures.push([message, from]));
      for (const input of ["fail", "pass"]) await run.send(id, { type: "perform", input });
      await run.ask(id, { type: ending }).catch(() => {});
      release();
      await run.idle();
      assert.equal(failures, [["disk full", id]], ending);
    });
  }
});

test("each kind has its own supervision: restarts back off, mail waits for them, and the budget runs out", async () => {
  await withRun({}, async (run) => {
    const id = await run.spawn("patient");
    await run.send(0, { type: "watch", id });
    const start = performance.now();
    const errors = [1, 2, 3].map(() => fails(() => run.ask(id, { type: "throw" }), "CHEESE", /cheese/));
    const sums = await Promise.all([1, 2, 3].map((by) => run.ask(id, { type: "add", by })));
    assert.ok(performance.now() - start >= 30 + 60);
    assert.equal([sums, (await run.ask(id, { type: "who" })).incarnation], [[1, 3, 6], 3]);
    const [error] = await Promise.all(errors);
    assert.instance(error.cause, TypeError);
    assert.equal([error.name, error.detail, error.cause.cows], ["RangeError", { wheels: 0 }, [1, 2]]);
    await run.send(id, { type: "throw" });
    assert.equal((await run.stateOf(0)).log, [["end", id, "CHEESE"]]);

    const forgiven = await run.spawn("forgiven");
    for (let round = 0; round < 3; round++) {
      await fails(() => run.ask(forgiven, { type: "throw" }), "CHEESE", /cheese/);
      await setTimeout(25);
    }
    await fails(() => run.ask(0, { type: "throw" }), "ACTOR_FAILED", /"root" at node "0" failed/);
  });
  await fails(() => startActors(module, { supervision: { backoff: 1 } }), "USAGE", /no setting backoff/);
});

test("a handler that returns a new state fails on threads too", async () => {
  for (const config of ["start", "timer", "message", "child"]) {
    const run = await startActors(new URL("../fixtures/actors/reducer.js", import.meta.url), { config, workers: 1 });
    await fails(() => run.idle(), "ACTOR_FAILED", /returned a new state/);
    await run.close();
  }
});

test("a pool refuses a heapMb that a flag of Node's would override", () => {
  const program = `new (await import("coppice")).WorkerPool({ heapMb: 64 })`;
  const env = { ...process.env, NODE_OPTIONS: "--max_old_space_size=900" };
  const { stderr } = spawnSync(process.execPath, ["--input-type=module", "-e", program], { encoding: "utf8", env });
  assert.match(stderr, /heapMb cannot hold.*--max_old_space_size=900/);
});

test.run();
