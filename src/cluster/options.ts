import { checkInteger, usage } from "../errors.js";
import { checkKnown } from "../known-options.js";
import type { NatsTarget } from "../transport/nats/options.js";

const MAX_PROCESSES = 64;
const LEASE_MS = 5000;

/** One process's part in a run that is split over several. */
export interface ClusterOptions {
  /** A URL, a list of them, or the client's options. */
  readonly nats: NatsTarget;
  /** The processes that give one name form one run. Durable state is stored under it. */
  readonly name: string;
  /** Which process this is, from 0, and how many there are. */
  readonly index: number;
  readonly count: number;
  /** The index of the process that runs a node. Default: equal shares, each made of whole subtrees where it can be. */
  readonly place?: (node: number) => number;
  /** How long a silent process keeps its index, and so how long a restart after a crash waits. Default: 5000. */
  readonly leaseMs?: number;
  /** How many servers store each process's stream. Default: three if there are three, or else one. */
  readonly replicas?: number;
}

export interface ClusterSettings extends ClusterOptions {
  readonly leaseMs: number;
}

export function clusterSettings(options: ClusterOptions): ClusterSettings {
  checkKnown("cluster", options, ["nats", "name", "index", "count", "place", "leaseMs", "replicas"]);
  const { name, index, count, place, leaseMs = LEASE_MS, replicas } = options;
  if (!options.nats) usage("cluster.nats must give the NATS servers");
  if (typeof name !== "string" || name === "") {
    usage("cluster.name must be a string that every process of the run gives");
  }
  if (place !== undefined && typeof place !== "function") {
    usage("cluster.place must be a function from a node's id to a process's index");
  }
  checkInteger("cluster.count", count, 1, MAX_PROCESSES);
  checkInteger("cluster.index", index, 0, count - 1);
  checkInteger("cluster.leaseMs", leaseMs, 500, 3_600_000);
  if (replicas !== undefined) checkInteger("cluster.replicas", replicas, 1, 5);
  return { ...options, leaseMs };
}
