// Slips in an actor that would otherwise end in a confident result, in every tool that gives one.
import { defineProtocol, explore, fuzz, simulateActors, verify } from "coppice";
import { test } from "uvu";
import * as assert from "uvu/assert";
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

test.run();
