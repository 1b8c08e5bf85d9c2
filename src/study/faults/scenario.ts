import { generateGraph } from "../../graph/generators.js";
import type { Graph } from "../../graph/graph.js";
import type { Delay } from "../../model/actors/delay.js";
import type { AcpOptions } from "../../protocols/acp/config.js";
import type { MemberSettings } from "../../protocols/membership/member.js";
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

export interface SessionFaults extends FloorFaults {
  /** How many times the directory forgets its latest writes, or all of them. */
  readonly lostWrites?: number;
}

/** One simulated live session. */
export interface Scenario {
  readonly seed: number;
  /** The tree that the first members bind into. */
  readonly graph: Graph;
  readonly delay: Delay;
  /** Without `leaseMs` the session is embedded: nothing fails, and members only come and go. */
  readonly floor: MemberSettings;
  /** The chance that a member joins the process of another, and that it asks for twice the lease. */
  readonly sharing?: number;
  readonly longerLeases?: number;
  /** A member that crashes or leaves is replaced by a new one, which stands for the same node. */
  readonly faults?: SessionFaults;
  readonly workload: Workload;
  /** The episodes are spread over this much time, or this many grants. Then the faults stop, and all must be served. */
  readonly length: { readonly ms: number } | { readonly grants: number };
}

const LEASE_MS = 600;
const LARGE = 64;
const LARGE_EVERY = 250;

/** The scenario that a seed stands for. Each fault is absent from many, since one fault can hide another's harm. */
export function scenarioOf(seed: number): Scenario {
  const random = new Random(seed, "scenario");
  const pick = <Value>(...values: Value[]): Value => values[random.below(values.length)];
  const kind = pick("calm", "embedded", ...Array<string>(8).fill("faulty"));
  const [shape, few] = [pick("random", "random", "path", "star"), pick(2, 3, 3, 4, 4, 5, 6, 7)];
  const graph = generateGraph(`${shape}:${seed % LARGE_EVERY === LARGE_EVERY - 1 ? LARGE : few}`, seed);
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
