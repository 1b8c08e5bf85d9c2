// An embedded session among real threads: busy, blocked, frozen and terminated.
import { once } from "node:events";
import { joinSession, openSession } from "coppice";
import { Piscina } from "piscina";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { fails } from "../support/errors.js";
import {
  child,
  exitWhenDone,
  FencedCounter,
  forever,
  hold,
  isFree,
  pendingCount,
  rejection,
  thread,
  until,
} from "./support.js";

const sharedArray = (Kind, length) => new Kind(new SharedArrayBuffer(length * Kind.BYTES_PER_ELEMENT));
const fenceOf = (member, name) => member.locks.request(name, ({ fence }) => fence);
let member;
exitWhenDone(test);
test.before.each(async () => {
  member = await openSession({ degree: 2 });
});
test.after.each(() => member.close());

/** Resolves, once the agent's event loop is blocked, to a function that frees it. */
async function block(agent, before, wait) {
  const word = sharedArray(Int32Array, 1);
  const call = agent.call("block", word, before, wait);
  await once(agent, "blocked");
  return () => {
    Atomics.store(word, 0, 1);
    Atomics.notify(word, 0);
    return call;
  };
}

async function race(opener, threads, times) {
  const agents = await Promise.all(Array.from({ length: threads }, () => thread().join(opener.invite())));
  const [words, log] = [sharedArray(Int32Array, 1), sharedArray(Float64Array, 2 * threads * times)];
  const gate = await hold(opener.locks, "a");
  const running = agents.map((agent) => agent.call("race", "a", words, log, times));
  await until(async () => (await pendingCount(opener)) === threads);
  await Promise.all([gate.release(), ...running]);
  assert.equal(await Promise.all(agents.map((agent) => agent.close())), Array(threads).fill(0));
  return { count: words[0], ids: log.filter((_, at) => at % 2 === 0), fences: log.filter((_, at) => at % 2 === 1) };
}

test("threads that race for a lock lose no update, and see rising fences", async () => {
  const { count, fences } = await race(member, 4, 5000);
  assert.is(count, 20_000);
  assert.ok(fences.every((fence, at) => at === 0 || fence > fences[at - 1]));
});

for (const entriesPerVisit of [1, undefined]) {
  const bound = entriesPerVisit ?? 64;
  test(`a member that waits is overtaken at most ${bound} times by another`, async () => {
    const opener = await openSession({ entriesPerVisit });
    const gate = await hold(opener.locks, "a");
    const pair = [await joinSession(opener.invite()), await joinSession(opener.invite())];
    const order = [];
    const requests = pair.flatMap(({ locks }, index) =>
      Array.from({ length: 1000 }, () => locks.request("a", () => order.push(index))),
    );
    await until(async () => (await pendingCount(opener)) === 2000);
    await Promise.all([gate.release(), ...requests]);
    const runs = order.join("").match(/0+|1+/g).slice(0, -1);
    assert.ok(runs.length > 10 && runs.every(({ length }) => length <= bound), runs.map(({ length }) => length).join());
    await Promise.all([opener, ...pair].map((each) => each.close()));
  });
}

test("threads that read, write and try a few names exclude each other, and see rising fences", async () => {
  const agents = await Promise.all([1, 2, 3].map(() => thread().join(member.invite())));
  for (const names of [2, 40]) {
    const [inside, fences] = [sharedArray(Int32Array, names), sharedArray(Float64Array, names)];
    assert.equal(await Promise.all(agents.map((agent) => agent.call("mix", inside, fences, 2000))), [0, 0, 0]);
  }
  await Promise.all(agents.map((agent) => agent.close()));
});

test("a holder that blocks its event loop keeps its lock, and stalls no other name", async () => {
  const agent = await thread().join(member.invite());
  const below = await joinSession(await agent.call("invite"));
  const free = await block(agent, ["hold", "a"], true);
  assert.not(await isFree(below, "a"));
  for (let count = 0; count < 100; count++) await fenceOf(below, `b${count}`);
  assert.equal((await member.locks.query()).held, [{ name: "a", mode: "exclusive", clientId: String(agent.id) }]);
  await free();
  await agent.call("release", "a");
  await Promise.all([agent.close(), below.close()]);
});

test("a lock is stolen from a hung thread, whose signal says so as soon as it wakes", async () => {
  const rob = async (name) => {
    const agent = await thread().join(member.invite());
    const word = sharedArray(Int32Array, 1);
    const woken = agent.call("doze", "lock", name, word);
    await once(agent, "blocked");
    const stolen = await member.locks.request(name, { steal: true }, ({ fence }) => fence);
    assert.ok((await fenceOf(member, name)) > stolen);
    Atomics.store(word, 0, 1);
    Atomics.notify(word, 0);
    assert.is((await woken).name, "AbortError");
    assert.ok((await agent.call("touch", name)) > stolen);
    await agent.close();
  };
  // The first is held in the name table, and the second by a token.
  await Promise.all(["a", "b".repeat(300)].map(rob));
});

test("an idle token is taken from a blocked thread", async () => {
  const agent = await thread().join(member.invite());
  const free = await block(agent, ["touch", "a"], true);
  assert.ok(await isFree(member, "a"));
  await free();
  await agent.close();
});

test("a thread that blocks while it waits is passed over, and served when it wakes", async () => {
  const agent = await thread().join(member.invite());
  const held = await hold(member.locks, "a");
  const free = await block(agent, ["touch", "a"], false);
  await until(async () => (await pendingCount(member)) === 1);
  await held.release();
  const fence = await fenceOf(member, "a");
  assert.ok((await free()) > fence);
  await agent.close();
});

/** Starts a thread that joins and takes "a", and blocks this one until it has done so. */
function startUnaided(then) {
  const word = sharedArray(Int32Array, 1);
  const agent = thread();
  const done = agent.call("unaided", member.invite(), word, then);
  assert.is.not(Atomics.wait(word, 0, 0, 45_000), "timed-out");
  return { agent, done };
}

test("a thread joins, takes a lock and closes while the main thread is blocked", async () => {
  const { agent } = startUnaided("close");
  assert.ok(await isFree(member, "a"));
  await agent.kill();
});

test("a thread that joined while the main thread was blocked keeps its lock, and frees it by dying", async () => {
  const { agent, done } = startUnaided();
  await done;
  const words = sharedArray(Int32Array, 1);
  await agent.call("race", "b", words, sharedArray(Float64Array, 20_000), 10_000);
  assert.not(await isFree(member, "a"));
  await agent.kill();
  await fenceOf(member, "a");

  // This one's port is still with the main thread when it dies.
  const early = startUnaided("exit").agent;
  Atomics.wait(words, 0, words[0], 200);
  await Promise.all([early.exited, fenceOf(member, "a")]);
});

test("a terminated holder's lock moves on, and a holder below it keeps its own", async () => {
  const agent = await thread().join(member.invite());
  const below = await joinSession(await agent.call("invite"));
  const kept = await hold(below.locks, "b");
  const fence = await agent.call("hold", "a");
  const next = fenceOf(member, "a");
  await agent.kill();
  assert.ok((await next) > fence);
  assert.not((await isFree(member, "b")) || kept.lock.signal.aborted);
  await kept.release();
  await below.close();
});

test("a counter loses no update while threads are terminated and replaced", async () => {
  const store = new FencedCounter();
  const start = async () => {
    const agent = await Object.assign(thread(), { store }).join(member.invite());
    agent.call("count");
    return agent;
  };
  const agents = [await start(), await start(), await start()];
  for (let round = 0; round < 5; round++) {
    await store.advances();
    await agents.shift().kill();
    agents.push(await start());
  }
  await store.advances();
  await Promise.all(agents.map((agent) => agent.kill()));
});

test("that counter does lose updates when its users share no lock and give no fences", async () => {
  const counter = new FencedCounter();
  const store = { read: () => counter.read(0), write: (_, value) => counter.write(0, value) };
  const agents = await Promise.all([1, 2].map(() => Object.assign(thread(), { store }).join(member.invite())));
  for (const agent of agents) agent.call("count", `counter ${agent.id}`);
  await until(() => counter.value < counter.accepted);
  assert.instance(await rejection(counter.advances()), assert.Assertion);
  await Promise.all(agents.map((agent) => agent.kill()));
});

test("the session ends with the thread that opened it: signals fire and requests reject", async () => {
  const opener = await thread().join();
  const guest = await joinSession(await opener.call("invite"));
  const invite = guest.invite();
  const held = await hold(guest.locks, "a");
  const waiting = rejection(guest.locks.request("a", forever));
  await opener.kill();
  await fails(() => held.done, "CLOSED", /ended/);
  assert.is((await waiting).code, "CLOSED");
  assert.ok(held.lock.signal.aborted && guest.signal.aborted);
  await fails(() => joinSession(invite), "CLOSED", /ended/);
  await guest.close();
});

test("a process exits by itself after close, and the next one's fences are higher", async () => {
  const fences = [];
  for (const _ of [1, 2]) {
    const agent = await child().join();
    fences.push(await agent.call("touch", "a"));
    assert.is(await agent.close(), 0);
  }
  assert.ok(fences[1] > fences[0]);
});

test("a callback that never ends does not keep a closed member's process alive", async () => {
  const agent = await child().join();
  await agent.call("hold", "a");
  await agent.call("close", { graceMs: 0 });
  assert.is((await agent.exited)[0], 0);
});

test("default piscina workers take locks, and stall nothing when idle or reaped", async () => {
  const filename = new URL("./piscina-task.js", import.meta.url).href;
  const [invite, words] = [member.invite(), sharedArray(Int32Array, 1)];
  const pool = new Piscina({ filename });
  await Promise.all(Array.from({ length: 100 }, () => pool.run({ invite, words })));
  assert.is(words[0], 100);
  assert.ok(await isFree(member, "a"));

  const held = await hold(member.locks, "b");
  await pool.run({ invite, leavePending: "b" });
  await held.release();
  await fenceOf(member, "b");

  await pool.run({ invite, keep: "c" });
  assert.not(await isFree(member, "c"));
  await Promise.all([fenceOf(member, "c"), pool.destroy()]);

  const reaping = new Piscina({ filename, minThreads: 0 });
  await reaping.run({ invite, keep: "d" });
  await fenceOf(member, "d");
  await reaping.destroy();
});

test.run();
