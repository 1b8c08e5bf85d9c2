import { acpOnTree, createNetwork } from "coppice";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { acpConfig } from "#internal/protocols/acp/config";
import { fails } from "../support/errors.js";
import { stage } from "../support/floor-stage.js";

const TREE = "c-h h-x h-y c-z";
const resource = "r";

function moderated(options) {
  return stage(TREE, options).tell("z", { type: "role", role: { moderator: true } });
}

test("the least of the session's, the role's and the request's caps ends a turn", () => {
  const s = stage(TREE, { turnMs: 300 }).tell("y", { type: "role", role: { turnMs: 200 } });
  s.ask("x", { resource: "a" }).ask("y", { resource: "b" }).ask("y", { resource: "d", turnMs: 100 }).run();
  const began = s.eventsOf("grant")[0].time;
  assert.equal(
    s.eventsOf("revoking").map((event) => `${event.resource} ${event.reason} ${Math.round(event.time - began)}`),
    ["d turn 100", "b turn 200", "a turn 300"],
  );
});

test("a moderator revokes the holder, wherever it is", () => {
  const s = moderated().ask("x y").skip();
  s.tell("z", { type: "revoke", resource, member: s.id("y") })
    .run()
    .tells("");
  s.tell("z", { type: "revoke", resource })
    .run()
    .shows(`
    z > c SEEK
    c > h SEEK
    h > x SEEK
    x revoking r moderator`);
  s.release("x").run().tells("y holds r #2");
});

test("a moderator denies one member of an aggregated request", () => {
  const s = moderated().ask("c x y").skip();
  s.tell("z", { type: "deny", resource, member: s.id("x") })
    .run()
    .tells("x denied r moderator");
  s.release("c").run().tells("y holds r #2");
});

test("nobody else may deny, revoke or hand off", () => {
  const s = moderated().ask("x").skip();
  for (const type of ["deny", "revoke", "hand-off"])
    s.tell("y", { type, resource, member: 0 }).run().shows("y refused r");
});

test("a listener gets no floor, but still takes locks", () => {
  const s = stage(TREE, { parkMs: 0 }).tell("x", { type: "role", role: { listener: true } });
  s.ask("x").run().shows("x denied r role").ask("x", { parked: true }).run().tells("x holds r #1");
});

test("a role's priority applies to its requests", () => {
  const s = stage(TREE).tell("y", { type: "role", role: { priority: 3 } });
  assert.is(s.ask("c x y").skip().release("c").run().served(), "y");
});

function screened() {
  const s = stage(TREE).tell("x", { type: "role", role: { screened: true } });
  s.tell("y z", { type: "join", group: "panel" }).skip().ask("x").run().shows("x admission r");
  return [s, { resource, request: s.requestOf("x") }];
}

test("a screened request sends nothing until it is admitted", () => {
  for (const [verdict, outcome] of [
    [true, "x holds r #1"],
    [false, "x denied r admission"],
  ]) {
    const [s, key] = screened();
    s.tell("x", { type: "decide", ...key, verdict })
      .run()
      .tells(outcome);
  }
});

test("a request put to a vote needs enough distinct voters, in time", () => {
  for (const [voters, outcome] of [
    ["y z", "x holds r #1"],
    ["y y", "x denied r admission"],
  ]) {
    const [s, key] = screened();
    s.tell("x", { type: "decide", ...key, verdict: { group: "panel", needed: 2, withinMs: 100 } });
    s.run(10).tells("y ballot r\nz ballot r");
    s.tell(voters, { type: "vote", ...key, member: s.id("x"), inFavour: true })
      .run()
      .tells(outcome);
  }
});

test("enough votes against deny a request at once", () => {
  const [s, key] = screened();
  s.tell("x", { type: "decide", ...key, verdict: { group: "panel", needed: 2, against: 1, withinMs: 1000 } }).skip(10);
  s.tell("z", { type: "vote", ...key, member: s.id("x"), inFavour: false })
    .run(10)
    .tells("x denied r admission");
});

test("hand-off waits for the token, passes the queue, and is announced to all", () => {
  const s = moderated().ask("x").skip().ask("h c").skip();
  s.tell("z", { type: "hand-off", resource, member: s.id("y") })
    .run()
    .tells("");
  s.release("x").run();
  assert.equal(
    s
      .eventsOf("controller")
      .map(({ at, member }) => at + s.names[member])
      .sort(),
    ["cy", "hy", "xy", "yy", "zy"],
  );
  const [first] = s.eventsOf("grant");
  assert.ok(first.fence > 1);
  s.skip()
    .release(first.at)
    .run()
    .release(first.at === "h" ? "c" : "h")
    .skip();
  s.ask("x").run();
  assert.equal(s.lines.slice(0, 4), ["x > h REQUEST", "h > y REQUEST", "y > h GRANT", "h > x GRANT"]);
});

test("control can move on and come home, and fences rise throughout", () => {
  const s = moderated({ holdMs: 1, fenceRange: 4 });
  for (const name of "yxzcy") {
    s.ask("x y z h c x y")
      .tell("z", { type: "hand-off", resource, member: s.id(name) })
      .ask("h c")
      .run();
    s.tell("h", { type: "query", resource, query: 1 }).run();
    assert.is(s.eventsOf("answer").at(-1).answeredBy, s.id(name));
  }
  const fences = s.eventsOf("grant").map(({ fence }) => fence);
  assert.is(fences.length, 45);
  assert.ok(fences.every((fence, at) => at === 0 || fence > fences[at - 1]));
  s.tell("z", { type: "hand-off", resource, member: s.id("c") })
    .run()
    .assertEmpty();
});

test("bad settings and inputs are refused by name", async () => {
  await fails(() => acpConfig({ policy: "lifo" }), "USAGE", /no queue policy "lifo".*fifo/);
  await fails(() => acpConfig({ leaseMs: Number.NaN }), "USAGE", /leaseMs must be more than 0/);
  await fails(() => stage(TREE).ask("x", { resource: "-r" }).run(), "ACTOR_FAILED", /begin with "-"/);
  await fails(() => stage(TREE).ask("x", { priority: 256 }).run(), "ACTOR_FAILED", /priority must be/);
  const request = { type: "request", resource, request: 1 };
  for (const [input, problem] of [
    [{ ...request, request: 2, mode: "read" }, /mode must be/],
    [{ ...request, request: 2, turnMs: Number.NaN }, /turnMs must be/],
    [{ ...request, request: 2, parked: true }, /needs parkMs/],
    [request, /still open/],
    [{ type: "cast", to: "g" }, /an audience is/],
  ]) {
    await fails(() => stage(TREE).tell("x", request).tell("x", input).run(), "ACTOR_FAILED", problem);
  }
  await fails(() => acpOnTree("path:4", { lease: 5 }), "USAGE", /no option "lease"/);
  const { actor, config } = await acpOnTree("path:4");
  await fails(() => createNetwork(actor, { graph: "path:4" }), "ACTOR_FAILED", /needs the config/);
  await fails(
    async () => (await createNetwork(actor, { graph: "path:5", config })).run(),
    "ACTOR_FAILED",
    /smaller tree/,
  );
});

test.run();
