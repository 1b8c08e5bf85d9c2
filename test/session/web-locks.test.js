// The W3C Web Locks API, section by section. Each test runs with its two parties as one member, as two members of an
// embedded session, and as two members over NATS, neither of them the controller.
import { AsyncLocalStorage } from "node:async_hooks";
import { joinSession, openSession } from "coppice";
import { suite } from "uvu";
import * as assert from "uvu/assert";
import { startNats } from "../support/nats.js";
import { requireProgram } from "../support/programs.js";
import { apart, exitWhenDone, forever, hold, isFree, pendingCount, rejection, until } from "./support.js";

requireProgram("nats-server", "the Web Locks suite");
const SHARED = { mode: "shared" };

async function rejectsWith(name, promise) {
  assert.is((await rejection(promise)).name, name);
}

function specify(title, join) {
  const test = suite(title);
  let members;
  let one;
  let other;
  exitWhenDone(test);
  test.before(async () => {
    members = await join();
    [one, other] = members;
  });
  test.after(() => Promise.all(members.map((member) => member.close())));
  test.after.each(() => until(async () => Object.values(await one.locks.query()).flat().length === 0));

  test("request: the callback gets a lock, later, and its outcome becomes the promise's", async () => {
    for (const _ of ["from the service thread", "from a parked token"]) {
      let called = false;
      const result = one.locks.request("a", ({ name, mode }) => {
        called = true;
        return { name, mode };
      });
      assert.not(called);
      assert.equal(await result, { name: "a", mode: "exclusive" });
    }
    assert.is(await one.locks.request("a", SHARED, async ({ mode }) => mode), "shared");
    const thrown = { not: "an error" };
    assert.is(await rejection(one.locks.request("a", () => Promise.reject(thrown))), thrown);
    const throwing = () => {
      throw thrown;
    };
    assert.is(await rejection(one.locks.request("a", throwing)), thrown);
    assert.ok(await isFree(other, "a"));
  });

  test("request: bad arguments reject with TypeError, and never throw", async () => {
    const callback = () => assert.unreachable();
    const calls = [[], ["a"], ["a", {}], ["a", "text"], ["a", 7, callback], ["a", { mode: "EXCLUSIVE" }, callback]];
    calls.push(
      ["a", { mode: null }, callback],
      ["a", { signal: {} }, callback],
      [Symbol(), callback],
      [["a"], callback],
    );
    for (const args of calls) await rejectsWith("TypeError", one.locks.request(...args));
  });

  test("request: reserved names and options that do not go together reject with NotSupportedError", async () => {
    const { signal } = new AbortController();
    await rejectsWith("NotSupportedError", one.locks.request("-a", forever));
    for (const options of [
      { steal: true, ifAvailable: true },
      { steal: true, ...SHARED },
      { steal: true, signal },
      { ifAvailable: true, signal },
    ]) {
      await rejectsWith("NotSupportedError", one.locks.request("a", options, forever));
    }
  });

  test("names: any string is one, and no two are confused", async () => {
    const long = "x".repeat(2_000_000);
    const names = [
      "",
      " ",
      "a.b",
      "*",
      ">",
      "\0",
      "\r\n",
      "\ud800",
      "\ud801",
      "\ufffd",
      "é",
      "e\u0301",
      "__proto__",
      long,
      `${long}y`,
    ];
    const holds = [];
    for (const name of names) holds.push(await hold(one.locks, name));
    for (const [index, name] of names.entries()) {
      assert.is(holds[index].lock.name, name);
      assert.not(await isFree(other, name));
      await holds[index].release();
    }
    assert.is(await one.locks.request(12, ({ name }) => name), "12");
  });

  test("modes: an exclusive lock is held until its callback's promise settles", async () => {
    const held = await hold(one.locks, "a");
    const order = [];
    const next = other.locks.request("a", () => order.push("granted"));
    await other.locks.request("b", () => order.push("another name"));
    await until(async () => (await pendingCount(one)) === 1);
    order.push("released");
    await Promise.all([held.release(), next]);
    assert.equal(order, ["another name", "released", "granted"]);
  });

  test("modes: readers hold together, and a later reader waits behind a waiting writer", async () => {
    const readers = [
      await hold(one.locks, "a", SHARED),
      await hold(other.locks, "a", SHARED),
      await hold(one.locks, "a", SHARED),
    ];
    const order = [];
    await readers.splice(1, 1)[0].release();
    const writer = other.locks.request("a", () => order.push("writer"));
    await until(async () => !(await isFree(one, "a", "shared")));
    const late = one.locks.request("a", SHARED, () => order.push("reader"));
    await readers[0].release();
    assert.equal(order, []);
    await Promise.all([readers[1].release(), writer, late]);
    assert.equal(order, ["writer", "reader"]);
  });

  test("queue: a member's requests are granted in order, with runs of readers together", async () => {
    const held = await hold(other.locks, "a");
    const log = [];
    const requests = [..."xssxxs"].map((kind, index) =>
      one.locks.request("a", kind === "s" ? SHARED : {}, async () => {
        log.push(`+${index}`);
        await new Promise(setImmediate);
        log.push(`-${index}`);
      }),
    );
    await Promise.all([held.release(), ...requests]);
    assert.is(log.join(""), "+0-0+1+2-1-2+3-3+4-4+5-5");
  });

  test("queue: requests for free names are granted in the order made, whichever was used last", async () => {
    const long = "e".repeat(300);
    for (const [names, options] of [
      [["a", long, "b", "c", "d"], {}],
      [["a", long, "c", "a", long, "c"], SHARED],
    ]) {
      await one.locks.request("c", options, () => {});
      const order = [];
      await Promise.all(names.map((name, index) => one.locks.request(name, options, () => order.push(index))));
      assert.equal(order, [...names.keys()]);
    }
  });

  test("queue: a request for a free name goes ahead of one that must wait, and is not held up by it", async () => {
    for (const free of ["b", "f".repeat(300)]) {
      const order = [];
      let both;
      await one.locks.request("a", () => {
        both = Promise.all(["a", free].map((name) => one.locks.request(name, () => order.push(name))));
      });
      await both;
      assert.equal(order, [free, "a"]);

      const held = await hold(other.locks, free);
      const blocked = one.locks.request(free, () => {});
      await one.locks.request("a", () => {});
      await Promise.all([held.release(), blocked]);
    }
  });

  test("ifAvailable: the callback gets null exactly when the lock could not be granted at once", async () => {
    for (const [held, wanted, expected] of [
      ["exclusive", "exclusive", false],
      ["exclusive", "shared", false],
      ["shared", "exclusive", false],
      ["shared", "shared", true],
    ]) {
      const holder = await hold(one.locks, "a", { mode: held });
      assert.is(await isFree(other, "a", wanted), expected);
      await holder.release();
      assert.ok(await isFree(other, "a", wanted));
    }
    const thrown = new Error();
    await one.locks.request("a", async () => {
      assert.is(await rejection(other.locks.request("a", { ifAvailable: true }, () => Promise.reject(thrown))), thrown);
    });
  });

  test("ifAvailable: requests of one tick see each other", async () => {
    const holding = hold(one.locks, "b", SHARED);
    assert.equal(await Promise.all([isFree(one, "b", "shared"), isFree(one, "b")]), [true, false]);
    assert.equal(await Promise.all([isFree(other, "b"), isFree(other, "b", "shared")]), [false, true]);
    await (await holding).release();
  });

  test("signal: an abort before the grant rejects with its reason, and the callback is never called", async () => {
    const unreachable = () => assert.unreachable();
    assert.is(await rejection(one.locks.request("a", { signal: AbortSignal.abort("why") }, unreachable)), "why");
    for (const _ of ["while the token is away", "while it is parked here"]) {
      const controller = new AbortController();
      const request = one.locks.request("a", { signal: controller.signal }, unreachable);
      controller.abort();
      await rejectsWith("AbortError", request);
      await one.locks.request("a", () => {});
    }
    const held = await hold(one.locks, "a");
    const timedOut = other.locks.request("a", { signal: AbortSignal.timeout(20) }, unreachable);
    const behind = other.locks.request("a", SHARED, () => "granted");
    await rejectsWith("TimeoutError", timedOut);
    await held.release();
    assert.is(await behind, "granted");
  });

  test("signal: an abort after the grant does nothing", async () => {
    const controller = new AbortController();
    const held = await hold(one.locks, "a", { signal: controller.signal });
    controller.abort();
    assert.not((await isFree(other, "a")) || held.lock.signal.aborted);
    await held.release();
  });

  test("steal: holders are rejected with AbortError, and the thief goes ahead of those who wait", async () => {
    const order = [];
    const readers = [await hold(one.locks, "a", SHARED), await hold(other.locks, "a", SHARED)];
    const waiter = one.locks.request("a", () => order.push("waiter"));
    const fence = await other.locks.request("a", { steal: true }, (lock) => {
      order.push(...readers.map((reader) => reader.lock.signal.aborted));
      return lock.fence;
    });
    for (const { done } of readers) await rejectsWith("AbortError", done);
    await waiter;
    assert.equal(order, [true, true, "waiter"]);
    assert.ok(fence > readers[0].lock.fence);
  });

  test("steal: a free lock is simply granted, and the last thief wins", async () => {
    assert.ok(await one.locks.request("a", { steal: true }, Boolean));
    const first = await hold(other.locks, "a");
    const second = rejection(one.locks.request("a", { steal: true }, forever));
    const third = await hold(one.locks, "a", { steal: true });
    assert.is((await second).name, "AbortError");
    await rejectsWith("AbortError", first.done);
    await third.release();
  });

  test("steal: a request made earlier in the same tick is granted, and then stolen", async () => {
    const victim = rejection(one.locks.request("c", forever));
    await one.locks.request("c", { steal: true }, () => {});
    assert.is((await victim).name, "AbortError");
  });

  test("steal: a request made later in the same tick waits for the thief, even just after a release", async () => {
    for (const mode of ["exclusive", "shared"]) {
      const order = [];
      await one.locks.request("d", { mode }, () => {});
      await Promise.all([
        one.locks.request("d", { steal: true }, () => order.push("thief")),
        one.locks.request("d", { mode }, () => order.push("later")),
      ]);
      assert.equal(order, ["thief", "later"]);
    }
  });

  test("query: it lists held and pending requests, each with its name, mode and client", async () => {
    assert.equal(await one.locks.query(), { held: [], pending: [] });
    const holds = [await hold(one.locks, "a", SHARED), await hold(one.locks, "a", SHARED)];
    const waiting = [other.locks.request("a", () => {}), other.locks.request("a", SHARED, () => {})];
    const info = (member, mode) => ({ name: "a", mode, clientId: String(member.id) });
    const expected = {
      held: [info(one, "shared"), info(one, "shared")],
      pending: [info(other, "exclusive"), info(other, "shared")],
    };
    for (const member of [other, one]) assert.equal(await member.locks.query(), expected);
    await Promise.all([...holds.map((held) => held.release()), ...waiting]);
    assert.equal(await other.locks.query(), { held: [], pending: [] });
  });

  test("a callback runs in the async context of its own request", async () => {
    const storage = new AsyncLocalStorage();
    const seen = [1, 2, 3].map((value) => storage.run(value, () => one.locks.request("a", () => storage.getStore())));
    assert.equal(await Promise.all(seen), [1, 2, 3]);
  });

  test.run();
}

specify("one member", async () => Array(2).fill(await openSession()));

specify("two members", async () => {
  const opener = await openSession({ degree: 1 });
  return [await joinSession(opener.invite()), await joinSession(opener.invite()), opener];
});

specify("over NATS", async () => {
  const where = { nats: (await startNats()).url, name: "spec", leaseMs: 20_000 };
  const opener = await joinSession(where);
  return [await joinSession(apart(where)), await joinSession(apart(where)), opener];
});
