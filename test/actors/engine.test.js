import { deepStrictEqual } from "node:assert";
import { fileURLToPath } from "node:url";
import { defineActor, loadGraph, WorkerPool } from "coppice";
import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { ActorMachine } from "#internal/model/actors/machine";
import { createActorSetup } from "#internal/model/actors/setup";
import { byTime } from "#internal/policies/delivery";
import { Random } from "#internal/random";
import { runOnWorkers } from "#internal/runtime/simulation/engine/driver";
import { LinkOrder } from "#internal/runtime/simulation/engine/link-order";
import { ScheduledRun } from "#internal/runtime/simulation/scheduled-run";
import { resultOf, simulateSetup } from "#internal/runtime/simulation/simulate";
import { chaos } from "../fixtures/actors/chaos.js";
import thrower from "../fixtures/actors/thrower.js";

const RUNS = Number(process.env.ENGINE_RUNS ?? 1);
const SEED = Number(process.env.ENGINE_SEED ?? 1);
const pool = new WorkerPool({ keep: 5 });
const modules = { reliable: "chaos.js", datagram: "chaos-datagram.js" };

const sometimes = (...values) => fc.constantFrom(undefined, undefined, ...values);
const fault = fc
  .tuple(
    fc.constantFrom(..."crash restart restart leave join pause resume add-edge remove-edge partition heal".split(" ")),
    fc.uniqueArray(fc.nat(4), { minLength: 2, maxLength: 2 }),
    fc.nat(24),
  )
  .map(([kind, nodes, at]) => ({ kind, at: at / 2, nodes: kind === "heal" ? [] : nodes }));

const scenario = (...delays) =>
  fc.record({
    seed: fc.nat(),
    links: fc.constantFrom("reliable", "datagram"),
    graph: fc.constantFrom("ring:5", "clique:5", "star:7", "random:12", "grid:36"),
    config: fc.record({ timers: fc.constantFrom(1, 3, 40), stops: fc.boolean(), spawns: fc.boolean() }),
    settings: fc.record({
      delay: fc.constantFrom(1, 1, 0.1, 3, "uniform:1,4", "exponential:1,0.5", "lognormal:1,0.1", ...delays),
      loss: sometimes(0.2),
      duplication: sometimes(0.2),
      reordering: sometimes(0.2),
      until: sometimes(0, 4, 9.5, 100),
      faults: fc.option(fc.array(fault, { maxLength: 14, size: "max" }), { nil: undefined }),
      churn: sometimes(60),
      turnover: sometimes(30),
      edgeChurn: sometimes(30),
      partitions: sometimes(200),
      downtime: fc.constantFrom(0, 1, "exponential:3"),
      calmAfter: fc.constant(15),
      trusting: fc.constantFrom(true, true, true, false),
    }),
  });

function listening() {
  const heard = [];
  return { heard, onStep: (step) => heard.push({ ...step }), onEvent: (...event) => heard.push(event) };
}

function reference(actor, setup, settings, { heard, onStep, onEvent } = listening()) {
  const machine = new ActorMachine(actor, setup, { ...settings, trusting: true });
  const run = new ScheduledRun(machine, settings, byTime(), (step) => {
    onStep(step);
    for (const { node, events } of machine.handlings) for (const event of events) onEvent(event, node, machine.now);
  });
  run.advance(Number.POSITIVE_INFINITY);
  return { heard, result: run.result() };
}

/** Returns what happened, by kind of step. */
async function check(runs, arbitrary, actorOf, simulate) {
  const met = {};
  const property = async (given) => {
    const actor = actorOf(given);
    const setup = createActorSetup(actor, await loadGraph(given.graph, { seed: given.seed }), given);
    const expected = reference(actor, setup, given.settings);
    const hooks = listening();
    const result = await simulate(actor, setup, given, hooks);
    const differs = expected.heard.findIndex((entry, at) => JSON.stringify(entry) !== JSON.stringify(hooks.heard[at]));
    if (differs >= 0) deepStrictEqual(hooks.heard[differs], expected.heard[differs], undefined);
    assert.is(hooks.heard.length, expected.heard.length);
    deepStrictEqual({ ...result, seconds: 0, workers: 0 }, { ...expected.result, seconds: 0, workers: 0 });
    for (const { kind = "event" } of [...hooks.heard, { kind: result.stopped }]) met[kind] = (met[kind] ?? 0) + 1;
  };
  await fc.assert(fc.asyncProperty(arbitrary, property), {
    seed: SEED,
    numRuns: runs * RUNS,
    includeErrorInReport: true,
  });
  return met;
}

const here = (actor, setup, { settings }, hooks) => simulateSetup(actor, setup, settings, hooks);
const actors = { reliable: chaos("reliable"), datagram: chaos("datagram") };

test("on one thread, the engine takes the reference machine's steps under every fault", async () => {
  const met = await check(250, scenario(0, "exponential:1"), ({ links }) => actors[links], here);
  const kinds = "deliver timer reset drop duplicate crash restart leave join pause partition add-edge event idle until";
  for (const kind of kinds.split(" ")) assert.ok(met[kind] > 20, kind);
});

test("so it does on any number of workers", async () => {
  const spread = fc
    .tuple(scenario(), fc.integer({ min: 2, max: 4 }))
    .map(([given, workers]) => ({ ...given, workers }));
  await check(
    150,
    spread,
    ({ links }) => actors[links],
    async (actor, setup, { links, settings, workers }, { onStep, onEvent }) => {
      const path = fileURLToPath(new URL(`../fixtures/actors/${modules[links]}`, import.meta.url));
      const outcome = await runOnWorkers(path, { setup, settings }, workers, { onStep, onEvent, pool });
      assert.is(outcome.workers, workers);
      return resultOf(actor, setup, outcome);
    },
  );
});

test("where many handlers throw, any number of workers reports the first, after all that came before it", async () => {
  const path = fileURLToPath(new URL("../fixtures/actors/thrower.js", import.meta.url));
  const graph = await loadGraph("empty:120");
  for (let seed = 0; seed < 12; seed++) {
    const settings = { delay: [1, "uniform:1,2"][seed % 2], trusting: seed % 3 > 0 };
    const setup = createActorSetup(thrower, graph, { seed, config: { inStart: seed >= 10 } });
    const failureOf = async (simulate, hooks) => {
      try {
        await simulate(hooks);
      } catch ({ code, message, cause }) {
        return { code, message, cause: cause.name, heard: seed < 10 ? hooks.heard : undefined };
      }
    };
    const expected = await failureOf((hooks) => reference(thrower, setup, settings, hooks), listening());
    assert.is(expected.code, "ACTOR_FAILED");
    const hosts = [1, 2, 3].map(
      (count) => (hooks) => runOnWorkers(path, { setup, settings }, count, { ...hooks, pool }),
    );
    for (const simulate of [(hooks) => simulateSetup(thrower, setup, settings, hooks), ...hosts]) {
      deepStrictEqual(await failureOf(simulate, listening()), expected);
      deepStrictEqual(await failureOf(simulate, {}), { ...expected, heard: undefined });
    }
  }
});

test("a condition stops it at the reference machine's step", async () => {
  const conditions = {
    always: { unlucky: (system) => system.sum((state) => state.hash) % 97 !== 0 },
    atEnd: { even: (system) => system.messages % 2 === 0 },
  };
  const met = await check(80, scenario(0), ({ links }) => chaos(links, conditions), here);
  assert.ok(met.violation > 20);
});

test("so it does with full windows, and with many more dead timers than live ones", async () => {
  const echo = defineActor({
    name: "echo",
    init() {},
    onMessage: (_, value, __, self) => value > 0.99 && self.emit(self.spawn(echo)),
  });
  const crowd = (links) =>
    defineActor({
      name: "crowd",
      links,
      init: (place) => ({ value: place.random(), left: 2 }),
      onStart: (state, self) => self.send(self.random(self.nodes), state.value),
      onMessage(state, value, from, self) {
        state.value = (state.value * 3 + value + self.neighbor(0)) % 1;
        for (const afterMs of [1e9, 2 + self.random(9), 0.5]) self.setTimer("watchdog", afterMs);
        if (state.value > 0.98) self.send(self.spawn(echo), state.value);
        if (state.left-- > 0) self.send(self.random(9) === 0 ? 0 : from, state.value);
      },
      onTimer: (state, _, self) => state.value < 0.01 && self.emit(state.value),
      outputs: { sum: (system) => system.sum(({ value }, node) => value * node) },
    });
  for (const [links, delay] of [
    ["reliable", "uniform:1,1.5"],
    ["datagram", 1],
  ]) {
    await check(1, fc.constant({ seed: 1, graph: "ring:5000", settings: { delay } }), () => crowd(links), here);
  }
});

test("reliable links keep their order while many senders share a row, and as the rows grow", () => {
  const nodes = 20_000;
  const gone = new Set();
  const order = new LinkOrder({ rows: { slots: nodes }, slotOf: (id) => (gone.has(id) ? -1 : id) });
  const random = new Random(1, "links");
  const latest = new Map();
  for (let nth = 0; nth < 200_000; nth++) {
    // Traffic thickens, and a few busy senders, node 0 among them, also write to themselves.
    order.floor = 10 * Math.log1p(nth);
    const from = nth % 8 === 0 ? random.below(3) : random.below(nodes);
    if (gone.has(from)) continue;
    const [to, epoch] = [random.below(3), random.below(2)];
    const message = { due: order.floor + 20 * random.unit() };
    const link = `${from} ${to} ${epoch}`;
    latest.set(link, Math.max(latest.get(link) ?? 0, message.due));
    order.delay(from, to, epoch, message);
    if (message.due !== latest.get(link)) assert.unreachable(`message ${nth}, on ${link}`);
    if (from > 2 && random.below(50) === 0) gone.add(from);
  }
  assert.ok(order.rowMask >= nodes - 1);
});

test.after(() => pool.close());
test.run();
