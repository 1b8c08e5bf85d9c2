import { checkInteger } from "../../errors.js";
import type { Graph } from "../../graph/graph.js";
import { checkKnown } from "../../known-options.js";
import { ownModule } from "../../own-files.js";
import type { RemoteModule } from "../../runtime/threads/thread.js";
import { Decision, type Jobs } from "./exhaustive/decide.js";
import type { Check, Request } from "./exhaustive/jobs.js";
import { GRAPH_OPTIONS, type Lanes, STUDY_OPTIONS, study } from "./lanes.js";
import type {
  TreesVerification,
  TreeVerdict,
  Verdict,
  Verification,
  VerifyOptions,
  VerifyTreesOptions,
} from "./options.js";

/** There are 4,766 rooted trees of this size. */
const MAX_TREE_NODES = 12;
const CHECK_OPTIONS = [...STUDY_OPTIONS, "policy", "allowAdjacent", "onProgress"] as const;

interface Outcome {
  readonly report: Pick<Verification, "protocol" | "policy" | "seed" | "seconds">;
  readonly checks: readonly Check[];
  readonly verdicts: readonly Verdict[];
  /** The check whose witness is in the trace. */
  readonly telling: number;
}

function decideAll(
  options: VerifyOptions,
  prepare: (jobs: RemoteModule<Jobs>, request: Request) => Promise<readonly Check[]>,
): Promise<Outcome> {
  const began = performance.now();
  const { policy, allowAdjacent, onProgress } = options;
  const url = ownModule("./exhaustive/jobs.js", import.meta.url);
  return study(url, options, async (lanes: Lanes<Jobs>, subject, draft) => {
    const checks = await prepare(lanes.lane(0), { ...subject, policy, allowAdjacent });
    const total = checks.reduce((states, check) => states + check.states, 0);
    const decided: Awaited<ReturnType<Decision["reach"]>>[] = [];
    let before = 0;
    for (const check of checks) {
      const decision = new Decision(lanes, check, (phase, done) => onProgress?.({ phase, done: before + done, total }));
      decided.push(await decision.reach());
      before += check.states;
    }
    const verdicts = decided.map(({ verdict }) => verdict);
    const telling = mostTelling(verdicts);
    const { execution, verdict } = decided[telling];
    // A trace's cycle is a livelock, which a cycle of bad luck is not.
    const traced = verdict.convergence ? { ...execution, cycleLength: undefined } : execution;
    if (draft) await lanes.lane(0).save(draft, checks[telling], traced);
    const seconds = (performance.now() - began) / 1000;
    const report = { protocol: checks[0].name, policy: checks[0].policy, seed: subject.seed, seconds };
    return { report, checks, verdicts, telling };
  });
}

function mostTelling(verdicts: readonly Verdict[]): number {
  const failing = verdicts.findIndex(({ holds }) => !holds);
  const lengths = verdicts.map(({ worstSteps }) => worstSteps ?? Infinity);
  return failing >= 0 ? failing : lengths.indexOf(lengths.reduce((most, steps) => Math.max(most, steps)));
}

export async function verify(options: VerifyOptions): Promise<Verification> {
  checkKnown("verify", options, [...GRAPH_OPTIONS, ...CHECK_OPTIONS]);
  const outcome = await decideAll(options, (jobs, request) => jobs.prepare(request));
  const { report, checks, telling } = outcome;
  const { graph, params } = checks[telling].setup;
  const each = checks.length > 1 && { witnessGraph: telling, graphs: byGraph(outcome) };
  return { ...report, nodes: graph.nodes, params, ...overall(outcome), ...each };
}

export async function verifyTrees(options: VerifyTreesOptions): Promise<TreesVerification> {
  checkKnown("verifyTrees", options, ["nodes", ...CHECK_OPTIONS]);
  const most = checkInteger("the number of nodes", options.nodes, 1, MAX_TREE_NODES);
  const outcome = await decideAll({ ...options, graph: `path:${most}` }, (jobs, request) =>
    jobs.prepareTrees(request, most),
  );
  return { ...outcome.report, ...overall(outcome), witnessTree: outcome.telling, trees: byGraph(outcome) };
}

function overall({ checks, verdicts, telling }: Outcome): Verdict {
  const all = (name: "convergence" | "closure" | "property"): boolean => verdicts.every((verdict) => verdict[name]);
  const sum = (name: "states" | "legitimateStates" | "divergentStarts"): number =>
    verdicts.reduce((total, verdict) => total + verdict[name], 0);
  const lengths = verdicts.map(({ worstSteps }) => worstSteps);
  return {
    ...verdicts[telling],
    convergence: all("convergence"),
    closure: all("closure"),
    property: checks[0].hasProperty ? all("property") : null,
    states: sum("states"),
    legitimateStates: sum("legitimateStates"),
    divergentStarts: sum("divergentStarts"),
    worstSteps: lengths.every((steps) => steps !== null)
      ? lengths.reduce((most, steps) => Math.max(most, steps))
      : null,
  };
}

function byGraph({ checks, verdicts }: Outcome): TreeVerdict[] {
  return checks.map(({ setup: { graph, params } }, at) => ({
    nodes: graph.nodes,
    edges: edgesOf(graph),
    params,
    ...verdicts[at],
  }));
}

function edgesOf({ nodes, offsets, targets }: Graph): [number, number][] {
  const edges: [number, number][] = [];
  for (let node = 0; node < nodes; node++) {
    for (let at = offsets[node]; at < offsets[node + 1] && targets[at] < node; at++) edges.push([targets[at], node]);
  }
  return edges;
}
