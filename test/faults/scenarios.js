import { generateGraph } from "#internal/graph/generators";
import { Random } from "#internal/random";
import { simulateSession } from "#internal/study/faults/simulate";

const LEASE_MS = 600;
const LARGE = 64;
const LARGE_EVERY = 250;

/** The scenario that a seed stands for. Each fault is absent from many, since one fault can hide another's harm. */
export function scenarioOf(seed) {
  const random = new Random(seed, "scenario");
  const pick = (...values) => values[random.below(values.length)];
  const kind = pick("calm", "embedded", ...Array(8).fill("faulty"));
  const [shape, few] = [pick("random", "random", "path", "star"), pick(2, 3, 3, 4, 4, 5, 6, 7)];
  const graph = generateGraph(`${shape}:${seed % LARGE_EVERY === LARGE_EVERY - 1 ? LARGE : few}`, seed);
  const common = { seed, graph, delay: pick("uniform:0.5,4", "uniform:1,10", "uniform:2,3") };
  const policy = pick("cursor", "fifo", "least-recently-served");
  const floor = { policy, entriesPerVisit: pick(1, 1, 3), leaseMs: LEASE_MS };
  if (kind === "calm") {
    const workload = { resources: ["a"], thinkMs: pick(0, 20), holdMs: pick(10, 10, 400) };
    return { ...common, floor, workload, length: { ms: 2 * LEASE_MS } };
  }
  const resources = pick(["a"], ["a", "b"]);
  const workload = { resources, thinkMs: pick(50, 200, 500), holdMs: pick(10, 60), varied: true };
  const tuning = { parkMs: pick(0, 0, 100), windowMs: pick(0, 0, 0, 5), fenceRange: pick(4, 4096, 4096) };
  const length = { ms: 5 * LEASE_MS };
  if (kind === "embedded") {
    return { ...common, floor: { ...floor, ...tuning, leaseMs: undefined }, faults: { churn: 4 }, workload, length };
  }
  const drift = pick(0, 0.01, 0.1);
  const faults = {
    loss: pick(0, 0, 0.05, 0.2),
    duplication: pick(0, 0.1),
    reordering: pick(0, 0.2),
    drift,
    pauses: pick(0, 1, 3),
    partitions: pick(0, 1, 3),
    crashes: pick(0, 1, 2),
    churn: pick(0, 1, 3),
    lostWrites: pick(0, 0, 0, 0, 1, 2),
  };
  // The second is in the defaults' proportion, where a sound holder must outlive its controller.
  const periods = pick({}, { leaseMs: 2.5 * LEASE_MS, authorityMs: LEASE_MS / 2 });
  const members = { sharing: pick(0, 0.4), longerLeases: pick(0, 0.3) };
  return { ...common, ...members, floor: { ...floor, ...tuning, ...periods, drift }, faults, workload, length };
}

/** Simulates a session for each seed in a range. Counts the runs in which each thing happened, and lists the failures. */
export function soakSessions(firstSeed, count) {
  const happened = {};
  const failures = [];
  let grants = 0;
  for (let seed = firstSeed; seed < firstSeed + count; seed++) {
    const outcome = simulateSession(scenarioOf(seed));
    grants += outcome.grants;
    for (const happening of Object.keys(outcome.happened)) happened[happening] = (happened[happening] ?? 0) + 1;
    if (outcome.violation) failures.push(`${outcome.violation}\n  repeat it: SEED=${seed} npm run soak -- sessions 1`);
  }
  return { grants, happened, failures };
}
