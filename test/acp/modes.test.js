import { test } from "uvu";
import * as assert from "uvu/assert";
import { stage } from "../support/floor-stage.js";

const TREE = "c-h h-x h-y c-z";
const shared = { mode: "shared" };
const ifAvailable = { ifAvailable: true };

test("a shared GRANT goes to all readers at once, and a node returns when all have", () => {
  const s = stage("c-h h-x h-y").ask("x y", shared).skip(2.5).run();
  s.shows(`
    h > y GRANT shared
    h > x GRANT shared
    y reads r #1
    x reads r #1`);
  s.release("x").run().shows("x > h RETURN");
  s.release("y").run().shows("y > h RETURN\nh > c RETURN").assertEmpty();
});

test("later readers join until a writer is registered, and then go after it", () => {
  const s = stage(TREE).ask("x", shared).skip();
  s.ask("y", shared).run().shows("y > h REQUEST read\nh > y GRANT shared\ny reads r #1");
  s.ask("z").skip().ask("h x", shared).run().tells("");
  s.release("x y").run().tells("z holds r #2");
  s.release("z").run().tells("h reads r #3\nx reads r #3");
});

test("readers join again when the writer gives up", () => {
  const s = stage(TREE).ask("x", shared).skip().ask("z").skip().ask("y", shared).run().tells("");
  s.release("z", { type: "cancel" }).run().tells("y reads r #1");
});

test("writers that keep coming do not starve a reader", () => {
  const s = stage(TREE).ask("x y").skip().ask("z", shared).skip();
  s.release("x", { again: true }).run().release("y", { again: true }).run();
  assert.is(s.served(), "y z");
});

test("a member is served in the order it asked", () => {
  const s = stage(TREE).ask("x x", shared).ask("x").ask("x", shared).run().tells("x reads r #1\nx reads r #1");
  s.release("x x").run().tells("x holds r #2");
  s.release("x").run().tells("x reads r #3");
});

test("only-if-available is refused by the holder, and leaves no demand", () => {
  const s = stage("c-x c-y").ask("x").skip().ask("y", ifAvailable).run(1.5);
  s.shows("y > c REQUEST\ny > c SEEK\nc > x SEEK").run().tells("y denied r unavailable");
  s.release("x").run().tells("").assertEmpty();
});

test("of several tries at a free resource, exactly one wins", () => {
  const s = stage(TREE).ask("x y z", ifAvailable).run();
  assert.is(s.eventsOf("grant").length, 1);
  assert.is(s.eventsOf("denied").length, 2);
});

test("a try takes a parked token, or a parked hold that is not in use", () => {
  stage(TREE, { parkMs: Infinity })
    .ask("x")
    .run()
    .release("x")
    .skip()
    .ask("z", ifAvailable)
    .run()
    .tells("z holds r #2");
  let busy = true;
  const s = stage(TREE, { parkMs: 0, inUse: () => busy })
    .ask("x", { parked: true })
    .skip();
  s.ask("z", ifAvailable).run().tells("x wanted r\nz denied r unavailable");
  busy = false;
  s.ask("y", ifAvailable).run(100).tells("").release("x", { lastFence: 1 }).run().tells("y holds r #2");
});

test("a shared try joins readers, unless a writer waits", () => {
  const s = stage(TREE).ask("x", shared).skip();
  s.ask("z", { ...shared, ...ifAvailable })
    .run()
    .tells("z reads r #1");
  s.ask("c")
    .skip()
    .ask("y", { ...shared, ...ifAvailable })
    .run()
    .tells("y denied r unavailable");
});

test("a try behind the member's own waiting request fails at once", () => {
  stage(TREE).ask("c x").skip().ask("x", ifAvailable).run().shows("x denied r unavailable");
});

test("a steal revokes the holder, waits for its answer, and goes before those who wait", () => {
  const s = stage(TREE).ask("x y").skip().ask("z", { steal: true }).run();
  s.shows(`
    z > c REQUEST steal
    c > h RECALL urgent
    h > x RECALL urgent
    x revoking r stolen`);
  s.release("x").run().tells("z holds r #2");
  s.release("z").run().tells("y holds r #3");
});

test("a steal revokes every reader, and is itself revoked by the next", () => {
  const s = stage(TREE).ask("x z", shared).skip().ask("y", { steal: true }).run();
  assert.equal(
    s
      .eventsOf("revoking")
      .map(({ at }) => at)
      .sort(),
    ["x", "z"],
  );
  s.skip().ask("y", { steal: true }).release("x z").run().tells("y holds r #2\ny revoking r stolen");
});

test("of two steals by one member, the later wins", () => {
  const s = stage(TREE).ask("x").skip().ask("y y", { steal: true }).skip().release("x").run();
  assert.is(s.eventsOf("revoking")[0].request, s.requestOf("y"));
});

test.run();
