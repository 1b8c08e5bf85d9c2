import { setTimeout as sleep } from "node:timers/promises";
import { jetstreamManager } from "@nats-io/jetstream";
import { connect, headers } from "@nats-io/transport-node";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { tokenOf } from "#internal/transport/nats/packets";
import { fails } from "../support/errors.js";
import { startNats } from "../support/nats.js";
import { findProgram } from "../support/programs.js";
import { suspendable } from "../support/suspension.js";
import { closeAll, clusterOf, fixture, isPending, until } from "./support.js";

if (!findProgram("nats-server", "actors across processes")) process.exit();
const server = await startNats({ config: "max_payload: 65536" });
/** No stall of the machine outlasts it. */
const cluster = { leaseMs: 10_000 };
test.after.each(closeAll);

async function withStreams(use) {
  const connection = await connect({ servers: server.url });
  return use((await jetstreamManager(connection)).streams, connection).finally(() => connection.close());
}

test("of the processes that claim one index at once, one runs, and the next can once it has closed", async () => {
  const solo = clusterOf(server, fixture("agent"), 1, { cluster });
  const outcomes = await Promise.allSettled([0, 0, 0].map((index) => solo.start(index)));
  const [winner, ...rivals] = outcomes.filter(({ value }) => value);
  assert.is(rivals.length, 0);
  for (const { reason } of outcomes) if (reason) assert.match(reason.message, /process 0 .* is running already/);
  await winner.value.close();
  assert.is((await solo.start(0)).cluster.incarnation, 1);
});

test("a process that differs from a running one is refused by name", async () => {
  const pair = clusterOf(server, fixture("agent"), 2, { graph: "path:4", cluster });
  const first = await pair.start(0);
  const differences = [
    [{ module: fixture("agent-edited") }, /runs with another module/],
    [{ graph: "star:4" }, /another graph/],
    [{ cluster: { count: 3 } }, /process 0 .* another count of processes \(2, not 3\)/],
    [{ seed: 5 }, /another seed/],
    [{ config: { size: 1 } }, /another config/],
    [{ cluster: { place: (node) => node % 2 } }, /another placement/],
  ];
  await Promise.all(differences.map(([changes, text]) => fails(() => pair.start(1, changes), "MISMATCH", text)));
  await first.close();
  await pair.start(1, differences[0][0]);
});

test("durable state comes back whole from a log that stays short, and only to the same graph", async () => {
  const solo = clusterOf(server, fixture("counter"), 1, { graph: "empty:2", cluster });
  const run = await solo.start(0);
  await run.ask(1, { luggage: new Set(["early"]) });
  const luggage = "y".repeat(200_000);
  for (let count = 0; count < 20; count++) await run.ask(0, { luggage });
  await run.send(0, {});
  await run.idle();
  await run.close();
  const stream = `coppice-actors-${tokenOf(solo.name)}-0`;
  await withStreams((streams) => until(async () => (await streams.info(stream)).state.bytes < 2_000_000));
  await fails(() => solo.start(0, { graph: "empty:3" }), "MISMATCH", /stored state for another graph/);
  const states = await (await solo.start(0)).states();
  assert.equal(
    states.map(({ count, luggage }) => [count, luggage]),
    [
      [21, luggage],
      [1, new Set(["early"])],
    ],
  );
});

test("many nodes come back from entries of mixed sizes, a torn entry is passed over, and a gap is refused", async () => {
  const solo = clusterOf(server, fixture("counter"), 1, { graph: "empty:5000", cluster });
  const token = tokenOf(solo.name);
  const stream = `coppice-actors-${token}-0`;
  const run = await solo.start(0);
  for (let id = 0; id < 100; id++) await run.ask(id, {});
  for (let id = 0; id < 5000; id++) await run.send(id, {});
  await run.idle();
  await run.close();
  const end = await withStreams(async (streams, connection) => {
    const { seq } = await streams.getMessage(stream, { last_by_subj: `coppice.actors.${token}.log.0.state` });
    const torn = headers();
    torn.set("Coppice-Part", "1/2");
    torn.set("Coppice-Previous", String(seq));
    await connection.request(`coppice.actors.${token}.log.0.state`, "half", { headers: torn });
    return seq;
  });
  const again = await solo.start(0);
  assert.ok((await again.states()).every(({ count }, id) => count === (id < 100 ? 2 : 1)));
  await again.close();
  await withStreams((streams) => streams.deleteMessage(stream, end));
  await fails(() => solo.start(0), "BAD_FILE", /durable state is missing/);
});

test("a process whose stream was emptied starts afresh, and the others hear it", async () => {
  const pair = clusterOf(server, fixture("counter"), 2, { cluster });
  const [first, second] = await Promise.all([pair.start(0), pair.start(1)]);
  assert.is(await first.ask(1, {}), 1);
  await second.close();
  await withStreams((streams) => streams.purge(`coppice-actors-${tokenOf(pair.name)}-1`));
  const fresh = await pair.start(1);
  assert.is(await fresh.ask(0, {}), 1);
  assert.is(await first.ask(1, {}), 1);
});

test("no reply or event is seen before the state behind it is stored", async () => {
  const run = await clusterOf(server, fixture("counter"), 1, { cluster }).start(0);
  const events = [];
  run.on("event", (count) => events.push(count));
  await run.ask(0, {});
  await server.kill();
  const reply = run.ask(0, {});
  assert.equal([await isPending(reply), events], [true, [1]]);
  await server.start();
  assert.equal([await reply, events], [2, [1, 2]]);
});

test("a running process writes its state again when NATS has lost its latest writes", async () => {
  const solo = clusterOf(server, fixture("counter"), 1, { graph: "empty:2", cluster });
  const run = await solo.start(0);
  await run.ask(0, {});
  await server.kill();
  const loseWrites = server.backUp();
  await server.start();
  for (const id of [0, 1, 1]) await run.ask(id, {});
  await server.kill();
  loseWrites();
  await server.start();
  assert.is(await run.ask(0, {}), 3);
  await run.close();
  const states = await (await solo.start(0)).states();
  assert.equal([states[0].count, states[1].count], [3, 2]);
});

test("no handler runs once the lease has run out, until it is renewed", async () => {
  const run = await clusterOf(server, fixture("agent"), 1).start(0);
  await server.kill();
  let reply;
  await until(() => {
    reply = run.ask(0, ["echo", 7]);
    return isPending(reply, 500);
  });
  await server.start();
  assert.is(await reply, 7);
});

test("nor after its machine was suspended for longer than the lease", async () => {
  const { env, suspend } = suspendable();
  const run = await clusterOf(server, fixture("agent"), 1, { cluster: { leaseMs: 1500 } }).fork(0, env);
  await suspend(run.signal, () => Promise.all([server.kill(), sleep(1600)]));
  const reply = run.call("ask", 0, ["echo", 7]);
  assert.ok(await isPending(reply));
  await server.start();
  assert.is(await reply, 7);
});

test("a full stream fails the run, and the reply is never given", async () => {
  const solo = clusterOf(server, fixture("counter"), 1, { cluster });
  const run = await solo.start(0);
  await withStreams((streams) => streams.update(`coppice-actors-${tokenOf(solo.name)}-0`, { max_bytes: 10_000 }));
  await fails(() => run.ask(0, { luggage: "z".repeat(20_000) }), "UNREACHABLE", /cannot write to the stream/);
});

test.run();
