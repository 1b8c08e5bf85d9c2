import { test } from "uvu";
import * as assert from "uvu/assert";
import { stage } from "../support/floor-stage.js";

const FORK = "c-h h-x h-y";
const STAR = "c-a c-b c-d c-e";

test("a lone request costs a REQUEST, a GRANT and a RETURN on each link, and leaves nothing", () => {
  const s = stage(FORK).ask("x").run();
  s.shows(`
    x > h REQUEST
    h > c REQUEST
    c > h GRANT
    h > x GRANT
    x holds r #1`);
  s.release("x")
    .run()
    .shows(`
    x > h RETURN
    h > c RETURN`);
  s.assertEmpty();
});

test("the controller grants at once only while it has the token, though its queue is empty either way", () => {
  const s = stage(FORK).ask("c").run().shows("c holds r #1");
  s.release("c").ask("x").skip().ask("c").run().shows("");
  s.release("x").run().tells("c holds r #3");
});

test("a hop absorbs later requests, and serves them all in one visit", () => {
  stage(FORK, { holdMs: 1 })
    .ask("x y")
    .run()
    .shows(`
    x > h REQUEST
    y > h REQUEST
    h > c REQUEST
    c > h GRANT
    h > x GRANT
    x holds r #1
    x > h RETURN
    h > y GRANT
    y holds r #2
    y > h RETURN
    h > c RETURN`);
});

test("RETURN stands for the next REQUEST", () => {
  stage("c-x")
    .ask("x")
    .skip()
    .release("x", { again: true })
    .run()
    .shows(`
    x > c RETURN more
    c > x GRANT
    x holds r #2`);
});

test("a request that the cursor has passed waits for the next pass, and one ahead of it does not", () => {
  const s = stage(STAR).ask("b").skip().ask("a e").skip();
  s.release("b").run().tells("e holds r #2");
  s.release("e").run().tells("a holds r #3");
});

test("a busy subtree cannot keep the token from the rest", () => {
  const s = stage("c-h h-x h-y c-z").ask("x y").run().ask("z").run();
  for (const holder of "xyzxy") s.release(holder, { again: true }).run();
  assert.is(s.served(), "x y z x y z");
});

test("the paper's example: 11 and 12 merge at 1, and the request routes by prefix to 101", () => {
  const tree = "1-10 1-11 1-12 10-100 10-101";
  const s = stage(tree, { controller: "101" }).ask("12 100 11").run();
  s.shows(`
    12 > 1 REQUEST
    100 > 10 REQUEST
    11 > 1 REQUEST
    1 > 10 REQUEST
    10 > 101 REQUEST
    101 > 10 GRANT
    10 > 1 GRANT
    1 > 11 GRANT
    11 holds r #1`);
  const slow = (from) => (from === "12" || from.length === 1 || from === "10" || from === "101" ? 1 : 10);
  assert.is(stage(tree, { controller: "101", delay: slow }).ask("12 100 11").run().served(), "12");
});

test("the window gathers requests before the first goes up", () => {
  const s = stage(FORK, { windowMs: 10 }).ask("x").run(5).shows("");
  s.run(10).shows("x > h REQUEST");
  s.ask("h").run(5).shows("");
  s.run(2).shows("h > c REQUEST\nc > h GRANT");
});

test("k entries a visit cost one round trip, and no more than k go before a waiter", () => {
  const s = stage("c-a c-b", { entriesPerVisit: 3 }).ask("a b").skip();
  s.release("a", { again: true }).release("a", { again: true }).run().shows("a holds r #2\na holds r #3");
  s.release("a", { again: true }).run().tells("b holds r #4");
});

test("a cancel goes up only as far as nobody else waits", () => {
  const s = stage(FORK).ask("c x y").skip();
  s.release("x", { type: "cancel" }).run().shows("x > h REQUEST none");
  s.release("y", { type: "cancel" }).run().shows("y > h REQUEST none\nh > c REQUEST none");
  s.release("c").run().shows("").assertEmpty();
});

test("a token that crosses a cancel comes straight back", () => {
  const s = stage("c-x").ask("x").skip(1.5).release("x", { type: "cancel" }).run();
  s.shows("x > c REQUEST none\nx > c RETURN").assertEmpty();
});

test("an idle token stays with its last user until it is recalled", () => {
  const s = stage(FORK, { parkMs: Infinity }).ask("x").skip();
  s.release("x").ask("x").release("x").run().shows("x holds r #2");
  s.ask("y")
    .run()
    .shows(`
    y > h REQUEST
    h > x RECALL
    x > h RETURN
    h > y GRANT
    y holds r #3`);
});

test("a parked token goes home in the end", () => {
  const s = stage(FORK, { parkMs: 50 }).ask("x").skip();
  s.release("x").run(49).shows("").run().shows("x > h RETURN\nh > c RETURN").assertEmpty();
});

test("a parked hold owns a range of fences, hears when it is wanted, and gives back those unused", () => {
  const s = stage(FORK, { parkMs: 0, fenceRange: 100 }).ask("x", { parked: true }).run();
  const [{ fence, lastFence, wanted }] = s.eventsOf("grant");
  assert.equal([fence, lastFence, wanted], [1, 100, false]);
  s.skip().ask("c y", { parked: true }).run().tells("x wanted r");
  s.release("x", { lastFence: 40 }).run();
  assert.equal([s.eventsOf("grant")[0].fence, s.eventsOf("grant")[0].wanted], [41, true]);
  s.skip().release("y").run().tells("c holds r #101");
});

test("a token whose range is spent fetches another, and the pass goes on where it stopped", () => {
  const s = stage("c-h h-a h-b h-d", { fenceRange: 2 }).ask("a b d").run();
  for (const holder of "abdab") s.release(holder, { again: true }).run();
  assert.equal(
    s.eventsOf("grant").map(({ at, fence }) => at + fence),
    ["a1", "b2", "d3", "a4", "b5", "d6"],
  );
});

function orderUnder(policy, prepare = () => {}) {
  const s = stage(STAR, { policy });
  prepare(s);
  s.ask("c").skip();
  for (const name of "ebda") s.ask(name).skip();
  s.release("c");
  for (let turn = 0; turn < 4; turn++) s.release(s.run().eventsOf("grant").at(-1).at);
  return s.served();
}

test("queue policies order a pass", () => {
  const useTwo = (s) => s.ask("b").run().release("b").ask("e").run().release("e").run();
  assert.is(orderUnder("cursor"), "a b d e");
  assert.is(orderUnder("fifo", useTwo), "e b d a");
  assert.is(orderUnder("least-recently-served", useTwo), "d a b e");
  assert.is(
    orderUnder((first, second) => second.id - first.id),
    "e d b a",
  );
});

test("priority crosses hops, but wins only once a pass", () => {
  const s = stage("c-a c-h h-x h-y").ask("c a x").skip().ask("y", { priority: 9 }).run();
  s.shows("y > h REQUEST\nh > c REQUEST").release("c").run();
  for (const holder of "yxay") s.release(holder, { again: true }).run();
  assert.is(s.served(), "y x a y x");
});

test("resources are independent, and each has its own controller", () => {
  const s = stage("a-b b-c", { controllers: { camera: "c", ["__proto__"]: "b" } });
  s.ask("b", { resource: "camera" }).ask("b", { resource: "voice" }).ask("b", { resource: "__proto__" }).run();
  s.shows(`
    b > c REQUEST
    b > a REQUEST
    b holds __proto__ #1
    c > b GRANT
    a > b GRANT
    b holds camera #1
    b holds voice #1`);
});

test("full tables deny the request that does not fit", () => {
  const s = stage(FORK, { maxResources: 1, maxPending: 2 }).ask("c").skip();
  s.ask("x", { resource: "other" })
    .run()
    .shows(`
    x > h REQUEST
    h > c REQUEST
    c > h FULL
    h > x FULL
    x denied other limit`);
  s.ask("c", { resource: "other" }).ask("c c").run().shows("c denied other limit\nc denied r limit");
  s.release("c").release("c").run().assertEmpty();
});

test.run();
