import type { Graph } from "../../graph/graph.js";
import { partitionSubtrees } from "../../graph/partition.js";
import { checkKnown } from "../../known-options.js";
import type { Assumptions } from "../../model/assumptions.js";
import type { ParamValues } from "../../model/params.js";
import type { Policy } from "../../model/policy.js";
import { probe, SAMPLE_WORK, watchPurity } from "../../model/probe.js";
import type { Protocol } from "../../model/protocol.js";
import type { Setup } from "../../model/setup.js";
import { chooseSeed } from "../../random.js";
import { clockSeconds } from "../clock.js";
import { assumptionsOf } from "./assumptions.js";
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
  /** Is called before the first move. */
  onSetup?(setup: Setup): void;
}

/** Runs a protocol on the calling thread, as `run` does on one worker. */
export async function simulate(options: SimulateOptions): Promise<RunSummary & Assumptions & FinalStates> {
  checkKnown("simulate", options, COMMON_OPTIONS);
  const began = clockSeconds();
  const seed = chooseSeed(options.seed);
  const protocol = await loadProtocol(options.protocol);
  const policy = await loadPolicy(options.policy ?? protocol.policy, options.policyParams);
  const graph = await loadGraphFor(protocol, options, seed);
  const init = await loadStart(protocol, graph, options.init);
  let assumptions: Assumptions | undefined;
  // A sweep has no use for either in each of its trials.
  const onSetup = (setup: Setup): void => {
    probe(protocol, setup, SAMPLE_WORK.run);
    assumptions = assumptionsOf(protocol, setup, options);
  };
  const result = simulateGraph(protocol, policy, graph, { ...options, seed, init, onSetup }, clockSeconds() - began);
  return Object.assign(result, assumptions as Assumptions);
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
  applyStart(world.setup, options.init ?? "random", world.state);
  options.onSetup?.(world.setup);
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
  return withStates(summary, world);
}
