import { availableParallelism } from "node:os";
import { CoppiceError, messageOf } from "../../errors.js";
import type { Graph } from "../../graph/graph.js";
import {
  type Partition,
  type Partitioner,
  partitionBy,
  partitioners,
  partitionSubtrees,
} from "../../graph/partition.js";
import { heightOf } from "../../graph/search.js";
import { checkDelay, leastDelay } from "../../model/actors/delay.js";
import type { Policy } from "../../model/policy.js";
import type { Protocol } from "../../model/protocol.js";
import { importDefault } from "../modules.js";
import { MAX_SHARDS } from "../simulation/engine/plan.js";
import { fillsWindows, NO_LEAST_DELAY, SPARSE_WINDOWS } from "../simulation/engine/windows.js";
import type { PlannedFault } from "./fault-kinds.js";
import type { Job } from "./options.js";

/** A further worker pays for its start once it has this many plain moves to make. */
const MOVES_FOR_A_WORKER = 500_000;
const MOVES_A_NODE = 5;
const PLAIN_MOVE_US = 0.04;

const NETWORK_NODES_FOR_A_WORKER = 10_000;

function hasTimedFaults({ faults, churn, turnover, edgeChurn, partitions, byzantine }: Job): boolean {
  const isTimed = (fault: PlannedFault | string): boolean =>
    typeof fault === "string"
      ? /@|^\s*byzantine/i.test(fault)
      : fault?.kind === "byzantine" || (fault?.at ?? fault?.afterMoves) !== undefined;
  return (
    Boolean(churn || turnover || edgeChurn || partitions || byzantine) ||
    (Array.isArray(faults) && faults.some(isTimed))
  );
}

/** Why a run over a network must keep to one worker, if so. */
export function serialReason(protocol: Protocol, { nodes }: Graph, job: Job): string | undefined {
  if (!job.network) return undefined;
  const delay = checkDelay(job.network.delay ?? 1);
  if (!protocol.silent) return `${protocol.name} never falls silent, so it is checked after every move`;
  if (job.maxMoves !== undefined || job.traced)
    return `${job.traced ? "a trace" : "a move limit"} needs all moves in one order`;
  if (hasTimedFaults(job)) return "a fault that is timed in moves needs all moves in one order";
  if (leastDelay(delay) === 0) return NO_LEAST_DELAY;
  return typeof delay === "number" || fillsWindows(delay, nodes) ? undefined : SPARSE_WINDOWS;
}

export function chooseWorkers(protocol: Protocol, policy: Policy, graph: Graph, job: Job): number {
  if (job.network) {
    const fitting = Math.min(availableParallelism(), Math.ceil(graph.nodes / NETWORK_NODES_FOR_A_WORKER));
    return serialReason(protocol, graph, job) ? 1 : Math.min(job.workers ?? fitting, graph.nodes, MAX_SHARDS);
  }
  const ordered = policy.scope === "shard";
  const needsOne =
    ordered &&
    (job.rounds
      ? "counting rounds"
      : job.sampleMoves !== undefined
        ? "sampling"
        : !protocol.silent && `${protocol.name}, which never falls silent,`);
  if (needsOne && (job.workers ?? 1) > 1) {
    const advice = "use one worker, or a set policy such as independent";
    throw new CoppiceError(
      "USAGE",
      `${needsOne} needs all moves in one order, which several workers under ${policy.name} do not give: ${advice}`,
    );
  }
  if (job.workers !== undefined) return Math.min(job.workers, graph.nodes);
  if (needsOne || (ordered && job.seeded) || (policy.scope === "graph" && !job.moveCostUs)) return 1;

  const cores = Math.min(availableParallelism(), graph.nodes);
  const workersFor = (moves: number): number =>
    Math.floor((moves * (1 + (job.moveCostUs ?? 0) / PLAIN_MOVE_US)) / MOVES_FOR_A_WORKER);
  const broad = MOVES_A_NODE * graph.nodes;
  // A deep graph takes far more moves than its size suggests: a path, about a sixth of its length squared.
  return workersFor(broad) >= cores
    ? cores
    : Math.max(1, Math.min(cores, workersFor(broad + heightOf(graph) ** 2 / 6)));
}

export async function partitionFor(
  graph: Graph,
  shards: number,
  { partition = "subtrees", seed, moveCostUs, network }: Pick<Job, "partition" | "seed" | "moveCostUs" | "network">,
): Promise<Partition> {
  if (partition === "subtrees")
    return partitionSubtrees(graph, shards, network !== undefined || (moveCostUs ?? 0) >= 1);
  const partitioner =
    typeof partition !== "string"
      ? await importDefault(partition)
      : Object.hasOwn(partitioners, partition) && partitioners[partition];
  const name = typeof partition === "string" ? partition : partition.path;
  if (typeof partitioner !== "function") {
    const known = ["subtrees", ...Object.keys(partitioners)].join(", ");
    throw new CoppiceError(
      "USAGE",
      `${name} is no partitioner: give one of ${known}, or a module whose default export is a function`,
    );
  }
  try {
    return partitionBy(partitioner as Partitioner, { graph, shards, seed });
  } catch (cause) {
    throw new CoppiceError("BAD_DEFINITION", `the partitioner ${name} failed: ${messageOf(cause)}`, { cause });
  }
}
