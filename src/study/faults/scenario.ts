import { generateGraph } from "../../graph/generators.js";
import type { Graph } from "../../graph/graph.js";
import type { Delay } from "../../model/actors/delay.js";
import type { AcpOptions } from "../../protocols/acp/config.js";
import { Random } from "../../random.js";
import type { FloorFaults } from "../floor/options.js";

export interface Workload {
  readonly resources: readonly string[];
  /** Means. With no think time, a holder releases and asks again in one step. */
  readonly thinkMs: number;
  readonly holdMs: number;
  /** Adds readers, tries, steals, cancels, priorities, parked and long holds, revocations, hand-offs and blackouts. */
  readonly varied?: boolean;
}

/** One simulated live session. */
export interface Scenario {
  readonly seed: number;
  /** The tree that the first members bind into. */
  readonly graph: Graph;
  readonly delay: Delay;
  /** Without `leaseMs` the session is embedded: nothing fails, and members only come and go. */
  readonly floor: AcpOptions;
  /** A member that crashes or leaves is replaced by a new one, which stands for the same node. */
  readonly faults?: FloorFaults;
  readonly workload: Workload;
  /** The episodes are spread over this much time, or this many grants. Then the faults stop, and all must be served. */
  readonly length: { readonly ms: number } | { readonly grants: number };
}

const LEASE_MS = 600;

/** The scenario that a seed stands for. Each fault is absent from many, since one fault can hide another's harm. */
export function scenarioOf(seed: number): Scenario {
  const random = new Random(seed, "scenario");
  const pick = <Value>(...values: Value[]): Value => values[random.below(values.length)];
  const kind = pick("calm", "embedded", ...Array<string>(8).fill("faulty"));
  const graph = generateGraph(`${pick("random", "random", "path", "star")}:${pick(2, 3, 3, 4, 4, 5, 6, 7)}`, seed);
  const common = { seed, graph, delay: pick("uniform:0.5,4", "uniform:1,10", "uniform:2,3") };
  const policy = pick("cursor", "fifo", "least-recently-served") as AcpOptions["policy"];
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
  // Each hop gives up twice the drift. After a hand-off a chain of loans can cross the tree twice, and some lease must be left.
  const drift = pick(0, 0.01, graph.nodes <= 4 ? 0.1 : 0.04);
  const faults = {
    loss: pick(0, 0, 0.05, 0.2),
    duplication: pick(0, 0.1),
    reordering: pick(0, 0.2),
    drift,
    pauses: pick(0, 1, 3),
    partitions: pick(0, 1, 3),
    crashes: pick(0, 1, 2),
    churn: pick(0, 1, 3),
  };
  return { ...common, floor: { ...floor, ...tuning, drift }, faults, workload, length };
}
