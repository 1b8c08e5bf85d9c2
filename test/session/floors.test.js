// The protocol's own tests cover each mechanism. These show that each reaches the application, on both networks.
import { joinSession, openSession } from "coppice";
import { suite } from "uvu";
import * as assert from "uvu/assert";
import { fails } from "../support/errors.js";
import { startNats } from "../support/nats.js";
import { requireProgram } from "../support/programs.js";
import { exitWhenDone, forever, hold, isFree, rejection, until } from "./support.js";

requireProgram("nats-server", "the floors suite");

function specify(title, joinAll) {
  const test = suite(title);
  let chair;
  let ann;
  let bob;
  let queue;
  exitWhenDone(test);
  test.before(async () => {
    [chair, ann, bob] = await joinAll(["chair", "ann", "bob"]);
    chair.floors.setRole({ moderator: true });
    chair.floors.watch("mic", (latest) => {
      queue = latest;
    });
  });
  test.after.each(() => {
    for (const member of [ann, bob]) member.floors.setRole({});
    return until(() => queue.held.length + queue.pending.length === 0);
  });
  test.after(() => Promise.all([chair, ann, bob].map((member) => member.close())));

  const waiting = (count) => until(() => queue?.pending.length === count);

  /** A group's membership spreads in its own time, so this repeats until a message has arrived everywhere. */
  async function gather(group, members) {
    const heard = new Set();
    for (const member of members) member.floors.once("message", () => heard.add(member)).join(group);
    await until(() => chair.floors.send({ group }, "hello") ?? heard.size === members.length);
  }

  test("watchers and queries see the holder and the queue, and priority goes first", async () => {
    const order = [];
    const held = await hold(chair.floors, "mic");
    const turns = [
      ann.floors.request("mic", () => order.push("ann")),
      bob.floors.request("mic", { priority: 9 }, () => order.push("bob")),
    ];
    await waiting(2);
    assert.equal(queue.held, [{ id: chair.id, label: "chair", mode: "exclusive", fence: held.lock.fence }]);
    await until(async () => (await ann.floors.query("mic")).contended && (await bob.floors.query("mic")).contended);
    assert.equal(await ann.floors.query("mic"), {
      state: "exclusive",
      contended: true,
      controller: chair.id,
      holders: [{ id: chair.id, label: "chair" }],
    });
    assert.is(await ann.floors.request("mic", { ifAvailable: true }, (floor) => floor), null);
    assert.ok(await isFree(ann, "mic"));
    await Promise.all([held.release(), ...turns]);
    assert.equal(order, ["bob", "ann"]);
  });

  test("a turn ends at its cap, and a role's cap is not raised by the request", async () => {
    await fails(() => ann.floors.request("mic", { turnMs: 20 }, forever), "LOCK_LOST", /turn ran out/);
    ann.floors.setRole({ turnMs: 20 });
    await fails(() => ann.floors.request("mic", { turnMs: 1e9 }, forever), "LOCK_LOST", /turn ran out/);
  });

  test("a moderator denies and revokes, and nobody else may", async () => {
    const held = await hold(ann.floors, "mic");
    const denied = rejection(bob.floors.request("mic", forever));
    await waiting(1);
    await fails(() => bob.floors.revoke("mic"), "DENIED", /only a moderator/);
    chair.floors.deny("mic", bob.id);
    assert.is((await denied).code, "DENIED");
    chair.floors.revoke("mic", ann.id);
    await fails(() => held.done, "LOCK_LOST", /moderator revoked/);
    assert.ok(held.lock.signal.aborted);
    await fails(() => held.lock.command({ member: bob.id }, 1), "LOCK_LOST", /no longer held/);
  });

  test("a listener gets no floor, but still gets locks", async () => {
    assert.throws(() => ann.floors.setRole({ moderator: "false" }), /true or false/);
    assert.throws(() => ann.floors.setRole({ listner: true }), /no option "listner"/);
    ann.floors.setRole({ listener: true });
    await fails(() => ann.floors.request("mic", forever), "DENIED", /listener/);
    assert.ok(await isFree(ann, "mic"));
  });

  test("an admission hook consents, refuses, fails, or calls a vote", async () => {
    const ask = (admit) => ann.floors.setRole({ admit }) ?? ann.floors.request("mic", () => "spoke");
    assert.is(await ask(async ({ name }) => name === "mic"), "spoke");
    await fails(() => ask(() => false), "DENIED", /not admitted/);
    assert.is(await rejection(ask(() => Promise.reject("no answer"))), "no answer");
    await gather("jury", [chair, bob]);
    for (const member of [chair, bob]) member.floors.once("ballot", ({ from, vote }) => vote(from.label === "ann"));
    assert.is(await ask(() => ({ group: "jury", needed: 2, withinMs: 30_000 })), "spoke");
    await fails(() => ask(() => ({ group: "jury", needed: 2, withinMs: 20 })), "DENIED", /not admitted/);
  });

  test("commands reach a group in order, as the values that were sent", async () => {
    await gather("-cameras", [bob]);
    const got = [];
    bob.floors.on("command", (command) => got.push(command));
    const values = [new Map([["zoom", 2n]]), new Uint8Array(400_000).fill(7), undefined];
    const fence = await ann.floors.request("mic", (floor) => {
      for (const value of values) floor.command({ group: "-cameras" }, value);
      return floor.fence;
    });
    await until(() => got.length === 3);
    assert.equal(
      got.map(({ name, from, fence, value }) => [name, from.label, fence, value]),
      values.map((value) => ["mic", "ann", fence, value]),
    );
    await fails(() => ann.floors.send({ member: bob.id }, new Uint8Array(600_000)), "LIMIT", /bytes/);
    await fails(() => ann.floors.request("mic", { priority: 256 }, forever), "USAGE", /priority/);
  });

  test("ordered casts reach a group in one order, and a ttl keeps a cast near", async () => {
    const all = [chair, ann, bob];
    await gather("room", all);
    const got = all.map(() => []);
    for (const [at, member] of all.entries())
      member.floors.on("message", ({ value }) => value !== "hello" && got[at].push(value));
    for (let count = 0; count < 50; count++) {
      for (const member of all) member.floors.send({ group: "room" }, `${member.label} ${count}`, { ordered: true });
    }
    await until(() => got.every((values) => values.length === 150));
    assert.equal(got, [got[0], got[0], got[0]]);
    for (const values of got) values.length = 0;
    // The chair is the root, with the others below it.
    for (const ttl of [0, 1, 2]) ann.floors.send({ group: "room" }, ttl, { ttl });
    await until(() => got.every((values) => values.includes(2)));
    assert.equal(got, [[1, 2], [0, 1, 2], [2]]);
    await fails(() => ann.floors.send({ member: bob.id }, 1, { ordered: true }), "USAGE", /whole group/);
    await fails(() => ann.floors.send({ group: "room" }, 1, { ttl: -1 }), "USAGE", /ttl/);
    await fails(() => ann.floors.send({ group: "room" }, 1, { order: true }), "USAGE", /order/);
  });

  test("watchers and the admission hook see a request's duration, and a query names every reader", async () => {
    const asked = [];
    ann.floors.setRole({ admit: (request) => asked.push(request) > 0 });
    const held = [
      await hold(ann.floors, "mic", { mode: "shared", turnMs: 60_000 }),
      await hold(bob.floors, "mic", { mode: "shared" }),
    ];
    await until(() => queue.held.length === 2);
    assert.equal(asked, [{ name: "mic", mode: "shared", turnMs: 60_000 }]);
    assert.equal(Object.fromEntries(queue.held.map(({ label, turnMs }) => [label, turnMs])), {
      ann: 60_000,
      bob: undefined,
    });
    assert.equal((await ann.floors.query("mic")).holders.map(({ label }) => label).sort(), ["ann", "bob"]);
    await Promise.all(held.map(({ release }) => release()));
  });

  test("least-recently-served puts a member that has never spoken first", async () => {
    const members = await joinAll(["host", "often", "once", "never"], { policy: "least-recently-served" });
    const [host, often, once, never] = members;
    let pending = 0;
    host.floors.watch("mic", (latest) => {
      pending = latest.pending.length;
    });
    for (const member of [once, often, often]) await member.floors.request("mic", () => {});
    const held = await hold(host.floors, "mic");
    const order = [];
    const turns = [often, once, never].map((member) => member.floors.request("mic", () => order.push(member.label)));
    await until(() => pending === 3);
    await Promise.all([held.release(), ...turns]);
    assert.equal(order, ["never", "once", "often"]);
    await Promise.all(members.map((member) => member.close()));
  });

  test("a floor is handed off, and its fences go on rising", async () => {
    const before = await ann.floors.request("mic", ({ fence }) => fence);
    const announced = new Promise((resolve) => ann.floors.once("controller", resolve));
    chair.floors.handOff("mic", bob.id);
    assert.equal(await announced, { name: "mic", member: { id: bob.id, label: "bob" } });
    assert.ok((await ann.floors.request("mic", ({ fence }) => fence)) > before);
    assert.is((await ann.floors.query("mic")).controller, bob.id);
  });

  test.run();
}

specify("embedded", async ([label, ...rest], options) => {
  const opener = await openSession({ label, ...options });
  return [opener, ...(await Promise.all(rest.map((label) => joinSession(opener.invite(), { label }))))];
});

specify("over NATS", async (labels, options) => {
  const { url } = await startNats();
  const members = [];
  for (const label of labels)
    members.push(await joinSession({ nats: url, name: "talks", label, leaseMs: 20_000, ...options }));
  return members;
});
