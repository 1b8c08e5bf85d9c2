import type { Graph } from "../../graph/graph.js";
import { partitionSubtrees } from "../../graph/partition.js";
import { checkKnown } from "../../known-options.js";
import type { ParamValues } from "../../model/params.js";
import type { Policy } from "../../model/policy.js";
import { probe, SAMPLE_WORK, watchPurity } from "../../model/probe.js";
import type { Protocol } from "../../model/protocol.js";
import { chooseSeed } from "../../random.js";
import { clockSeconds } from "../clock.js";
import { type ChosenPolicy, loadPolicy, loadProtocol, type Source } from "./definitions.js";
import { runFree } from "./free/shard.js";
import { COMMON_OPTIONS, checkMoveOptions, type MoveOptions, planLeg } from "./leg.js";
import { runLockstep } from "./lockstep/shard.js";
import { policyParams } from "./policy-context.js";
import { loadGraphFor, type ProblemOptions } from "./problem.js";
import { type FinalStates, withStates } from "./result.js";
import { applyStart, type Init, loadStart, type Start } from "./start.js";
import { activityOf, judge, policyLabel, type RunSummary, requireFinished, span } from "./summary.js";
import { createWorld } from "./world.js";

export interface SimulateOptions extends ProblemOptions, MoveOptions {
  readonly protocol: Source<Protocol>;
  /** Default: the protocol's own, which is `fifo` unless it says otherwise. */
  readonly policy?: Source<Policy>;
  readonly policyParams?: ParamValues;
  /** Default: "random". */
  readonly init?: Init;
}

export interface TrialOptions extends MoveOptions {
  readonly seed: number;
  readonly params?: ParamValues;
  readonly init?: Start;
  /** Whether to look for slips first. A sweep does that once for all its trials. */
  readonly probing?: boolean;
}

/** Runs a protocol on the calling thread, as `run` does on one worker. */
export async function simulate(options: SimulateOptions): Promise<RunSummary & FinalStates> {
  checkKnown("simulate", options, COMMON_OPTIONS);
  const began = clockSeconds();
  const seed = chooseSeed(options.seed);
  const protocol = await loadProtocol(options.protocol);
  const policy = await loadPolicy(options.policy ?? protocol.policy, options.policyParams);
  const graph = await loadGraphFor(protocol, options, seed);
  const init = await loadStart(protocol, graph, options.init);
  return simulateGraph(protocol, policy, graph, { ...options, seed, init, probing: true }, clockSeconds() - began);
}

/** The same for what is already loaded. The graph must have passed `checkGraph`. */
export function simulateGraph(
  protocol: Protocol,
  policy: ChosenPolicy,
  graph: Graph,
  options: TrialOptions,
  load: number = 0,
): RunSummary & FinalStates {
  checkMoveOptions(options);
  const loaded = clockSeconds();
  const world = createWorld(protocol, graph, partitionSubtrees(graph, 1), options);
  applyStart(protocol, world.setup, options.init ?? "random", world.state);
  if (options.probing) probe(protocol, world.setup, SAMPLE_WORK.run);
  const requirePure = watchPurity(protocol, world.setup, world.state);
  const leg = planLeg(world, policy.definition.scope !== "shard", options);
  const reports = [(leg.lockstep ? runLockstep : runFree)(protocol, policy, leg, 0)];
  requirePure();
  const { began, seconds } = span(reports);
  const summary: RunSummary = {
    protocol: protocol.name,
    policy: policyLabel(policy.definition.name, policyParams(policy, world.setup)),
    params: world.setup.params,
    seed: options.seed,
    nodes: graph.nodes,
    cutEdges: 0,
    seconds: { load, prepare: began - loaded, run: seconds },
    ...activityOf(protocol.rules, world, reports, judge(protocol, world)),
  };
  if (options.maxMoves === undefined) requireFinished(protocol.name, summary);
  return withStates(summary, protocol, world);
}
