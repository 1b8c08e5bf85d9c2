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
import { type ChosenPolicy, loadPolicy, loadProtocol, policyLabel, type Source } from "../definitions.js";
import { loadGraphFor } from "../problem.js";
import type { ProblemOptions } from "../problem-options.js";
import { assumptionsOf } from "./assumptions.js";
import { Course, type Stage } from "./course.js";
import { runFree } from "./free/shard.js";
import { repeatably } from "./hooks.js";
import { runLockstep } from "./lockstep/shard.js";
import type { Aftermath, CourseOptions, RunResult } from "./options.js";
import { COMMON_OPTIONS, checkMoveOptions } from "./options.js";
import { policyParams } from "./policy-context.js";
import { type FinalStates, withStates } from "./result.js";
import { planSegment } from "./segment.js";
import { createShardedSystem } from "./sharded-system.js";
import { spreadOf } from "./spread.js";
import { applyStart, type Init, loadStart, type Start, type StartFunction } from "./start.js";
import type { RunSummary } from "./summary.js";
import { judge } from "./verdict.js";

export interface SimulateOptions extends ProblemOptions, CourseOptions {
  readonly protocol: Source<Protocol>;
  /** Default: the protocol's own, which is `fifo` unless it says otherwise. */
  readonly policy?: Source<Policy>;
  readonly policyParams?: ParamValues;
  /** Default: "random". */
  readonly init?: Init | StartFunction;
}

export interface TrialOptions extends CourseOptions {
  readonly seed: number;
  readonly params?: ParamValues;
  readonly init?: Start;
  /** Is called before the first move. */
  onSetup?(setup: Setup): void;
}

/** Runs a protocol on the calling thread, as `run` does on one worker. */
export async function simulate(options: SimulateOptions): Promise<RunResult> {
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
  const result = await simulateGraph(
    protocol,
    policy,
    graph,
    { ...options, seed, init, onSetup },
    clockSeconds() - began,
  );
  return Object.assign(result, assumptions as Assumptions);
}

/** The same for what is already loaded. The graph must have passed `checkGraph`. */
export async function simulateGraph(
  protocol: Protocol,
  policy: ChosenPolicy,
  graph: Graph,
  options: TrialOptions,
  load: number = 0,
): Promise<RunSummary & Aftermath & FinalStates> {
  checkMoveOptions(options);
  const loaded = clockSeconds();
  const sharded = createShardedSystem(protocol, graph, partitionSubtrees(graph, 1), options);
  applyStart(protocol, sharded.setup, options.init ?? "random", sharded.state);
  options.onSetup?.(sharded.setup);
  const stage: Stage = {
    protocol,
    injected: [],
    async play(now, segmentOptions) {
      const requirePure = watchPurity(protocol, now.setup, now.state);
      const segment = planSegment(now, policy.definition.scope !== "shard", segmentOptions);
      const reports = [repeatably(() => (segment.lockstep ? runLockstep : runFree)(protocol, policy, segment, 0))];
      requirePure();
      return [reports, judge(protocol, now)];
    },
    strike: async (...fault) => (await import("./faults.js")).applyFault({ ...options, protocol }, ...fault),
    spreadOf: async (damage, movers) => spreadOf(damage.sharded.setup.layout, damage.hit, movers),
  };
  const course = new Course(stage, sharded, options);
  await course.run();
  const { setup } = course.sharded;
  const summary = {
    protocol: protocol.name,
    policy: policyLabel(policy.definition.name, policyParams(policy, sharded.setup)),
    params: setup.params,
    seed: options.seed,
    nodes: setup.layout.nodes,
    cutEdges: 0,
    seconds: { load, prepare: course.began - loaded, run: course.seconds },
  };
  return withStates(Object.assign(summary, course.total, course.aftermath), course.sharded);
}
