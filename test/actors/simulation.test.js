import { writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { simulateActors } from "coppice";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { Random } from "#internal/random";
import { scratch } from "../support/cli.js";
import { fails } from "../support/errors.js";

const example = (name) => new URL(`../../examples/${name}.ts`, import.meta.url);
const token = { actor: new URL("../fixtures/actors/token.js", import.meta.url), graph: "empty:4096", seed: 1 };

test("averaging shrinks the variance by about 0.303 a cycle, also under churn", async () => {
  const factorOf = async (options) => {
    const given = { actor: example("averaging"), graph: "empty:5000", delay: "uniform:1,10", until: 8000, seed: 1 };
    const { samples, outputs, faults } = await simulateActors({ ...given, workers: 1, ...options });
    assert.ok(Math.abs(outputs.mean - 50) < 1.5);
    return { faults, factor: (samples[8].values.variance / samples[0].values.variance) ** (1 / 8) };
  };
  const [quiet, churned] = [await factorOf({}), await factorOf({ churn: 0.05, downtime: 50 })];
  assert.ok(churned.faults.crash > 1500 && churned.faults.drop > 50);
  for (const { factor } of [quiet, churned]) assert.ok(Math.abs(factor - 0.303) < 0.02, `${factor}`);
});

test("PHOLD handles an event for each actor every two milliseconds, the same on any number of workers", async () => {
  const given = { actor: example("phold"), graph: "empty:1024", delay: "exponential:1,1", until: 100, seed: 1 };
  const [one, three] = [await simulateActors({ ...given, workers: 1 }), await simulateActors({ ...given, workers: 3 })];
  assert.ok(Math.abs(one.outputs.handled / (1024 * 50) - 1) < 0.02);
  assert.equal({ ...three, seconds: 0 }, { ...one, workers: 3, seconds: 0 });
});

test("GHS finds Kruskal's tree of a weighted file", async () => {
  for (let seed = 0; seed < 12; seed++) {
    const random = new Random(seed, "test");
    const nodes = 2 + random.below(60);
    const weights = new Map();
    for (let node = 1; node < 4 * nodes; node++) {
      const high = node < nodes ? node : 1 + random.below(nodes - 1);
      weights.set(`${random.below(high)},${high}`, 0);
    }
    const order = random.permutation(weights.size);
    const edges = [...weights.keys()].map((ends, at) => [...ends.split(",").map(Number), order[at] / 4]);
    const graph = scratch("roads.csv");
    writeFileSync(
      graph,
      `source,target,weight\n${edges.map(([one, other, weight]) => `n${one},n${other},${weight}`).join("\n")}`,
    );

    const roots = Array.from({ length: nodes }, (_, node) => node);
    const rootOf = (node) => (roots[node] === node ? node : rootOf(roots[node]));
    const kruskal = edges
      .toSorted((one, other) => one[2] - other[2])
      .filter(([one, other]) => {
        const joins = rootOf(one) !== rootOf(other);
        roots[rootOf(one)] = rootOf(other);
        return joins;
      });
    const delay = ["uniform:1,10", 1, "exponential:3"][seed % 3];
    const { stopped, outputs } = await simulateActors({
      actor: example("ghs"),
      graph,
      delay,
      loss: 0.1,
      seed,
      workers: 2,
    });
    const sorted = (pairs) => pairs.map((ends) => ends.sort().join("-")).sort();
    assert.equal(
      sorted(outputs.tree.split(" ").map((edge) => edge.split("-"))),
      sorted(kruskal.map(([one, other]) => [`n${one}`, `n${other}`])),
    );
    assert.equal([stopped, outputs.weight], ["idle", kruskal.reduce((sum, edge) => sum + edge[2], 0)]);
  }
});

test("a serial run says why, and a run that gives up on sharing tells each event once", async () => {
  const few = { ...token, params: { hops: 5 }, workers: 2 };
  const definition = (await import(token.actor)).default;
  for (const [options, why] of [
    [{ delay: "exponential:1" }, /no delay/],
    [{ policy: "random", graph: "empty:4" }, /policy random/],
    [{ actor: definition }, /path of its module/],
    [{ actor: { ...definition, always: { calm: () => true } } }, /condition calm/],
  ]) {
    const { workers, serial, outputs } = await simulateActors({ ...few, ...options });
    assert.equal([workers, outputs.seen], [1, 5]);
    assert.match(serial, why);
  }
  assert.is((await simulateActors(few)).serial, undefined);
  const heard = [];
  const { workers, serial } = await simulateActors({ ...token, onEvent: (hops) => heard.push(hops) });
  assert.equal([workers, heard], [1, Array.from({ length: 10_000 }, (_, at) => at + 1)]);
  if (availableParallelism() > 1) assert.match(serial, /too little happens/);
});

test("progress comes as it goes, an abort ends even a handler that never returns, and a throw names its actor", async () => {
  const controller = new AbortController();
  const onProgress = ({ events, timeMs }) => events > 5000 && timeMs > 0 && controller.abort(new Error("enough"));
  const endless = { ...token, params: { hops: 2 ** 30 }, workers: 1, signal: controller.signal, onProgress };
  assert.is((await simulateActors(endless).catch((error) => error)).message, "enough");
  const hanging = { ...token, params: { hang: true }, workers: 2, signal: AbortSignal.timeout(500) };
  assert.is((await simulateActors(hanging).catch((error) => error)).name, "TimeoutError");
  const failing = () => simulateActors({ ...token, params: { fail: true }, workers: 2 });
  assert.instance(
    (await fails(failing, "ACTOR_FAILED", /"token" at node "4095" failed: out of cheese/)).cause,
    RangeError,
  );
  await fails(() => simulateActors({ ...token, workers: 65 }), "USAGE", /workers/);
});

test("slips that would make a run depend on its workers are caught, though they come late", async () => {
  let calls = 0;
  const late = (slip) => ({
    name: "late",
    init: () => ({}),
    onStart: (_, self) => self.send(self.id, { hops: 0 }),
    onMessage: (_, message, __, self) =>
      self.send(self.id, message.hops < 50 ? { hops: message.hops + 1 } : slip(message)),
  });
  for (const [slip, named] of [
    [(message) => ({ hops: ++message.hops }), /changed a message/],
    [() => ({ hops: 50 + Math.random() }), /calls Math.random/],
    [() => ({ hops: 50 + calls++ }), /two results for one state/],
    [() => ({ hops: 50, when: new URL("file:///") }), /plain data/],
  ]) {
    await fails(() => simulateActors({ actor: late(slip), graph: "empty:100", until: 100 }), "ACTOR_FAILED", named);
  }
});

const sharing = { actor: new URL("../fixtures/actors/sharing.js", import.meta.url), graph: "empty:100", seed: 1 };

test("an event is as it was when it was emitted, on any number of workers and under any policy", async () => {
  for (const options of [{ workers: 1 }, { workers: 3 }, { policy: "random" }]) {
    const counts = [];
    await simulateActors({ ...sharing, ...options, onEvent: ({ count }, id) => id === 0 && counts.push(count) });
    assert.equal(counts, [...Array(200).keys()], JSON.stringify(options));
  }
});

test("a state that is sent only once in a run, and then changed, is refused on any number of workers", async () => {
  for (const workers of [1, 2, 3]) {
    const sends = () => simulateActors({ ...sharing, params: { slip: 1 }, workers });
    await fails(sends, "ACTOR_FAILED", /node "?77"? failed: .*a part of its state that it had sent/);
  }
});

test("a state that cannot be copied to another worker is refused by its node's name", async () => {
  const keeps = () => simulateActors({ ...sharing, params: { slip: 2 }, workers: 2 });
  await fails(keeps, "ACTOR_FAILED", /node "?77"? failed: .*plain data, and one holds a function/);
});

test.run();
