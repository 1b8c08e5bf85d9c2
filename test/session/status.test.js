// What an operator sees of a member.
import * as jetstream from "@nats-io/jetstream";
import { joinSession, openSession } from "coppice";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { KvDirectory } from "#internal/session/nats/directory";
import { connectNats } from "#internal/transport/nats/connect";
import { encodePacket } from "#internal/transport/wire/packet";
import { fails } from "../support/errors.js";
import { startNats } from "../support/nats.js";
import { requireProgram } from "../support/programs.js";
import { apart, exitWhenDone, hold, rejection, sideBySide, until } from "./support.js";

requireProgram("nats-server", "the status suite");
const waitingTest = sideBySide(test);
exitWhenDone(test);

/** The statuses that an event has carried so far. */
function heard(member, event) {
  const statuses = [];
  member.on(event, (status) => statuses.push(status));
  return statuses;
}

test("an embedded session has a controller and no server, and a closed member no status", async () => {
  const first = await openSession({ label: "first" });
  const second = await joinSession(first.invite(), { label: "second" });
  await second.locks.request("a", () => {});
  const { connection, server, directory, epoch, controller, members } = await second.status();
  assert.equal([connection, server, directory, epoch], ["connected", null, null, 1]);
  assert.equal(controller, { id: first.id, label: "first" });
  assert.equal(members, [controller, { id: second.id, label: "second" }]);
  await Promise.all([first.close(), second.close()]);
  await fails(() => second.status(), "CLOSED", /closed/);
});

test("messages that ACP drops are counted, and stay counted when their member has left", async () => {
  const first = await openSession();
  const second = await joinSession(first.invite());
  const dropped = async () => (await first.status()).counters.messagesDropped;
  for (const member of [first, second]) member.floors.send({ member: 999 }, "to nobody");
  await until(async () => (await dropped()).target === 2);
  await second.close();
  await until(async () => (await first.status()).members.length === 1);
  assert.equal(await dropped(), { ttl: 0, target: 2, stale: 0, limit: 0 });
  await first.close();
});

test("a request from an outage that times out late does not mark the directory as down again", async () => {
  const reads = [];
  const bucket = { get: () => new Promise((resolve, reject) => reads.push({ resolve, reject })) };
  const directory = new KvDirectory({ jetstream }, bucket, undefined);
  const [early, late, last] = [1, 2, 3].map((ticket) => directory.handle({ type: "read", key: "tree", ticket }));
  reads[1].resolve({ revision: 0 });
  await late;
  reads[0].reject(new Error("timeout"));
  await early;
  assert.equal([directory.trouble, directory.failures], ["", 1]);
  reads[2].reject(new Error("timeout"));
  await last;
  assert.is(directory.trouble, "timeout");
});

waitingTest("a new controller is reported once, with its epoch", async () => {
  const server = await startNats();
  const where = { nats: server.url, name: "jobs" };
  const first = await joinSession(apart(where), { label: "first" });
  await first.locks.request("a", () => {});
  const second = await joinSession(apart(where), { label: "second" });
  const guest = await joinSession(second.invite(), { label: "guest" });
  await guest.locks.request("a", () => {});
  const before = await guest.status();
  assert.equal([before.controller.label, before.directory], ["first", { replicas: 1, error: null }]);
  assert.is(before.server.address, `127.0.0.1:${server.port}`);
  assert.ok(before.counters.packetsSent > 0 && before.counters.packetsReceived > 0);

  const changes = heard(guest, "controller");
  await first.close();
  await guest.locks.request("a", () => {});
  const { epoch, controller } = await guest.status();
  assert.ok(epoch > before.epoch && [second.id, guest.id].includes(controller.id));
  assert.equal(
    changes.filter((status) => status.controller).map((status) => [status.epoch, status.controller]),
    [[epoch, controller]],
  );
  await Promise.all([guest.close(), second.close()]);
  await server.stop();
});

waitingTest("an outage shows in the events, the status and the lost lock", async () => {
  const server = await startNats();
  const where = { nats: server.url, name: "jobs", leaseMs: 2000 };
  const [member, other] = [await joinSession(apart(where)), await joinSession(apart(where))];
  const held = await hold(member.locks, "a");
  await until(async () => (await member.status()).members.length === 2);
  const [connections, directories] = [heard(member, "connection"), heard(member, "directory")];
  await server.kill();
  const lost = await rejection(held.done);
  assert.equal([lost.code, lost.reason], ["LOCK_LOST", "disconnected"]);
  await fails(() => member.locks.query(), "UNREACHABLE", /out of reach/);
  await until(() => directories.length > 0);
  const during = await member.status();
  assert.equal([during.connection, during.server], ["reconnecting", null]);
  assert.ok(during.directory.error && during.counters.directoryFailures > 0);
  assert.ok(during.counters.packetsDropped.offline > 0);

  await server.start();
  await until(() => directories.at(-1).directory.error === null);
  assert.equal(
    connections.map(({ connection, counters }) => `${connection} ${counters.reconnects}`),
    ["reconnecting 0", "connected 1"],
  );
  await Promise.all([member.close(), other.close()]);
  await server.stop();
});

waitingTest("bad packets are counted by their cause, and the member works on", async () => {
  const server = await startNats();
  const member = await joinSession({ nats: server.url, name: "jobs" });
  const drops = heard(member, "dropped");
  const frame = { kind: "ack", incarnation: 0, generation: 0, peerIncarnation: 0, peerGeneration: 0 };
  const stray = encodePacket({ from: 1, to: 2, frame: { ...frame, sequence: 0, acknowledged: 0 } });
  const { connection } = await connectNats(server.url);
  for (const bytes of [stray, stray.subarray(0, 7), stray.with(0, 1), stray.with(0, 1), stray.with(6, 9)]) {
    connection.publish(`coppice.session.jobs.${member.id}`, bytes);
  }
  await connection.drain();
  await until(() => drops.length > 0);
  const dropped = { truncated: 1, version: 2, checksum: 1, malformed: 0, target: 1, offline: 0 };
  assert.equal(drops[0].counters.packetsDropped, dropped);
  await member.locks.request("a", () => {});
  await member.close();
  await server.stop();
});

test.run();
