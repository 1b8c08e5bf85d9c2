import { startActors } from "coppice";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { Contacts } from "#internal/cluster/contacts";
import { fails } from "../support/errors.js";
import { startNats } from "../support/nats.js";
import { findProgram } from "../support/programs.js";
import { closeAll, clusterOf, fixture, isPending, until } from "./support.js";

if (!findProgram("nats-server", "actors across processes")) process.exit();
const server = await startNats({ config: "max_payload: 16384" });
const cluster = { place: (node) => node };
const both = (pair) => Promise.all([pair.start(0), pair.start(1)]);
const logOf = async (run, id) => (await run.peek(id)).log;
test.after.each(closeAll);

test("messages, asks, watches and spawned actors cross processes", async () => {
  const [here, there] = await both(clusterOf(server, fixture("agent"), 2, { cluster, workers: 2 }));
  const odd = new Map([[1n, new Float64Array(50_000).fill(0.5)]]);
  await here.send(0, ["send", 1, odd]);
  await here.idle();
  assert.equal(await logOf(there, 1), [["message", 0, odd]]);

  const child = await here.ask(1, ["spawn"]);
  assert.equal([here.cluster.processOf(child), there.cluster.processOf(0), there.cluster.index], [1, 0, 1]);
  await here.send(0, ["watch", child]);
  await here.send(0, ["ask", child, ["echo", "hello"]]);
  await until(async () => (await logOf(here, 0)).length === 1);
  await here.stop(child);
  await here.send(0, ["ask", child, ["echo", "again"]]);
  await until(async () => (await logOf(there, 0)).length === 3);
  assert.equal(await logOf(here, 0), [
    ["reply", child, "hello"],
    ["end", child],
    ["reply", child, "STOPPED"],
  ]);

  await fails(() => here.ask(child, ["echo"]), "STOPPED", /has stopped/);
  await fails(() => here.ask(1, ["defer"], { timeoutMs: 20 }), "TIMEOUT", /did not reply/);
  await fails(() => here.stateOf(1), "USAGE", /another process/);
  await here.send(0, ["ask", child + 2 ** 20, ["echo"]]);
  await until(async () => (await logOf(here, 0)).length === 4);
  assert.equal((await logOf(here, 0))[3], ["reply", child + 2 ** 20, "STOPPED"]);
});

test("an error keeps its fields, and a supervised restart reaches a neighbour in another process", async () => {
  const [here] = await both(
    clusterOf(server, fixture("agent"), 2, { cluster, graph: "path:2", supervision: "restart" }),
  );
  assert.instance(await fails(() => here.ask(1, ["fail"]), "TOLD", /as told/), RangeError);
  await until(async () => (await logOf(here, 0)).length > 0);
  assert.equal(await logOf(here, 0), [["reset", 1]]);
});

test("mail waits for a process that starts late, and outlasts a restart of the server", async () => {
  const pair = clusterOf(server, fixture("agent"), 2, { cluster });
  const here = await pair.start(0);
  await here.send(0, ["stream", 1]);
  const there = await pair.start(1);
  await until(async () => (await logOf(there, 1)).length > 10);
  await server.restart();
  const { sent } = await here.peek(0);
  await until(async () => (await logOf(there, 1)).length > sent + 10);
  assert.ok((await logOf(there, 1)).every(([, , number], at) => number === at));
  assert.equal(await logOf(here, 0), []);
});

test("a sender waits for a receiver that is behind, and nothing is lost", async () => {
  const options = { cluster: { ...cluster, leaseMs: 30_000 }, mailBudgetMb: 16 };
  const pair = clusterOf(server, fixture("flood"), 2, options);
  const [here, there] = await both(pair);
  let sent = 0;
  here.on("event", (count) => {
    sent = count;
  });
  const held = there.ask(1, { holdMs: 2000 }).then(() => sent);
  await here.send(0, { to: 1, count: 2000 });
  assert.ok((await held) < 1000);
  await here.idle();
  await until(async () => (await there.peek(1)).heard === 2000);
});

test("so does an application that sends inputs to another process", async () => {
  const [here, there] = await both(
    clusterOf(server, fixture("flood"), 2, { cluster: { ...cluster, leaseMs: 30_000 } }),
  );
  const text = "x".repeat(10_000);
  let sent = 0;
  const held = there.ask(1, { holdMs: 1000 }).then(() => sent);
  for (; sent < 2000; sent++) await here.send(1, { text });
  assert.ok((await held) < 1000);
});

test("two processes that flood each other do not deadlock", async () => {
  const options = { cluster: { ...cluster, leaseMs: 30_000 }, mailBudgetMb: 128 };
  const runs = await both(clusterOf(server, fixture("flood"), 2, options));
  await Promise.all(runs.map((run, id) => run.send(id, { to: 1 - id, burst: 4000, count: 100 })));
  for (const [id, run] of runs.entries()) await until(async () => (await run.peek(id)).heard === 4100);
});

test("a full link to a process that is down is reset, and a short one waits", async () => {
  const here = await clusterOf(server, fixture("flood"), 2, { cluster }).start(0);
  await here.send(0, { to: 1, count: 1 });
  assert.ok(await isPending(here.idle()));
  await here.send(0, { to: 1, count: 600 });
  await until(async () => (await here.peek(0)).sent === 601);
  assert.ok((await here.peek(0)).resets > 0);
});

test("an application whose inputs such a reset drops is told", async () => {
  const here = await clusterOf(server, fixture("flood"), 2).start(0);
  const flood = async () => {
    for (let count = 0; count < 100; count++) await here.send(1, "x".repeat(50_000));
  };
  await fails(flood, "STOPPED", /process 1 was silent .* inputs that waited to go there were dropped/);
});

test("a pair is forgotten when one of it stops, unless later mail may yet be lost", () => {
  const contacts = new Contacts();
  for (const other of [1, 2]) contacts.noteSent(0, other, other);
  contacts.note(3, 1);
  for (const other of [1, 2]) contacts.forgetOther(0, other, 1);
  assert.equal([...contacts.forgetOwn(3)], [1]);
  const told = [];
  contacts.reset((...pair) => told.push(pair));
  assert.equal(told, [[0, 2]]);
  assert.not(contacts.noteSent(0, 2, 1));
  contacts.noteResetHandled(0, 2);
  assert.ok(contacts.noteSent(0, 2, 1));
});

test("bad options are refused by name", async () => {
  const start = (changes, options) => () =>
    startActors(fixture("agent"), {
      graph: "empty:2",
      ...options,
      cluster: { nats: server.url, name: "bad", index: 0, count: 2, ...changes },
    });
  await fails(start({ index: 2 }), "USAGE", /cluster.index must be an integer from 0 to 1/);
  await fails(start({ index: "1" }), "USAGE", /not the string 1/);
  await fails(start({ name: "" }), "USAGE", /cluster.name/);
  await fails(start({ lease: 1 }), "USAGE", /no option "lease"/);
  await fails(start({ count: 3 }), "USAGE", /a node for each/);
  await fails(start({ place: () => 2 }), "USAGE", /cluster.place\(0\)/);
  await fails(start({}, { wrokers: 1 }), "USAGE", /no option "wrokers"/);
  await fails(() => clusterOf(server, fixture("counter"), 1).start(0, { workers: 2 }), "USAGE", /one thread/);
});

test.run();
