import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { stage } from "../support/floor-stage.js";

const TREE = "c-h h-x h-y c-k k-z";
const resource = "r";
const payload = Uint8Array.of(7);

function withGroups(options) {
  return stage(TREE, options)
    .tell("x z", { type: "join", group: "g" })
    .tell("x y", { type: "join", group: "o" })
    .skip();
}

test("a multicast crosses only links that lead to members, and groups overlap", () => {
  const s = withGroups()
    .tell("y", { type: "cast", to: { group: "g" }, payload })
    .run();
  s.shows(`
    y > h DATA
    h > x DATA
    h > c DATA
    x cast
    c > k DATA
    k > z DATA
    z cast`);
  s.tell("y", { type: "cast", to: { group: "o" }, payload })
    .run()
    .shows("y > h DATA\ny cast\nh > x DATA\nx cast");
});

test("a subcast reaches the members under one node", () => {
  const s = withGroups();
  s.tell("x", { type: "cast", to: { group: "g", under: s.id("k") }, payload })
    .run()
    .tells("z cast");
  s.tell("x", { type: "cast", to: { group: "o", under: s.id("c") }, payload })
    .run()
    .tells("x cast\ny cast");
});

test("an anycast reaches the nearest member, and the next when that one quits", () => {
  const cast = { type: "cast", to: { group: "g", nearest: true }, payload };
  const s = withGroups().tell("k", cast).run().tells("z cast");
  s.tell("z", { type: "quit", group: "g" }).skip().tell("k", cast).run().tells("x cast");
});

test("after any joins and quits, an anycast takes the fewest links", () => {
  const edges = "a-b a-c a-d b-e b-f e-g d-h";
  const name = fc.constantFrom(..."abcdefgh");
  const linksBetween = (from, to) => {
    const s = stage(edges);
    return s.tell(from, { type: "cast", to: { member: s.id(to) }, payload }).run().lines.length - 1;
  };
  fc.assert(
    fc.property(fc.array(fc.tuple(name, fc.boolean()), { minLength: 12, maxLength: 30 }), name, (moves, sender) => {
      const s = stage(edges);
      for (const [who, joins] of moves) s.tell(who, { type: joins ? "join" : "quit", group: "g" }).run(0.7);
      const members = [...new Map(moves)].filter(([, joined]) => joined).map(([who]) => who);
      s.skip()
        .tell(sender, { type: "cast", to: { group: "g", nearest: true }, payload })
        .run();
      const nearest = Math.min(...members.map((member) => linksBetween(sender, member)));
      assert.is(s.lines.length, members.length > 0 ? nearest + 1 : 0);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test("a group that all have quit leaves nothing", () => {
  const s = withGroups().tell("x y z", { type: "quit", group: "g" }).tell("x y", { type: "quit", group: "o" }).run();
  for (const name of s.names) assert.is(s.state(name).groups.size, 0);
});

test("a post with no TTL left, or for an unknown member, is dropped and counted", () => {
  const s = stage(TREE)
    .tell("x", { type: "cast", to: { member: 99 }, payload })
    .run()
    .shows("");
  const post = {
    type: "post",
    spread: "member",
    origin: 2,
    target: s.id("z"),
    group: "",
    body: { type: "data", payload },
  };
  s.forge("x", "h", { ...post, ttl: 1 });
  s.run().shows("h > c DATA");
  assert.equal([s.state("x").dropped, s.state("c").dropped], [{ target: 1 }, { ttl: 1 }]);
});

test("commands arrive in (fence, sequence) order, even over a slow link", () => {
  const s = withGroups({ delay: (from, to) => (from + to === "ck" ? 50 : 1) })
    .ask("y c")
    .skip();
  const command = (name) =>
    s.tell(name, { type: "command", resource, request: s.requestOf(name), to: { group: "g" }, payload });
  command("y").run().shows("y refused r");
  command("c").release("c").run(5);
  command("y");
  command("y").run();
  for (const target of "xz") {
    const got = s.eventsOf("command").filter(({ at }) => at === target);
    assert.equal(
      got.map(({ fence, sequence }) => `${fence}.${sequence}`),
      ["1.1", "2.1", "2.2"],
    );
  }
  const body = { type: "command", resource, fence: 1, sequence: 2, payload };
  s.skip().forge("k", "z", {
    type: "post",
    spread: "member",
    origin: 0,
    target: s.id("z"),
    group: "",
    ttl: 1,
    body,
  });
  s.shows("z missed");
});

function views(s) {
  const names = (claims) => claims.map(({ member }) => s.names[member]).join("");
  const seen = s.eventsOf("update").map(({ at, held, pending }) => `${at}: ${names(held)}|${names(pending)}`);
  s.skip();
  return seen;
}

test("a watcher hears the state at once, then each change, and nobody else does", () => {
  const s = stage(TREE).ask("x").skip().tell("h", { type: "watch", resource }).run();
  assert.equal(views(s), ["h: x|"]);
  s.ask("y").run().release("x").run();
  assert.equal(
    s.lines.filter((line) => line.endsWith("STANDING")),
    ["y > h STANDING", "x > h STANDING", "y > h STANDING"],
  );
  assert.equal(views(s), ["h: x|y", "h: |y", "h: y|"]);
  s.tell("h", { type: "unwatch", resource }).skip().release("y").run().shows("y > h RETURN\nh > c RETURN");
});

test("a watcher of a free resource hears that it is free", () => {
  assert.equal(views(stage(TREE).tell("x", { type: "watch", resource }).run()), ["x: |"]);
});

test("a hop that has lent the token answers a query without the controller", () => {
  const s = stage(TREE).ask("x").skip().tell("y", { type: "query", resource, query: 5 }).run();
  const { query, answeredBy, controller, state } = s.eventsOf("answer")[0];
  assert.equal([query, answeredBy, controller, state], [5, s.id("h"), s.id("c"), "exclusive"]);
  s.shows("y > h SEEK\nh > x INQUIRY\nx > h ANSWER\nh > y ANSWER\ny answer").release("x").skip();
  s.tell("y", { type: "query", resource, query: 6 }).run();
  assert.equal([s.eventsOf("answer")[0].answeredBy, s.eventsOf("answer")[0].state], [s.id("c"), "free"]);
});

test("groups and watchers follow the tree when it changes", () => {
  const authority = { epoch: 1, until: Infinity, fenceStart: 0, fenceCeiling: 1e9 };
  const s = withGroups({ live: true }).tell("c", { type: "authority", authority });
  s.tell("z", { type: "watch", resource }).ask("y").skip();
  s.setTree("c-x x-y y-z c-h c-k")
    .skip()
    .tell("c", { type: "cast", to: { group: "g" }, payload })
    .run();
  s.tells("x cast\nz cast").release("y").run();
  assert.equal(views(s), ["z: |"]);
  s.assertEmpty();
});

test.run();
