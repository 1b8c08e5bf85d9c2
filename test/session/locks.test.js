// What locks have beyond the Web Locks API, within one thread.
import { setTimeout as sleep } from "node:timers/promises";
import { joinSession, openSession } from "coppice";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { hashOf, MAX_TABLE_NAME } from "#internal/session/name-table";
import { fails } from "../support/errors.js";
import {
  aborted,
  exitWhenDone,
  forever,
  hold,
  isFree,
  namesThatAgree,
  pendingCount,
  rejection,
  until,
} from "./support.js";

let members = [];
exitWhenDone(test);
test.after.each(() => Promise.all(members.map((member) => member.close())));

async function open(count, options) {
  members = [await openSession(options)];
  while (members.length < count) members.push(await joinSession(JSON.parse(JSON.stringify(members[0].invite()))));
  return members;
}

const fenceOf = (member) => member.locks.request("a", ({ fence }) => fence);

test("fences rise with every exclusive grant, through many ranges and hand-overs", async () => {
  let last = 0;
  let falls = 0;
  const check = ({ fence }) => {
    if (!(Number.isSafeInteger(fence) && fence > last)) falls++;
    last = fence;
  };
  const work = async ({ locks }) => {
    for (let count = 0; count < 10_000; count++) await locks.request("a", check);
  };
  await Promise.all((await open(3)).map(work));
  await work(members[0]);
  assert.is(falls, 0);
});

test("fences never outrun the clock, from which the next session starts", async () => {
  const [member] = await open(1);
  let last;
  for (let count = 0; count < 300_000; count++) last = await fenceOf(member);
  assert.ok(last <= (Date.now() + 10) * 1000, `${last / 1000 - Date.now()} ms ahead`);
  await member.close();
  assert.ok((await fenceOf((await open(1))[0])) > last);
});

test("a fence floor holds from a member's first grant, even of a token that is already out", async () => {
  const [opener] = await open(1, { fenceFloor: 5e15 });
  assert.ok((await fenceOf(opener)) > 5e15);
  const reader = await hold(opener.locks, "a", { mode: "shared" });
  const late = await joinSession(opener.invite(), { fenceFloor: 6e15 });
  members.push(late);
  const fence = fenceOf(late);
  await reader.release();
  assert.ok((await fence) > 6e15);
});

test("the last safe fence is given out, and then requests are refused", async () => {
  const [member] = await open(1, { fenceFloor: Number.MAX_SAFE_INTEGER - 1 });
  assert.is(await fenceOf(member), Number.MAX_SAFE_INTEGER);
  await fails(() => fenceOf(member), "LIMIT", /fences/);
});

test("names never exclude each other: not with one hash, nor in a full bucket, nor with one long beginning", async () => {
  const [one, other] = await open(2);
  const long = [-1, 0, 1].flatMap((more) => ["x", "y"].map((end) => end.padStart(MAX_TABLE_NAME + more)));
  for (const names of [namesThatAgree(2, hashOf), namesThatAgree(40, (name) => hashOf(name) % 4096), long]) {
    const holds = [];
    for (const name of names) holds.push(await hold([one, other][holds.length % 2].locks, name, { ifAvailable: true }));
    const listed = (await one.locks.query()).held.map(({ name }) => name);
    assert.equal(listed.sort(), names.toSorted());
    for (const [index, name] of names.entries()) {
      assert.not(await isFree([other, one][index % 2], name));
      await holds[index].release();
      assert.ok(await isFree(one, name));
    }
  }
});

test("a burst larger than the name table is granted in the order made", async () => {
  const [{ locks }] = await open(1);
  const order = [];
  await Promise.all(Array.from({ length: 110_000 }, (_, at) => locks.request(`row ${at}`, () => order.push(at))));
  assert.ok(order.length === 110_000 && order.every((value, at) => value === at));
});

test("readers that hold together share a fence, above the last writer's and below the next one's", async () => {
  const [one, two, three] = await open(3);
  let last = 0;
  for (const _ of [1, 2, 3]) {
    const first = await hold(one.locks, "a", { mode: "shared" });
    const second = await hold(two.locks, "a", { mode: "shared" });
    await first.release();
    const third = await hold(three.locks, "a", { mode: "shared" });
    assert.equal([second.lock.fence, third.lock.fence], [first.lock.fence, first.lock.fence]);
    assert.ok(first.lock.fence > last);
    await Promise.all([second.release(), third.release()]);
    last = await fenceOf(one);
    assert.ok(last > first.lock.fence);
  }
});

test("a holder that took its time does not overtake one who waits", async () => {
  const [one, other] = await open(2);
  const order = [];
  let waiter;
  await one.locks.request("a", async () => {
    waiter = other.locks.request("a", () => order.push("waiter"));
    await until(async () => (await pendingCount(one)) === 1);
    await new Promise((resolve) => setTimeout(resolve, 5));
    await one.locks.query();
    await one.locks.query();
  });
  await Promise.all([one.locks.request("a", () => order.push("again")), waiter]);
  assert.equal(order, ["waiter", "again"]);
});

test("a loop of requests that never has to wait still lets timers fire", async () => {
  const [{ locks }] = await open(1);
  const held = await hold(locks, "busy");
  for (const [name, options] of [
    ["a", {}],
    ["a", { mode: "shared" }],
    ["busy", { ifAvailable: true }],
  ]) {
    const signal = AbortSignal.timeout(20);
    while (!signal.aborted) await locks.request(name, options, () => {});
  }
  await held.release();
});

test("requestAll: members that name the same locks in every order never deadlock", async () => {
  const inside = new Set();
  const orders = ["abc", "cba", "bca", "ca"];
  const work = async ({ locks }, index) => {
    const names = [...orders[index]];
    for (let count = 0; count < 100; count++) {
      await locks.requestAll(names, async (held) => {
        assert.equal(
          held.map(({ name }) => name),
          names,
        );
        assert.not(names.some((name) => inside.has(name)));
        for (const name of names) inside.add(name);
        await new Promise(setImmediate);
        for (const name of names) inside.delete(name);
      });
    }
  };
  await Promise.all((await open(4)).map(work));
});

test("requestAll: a try or an abort leaves nothing held, and a name may repeat", async () => {
  const [one, other] = await open(2);
  const held = await hold(other.locks, "b");
  assert.equal(
    await one.locks.requestAll(["a", "b"], { ifAvailable: true }, async (locks) => [locks, await isFree(other, "a")]),
    [null, true],
  );
  const signal = AbortSignal.timeout(20);
  assert.is((await rejection(one.locks.requestAll(["a", "b"], { signal }, forever))).name, "TimeoutError");
  assert.ok(await isFree(one, "a"));
  await held.release();
  assert.is(await one.locks.requestAll(["b", "b"], (locks) => locks.length), 2);
});

test("requestAll: losing one lock rejects at once, and the rest stay held until the callback ends", async () => {
  const [one, other] = await open(2);
  const held = await hold({ request: (...args) => one.locks.requestAll(...args) }, ["a", "b"]);
  await other.locks.request("b", { steal: true }, () => {});
  assert.is((await rejection(held.done)).name, "AbortError");
  assert.not(await isFree(other, "a"));
  await rejection(held.release());
  await fenceOf(other);
});

test("close: waiters are rejected, and a holder that heeds its signal finishes before the lock moves on", async () => {
  const [one, other] = await open(2);
  const order = [];
  const holder = one.locks.request("a", async ({ signal }) => {
    await aborted(signal);
    await new Promise((resolve) => setTimeout(resolve, 20));
    order.push("finished");
    return signal.reason.code;
  });
  const waiter = one.locks.request("a", forever);
  await until(async () => (await other.locks.query()).held.length === 1);
  const next = other.locks.request("a", () => order.push("next"));
  await until(async () => (await pendingCount(other)) === 2);
  await Promise.all([one.close(), one.close(), next]);
  assert.is(await holder, "CLOSED");
  assert.equal(order, ["finished", "next"]);
  for (const action of [
    () => waiter,
    () => fenceOf(one),
    () => one.locks.query(),
    () => one.invite(),
    () => one.leader("a"),
  ]) {
    await fails(action, "CLOSED", /closed/);
  }
});

test("close: it returns after the grace, even to a holder, but the lock is held until the callback ends", async () => {
  const [one, other] = await open(2);
  const inside = async () => {
    await one.close({ graceMs: 20 });
    return isFree(other, "a");
  };
  assert.is(await one.locks.request("a", inside), false);
  await fenceOf(other);
});

test("disposing of a member closes it", async () => {
  const [member] = await open(1);
  await member[Symbol.asyncDispose]();
  await fails(() => fenceOf(member), "CLOSED", /closed/);
});

test("close: a holder keeps its lock through a slow shutdown, and a second call can cut that short", async () => {
  const [one, two, other] = await open(3);
  const [slow, stuck] = [await hold(one.locks, "a"), await hold(two.locks, "b")];
  await fails(() => one.close({ graceMs: "5" }), "USAGE", /not the string 5/);
  await fails(() => one.close({ grace: 5 }), "USAGE", /no option "grace"/);
  const closed = [one.close(), two.close({ graceMs: Infinity })];
  await sleep(200);
  assert.equal([await isFree(other, "a"), await isFree(other, "b")], [false, false]);
  await slow.release();
  await Promise.all([...closed, two.close({ graceMs: 0 })]);
  assert.equal([await isFree(other, "a"), await isFree(other, "b")], [true, false]);
  await stuck.release();
  assert.ok(await isFree(other, "b"));
});

test("the session outlives its opener's member, keeps others' locks through churn, and ends with its last", async () => {
  const [opener, hop, holder] = await open(3, { degree: 1, height: 4 });
  const invite = opener.invite();
  const held = await hold(holder.locks, "a");
  await Promise.all([opener.close(), hop.close()]);
  for (let count = 0; count < 20; count++) {
    const visitor = await joinSession(invite);
    assert.not(await isFree(visitor, "a"));
    await visitor.close();
  }
  assert.not(held.lock.signal.aborted);
  await held.release();
  await holder.close();
  await fails(() => joinSession(invite), "CLOSED", /ended/);
});

test("members that come and go in turn never fill the session", async () => {
  const [opener] = await open(1, { degree: 2, height: 2 });
  let former = await joinSession(opener.invite());
  for (let count = 0; count < 40; count++) {
    const held = await hold(former.locks, "a");
    const next = await joinSession(former.invite());
    await held.release();
    await former.close();
    former = next;
  }
  members.push(former);
});

test("bad options, a bad invite and a full session are refused with the cause", async () => {
  const [opener] = await open(2, { degree: 1, height: 1 });
  await fails(() => joinSession(opener.invite()), "LIMIT", /degree 1 and height 1/);
  await fails(() => joinSession({ ...opener.invite(), pid: 1 }), "USAGE", /another process/);
  await fails(() => joinSession(undefined), "USAGE", /member.invite/);
  await fails(() => joinSession({ nats: "127.0.0.1:1" }), "USAGE", /needs a name/);
  await fails(() => openSession({ nats: "127.0.0.1:1" }), "USAGE", /joinSession/);
  await fails(() => openSession({ fencefloor: 7 }), "USAGE", /no option "fencefloor"/);
  await fails(() => joinSession({ nats: "127.0.0.1:1", name: "a", lease: 1 }), "USAGE", /no option "lease"/);
  await fails(() => joinSession(opener.invite(), { leaseMs: 500 }), "USAGE", /no option "leaseMs"/);
  await fails(() => openSession({ fenceFloor: "7" }), "USAGE", /fenceFloor/);
  await fenceOf(opener);
});

test.run();
