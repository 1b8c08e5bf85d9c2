import { acpOnTree } from "coppice";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { fails } from "../support/errors.js";
import { stage } from "../support/floor-stage.js";

const TREE = "c-h h-x h-y c-z";
const resource = "r";
const leased = { leaseMs: 1000, drift: 0, fenceRange: 100, faults: {} };

function authority(fields) {
  return { type: "authority", authority: { epoch: 1, until: Infinity, fenceStart: 0, fenceCeiling: 1e6, ...fields } };
}

function session(fields, options) {
  return stage(TREE, { ...leased, ...options })
    .tell("c", authority(fields))
    .skip(100);
}

test("a lease counts from the request, not from its receipt, and gives up the drift margin", () => {
  const delay = (from) => (from === "c" ? 300 : 10);
  const [exact, drifting] = [0, 0.1].map((drift) => stage("c-x", { leaseMs: 1000, drift, delay }).ask("x").run(320));
  assert.is(exact.eventsOf("grant")[0].deadline, 1000);
  assert.is(Math.round(drifting.eventsOf("grant")[0].deadline), Math.round((1000 * 0.9) / 1.1));
});

test("a token that arrives after its deadline is not used", () => {
  const late = [2000];
  const delay = (from) => (from === "c" ? (late.pop() ?? 1) : 1);
  const s = stage("c-x", { leaseMs: 1000, delay }).ask("x").run(2100);
  assert.ok(s.eventsOf("grant")[0].deadline > 2100);
});

test("holders renew at half time, and the extension descends from the controller", () => {
  const s = stage("c-h h-x", { leaseMs: 1000, drift: 0 }).ask("x").skip(490).run(30);
  s.shows(`
    h > c RENEW
    x > h RENEW
    c > h EXTEND
    h > x EXTEND
    x extended r`);
  s.run(60_000).tells("");
});

test("no deadline outlasts the controller's authority, and an expired lease never revives", () => {
  const s = session();
  s.tell("c", authority({ until: s.network.clockOf(s.id("c")) + 600 }))
    .ask("x")
    .run(50);
  assert.ok(s.network.timeAt(s.id("x"), s.eventsOf("grant")[0].deadline) <= 700);
  s.skip(0).run(600).tells("x lost r expired");
  s.ask("y").run(100).tells("").tell("c", authority()).run(100).tells("y holds r #101");
});

test("a silent holder is probed, but reclaimed only when its lease has run out, above all its fences", () => {
  const s = stage("c-x c-y", leased).ask("x").skip(10).ask("y").skip(10);
  s.network.pause(s.id("x"));
  s.run(970).shows("c > x PROBE\nc suspect").run(100).tells("y holds r #101");
  s.network.resume(s.id("x"));
  s.ask("c").run(10).tells("x lost r expired");
  assert.ok(s.state("c").dropped.stale > 0);
});

test("a late RETURN does not end the borrower's next loan", () => {
  const s = stage("c-x c-y", leased).ask("x").skip(10);
  const { epoch, round, step } = s.state("x").entries.get(resource).loan;
  s.release("x", { again: true }).skip(10).ask("y").skip(10);
  s.forge("x", "c", {
    type: "return",
    resource,
    epoch,
    round,
    step,
    fence: 1,
    modes: 0,
    priority: 0,
    clock: 0,
  });
  s.run(10).tells("");
});

test("a GRANT that comes twice is one token", () => {
  let grant;
  const delay = (_from, _to, message) => {
    if (message?.type === "grant") grant ??= message;
    return 1;
  };
  const s = stage("c-x c-y", { ...leased, delay })
    .ask("x")
    .skip(10)
    .ask("y")
    .release("x")
    .skip(10)
    .ask("x")
    .skip(10);
  s.forge("c", "x", grant);
  s.run(10).shows("");
});

test("a request that waits for many leases still gets a whole one", () => {
  const s = stage(TREE, { leaseMs: 1000, drift: 0.05 }).ask("z").skip(10).ask("x").skip(100_000).release("z").run(10);
  const [{ deadline, time }] = s.eventsOf("grant");
  assert.ok(deadline - time > 500);
});

test("on a deep path, where drift eats most of a lease, every node is still served in turn and loses nothing", () => {
  const edges = Array.from({ length: 40 }, (_, at) => `n${at}-n${at + 1}`).join(" ");
  const s = stage(edges, { leaseMs: 900, drift: 0.01, holdMs: 60 });
  s.skip(10).ask(s.names.join(" ")).run(6000);
  assert.equal([s.eventsOf("grant").length, s.eventsOf("lost").length], [41, 0]);
});

test("a request that no lease can reach is denied, with all who wait behind it, and nearer ones are served", () => {
  const s = stage("c-a a-b b-x x-y", { leaseMs: 100, drift: 0.1, holdMs: 1, delay: (from) => (from === "b" ? 80 : 1) });
  s.ask("a x y").run();
  const outcomes = s.events.filter(({ type }) => type === "grant" || type === "denied");
  assert.equal(outcomes.map(({ at, reason }) => `${at} ${reason ?? "served"}`).sort(), [
    "a served",
    "x lease",
    "y lease",
  ]);
  s.assertEmpty();
});

test("a tree so deep that drift leaves nothing of a lease is refused", async () => {
  await fails(() => acpOnTree("path:100", { leaseMs: 1000, drift: 0.1 }), "USAGE", /99 hops .* raise leaseMs/);
  await acpOnTree("path:100", { leaseMs: 1000 });
});

test("a revoked holder that never answers is waited out", () => {
  const s = stage(TREE, leased).ask("x").skip(10).ask("z", { steal: true }).run(1100);
  s.tells("x revoking r stolen\nx lost r expired\nz holds r #2");
});

test("a try that nobody can answer fails after two leases", () => {
  const s = session();
  s.network.crash(s.id("c"));
  s.ask("x", { ifAvailable: true }).run(1990).tells("").run(20).tells("x denied r unavailable");
});

test("repair reasserts demand, and makes no token", () => {
  const s = session({}, { leaseMs: Infinity, live: true }).ask("z").skip(10).ask("x y").skip(10);
  s.network.crash(s.id("h"));
  s.setTree("c-z z-x x-y").run(3000).tells("");
  s.release("z").run(10).tells("x holds r #2").release("x").run(10).tells("y holds r #3");
});

test("a member that leaves ends its own requests, and goes on as a hop", () => {
  const s = session({}, { leaseMs: Infinity, live: true }).ask("x").skip(10).ask("h y").skip(10);
  s.tell("h x", { type: "leave" }).run().tells("h denied r left\nx lost r left\ny holds r #2");
  s.release("y").run().assertEmpty();
});

test("fences stay under the ceiling, which the controller asks to have raised", () => {
  const s = session({ fenceStart: 500, fenceCeiling: 502 }, { holdMs: 1 }).ask("x y z").run(100);
  s.tells("c fences-low\nz holds r #501\nx holds r #502", /extended/);
  s.tell("c", authority({ fenceCeiling: 9000 }))
    .run(100)
    .tells("y holds r #503");
});

test("requests are refused once fences would pass 2^53 - 1", () => {
  const last = Number.MAX_SAFE_INTEGER;
  const s = session({ fenceStart: last - 1, fenceCeiling: last }, { holdMs: 1 })
    .ask("x z")
    .run(100);
  s.tells(`z holds r #${last}\nx denied r limit`);
});

test("control that was handed off falls back when its controller dies", () => {
  const s = session().tell("z", { type: "role", role: { moderator: true } });
  s.tell("z", { type: "hand-off", resource, member: s.id("y") })
    .skip(3000)
    .ask("x")
    .run(3000);
  const [before] = s.eventsOf("grant");
  s.skip(0).network.crash(s.id("y"));
  s.ask("z").run(4000);
  assert.ok(s.eventsOf("lost")[0].time <= s.eventsOf("grant")[0].time && s.eventsOf("grant")[0].fence > before.fence);
});

test("on a fixed tree, a controller that restarts waits out its old leases, and issues higher fences", () => {
  const s = stage(TREE, leased).ask("x").skip(10).ask("z").skip(10);
  s.network.restart(s.id("c"));
  s.run(1100).tells(`x lost r expired\nz holds r #${2 ** 40 + 1}`);
});

test.run();
