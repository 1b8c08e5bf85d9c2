// What a member's own thread does about leases over NATS: pauses, fake timers, floods and exits.
import { once } from "node:events";
import { mock } from "node:test";
import { joinSession } from "coppice";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { fails } from "../support/errors.js";
import { startNats } from "../support/nats.js";
import { requireProgram } from "../support/programs.js";
import { apart, child, exitWhenDone, hold, isFree, rejection, sideBySide, until } from "./support.js";

requireProgram("nats-server", "the holders suite");
const server = await startNats();
/** With this lease, a test that had to wait one out would fail. */
const LONG = 600_000;
const SHORT = 1200;
let sessions = 0;
const session = (leaseMs) => ({ nats: server.url, name: `session-${++sessions}`, leaseMs });
const waitingTest = sideBySide(test);
exitWhenDone(test);

for (const how of ["lead", "lock"]) {
  waitingTest(`a signal that was taken before a pause has fired by the first look after it: ${how}`, async () => {
    const where = session(SHORT);
    const other = await joinSession(where);
    const victim = await child().join(where);
    const woken = victim.call("doze", how, "a", null, 1000);
    await once(victim, "blocked");
    victim.runner.kill("SIGSTOP");
    await (how === "lead" ? other.lead("a", () => {}) : other.locks.request("a", () => {}));
    victim.runner.kill("SIGCONT");
    assert.is((await woken).code, "LOCK_LOST");
    await Promise.all([victim.close(), other.close()]);
  });
}

waitingTest("a member that lost its term leads again only once the old task has ended", async () => {
  const where = session(SHORT);
  const other = await joinSession(where);
  const victim = await child().join(where);
  const terms = victim.call("standTwice", "a");
  await once(victim, "leading");
  victim.runner.kill("SIGSTOP");
  await other.lead("a", () => {});
  victim.runner.kill("SIGCONT");
  assert.equal(await terms, ["LOCK_LOST", "first ended", "second began"]);
  await Promise.all([victim.close(), other.close()]);
});

test("a candidate that waits for its member's earlier term can be withdrawn, and ends with the member", async () => {
  const member = await joinSession(session(LONG));
  member.lead("a", () => new Promise(() => {}));
  await until(() => member.leader("a"));
  const signal = AbortSignal.timeout(10);
  assert.is((await rejection(member.lead("a", assert.unreachable, { signal }))).name, "TimeoutError");
  const last = member.lead("a", assert.unreachable);
  await member.close({ graceMs: 0 });
  await fails(() => last, "CLOSED", /closed/);
});

test("fake timers neither end a lease nor hold up a grant", async () => {
  const member = await joinSession(session(LONG));
  const held = await hold(member.locks, "a");
  mock.timers.enable();
  mock.method(performance, "now", () => 1e9);
  mock.method(process.hrtime, "bigint", () => 10n ** 18n);
  try {
    mock.timers.tick(2 * LONG);
    assert.not(held.lock.signal.aborted || (await isFree(member, "a")));
    for (let count = 0; count < 5000; count++) await member.locks.request("b", () => {});
  } finally {
    mock.reset();
  }
  await held.release();
  await member.close();
});

test("a flood of requests reaches the session a batch at a time, and blocked ones hold up no others", async () => {
  const where = session();
  const [controller, member] = [await joinSession(apart(where)), await joinSession(where)];
  const count = 5000;
  const blockers = await Promise.all(Array.from({ length: 600 }, (_, at) => hold(controller.locks, `busy ${at}`)));
  const blocked = blockers.map(({ lock }) => member.locks.request(lock.name, () => {}));
  const order = [];
  const flood = Array.from({ length: count }, (_, at) => member.locks.request(`row ${at}`, () => order.push(at)));
  const [own, seen] = await Promise.all([member.locks.query(), controller.locks.query()]);
  assert.ok(seen.pending.length < count / 2 && own.pending.length + order.length > count / 2);
  await Promise.all(flood);
  assert.is(order.length, count);
  await Promise.all([...blockers.map((held) => held.release()), ...blocked]);
  await Promise.all([member.close(), controller.close()]);
});

test("a process that exits without closing leaves as if closed, unless it holds a lock", async () => {
  const where = session(LONG);
  for (const _ of ["the opener", "its successor"]) {
    const job = await child().join(where);
    await job.call("touch", "a");
    job.call("exit");
    await job.exited;
  }
  const member = await joinSession(where);
  const holder = await child().join(where);
  await holder.call("hold", "a");
  holder.call("exit");
  await holder.exited;
  const late = member.locks.request("a", { signal: AbortSignal.timeout(300) }, assert.unreachable);
  assert.is((await rejection(late)).name, "TimeoutError");
  await member.close();
});

test.run();
