import { defineActor, explore } from "coppice";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { fails } from "../support/errors.js";

/** Each leaf sends the hub 1 and then 2, and the hub keeps what it hears. */
const chorus = defineActor({
  name: "chorus",
  init: () => ({ heard: [] }),
  onStart(_, self) {
    if (self.id > 0) for (const note of [1, 2]) self.send(0, note);
  },
  onMessage: (state, note, from) => state.heard.push(`${from}:${note}`),
});

test("it tries every order that first-in, first-out links allow, and no other", async () => {
  const inOrder = ({ actors: [{ heard }] }) => heard.every((word, at) => heard.indexOf(word.replace(":2", ":1")) <= at);
  const { holds, endStates } = await explore({ actor: chorus, graph: "star:4", always: { inOrder } });
  // 6! / (2! 2! 2!)
  assert.equal([holds, endStates], [true, 90]);
});

test("orders that lead to the same state meet there", async () => {
  const actor = { ...chorus, init: () => ({ sum: 0 }), onMessage: (state, note) => (state.sum += note) };
  const { states, endStates } = await explore({ actor, graph: "star:4" });
  // Three ways for each of three links, after one state for each actor that has yet to start.
  assert.equal([states, endStates], [27 + 4, 1]);
});

test("a counterexample is a shortest one", async () => {
  const always = { "not 3:2": ({ actors }) => !actors[0].heard.includes("3:2") };
  const { holds, violation } = await explore({ actor: chorus, graph: "star:4", always });
  assert.equal([holds, violation.kind, violation.name], [false, "always", "not 3:2"]);
  const step = (message) => ({ actor: 0, kind: "message", from: 3, message, events: [] });
  assert.equal(violation.steps, [step(1), step(2)]);
  assert.is(violation.world.inFlight.length, 4);
});

test("timers race with messages, and a cleared one never fires", async () => {
  const actor = defineActor({
    name: "patient",
    init: () => ({ story: "" }),
    onStart: (_, self) => (self.id === 0 ? self.setTimer("give-up", 1000) : self.send(0, "answer")),
    onMessage(state, _, __, self) {
      state.story += "answered ";
      self.clearTimer("give-up");
    },
    onTimer: (state) => (state.story += "gave up "),
  });
  const stories = new Set();
  await explore({ actor, graph: "path:2", atEnd: { note: ({ actors }) => stories.add(actors[0].story) } });
  assert.equal([...stories].sort(), ["answered ", "gave up answered "]);
});

test("it finds a livelock, an error and a case that never came up", async () => {
  const echo = { ...chorus, onMessage: (_, note, from, self) => self.send(from, note) };
  assert.is((await explore({ actor: echo, graph: "path:2", atEnd: { any: () => true } })).violation.kind, "livelock");
  const picky = { ...chorus, onMessage: (_, note, __, self) => note === 2 && self.send(9, "") };
  const { kind, name, steps } = (await explore({ actor: picky, graph: "path:2" })).violation;
  assert.equal([kind, name, steps.length], ["error", "there is no actor with the id 9", 2]);
  const sometimes = { met: ({ inFlight }) => inFlight.length === 2, unmet: ({ inFlight }) => inFlight.length === 3 };
  assert.is((await explore({ actor: chorus, graph: "path:2", sometimes })).violation.name, "unmet");
});

test("each draw takes each of the given values", async () => {
  const actor = { name: "dice", init: (place) => [place.random(), place.random()] };
  assert.is((await explore({ actor, graph: "path:2", draws: [0, 0.4, 0.8] })).endStates, 81);
  await fails(() => explore({ actor, graph: "path:2" }), "USAGE", /draws/);
});

test("states that code can tell apart stay apart", async () => {
  const shared = [];
  const states = [1, "1", 1n, null, undefined, 0, -0, [], {}, new Set(), new Map(), [[], []], [shared, shared]];
  states.push(new Set([1, 2]), new Set([2, 1]), new Map([[1, 2]]), Uint8Array.of(1, 2), [1, 2], { 1: 2 }, [[1], 2]);
  const actor = { name: "any", init: (place) => states[place.random() * 32] };
  const draws = states.map((_, at) => at / 32);
  assert.is((await explore({ actor, graph: "path:1", draws })).endStates, states.length);
  await fails(
    () => explore({ actor: { ...actor, init: () => new Date() }, graph: "path:1" }),
    "BAD_DEFINITION",
    /a Date/,
  );
});

test("a condition that would go unchecked is refused", async () => {
  const system = { actor: chorus, graph: "path:2" };
  await fails(() => explore({ ...system, allways: { never: () => false } }), "USAGE", /no option "allways"/);
  await fails(() => explore({ ...system, always: () => false }), "USAGE", /always must name its conditions/);
  await fails(
    () => explore({ ...system, always: { late: async () => false } }),
    "BAD_DEFINITION",
    /late must return true or/,
  );
});

test("a system without end is refused, or aborted", async () => {
  const actor = {
    name: "counter",
    init: () => ({ count: 0 }),
    onStart: (_, self) => self.setTimer("tick", 1),
    onTimer: (state, _, self) => self.setTimer("tick", ++state.count),
  };
  await fails(() => explore({ actor, graph: "path:3", maxStates: 1000 }), "LIMIT", /over 1,000 states/);
  const controller = new AbortController();
  setTimeout(() => controller.abort(new Error("enough")));
  assert.is(
    (await explore({ actor, graph: "path:3", signal: controller.signal }).catch((error) => error)).message,
    "enough",
  );
});

test("a condition that would change a state is refused, whoever it belongs to", async () => {
  const system = { actor: chorus, graph: "star:3" };
  const sorts = ({ heard }) => heard.sort()[0] !== "2:1" || heard.length < 4;
  const changes = /sorted.* changes a state.*explore\.test\.js:\d+/;
  await fails(
    () => explore({ ...system, always: { sorted: ({ actors }) => sorts(actors[0]) } }),
    "BAD_DEFINITION",
    changes,
  );
  const actor = { ...chorus, atEnd: { sorted: (all) => sorts(all.node(0)) } };
  await fails(() => explore({ ...system, actor }), "PROTOCOL_FAULT", changes);
  for (const [state, change] of [
    [new Map(), (map) => map.set(1, 2)],
    [new Set([1]), (set) => set.clear()],
    [Uint8Array.of(2, 1), (bytes) => bytes.sort()],
  ]) {
    const meddles = { name: "meddles", init: () => structuredClone(state) };
    const error = await explore({
      actor: meddles,
      graph: "path:1",
      always: { any: ({ actors }) => change(actors[0]) !== 0 },
    }).catch((thrown) => thrown);
    assert.match(error.message, /changes a/);
  }
  const monitor = { ...system, monitor: [], always: { grows: (world) => world.monitor.push(1) > 0 } };
  await fails(() => explore(monitor), "BAD_DEFINITION", /grows.* changes a state/);
});

test("an actor that reads the clock is refused, unless it is assumed to stand still", async () => {
  const actor = { ...chorus, onMessage: (state, _, __, self) => (state.late = self.now > 100) };
  await fails(() => explore({ actor, graph: "path:2" }), "USAGE", /at node "0": it reads self\.now/);
  const { holds, stoppedClock } = await explore({ actor, graph: "path:2", stoppedClock: true });
  assert.equal([holds, stoppedClock], [true, true]);
  const wall = { ...chorus, onMessage: (state) => (state.late = Date.now() < 0) };
  await fails(() => explore({ actor: wall, graph: "path:2" }), "BAD_DEFINITION", /calls Date\.now/);
  const timed = { ...chorus, always: { early: (system) => system.now < 5 } };
  await fails(() => explore({ actor: timed, graph: "path:2" }), "PROTOCOL_FAULT", /reads system\.now/);
});

test("a handler that leaves work behind, or keeps state outside its own, is refused", async () => {
  let count = 0;
  for (const [onMessage, slip] of [
    [(_, note, from, self) => void Promise.resolve().then(() => self.send(from, note)), /self\.send after its handler/],
    [(state, note) => void Promise.resolve().then(() => state.heard.push(note)), /after its handler had returned/],
    [(state) => state.heard.push(count++), /two results for one state/],
    [(state) => Math.random() < 1e-9 && state.heard.push(0), /calls Math\.random/],
  ]) {
    await fails(() => explore({ actor: { ...chorus, onMessage }, graph: "path:2" }), "BAD_DEFINITION", slip);
  }
});

test("a verdict covers every assignment of drawn constants, and says what it assumed", async () => {
  const actor = {
    name: "ranked",
    params: { last: { default: 2 } },
    nodeConstants: { rank: { default: ({ shuffled }) => shuffled }, size: { default: 7 } },
    init: (place) => place.constant("rank"),
    always: { rising: (system) => system.node(0) !== system.params.last || system.node(1) !== 0 },
  };
  for (const seed of [1, 2, 3]) {
    const { holds, constants } = await explore({ actor, graph: "path:3", seed });
    assert.is(holds, false);
    assert.equal(constants.rank, { source: "every", values: { 0: 2, 1: 0, 2: 1 } });
  }
  const { assignments, links, crashes, drops, params, constants, conditions, graph } = await explore({
    actor,
    graph: "path:3",
    params: { last: 3 },
    crashes: 1,
  });
  assert.equal(
    [assignments, links, crashes, drops, params, constants.size, conditions, graph],
    [6, "reliable", 1, 0, { last: 3 }, { source: "default", value: 7 }, ["rising"], "path:3"],
  );
  await fails(() => explore({ actor, graph: "path:9" }), "LIMIT", /draws its constant rank.*Pin them/);
});

test.run();
