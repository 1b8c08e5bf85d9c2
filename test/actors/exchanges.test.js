import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { defineActor, explore, fuzz, replay, simulateActors, startActors } from "coppice";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { scratch } from "../support/cli.js";
import { fails } from "../support/errors.js";

const errands = new URL("../fixtures/actors/errands.js", import.meta.url);
const graph = "empty:1";

test("asks, watches and stand-ins run in virtual time, and the same module runs on threads", async () => {
  const seen = new Set();
  for (let seed = 1; seed <= 20; seed++) {
    const { outputs, violation } = await simulateActors({ actor: errands, graph, seed });
    assert.is(violation, undefined);
    seen.add(outputs.replies);
  }
  assert.equal([...seen].sort(), ["42,noted 42", "failed,noted failed"]);
  const late = await simulateActors({ actor: errands, graph, seed: 1, params: { timeoutMs: 3 } });
  assert.is(late.outputs.replies, "TIMEOUT,noted TIMEOUT");

  const run = await startActors(errands, {
    effects: { double: async (input) => 2 * input },
    params: { timeoutMs: 60_000 },
  });
  assert.is(await run.ask(await run.spawn("runner"), 4), 8);
  assert.is(
    (await run.idle()).workers.reduce((sum, { actors }) => sum + actors, 0),
    2,
  );
  await run.close();
});

test("a search tries each failure of a stand-in and each timeout, and its counterexample replays", async () => {
  for (const check of [explore, (options) => fuzz({ ...options, runs: 200, seed: 1 })]) {
    assert.ok((await check({ actor: errands, graph })).holds);
    const trace = scratch("errands.jsonl");
    assert.not.ok((await check({ actor: errands, graph, params: { naive: true }, trace })).holds);
    assert.is((await replay(trace, { protocol: errands })).broken.name, "neverFails");
  }
});

test("a call without its handler, and a wrong effect or supervision, are refused by name", async () => {
  const actor = (more) => defineActor({ name: "slip", init: () => ({}), ...more });
  const running = (more) => () => simulateActors({ actor: actor(more), graph });
  await fails(running({ onStart: (_, self) => self.ask(0, 1) }), "ACTOR_FAILED", /self.ask, but has no onReply/);
  await fails(running({ onStart: (_, self) => self.watch(0), onReply() {} }), "ACTOR_FAILED", /has no onEnd/);
  const asking = (options) => running({ onStart: (_, self) => self.ask(0, 1, options), onReply() {} });
  await fails(asking({ timeout: 5 }), "ACTOR_FAILED", /self.ask has no option "timeout"/);
  await fails(asking(5), "ACTOR_FAILED", /self.ask takes an object of options/);
  await fails(asking({ timeoutMs: -1 }), "ACTOR_FAILED", /timeoutMs must be a number of at least 0/);
  const performing = { onStart: (_, self) => self.perform("fetch"), onResult() {} };
  await fails(running(performing), "ACTOR_FAILED", /no effect called fetch/);
  await fails(running({ ...performing, effects: { fetch: {} } }), "ACTOR_FAILED", /needs a standIn/);
  await fails(() => actor({ effects: { fetch: {} } }), "BAD_DEFINITION", /no onResult/);
  await fails(
    () => actor({ ...performing, effects: { fetch: { async standIn() {} } } }),
    "BAD_DEFINITION",
    /not async/,
  );
  await fails(() => actor({ supervision: { backoffMs: -1 } }), "BAD_DEFINITION", /backoffMs must be/);
});

test("a simulation lets go of the state and config of an actor that has stopped", async () => {
  setFlagsFromString("--expose-gc");
  const heapMb = () => {
    runInNewContext("gc")();
    return process.memoryUsage().heapUsed / 2 ** 20;
  };
  const child = defineActor({
    name: "child",
    init: ({ config }) => ({ copy: [...config] }),
    onInput: (_, __, self) => self.stop(),
  });
  const next = (state, self) => state.left-- > 0 && self.ask(self.spawn(child, Array(1000).fill(0.5)), 0);
  const before = heapMb();
  const actor = {
    name: "parent",
    init: () => ({ left: 5000 }),
    onStart: next,
    onReply: (state, _, self) => next(state, self),
    outputs: { heapMb },
  };
  const { outputs } = await simulateActors({ actor, graph: "empty:1" });
  assert.ok(outputs.heapMb - before < 20, `${outputs.heapMb - before} MB`);
});

test.run();
