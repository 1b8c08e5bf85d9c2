import { deepStrictEqual, rejects, throws } from "node:assert";
import { runInNewContext } from "node:vm";
import { openSession, simulateActors, startActors } from "coppice";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { instances } from "../fixtures/actors/instances.js";
import { fails } from "../support/errors.js";

const actor = new URL("../fixtures/actors/instances.js", import.meta.url);
const effects = { fetch: (name) => (name === "response" ? new Response("body") : instances[name]()) };
const start = (options) => startActors(actor, { graph: "path:2", workers: 2, effects, ...options });

test("what would arrive as something else is refused by name, on every way between threads", async () => {
  const run = await start({ supervision: "restart", maxRestarts: 100 });
  for (const [name, make] of Object.entries(instances)) {
    const refusal = new RegExp(`an ${name} cannot be copied`);
    for (const way of ["send", "emit", "reply"]) await rejects(run.ask(0, [way, name]), refusal);
    assert.match(await run.ask(0, ["fetch", name]), refusal);
    await rejects(run.send(0, make()), refusal);
    await rejects(run.spawn("instances", make()), refusal);
    await run.send(1, ["keep", name]);
    for (const look of ["peek", "stateOf", "states"]) await rejects(run[look](1), refusal);
  }
  assert.match(await run.ask(0, ["fetch", "response"]), /an instance of _?Response/);
  await run.close();
});

test("a state's Buffer stays one, another realm's data is plain, and an error keeps what it can", async () => {
  const run = await start({ supervision: "restart" });
  deepStrictEqual([await run.stateOf(0), (await run.states())[1]], Array(2).fill({ kept: Buffer.from("text") }));
  await run.send(0, runInNewContext("['reply', { list: [new Map(), new Date(), new RangeError('x')] }]"));
  const error = await run.ask(0, ["throw", "instance of Money"]).catch((thrown) => thrown);
  assert.equal([error.message, error.sum, "price" in error], ["no", { of: 2 }, false]);
  await run.close();
});

test("a config and a simulation's events are held to the same", async () => {
  for (const config of [instances["instance of URL"](), Buffer.from("text")]) {
    const refusal = /config is copied to each thread, but an instance of (URL|Buffer)/;
    await fails(() => start({ config }), "USAGE", refusal);
    await fails(() => simulateActors({ actor, graph: "path:2", config }), "USAGE", refusal);
  }
  const simulation = { actor, graph: "path:2", params: { sends: true }, onEvent() {} };
  await rejects(simulateActors(simulation), /Money/);
});

test("so is what a member sends", async () => {
  const member = await openSession();
  throws(() => member.floors.send({ member: member.id }, new URL("https://example.com/")), /an instance of URL/);
  await member.close();
});

test.run();
