import { definePolicy, simulate, simulateActors } from "coppice";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { fails } from "../support/errors.js";

/** Each leaf sends the hub its notes, and the hub keeps what it hears. */
const chorus = (links, notes) => ({
  name: "chorus",
  links,
  init: () => ({ heard: [] }),
  onStart(_, self) {
    if (self.id > 0) for (const note of notes) self.send(0, note);
  },
  onMessage: (state, note, from) => state.heard.push(`${from}${note}`),
  outputs: { heard: (system) => system.node(0).heard.join(" ") },
});

async function heard(policy, { links = "reliable", notes = "ab", graph = "star:3", seed = 1 } = {}) {
  return (await simulateActors({ actor: chorus(links, notes), graph, policy, seed })).outputs.heard;
}

async function orders(policy, options, runs) {
  const counts = {};
  for (let seed = 0; seed < runs; seed++) {
    const order = await heard(policy, { ...options, seed });
    counts[order] = (counts[order] ?? 0) + 1;
  }
  return counts;
}

test("by time is the default, and newest first keeps to the order of a reliable link", async () => {
  assert.is(await heard(undefined), "1a 1b 2a 2b");
  assert.is(await heard("time"), "1a 1b 2a 2b");
  assert.is(await heard("newest-first"), "2a 2b 1a 1b");
  assert.is(await heard("newest-first", { links: "datagram" }), "2b 2a 1b 1a");
});

test("random is uniform over what is ready", async () => {
  const counts = Object.values(await orders("random", { links: "datagram", notes: "abc", graph: "path:2" }, 600));
  assert.is(counts.length, 6);
  for (const count of counts) assert.ok(Math.abs(count - 100) < 35, `${counts}`);
});

test("PCT runs one link at a time, and changes course depth - 1 times", async () => {
  const switches = (order) => order.replace(/[a-z ]/g, "").match(/(.)\1*/g).length - 1;
  for (const depth of [1, 2]) {
    const seen = Object.keys(await orders(`pct:depth=${depth},steps=8`, { notes: "abcd" }, 60));
    assert.is(Math.max(...seen.map(switches)), depth);
    assert.equal(new Set(seen.map((order) => order[0])).size, 2);
  }
});

test("a timer that is due after the end does not cut a run short", async () => {
  const base = chorus("reliable", "ab");
  const actor = { ...base, onStart: (state, self) => [base.onStart(state, self), self.setTimer("late", 1000)] };
  const { events, stopped } = await simulateActors({ actor, graph: "star:3", policy: "newest-first", until: 500 });
  assert.equal([events, stopped], [3 + 4, "until"]);
});

test("a user's policy sees the candidates, oldest first, and its parameters", async () => {
  const policy = definePolicy({
    name: "starve",
    scope: "delivery",
    params: { victim: { default: 1 } },
    create: (system) => ({
      pick: () => system.candidates.find(({ from }) => from !== system.params.victim) ?? system.candidates[0],
    }),
  });
  assert.is(await heard(policy, { links: "datagram" }), "2a 2b 1a 1b");
});

test("a policy's slips are named", async () => {
  const policy = (create) => definePolicy({ name: "mine", scope: "delivery", create });
  const first = (system) => system.candidates[0];
  const slips = [
    [() => ({ pick: () => 0 }), /policy mine, at step 1, picked 0/],
    [(system) => ({ pick: () => ({ ...first(system) }) }), /picked an object/],
    [(system, kept) => ({ pick: () => (kept ??= first(system)) }), /step 2, picked something that is no longer/],
    [(system) => ({ add() {}, pick: () => first(system) }), /has add, but its hooks are added and pick/],
    [(system) => ({ pick: () => system.params.Depth }), /has no Depth/],
    [(system) => ({ pick: () => system.state(0).heard.push(1) }), /changes a state/],
  ];
  for (const [create, message] of slips) await fails(() => heard(policy(create)), "POLICY_FAULT", message);
});

test("a policy of the wrong kind is refused, either way round", async () => {
  const daemon = definePolicy({ name: "daemon", scope: "shard", create: () => ({ pick: () => 0 }) });
  const post = definePolicy({ name: "post", scope: "delivery", create: () => ({ pick() {} }) });
  for (const policy of ["fifo", daemon])
    await fails(() => heard(policy), "USAGE", /is for rule protocols: an actor takes time/);
  for (const policy of ["pct:depth=2", post]) {
    await fails(() => simulate({ protocol: "election", graph: "path:3", policy }), "USAGE", /is for message actors/);
  }
  await fails(() => heard("oldest"), "USAGE", /give one of time, random, newest-first, pct/);
});

test.run();
