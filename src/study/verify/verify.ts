import { checkInteger } from "../../errors.js";
import type { Graph } from "../../graph/graph.js";
import { checkKnown } from "../../known-options.js";
import { ownModule } from "../../own-files.js";
import type { RemoteModule } from "../../runtime/threads/thread.js";
import { Decision, type Jobs } from "./exhaustive/decide.js";
import type { Check, Request } from "./exhaustive/jobs.js";
import { GRAPH_OPTIONS, type Lanes, STUDY_OPTIONS, study } from "./lanes.js";
import type { TreesVerification, Verdict, Verification, VerifyOptions, VerifyTreesOptions } from "./options.js";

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
  return failing >= 0 ? failing : lengths.indexOf(Math.max(...lengths));
}

export async function verify(options: VerifyOptions): Promise<Verification> {
  checkKnown("verify", options, [...GRAPH_OPTIONS, ...CHECK_OPTIONS]);
  const { report, checks, verdicts } = await decideAll(options, async (jobs, request) => [await jobs.prepare(request)]);
  const { graph, params } = checks[0].setup;
  return { ...report, nodes: graph.nodes, params, ...verdicts[0] };
}

function edgesOf({ nodes, offsets, targets }: Graph): [number, number][] {
  // In preorder, a node's first neighbour is its parent.
  return Array.from({ length: nodes - 1 }, (_, before) => [targets[offsets[before + 1]], before + 1]);
}

export async function verifyTrees(options: VerifyTreesOptions): Promise<TreesVerification> {
  checkKnown("verifyTrees", options, ["nodes", ...CHECK_OPTIONS]);
  const most = checkInteger("the number of nodes", options.nodes, 1, MAX_TREE_NODES);
  const { report, checks, verdicts, telling } = await decideAll(
    { ...options, graph: `path:${most}` },
    (jobs, request) => jobs.prepareTrees(request, most),
  );
  const all = (name: "convergence" | "closure" | "property"): boolean => verdicts.every((verdict) => verdict[name]);
  const sum = (name: "states" | "legitimateStates" | "divergentStarts"): number =>
    verdicts.reduce((total, verdict) => total + verdict[name], 0);
  const lengths = verdicts.map(({ worstSteps }) => worstSteps);
  return {
    ...report,
    ...verdicts[telling],
    convergence: all("convergence"),
    closure: all("closure"),
    property: checks[0].hasProperty ? all("property") : null,
    states: sum("states"),
    legitimateStates: sum("legitimateStates"),
    divergentStarts: sum("divergentStarts"),
    worstSteps: lengths.every((steps) => steps !== null) ? Math.max(...lengths) : null,
    witnessTree: telling,
    trees: checks.map(({ setup: { graph, params } }, at) => ({
      nodes: graph.nodes,
      edges: edgesOf(graph),
      params,
      ...verdicts[at],
    })),
  };
}
