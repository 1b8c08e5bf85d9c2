// Sessions through the failure of NATS itself.
import { joinSession } from "coppice";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { connectNats } from "#internal/transport/nats/connect";
import { fails } from "../support/errors.js";
import { startCluster, startNats } from "../support/nats.js";
import { requireProgram } from "../support/programs.js";
import { aborted, apart, exitWhenDone, FencedCounter, hold, sideBySide, thread, until } from "./support.js";

requireProgram("nats-server", "the servers suite");
const waitingTest = sideBySide(test);
exitWhenDone(test);

async function counters(where, store) {
  const agents = await Promise.all([1, 2, 3].map(() => Object.assign(thread(), { store }).join(where)));
  for (const agent of agents) agent.call("count");
  await store.advances();
  return agents;
}

waitingTest(
  "members that are cut off lose their locks and are told; service resumes when NATS restarts, even empty",
  async () => {
    const server = await startNats();
    const where = { nats: server.url, name: "jobs", leaseMs: 1200 };
    const store = new FencedCounter();
    const agents = await counters(where, store);
    const member = await joinSession(where);
    for (const wipe of [false, true]) {
      const held = await hold(member.locks, "a");
      await server.kill();
      await fails(() => held.done, "LOCK_LOST", /NATS was out of reach/);
      if (wipe) server.wipe();
      await server.start();
      await store.advances();
      assert.ok((await member.locks.request("a", ({ fence }) => fence)) > held.lock.fence);
    }
    const newcomer = await joinSession(apart(where));
    await newcomer.locks.request("counter", () => {});
    await server.stop();
    await Promise.all([member.close(), newcomer.close(), ...agents.map((agent) => agent.kill())]);
  },
);

waitingTest("in an outage no leader is named and questions fail; both recover with the server", async () => {
  const server = await startNats();
  const where = { nats: server.url, name: "jobs", leaseMs: 1200 };
  const watcher = await joinSession(where);
  const chief = await joinSession(apart(where), { label: "chief" });
  const heard = [];
  watcher.watchLeader("billing", (leader) => heard.push(leader?.label));
  const term = chief.lead("billing", ({ signal }) => aborted(signal));
  await until(() => heard.at(-1) === "chief");
  await server.kill();
  await Promise.all([
    fails(() => term, "LOCK_LOST", /NATS was out of reach/),
    fails(() => watcher.locks.query(), "UNREACHABLE", /out of reach/),
  ]);
  assert.is(heard.at(-1), undefined);
  await fails(() => watcher.leader("billing"), "UNREACHABLE", /out of reach/);

  await server.start();
  chief.lead("billing", ({ signal }) => aborted(signal));
  await until(() => heard.at(-1) === "chief");
  assert.is((await watcher.leader("billing")).label, "chief");
  assert.equal(await watcher.locks.query(), { held: [], pending: [] });
  await Promise.all([watcher.close(), chief.close()]);
  await server.stop();
});

waitingTest(
  "a cluster keeps three replicas by default, and service resumes after the loss of the one that leads",
  async () => {
    const cluster = await startCluster();
    const store = new FencedCounter();
    const agents = await counters({ nats: cluster.urls[0], name: "jobs", leaseMs: 1200 }, store);
    const { connection, jetstream } = await connectNats(cluster.urls);
    const stream = await (await jetstream.jetstreamManager(connection)).streams.info("KV_coppice-session-jobs");
    await connection.close();
    assert.equal([stream.config.num_replicas, stream.config.storage, stream.config.max_age], [3, "file", 0]);

    const member = await joinSession({ nats: cluster.urls, name: "jobs", leaseMs: 1200 });
    const held = await hold(member.locks, "a");
    await cluster.servers[Number(stream.cluster.leader.slice(1))].kill();
    // The servers take longer to elect a leader than this lease lasts, so what follows needs the new one.
    await fails(() => held.done, "LOCK_LOST", /lost/);
    await store.advances();
    await Promise.all([member.close(), ...agents.map((agent) => agent.kill())]);
    await cluster.stop();
  },
);

test.run();
