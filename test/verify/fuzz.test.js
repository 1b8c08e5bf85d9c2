import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { fuzz, replay } from "coppice";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { loadActor } from "#internal/runtime/definitions";
import { scratch } from "../support/cli.js";
import { fails } from "../support/errors.js";

const paxos = fileURLToPath(new URL("../../examples/paxos.ts", import.meta.url));
const trace = scratch("found.ndjson");

/** Each node sends the next a few notes, and keeps count of those that it gets. */
const notes = (more) => ({
  name: "notes",
  links: "datagram",
  init: () => ({ got: [] }),
  onStart(_, self) {
    for (let note = 0; note < 5; note++) self.send((self.id + 1) % self.nodes, note);
  },
  onMessage: (state, note) => void state.got.push(note),
  ...more,
});

test("the result does not depend on the number of workers", async () => {
  for (const params of [{ bug: "lost-promise" }, {}]) {
    const options = { actor: paxos, graph: "clique:3", params, crashes: 1, drops: 1, seed: 5, runs: 1000 };
    const results = [];
    for (const more of [{ workers: 1 }, { workers: 3 }, { actor: await loadActor(paxos) }]) {
      results.push({ ...(await fuzz({ ...options, ...more })), workers: 0, seconds: 0 });
    }
    assert.is(results[0].holds, params.bug === undefined);
    assert.equal(results.slice(1), [results[0], results[0]]);
  }
});

test("each kind of fault strikes, within its bound", async () => {
  const total = (system) => system.sum(({ got }) => got.length);
  const seen = new Set();
  const actor = notes({ atEnd: { note: (system) => seen.add(total(system)).size > 0 } });
  const { totals } = await fuzz({ actor, graph: "path:2", drops: 2, duplicates: 1, seed: 1, runs: 300 });
  assert.equal(
    [...seen].sort((one, other) => one - other),
    [8, 9, 10, 11],
  );
  assert.ok(totals.drops > 100 && totals.duplicates > 100 && totals.crashes === 0);
  const hidden = await fuzz({
    actor: { ...actor, links: "reliable" },
    graph: "path:2",
    drops: 2,
    crashes: 1,
    seed: 1,
    runs: 50,
  });
  assert.ok(hidden.totals.drops === 0 && hidden.totals.crashes > 10);
});

test("a long execution shrinks to the steps that matter, and its trace replays", async () => {
  const actor = notes({ always: { once: (system) => new Set(system.node(3).got).size === system.node(3).got.length } });
  const { steps, violation } = await fuzz({ actor, graph: "path:30", duplicates: 5, seed: 1, trace });
  assert.equal([steps, violation.name], [3, "once"]);
  assert.ok(violation.foundSteps > 20);
  const { valid, broken } = await replay(trace, { protocol: actor });
  assert.equal([valid, broken], [true, { kind: "always", name: "once" }]);
  assert.is(JSON.parse(readFileSync(trace, "utf8").split("\n")[0]).verdict.duplicates, 5);
});

test("a condition on the end keeps only the fault that breaks it", async () => {
  const actor = notes({ atEnd: { all: (system) => system.every(({ got }) => got.length >= 5) } });
  const { violation } = await fuzz({ actor, graph: "path:2", drops: 3, duplicates: 3, seed: 2, trace });
  assert.equal(
    [violation.kind, violation.story.filter((step) => /dropped|duplicated/.test(step)).length],
    ["atEnd", 1],
  );
  assert.is((await replay(trace, { protocol: actor })).broken.name, "all");
});

test("it finds what depends on the clock, on a rare draw or on drawn constants", async () => {
  const late = notes({
    onMessage: (state, _, __, self) => (state.late ||= self.now > 50),
    always: { prompt: (system) => system.every(({ late }) => !late) },
  });
  assert.is((await fuzz({ actor: late, graph: "path:2", seed: 1, trace })).steps, 1);
  assert.is((await replay(trace, { protocol: late })).broken.name, "prompt");
  const unlucky = notes({ onMessage: (_, note, __, self) => self.random() < 0.01 && self.send(99, note) });
  const { steps, violation } = await fuzz({ actor: unlucky, graph: "path:9", seed: 1, trace });
  assert.equal([steps, violation.kind, violation.name], [1, "error", "there is no actor with the id 99"]);
  assert.match((await replay(trace, { protocol: unlucky })).error, /id 99/);
  const nodeConstants = { rank: { default: ({ shuffled }) => shuffled } };
  const ranked = notes({ nodeConstants, always: { low: (system) => system.constant("rank", 0) < 19 } });
  assert.is((await fuzz({ actor: ranked, graph: "path:20", seed: 1, trace })).constants.rank.values[0], 19);
  assert.is((await replay(trace, { protocol: ranked })).broken.name, "low");
});

test("what would pass unchecked is refused or reported", async () => {
  const system = { graph: "path:2", seed: 1, runs: 10 };
  const echo = { onMessage: (_, note, from, self) => self.send(from, note) };
  assert.is((await fuzz({ ...system, actor: notes(echo), maxSteps: 50 })).totals.cutOff, 10);
  await fails(
    () => fuzz({ ...system, actor: notes({ ...echo, atEnd: { any: () => true } }), maxSteps: 50 }),
    "LIMIT",
    /atEnd was never checked/,
  );
  assert.is(
    (await fuzz({ ...system, actor: notes({ sometimes: { never: () => false } }) })).violation.kind,
    "sometimes",
  );
  const sorted = (system) => system.node(0).got.sort().length < 9;
  await fails(() => fuzz({ ...system, actor: notes({ always: { sorted } }) }), "PROTOCOL_FAULT", /changes a state/);
  let count = 0;
  for (const [onMessage, slip] of [
    [(_, note, from, self) => void Promise.resolve().then(() => self.send(from, note)), /after its handler/],
    [(state) => state.got.push(count++), /two results/],
    [(state) => Math.random() < 1e-9 && state.got.push(0), /Math\.random/],
  ]) {
    await fails(() => fuzz({ ...system, actor: notes({ onMessage }) }), "BAD_DEFINITION", slip);
  }
  await fails(() => fuzz({ ...system, actor: notes(), drop: 1 }), "USAGE", /no option "drop"/);
});

test("an abort stops it", async () => {
  const signal = AbortSignal.timeout(20);
  assert.is(
    (await fuzz({ actor: notes(), graph: "path:2", runs: 1e9, signal }).catch((error) => error)).name,
    "TimeoutError",
  );
});

test.run();
