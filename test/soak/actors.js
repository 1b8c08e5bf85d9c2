// Inputs that race with the detection of idleness on threads, and floor control under every load and link fault.
import { strictEqual } from "node:assert";
import { measureFloor, startActors } from "coppice";
import { Random } from "#internal/random";

const scripted = new URL("../fixtures/actors/scripted.js", import.meta.url);

async function raceWithIdleness(rounds, workers) {
  const random = new Random(workers, "soak");
  const run = await startActors(scripted, { graph: "random:12", workers });
  let events = 0;
  run.on("event", () => events++);
  for (let round = 1; round <= rounds; round++) {
    for (const input of [
      { type: "hop", left: 5 },
      { type: "relay", to: random.below(12) },
      { type: "hop", left: 5 },
    ]) {
      await run.send(random.below(12), input);
      for (const until = performance.now() + 0.2 * random.unit(); performance.now() < until; ) await null;
    }
    strictEqual((await run.idle()).messages, 11 * round);
    strictEqual(events, round);
  }
  await run.close();
}

async function floorTrial(seed) {
  const random = new Random(seed, "soak");
  const pick = (...values) => values[random.below(values.length)];
  const algorithm = pick("acp", "acp", "raymond", "raymond-piggybacked", "central");
  const tuning = {
    policy: pick("cursor", "fifo", "least-recently-served"),
    entries: pick(1, 1, 3),
    windowMs: pick(0, 2),
  };
  const options = {
    seed,
    algorithm,
    ...(algorithm === "acp" && tuning),
    graph: `${pick("random", "path", "star", "kary")}:${2 + random.below(20)}`,
    load: pick("light", "burst", "saturated", 0.05, 0.3, 1, 5),
    delay: pick(0, 1, "uniform:0,3", "exponential:1"),
    holdMs: pick(0.1, 1, 7),
    resources: pick(1, 2),
    faults: pick(undefined, undefined, { loss: 0.2, duplication: 0.1, reordering: 0.1, pauses: 3, partitions: 3 }),
    grants: 100,
  };
  strictEqual((await measureFloor(options)).violation, null, `measureFloor(${JSON.stringify(options)}) fails`);
}

export default async function soak(count = 10_000) {
  for (const workers of [1, 2, 3]) await raceWithIdleness(count, workers);
  for (let seed = 0; seed < count; seed++) await floorTrial(seed);
  console.log(`actors: ${3 * count} races with idleness and ${count} floor trials, all correct`);
}
