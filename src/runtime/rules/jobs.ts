// What a run asks of its threads. All heavy work is here, so the caller's event loop stays free.
import type { Graph } from "../../graph/graph.js";
import type { Assumptions } from "../../model/assumptions.js";
import { probe, SAMPLE_WORK, watchPurity } from "../../model/probe.js";
import type { Protocol } from "../../model/protocol.js";
import { clockSeconds } from "../clock.js";
import { type ChosenPolicy, loadPolicy, loadProtocol, policyLabel } from "../definitions.js";
import { loadGraphFor } from "../problem.js";
import { assumptionsOf } from "./assumptions.js";
import { repeatably } from "./hooks.js";
import type { Job } from "./options.js";
import { policyParams } from "./policy-context.js";
import { type RunSegment, weighSystem } from "./segment.js";
import { createShardedSystem, type ShardedSystem } from "./sharded-system.js";
import { chooseWorkers, partitionFor, serialReason } from "./sharding.js";
import { applyStart, loadStart } from "./start.js";
import type { ShardReport } from "./summary.js";
import { judge, type Verdict } from "./verdict.js";

/** What every shard needs of a job. */
export type Definitions = Pick<Job, "protocol" | "policy" | "policyParams" | "network">;

/** What the caller's thread needs to know of the definitions, which it never loads. */
export interface Outline extends Pick<Protocol, "name" | "rules" | "topology" | "silent"> {
  readonly policy: string;
  readonly serial: string | undefined;
  readonly inLockstep: boolean;
  readonly assumptions: Assumptions;
}

async function definitionsOf(job: Definitions): Promise<[Protocol, ChosenPolicy]> {
  const protocol = await loadProtocol(job.protocol);
  return [protocol, await loadPolicy(job.policy ?? protocol.policy, job.policyParams)];
}

async function hostFor({
  definition,
}: ChosenPolicy): Promise<(...args: [Protocol, ChosenPolicy, RunSegment, number]) => ShardReport> {
  return definition.scope === "shard"
    ? (await import("./free/shard.js")).runFree
    : (await import("./lockstep/shard.js")).runLockstep;
}

/** Loads all the code that a shard will run. */
export async function getReady(job: Definitions): Promise<void> {
  const [, policy] = await definitionsOf(job);
  await (job.network ? import("./networked.js") : hostFor(policy));
}

export async function load(job: Job): Promise<{ graph: Graph; workers: number; seconds: number }> {
  const [protocol, policy] = await definitionsOf(job);
  const began = clockSeconds();
  const graph = await loadGraphFor(protocol, job, job.seed);
  return { graph, seconds: clockSeconds() - began, workers: chooseWorkers(protocol, policy.definition, graph, job) };
}

/** `seconds` is the time spent reading the start. */
export async function prepare(
  job: Job,
  graph: Graph,
  workers: number,
): Promise<{ sharded: ShardedSystem; outline: Outline; seconds: number }> {
  const [protocol, policy] = await definitionsOf(job);
  const sharded = createShardedSystem(protocol, graph, await partitionFor(graph, workers, job), job);
  const began = clockSeconds();
  const start = await loadStart(protocol, graph, job.init);
  const seconds = clockSeconds() - began;
  applyStart(protocol, sharded.setup, start, sharded.state);
  probe(protocol, sharded.setup, SAMPLE_WORK.run);
  const outline: Outline = {
    name: protocol.name,
    rules: protocol.rules,
    topology: protocol.topology,
    silent: protocol.silent,
    policy: job.network ? "network" : policyLabel(policy.definition.name, policyParams(policy, sharded.setup)),
    serial: serialReason(protocol, graph, job),
    inLockstep: policy.definition.scope !== "shard",
    assumptions: assumptionsOf(protocol, sharded.setup, job),
  };
  return { sharded, outline, seconds };
}

export async function runShard(job: Definitions, segment: RunSegment, shard: number): Promise<ShardReport> {
  const [protocol, policy] = await definitionsOf(job);
  weighSystem(segment.sharded);
  const requirePure = watchPurity(protocol, segment.sharded.setup, segment.sharded.state);
  const host = await hostFor(policy);
  const report = job.network
    ? (await import("./networked.js")).runNetworked(protocol, job.network, segment, shard)
    : repeatably(() => host(protocol, policy, segment, shard));
  requirePure();
  return report;
}

export async function verdictOn(protocol: Job["protocol"], sharded: ShardedSystem): Promise<Verdict> {
  return judge(await loadProtocol(protocol), sharded);
}
