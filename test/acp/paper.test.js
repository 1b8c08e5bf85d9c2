// Statements of Dommel and Garcia-Luna-Aceves about order, scope, duration, holders and fairness, one test each.
import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { stage } from "../support/floor-stage.js";

const TREE = "c-h h-x h-y c-k k-z k-w";
const NAMES = [..."chxykzw"];
const resource = "r";
const name = fc.constantFrom(...NAMES);
const check = (property) => fc.assert(property, { seed: 1, numRuns: 300 });

const room = (options) => stage(TREE, options).tell(NAMES.join(" "), { type: "join", group: "g" }).skip();
const say = (s, who, value, options) =>
  s.tell(who, { type: "cast", to: { group: "g" }, payload: Uint8Array.of(value), ...options });
const heardBy = (s, who) => s.eventsOf("cast").flatMap(({ at, payload }) => (at === who ? [payload[0]] : []));

test("§2: CPs implement total ordering, which plain casts do not", () => {
  const orders = (options) => {
    const s = say(say(room(), "x", 1, options), "z", 3, options).run();
    return new Set(NAMES.map((who) => heardBy(s, who).join()));
  };
  assert.is(orders({}).size, 2);
  assert.equal([...orders({ ordered: true })], ["1,3"]);
});

/** Runs casts and repairs, and checks that all deliveries fit one order, in which each cast follows its causes. */
function converse(steps, delays) {
  const s = room({
    live: true,
    delay: (from, to) => delays[(NAMES.indexOf(from) * 7 + NAMES.indexOf(to)) % delays.length],
  });
  const follows = new Map();
  const said = Object.fromEntries(NAMES.map((who) => [who, []]));
  for (const [value, { who, waitMs, tree, first }] of steps.entries()) {
    if (tree) s.setTree(tree, "c", first.join(" ")).run(waitMs).repeatTree();
    follows.set(value, [...heardBy(s, who), ...said[who]]);
    said[who].push(value);
    say(s, who, value, { ordered: true }).run(0).run(waitMs);
  }
  s.run();
  const heard = NAMES.map((who) => heardBy(s, who));
  for (const values of heard) {
    assert.is(new Set(values).size, values.length, "a cast came twice");
    for (const [at, value] of values.entries()) {
      assert.not(
        follows.get(value).some((cause) => values.indexOf(cause) > at),
        "a cast came before its cause",
      );
    }
    for (const others of heard) {
      assert.equal(
        values.filter((value) => others.includes(value)),
        others.filter((value) => values.includes(value)),
      );
    }
  }
  return { s, heard };
}

const delays = fc.array(fc.integer({ min: 1, max: 20 }), { minLength: 5, maxLength: 13 });
const step = { who: name, waitMs: fc.nat(15) };

test("§2, §3.1: whatever the delays, all get every ordered cast, after the casts that caused it", () => {
  check(
    fc.property(fc.array(fc.record(step), { minLength: 10, maxLength: 30 }), delays, (steps, delays) => {
      for (const values of converse(steps, delays).heard) assert.is(values.length, steps.length);
    }),
  );
});

test("§3.1: when the root changes, casts may be lost but never disagree, and later ones all arrive", () => {
  const trees = [undefined, undefined, TREE, "z-k k-w z-c c-x x-y x-h", "x-y y-h h-c c-k k-w w-z"];
  const repair = { ...step, tree: fc.constantFrom(...trees), first: fc.subarray(NAMES, { minLength: 1 }) };
  let stale = 0;
  check(
    fc.property(fc.array(fc.record(repair), { minLength: 10, maxLength: 30 }), delays, name, (steps, delays, last) => {
      const { s } = converse(steps, delays);
      for (const who of NAMES) stale += s.state(who).dropped?.stale ?? 0;
      say(s.skip(), last, 200, { ordered: true }).run();
      for (const who of NAMES) assert.equal(heardBy(s, who), [200]);
    }),
  );
  assert.ok(stale > 0);
});

test("§3.1: a TTL field scopes the CP", () => {
  const reach = (ttl) => {
    const s = say(room(), "x", 1, { ttl }).run();
    return NAMES.filter((who) => heardBy(s, who).length > 0).join("");
  };
  assert.equal([0, 1, 2, 3, 4].map(reach), ["x", "hx", "chxy", "chxyk", "chxykzw"]);
});

test("§2: CPs transfer the allowed duration, so a distant controller can order by it", () => {
  const s = stage(TREE, { policy: (first, second) => first.turnMs - second.turnMs });
  s.tell("c", { type: "watch", resource }).ask("c").run(10);
  s.ask("x", { turnMs: 900 }).run(10).ask("w", { turnMs: 5000 }).run(10).ask("z", { turnMs: 700 }).run(10);
  assert.equal(
    s
      .eventsOf("update")
      .at(-1)
      .pending.map(({ turnMs }) => turnMs),
    [900, 5000, 700],
  );
  assert.is(s.skip(0).release("c").run(10).served(), "z");
});

test("§3.1: the state table gives the id of the remote floor holder", () => {
  const holders = (s, asker) => {
    s.skip().tell(asker, { type: "query", resource, query: 1 }).run();
    return s.eventsOf("answer").map(({ holders }) =>
      holders
        .map((id) => s.names[id])
        .sort()
        .join(""),
    );
  };
  for (const asker of NAMES) {
    assert.equal(holders(stage(TREE), asker), [""]);
    assert.equal(holders(stage(TREE).ask("x").skip().ask("y z"), asker), ["x"]);
    assert.equal(holders(stage(TREE).ask("h y z w", { mode: "shared" }), asker), ["hwyz"]);
  }
});

test("§3.4: nodes that do not appear on the list are serviced first, wherever they are", () => {
  const s = stage(TREE, { policy: "least-recently-served" });
  for (let turn = 0; turn < 50; turn++) s.ask("y").run().release("y").run();
  s.ask("x").skip().ask("y").run().ask("z").run();
  assert.is(s.release("x").run().release("z").run().served(), "z y");
});

test("§3.4: each turn goes to the waiting node that was served least recently", () => {
  const moves = fc.array(fc.option(name, { freq: 3 }), { minLength: 40, maxLength: 80 });
  check(
    fc.property(moves, fc.constantFrom(undefined, 0, Infinity), (moves, parkMs) => {
      const s = stage(TREE, { policy: "least-recently-served", parkMs });
      const [waiting, turns] = [new Set(), []];
      let holder;
      for (const asker of moves) {
        if (asker && asker !== holder && !waiting.has(asker)) {
          s.ask(asker);
          waiting.add(asker);
        } else if (holder) {
          s.release(holder);
          holder = undefined;
        }
        const granted = s.run().served();
        if (!granted) {
          assert.ok(holder || waiting.size === 0);
          continue;
        }
        assert.is(turns.lastIndexOf(granted), Math.min(...[...waiting].map((who) => turns.lastIndexOf(who))));
        waiting.delete(granted);
        turns.push(granted);
        holder = granted;
      }
    }),
  );
});

test("§3.4: under full load, ranking by node still costs two messages a grant", () => {
  const s = stage(TREE, { policy: "least-recently-served" }).ask(NAMES.join(" ")).run();
  const turns = (count) => {
    for (let turn = 0; turn < count; turn++) s.release(s.eventsOf("grant").at(-1).at, { again: true }).run();
  };
  turns(7);
  s.lines = [];
  turns(70);
  assert.is(s.lines.filter((line) => line.includes(" > ")).length, 10 * 2 * 6);
});

test.run();
