// Slips in an actor that would otherwise end in a confident result, in every tool that gives one.
import {
  createNetwork,
  defineActor,
  defineProtocol,
  embed,
  explore,
  fuzz,
  run,
  simulate,
  simulateActors,
  startActors,
  verify,
  worst,
} from "coppice";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { scratch } from "../support/cli.js";
import { fails } from "../support/errors.js";

const graph = "path:3";
const tools = [
  (actor) => simulateActors({ actor, graph, seed: 1 }),
  (actor) => simulateActors({ actor, graph, seed: 1, policy: "random" }),
  (actor) => explore({ actor, graph }),
  (actor) => fuzz({ actor, graph, seed: 1, runs: 5 }),
];

const counter = (changes) => ({
  name: "counter",
  init: () => ({ heard: 0, peers: [] }),
  onStart: (_, self) => self.send(self.neighbor(0), { add: 1 }),
  onMessage(state, { add }, from) {
    state.heard += add;
    state.peers.push(from);
  },
  atEnd: { few: (system) => system.every(({ heard }) => heard < 9) },
  ...changes,
});

/** `changes` is called for each tool, so that none sees what another left. */
async function refused(changes, cause) {
  for (const tool of tools) {
    const error = await tool(counter(changes())).then(
      (result) => ({ message: `it gave ${JSON.stringify(result)}` }),
      (thrown) => thrown,
    );
    assert.match(error.message, cause, `${tool}: ${error.message}`);
  }
}

async function accepted(changes) {
  for (const tool of tools) assert.not.ok((await tool(counter(changes))).violation, String(tool));
}

test("a state that init does not make afresh may be read, and not changed", async () => {
  const giving = (state) => ({ init: () => state });
  await refused(() => giving({ heard: 0, peers: [] }), /init did not make that part afresh/);
  const copying = (state) => ({ init: () => ({ ...state }) });
  await refused(() => copying({ heard: 0, peers: [] }), /init did not make that part afresh/);
  const table = [1, 2, 3];
  await accepted({ init: () => ({ heard: 0, peers: [], table }) });
});

test("a state may not change after its handler has returned", async () => {
  const onMessage = (state) => void Promise.resolve().then(() => (state.heard = 99));
  await refused(() => ({ onMessage }), /after its handler had returned/);
});

test("a small chance or a distant deadline is refused, though two runs would agree", async () => {
  await refused(() => ({ onMessage: (state) => (state.heard += Math.random() < 1e-9 ? 99 : 0) }), /calls Math.random/);
  await refused(() => ({ onMessage: (state) => (state.heard += Date.now() < 0 ? 99 : 0) }), /calls Date.now/);
});

test("a constant's default draws with what it is given, for actors and rules alike", async () => {
  const nodeConstants = { rank: { default: () => Math.floor(Math.random() * 3) } };
  const cause = /calls Math.random.*default of rank/;
  await refused(() => ({ nodeConstants }), cause);
  const idle = { name: "idle", fields: { bit: "boolean" }, rules: ["never"], move() {}, legitimate: () => true };
  await fails(() => verify({ protocol: defineProtocol({ ...idle, nodeConstants }), graph }), "BAD_DEFINITION", cause);
});

test("a handler may not return a new state, and may return anything else", async () => {
  const onMessage = (state) => ({ ...state, heard: 99 });
  await refused(() => ({ onMessage }), /returned a new state/);
  await refused(() => ({ onMessage, onReply() {} }), /returned a new state/);
  await refused(() => ({ onStart: onMessage }), /returned a new state/);
  const conversing = { effects: { io: { standIn() {} } }, onResult() {}, onReply() {}, onInput() {} };
  for (const [handler, onStart] of Object.entries({
    onTimer: (_, self) => self.setTimer("soon", 1),
    onReply: (_, self) => self.ask(0, "anything"),
    onResult: (_, self) => self.perform("io"),
  })) {
    await refused(() => ({ ...conversing, onStart, [handler]: onMessage }), /returned a new state/);
  }
  await accepted({ onMessage: (state) => Object.assign(state, { heard: 1 }) });
  await accepted({ onMessage: (state) => (state.peers = [1]) });
  await accepted({ init: () => ({ last: null }), onMessage: (state) => (state.last = { last: 1 }), atEnd: {} });
});

test("a misspelt member of self or system is refused", async () => {
  await refused(() => ({ onStart: (state, self) => (state.heard = self.index === 0 ? 99 : 0) }), /self has no index/);
  await refused(() => ({ init: ({ root }) => ({ heard: root ? 99 : 0, peers: [] }) }), /self has no root/);
  await refused(() => ({ atEnd: { empty: (system) => !(system.size > 0) } }), /system has no size/);
});

test("a count or a sum of nothing is refused, but a key that is not set yet counts as false", async () => {
  const atEnd = (few) => ({ atEnd: { few } });
  const forgetful = (state) => {
    Boolean(state.heard);
  };
  await refused(() => atEnd((system) => system.count(forgetful) <= 1), /has no return/);
  await refused(() => atEnd((system) => !(system.sum((state) => state.herd) > 1)), /sum must return a number/);
  await accepted(atEnd((system) => system.count((state) => state.leader) <= 1));
});

test("a call for rule protocols says that it was given an actor, and which calls take one", async () => {
  const cause = /is a message actor.*simulateActors, explore and fuzz/;
  const module = scratch("idle.js", 'export default { name: "idle", init: () => ({}) };');
  for (const call of [run, simulate, verify, worst]) {
    await fails(() => call({ protocol: module, graph }), "BAD_DEFINITION", cause);
    await fails(() => call({ protocol: "raymond", graph }), "USAGE", cause);
    await fails(() => call({ protocol: defineActor(counter()), graph }), "BAD_DEFINITION", cause);
    await fails(() => call({ actor: module, graph }), "USAGE", /give a message actor to simulateActors/);
  }
});

test("nor may a timer of an actor that asks, a part, or an actor on threads return a new state", async () => {
  const reduce = (state) => ({ ...state, heard: 99 });
  const onStart = (_, self) => self.setTimer("t", 1);
  await refused(() => ({ onStart, onTimer: reduce, onReply() {} }), /returned a new state/);
  const part = embed(defineActor(counter({ onMessage: reduce })), { state: (outer) => outer, onEvent() {} });
  await refused(() => ({ onMessage: part.onMessage }), /returned a new state/);
  for (const [at, more] of ["onMessage: reduce", "onMessage: reduce, onReply() {}", "onTimer: reduce"].entries()) {
    const text = `const reduce = (state) => ({ n: state.n + 1 });
      export default { name: "reducer", init: () => ({ n: 0 }), onMessage() {}, onTimer() {},
        onStart(_, self) { self.send(0, 1); self.setTimer("t", 0); }, ${more} };`;
    const running = async () => {
      const actors = await startActors(scratch(`reducer${at}.js`, text), { graph: "path:2", workers: 1 });
      await actors.idle().finally(() => actors.close());
    };
    await fails(running, "ACTOR_FAILED", /returned a new state/);
  }
});

test("a state that is no object may be read, and not replaced", async () => {
  const replacing = [
    "(n) => n + 1",
    "n => n++",
    "(n, m) => { n += m.add; }",
    "function (n) { return !n; }",
    "(n, m) => { n = m; }",
  ];
  const reading = [
    "(n, m, from, self) => self.emit(n + 1)",
    '(n) => n === 0 && "n = 1"',
    "(n, m) => [m].map((n) => n++)",
    "(n) => { const o = {}; o.n = n; }",
  ];
  const changes = (text) => ({ init: () => 0, onMessage: new Function(`return ${text}`)(), atEnd: {} });
  for (const text of replacing) await refused(() => changes(text), /onMessage replaces its state/);
  for (const text of reading) await accepted(changes(text));
});

test("so is a handler that gives its name to a new state, or uses a key that nothing sets", async () => {
  const changes = (text) => ({ onMessage: new Function(`return ${text}`)() });
  const replacing = ["(s) => { s = { ...s, heard: s.heard + 1 }; s.peers.push(1); }", "(s, m) => { s = Object(m); }"];
  for (const text of replacing) await refused(() => changes(text), /onMessage replaces its state/);
  const misspelt = ["(s) => { s.herd++; }", "(s, m) => { if (s.herd > 1) s.heard += m.add; }"];
  for (const text of misspelt) await refused(() => changes(text), /uses herd of its state/);
  const sound = [
    "(s, m, from) => { s = s.peers; s.push(from); }",
    "(s, m, from, self) => { s = { ...s }; self.emit(s.heard); }",
    "(s) => { s.later = (s.later ?? 0) + 1; }",
    "(s, m) => { Object.assign(s, m); s.heard = s.bonus ?? 0; }",
    "(s, m, from) => { s['n' + from] = 1; s.heard = s.n0 ?? 0; }",
    "(s, m) => { [s.first, ...s.rest] = [1, 2]; ({ add: s.last } = m); s.heard = s.first + s.last; }",
    "(s) => { for (s.turn of [1]) s.heard += s.turn; }",
    "(s) => { s.heard += s.step ?? 1; /s.never/.test('s'); }",
    "(s, m) => { s.heard = [m].map((s) => s.extra).length; }",
  ];
  for (const text of sound) await accepted(changes(text));
  const module = (key) => `const note = (state) => { state.noted = true; };
    export default { name: "m", init: () => ({}), onStart(state, self) { note(state); self.emit(state.${key}); } };`;
  await simulateActors({ actor: scratch("noted.js", module("noted")), graph });
  await fails(() => startActors(scratch("notde.js", module("notde"))), "ACTOR_FAILED", /uses notde of its state/);
});

test("a virtual network holds an actor to its conditions", async () => {
  const running = async (changes, limits) => (await createNetwork(counter(changes), { graph })).run(limits);
  const deaf = (system) => system.every(({ heard }) => heard === 0);
  assert.is(await running({ always: { sent: (system) => system.messages === 3 } }), "idle");
  await fails(() => running({ always: { deaf } }), "VIOLATION", /always.deaf does not hold at 1 ms/);
  await fails(() => running({ atEnd: { deaf } }), "VIOLATION", /atEnd.deaf does not hold/);
  assert.is(await running({ atEnd: { deaf } }, { maxEvents: 1 }), "limit");
});

test.run();
