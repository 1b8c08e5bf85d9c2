// A session of real processes over NATS, with real faults.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { Kvm } from "@nats-io/kv";
import { joinSession } from "coppice";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { connectNats } from "#internal/transport/nats/connect";
import { fails } from "../support/errors.js";
import { delayedPort, freePorts, startNats } from "../support/nats.js";
import { requireProgram } from "../support/programs.js";
import { suspendable } from "../support/suspension.js";
import { apart, child, exitWhenDone, FencedCounter, hold, isFree, sideBySide, thread, until } from "./support.js";

requireProgram("nats-server", "the processes suite");
const server = await startNats();
const fenceOf = (member, name) => member.locks.request(name, ({ fence }) => fence);
/** With this lease, a test that had to wait one out would fail. */
const LONG = 600_000;
const SHORT = 1200;
let sessions = 0;
const session = (leaseMs) => ({ nats: server.url, name: `session ${++sessions}.*`, leaseMs });
const waitingTest = sideBySide(test);
exitWhenDone(test);

test("a process's threads share its connection, and a terminated one's lock moves on at once", async () => {
  const where = session(LONG);
  const [local, remote] = [await joinSession(where), await child().join(where)];
  const agent = await thread().join(local.invite());
  const fence = await agent.call("hold", "a");
  const next = remote.call("touch", "a");
  await agent.kill();
  assert.ok((await next) > fence);
  const before = await clientId();
  const guest = await joinSession(local.invite());
  assert.is(await clientId(), before + 1);
  await Promise.all([guest.close(), local.close()]);
  assert.is(await remote.close(), 0);
});

async function clientId() {
  const { connection } = await connectNats(server.url);
  const id = connection.info.client_id;
  await connection.close();
  return id;
}

test("joins by name share the connection of their own thread or an ancestor, and start anew once it has gone", async () => {
  const where = session(LONG);
  for (const _ of [1, 2]) {
    const [first, second] = await Promise.all([joinSession(where), joinSession({ ...where, label: "second" })]);
    assert.is(second.invite().threadId, first.invite().threadId);
    const before = await clientId();
    const agent = await thread().join(where);
    assert.is(await clientId(), before + 1);
    await agent.call("hold", "a");
    await first.close();
    assert.not(await isFree(second, "a"));
    await agent.kill();
    await fenceOf(second, "a");
    await second.close();
  }
});

test("a thread that joined by name keeps its lock when a sibling that joined before it is terminated", async () => {
  const where = session(3000);
  const controller = await joinSession(apart(where));
  const [elder, younger] = [await thread().join(where), await thread().join(where)];
  await younger.call("hold", "a");
  await elder.kill();
  await younger.call("release", "a");
  await Promise.all([younger.close(), controller.close()]);
});

test("members that close leave nothing to wait out, and fences rise after all have restarted", async () => {
  const where = session(LONG);
  let last = 0;
  for (const _ of [1, 2]) {
    const members = await Promise.all([1, 2, 3, 4].map(() => joinSession(apart(where))));
    while (members.length > 0) {
      const fence = await fenceOf(members.at(-1), "a");
      assert.ok(fence > last);
      last = fence;
      await members.shift().close();
    }
  }
});

waitingTest("a leader stays through the controller's close, and a watcher sees it go when it is killed", async () => {
  const where = session(3000);
  const [controller, watcher] = [await joinSession(apart(where)), await joinSession(where)];
  const leader = await child().join(where);
  const fence = await leader.call("lead", "job");
  const seen = [];
  watcher.watchLeader("job", (now) => seen.push(now?.fence));
  await until(() => seen.length === 1);
  await controller.close();
  await fenceOf(watcher, "another name");
  const successor = watcher.lead("job", (term) => until(() => seen.at(-1) === term.fence).then(() => term.fence));
  await leader.call("spin", "busy", 3200);
  assert.equal(seen, [fence]);
  const killed = performance.now();
  await leader.kill();
  assert.ok((await successor) > fence);
  assert.ok(performance.now() - killed < 15_000);
  await watcher.close();
});

for (const role of ["member", "controller"]) {
  waitingTest(`a paused ${role} loses its lock, is told, is fenced, and carries on`, async () => {
    const where = session(SHORT);
    const first = role === "member" && (await joinSession(where));
    const victim = await child().join(where);
    const other = first || (await joinSession(where));
    const stale = await victim.call("hold", "a");
    const spinning = fails(() => victim.call("spin", "b", 1500), "LOCK_LOST", /"b" was lost before its release/);
    await once(victim, "blocked");
    victim.runner.kill("SIGSTOP");
    await fenceOf(other, "b");
    const fresh = await fenceOf(other, "a");
    assert.ok(fresh > stale);
    const told = once(victim, "signal");
    victim.runner.kill("SIGCONT");
    assert.is((await told)[0].code, "LOCK_LOST");
    await Promise.all([spinning, fails(() => victim.call("release", "a"), "LOCK_LOST", /lease ran out/)]);
    assert.ok((await victim.call("touch", "a")) > fresh);
    await Promise.all([victim.close(), other.close()]);
  });

  waitingTest(`a ${role} whose machine was suspended knows at once that its lock is gone`, async () => {
    const where = session(3000);
    const first = role === "member" && (await joinSession(where));
    const { env, suspend } = suspendable();
    const victim = await child(undefined, [], env).join(where);
    const other = first || (await joinSession(where));
    await victim.call("hold", "idle");
    const looked = victim.call("doze", "lock", "a", undefined, 1000);
    await once(victim, "blocked");
    const told = once(victim, "signal");
    let held;
    await suspend(
      (signal) => victim.runner.kill(signal),
      async () => (held = await hold(other.locks, "a")),
    );
    assert.match((await looked).message, /lease ran out/);
    assert.match((await told)[0].message, /paused/);
    const next = victim.call("touch", "a");
    await held.release();
    assert.ok((await next) > held.lock.fence);
    await fails(() => victim.call("release", "idle"), "LOCK_LOST", /lease ran out/);
    await Promise.all([victim.close(), other.close()]);
  });
}

waitingTest(
  "messages cross a root that is killed, and those sent just before a close, once each and in order",
  async () => {
    const where = session(15_000);
    const root = await child().join(where);
    const [sender, receiver] = [await joinSession(apart(where)), await joinSession(where)];
    const ways = {
      direct: [{ member: receiver.id }],
      group: [{ group: "g" }],
      ordered: [{ group: "g" }, { ordered: true }],
    };
    const got = { direct: [], group: [], ordered: [] };
    receiver.floors.on("message", ({ value: [way, count] }) => got[way].push(count)).join("g");
    let sent = 0;
    const send = () => {
      for (const [way, [to, options]] of Object.entries(ways)) sender.floors.send(to, [way, sent], options);
      sent++;
    };
    await receiver.status();
    const timer = setInterval(send, 10);
    await until(() => got.ordered.length > 10);
    await root.kill();
    const before = sent;
    await until(() => got.ordered.length > before);
    clearInterval(timer);
    send();
    await sender.close();
    await until(() => Object.values(got).every((counts) => counts.at(-1) === sent - 1));
    for (const counts of Object.values(got)) assert.equal(counts, [...Array(sent).keys()]);
    await receiver.close();
  },
);

waitingTest("a suspension that is shorter than the lease costs no lock", async () => {
  const { env, suspend } = suspendable();
  const victim = await child(undefined, [], env).join(session(LONG));
  await victim.call("hold", "a");
  await suspend(
    (signal) => victim.runner.kill(signal),
    () => sleep(3200),
  );
  await victim.call("touch", "b");
  await victim.call("release", "a");
  await victim.close();
});

waitingTest(
  "when the controller is killed, a holder keeps its lock, and only the controller's names wait",
  async () => {
    const where = session(LONG);
    const controller = await child().join(where);
    await controller.call("hold", "its own");
    const [holder, other] = [await joinSession(apart(where)), await joinSession(where)];
    const held = await hold(holder.locks, "a");
    await controller.kill();
    await fenceOf(other, "free");
    assert.equal([await isFree(other, "a"), await isFree(other, "its own")], [false, false]);
    const next = fenceOf(other, "a");
    await held.release();
    assert.ok((await next) > held.lock.fence);
    await Promise.all([holder.close(), other.close()]);
  },
);

waitingTest("after NATS loses its store, fences go on rising, and a rival holder is told", async () => {
  const own = await startNats();
  const where = { ...session(LONG), nats: own.url };
  const old = await child().join(where);
  const stale = await old.call("hold", "a");
  await old.call("touch", "parked");
  old.runner.kill("SIGSTOP");
  await own.kill();
  own.wipe();
  await own.start();
  const newcomer = await joinSession(where);
  const held = await hold(newcomer.locks, "a");
  const fences = [await fenceOf(newcomer, "parked")];
  const told = once(old, "signal");
  const early = old.call("touch", "parked");
  old.runner.kill("SIGCONT");
  fences.push(await early);
  fences.push(await fenceOf(newcomer, "parked"));
  assert.ok(fences[0] < fences[1] && fences[1] < fences[2], String(fences));
  assert.match((await told)[0].message, /NATS lost writes/);
  const next = old.call("touch", "a");
  await held.release();
  assert.ok(stale < held.lock.fence && held.lock.fence < (await next));
  await Promise.all([old.close(), newcomer.close()]);
});

const written = JSON.parse(readFileSync(new URL("../fixtures/directory/format-1.json", import.meta.url), "utf8"));

for (const [state, records] of Object.entries(written)) {
  waitingTest(`records of release 0.1.0, ${state}, migrate: their leases are waited out, and fences rise`, async () => {
    const name = state.replace(" ", "-");
    // As if that release's clock had been an hour ahead.
    const fenceCeiling = Math.max(records.authority.fenceCeiling, (Date.now() + 3_600_000) * 1000);
    const { connection } = await connectNats(server.url);
    const bucket = await new Kvm(connection).create(`coppice-session-${name}`);
    await bucket.put("tree", JSON.stringify(records.tree));
    await bucket.put("authority", JSON.stringify({ ...records.authority, fenceCeiling }));
    const began = performance.now();
    const member = await joinSession({ nats: server.url, name });
    assert.ok((await fenceOf(member, "a")) > fenceCeiling);
    assert.ok(performance.now() - began >= 3000);
    for (const key of ["tree", "authority"]) assert.is((await bucket.get(key)).json().format, 2);
    await Promise.all([member.close(), connection.close()]);
  });
}

waitingTest("a lease that is shorter than the round trip to NATS ends the member, and says so", async () => {
  const where = { ...session(100), nats: `127.0.0.1:${await delayedPort(server.port, 60)}` };
  await fails(async () => fenceOf(await joinSession(where), "a"), "USAGE", /leaseMs is too short/);
});

test("a fenced counter loses no update through kills, pauses, and the death of everyone", async () => {
  const where = { ...session(SHORT), degree: 2 };
  const store = new FencedCounter();
  const start = async () => {
    const agent = await Object.assign(child(), { store }).join(where);
    agent.call("count");
    return agent;
  };
  const agents = [await start(), ...(await Promise.all([start(), start(), start()]))];
  await store.advances();
  assert.is(store.refused, 0);
  await agents.shift().kill();
  await store.advances();
  for (const agent of agents.slice(0, 2)) {
    agent.runner.kill("SIGSTOP");
    await store.advances();
    await store.advances();
    agent.runner.kill("SIGCONT");
  }
  await Promise.all(agents.map((agent) => agent.kill()));
  const last = await start();
  await store.advances();
  await last.kill();
});

test("sessions of different names share nothing", async () => {
  const members = await Promise.all(
    ["a.b", "a_b", "a b", "A.b"].map((name) => joinSession({ nats: server.url, name })),
  );
  const holds = await Promise.all(members.map(({ locks }) => hold(locks, "a")));
  assert.not(await isFree(members[0], "a"));
  await Promise.all(holds.map((held) => held.release()));
  await Promise.all(members.map((member) => member.close()));
});

test("the permissions that the manual lists are enough", async () => {
  const api = ["INFO", "CREATE", "MSG.GET"].map((verb) => `$JS.API.STREAM.${verb}.KV_coppice-session-jobs`);
  const publish = ["coppice.session.jobs.*", "$KV.coppice-session-jobs.*", "$JS.API.INFO", ...api];
  const user = { user: "me", password: "secret", permissions: { publish, subscribe: [publish[0], "_INBOX.>"] } };
  const { port } = await startNats({ config: `authorization { users: [${JSON.stringify(user)}] }` });
  const where = { nats: `me:secret@127.0.0.1:${port}`, name: "jobs" };
  const members = [await joinSession(where), await joinSession(apart(where))];
  await fenceOf(members[1], "a");
  await Promise.all(members.map((member) => member.close()));
});

test("after a short pause, a token that lay unused gives no fence from before it", async () => {
  const agent = await child().join({ ...session(), leaseMs: 15_000 });
  await agent.call("touch", "a");
  agent.runner.kill("SIGSTOP");
  await sleep(300);
  const [touched, resumed] = [agent.call("touch", "a"), Date.now()];
  agent.runner.kill("SIGCONT");
  assert.ok((await touched) >= resumed * 1000);
  await agent.close();
});

test("no server, a later format, too many replicas and a missing permission are each said plainly", async () => {
  const [port] = await freePorts(1);
  await fails(() => joinSession({ nats: `127.0.0.1:${port}`, name: "a" }), "UNREACHABLE", /cannot reach NATS/);
  await fails(() => joinSession({ ...session(), replicas: 3 }), "UNREACHABLE", /replicas/);

  const { connection } = await connectNats(server.url);
  await (await new Kvm(connection).create("coppice-session-later")).put("tree", '{"format":3}');
  await connection.close();
  await fails(() => joinSession({ nats: server.url, name: "later" }), "MISMATCH", /format 3/);

  const user = '{ user: me, password: secret, permissions: { subscribe: { deny: "coppice.>" } } }';
  const strict = await startNats({ config: `authorization { users: [${user}] }` });
  await fails(
    () => joinSession({ nats: { servers: strict.url, user: "me", pass: "secret" }, name: "a" }),
    "UNREACHABLE",
    /permission/,
  );
});

test.run();
