import { checkInteger } from "../../errors.js";
import { edgesOf } from "../../graph/graph.js";
import { checkKnown } from "../../known-options.js";
import { ownModule } from "../../own-files.js";
import type { RemoteModule } from "../../runtime/threads/thread.js";
import type { WorkerGroup } from "../../runtime/threads/worker-group.js";
import { sumOf } from "../../sums.js";
import { combineMeasures, wantedBy } from "./exact/measures.js";
import type { Case } from "./exhaustive/checks.js";
import { type Decided, Decision, type Jobs } from "./exhaustive/decide.js";
import type {
  StudyReport,
  TreesVerification,
  TreeVerdict,
  Verdict,
  Verification,
  VerifyOptions,
  VerifyProgress,
  VerifyTreesOptions,
} from "./options.js";
import { GRAPH_OPTIONS, STUDY_OPTIONS, type Subject, study } from "./study.js";

/** There are 4,766 rooted trees of this size. */
const MAX_TREE_NODES = 12;
const CHECK_OPTIONS = [...STUDY_OPTIONS, "measure", "within", "fairness", "onProgress"] as const;
/** Among many checks of fewer states than this, a large sample for each would take longer than they do. */
const SMALL_CHECK = 1 << 20;

interface Outcome extends Decided {
  readonly report: StudyReport;
  readonly byGraph: TreeVerdict[];
  /** The graph whose witness is in the trace. */
  readonly telling: number;
}

function decideAll(
  options: VerifyOptions,
  prepare: (jobs: RemoteModule<Jobs>, subject: Subject) => Promise<readonly Case[]>,
): Promise<Outcome> {
  const began = performance.now();
  const { onProgress } = options;
  const wanted = wantedBy(options);
  const url = ownModule("./exhaustive/jobs.js", import.meta.url);
  return study(url, options, async (group: WorkerGroup<Jobs>, most, subject, draft) => {
    const cases = await prepare(group.worker(0), subject);
    const total = sumOf(cases, "states");
    const graphs: Decided[] = [];
    let before = 0;
    for (const each of cases) {
      const assignments: Decided[] = [];
      for (const check of each.check ? [each.check] : await group.worker(0).checksOf(subject, each)) {
        const report = (phase: VerifyProgress["phase"], done: number): void =>
          onProgress?.({ phase, done: before + done, total });
        // This starts the further workers, which load while the first looks for slips.
        const decision = new Decision(group, most, check, report);
        const thoroughly = before === 0 || check.states > SMALL_CHECK;
        await group.together(
          1,
          (jobs) => jobs.lookForSlips(check, thoroughly),
          () => report("legitimacy", 0),
        );
        assignments.push(await decision.reach(wanted));
        before += check.states;
      }
      graphs.push(overall(assignments));
    }
    const whole = overall(graphs);
    const { verdict, check, execution, inRounds } = whole;
    const { failure, states, assignments } = verdict;
    const byLuck = !failure && verdict.worstSteps === null && !verdict.needsFairness;
    const { fairness } = check;
    const fair = fairness !== "none" && { fairness, byFairness: verdict.needsFairness };
    const rounds = inRounds ? (verdict.worstRounds ?? undefined) : undefined;
    // A trace's cycle is a livelock, which a cycle of bad luck is not.
    const traced = failure !== "livelock" ? { ...execution, cycleLength: undefined } : execution;
    const finding = {
      tool: "verify",
      failure,
      byLuck,
      ...fair,
      rounds,
      states,
      starts: verdict.starts,
      graphs: cases.length,
      assignments,
    } as const;
    if (draft) await group.worker(0).save(draft, check, traced, finding);
    const { name: protocol, policy, declaredPolicy, assumptions } = check;
    const seconds = (performance.now() - began) / 1000;
    const report = {
      protocol,
      policy,
      fairness,
      ...(declaredPolicy && { declaredPolicy }),
      ...assumptions,
      seed: subject.seed,
      seconds,
    };
    return {
      ...whole,
      report,
      byGraph: graphs.map(graphVerdict),
      telling: graphs.findIndex((each) => each.check === check),
    };
  });
}

function mostTelling(verdicts: readonly Verdict[]): number {
  const failing = verdicts.findIndex(({ holds }) => !holds);
  const lengths = verdicts.map((verdict) => {
    const { worstRounds, expectedSteps, worstSteps } = verdict;
    return [worstRounds, expectedSteps, worstSteps].find((length) => length !== undefined) ?? Infinity;
  });
  return failing >= 0 ? failing : lengths.indexOf(lengths.reduce((most, steps) => Math.max(most, steps)));
}

export async function verify(options: VerifyOptions): Promise<Verification> {
  checkKnown("verify", options, [...GRAPH_OPTIONS, ...CHECK_OPTIONS]);
  const { report, verdict, check, byGraph, telling } = await decideAll(options, (jobs, subject) =>
    jobs.prepare(subject),
  );
  const { graph, params } = check.setup;
  const each = byGraph.length > 1 && { witnessGraph: telling, graphs: byGraph };
  return { ...report, nodes: graph.nodes, params, ...verdict, ...each };
}

export async function verifyTrees(options: VerifyTreesOptions): Promise<TreesVerification> {
  checkKnown("verifyTrees", options, ["nodes", ...CHECK_OPTIONS]);
  const most = checkInteger("the number of nodes", options.nodes, 1, MAX_TREE_NODES);
  const { report, verdict, byGraph, telling } = await decideAll(
    // The graph only gives the result its name.
    { ...options, graph: `every tree of up to ${most} nodes` },
    (jobs, subject) => jobs.prepareTrees(subject, most),
  );
  return { ...report, ...verdict, witnessTree: telling, trees: byGraph };
}

function overall(parts: readonly Decided[]): Decided {
  const verdicts = parts.map(({ verdict }) => verdict);
  const telling = parts[mostTelling(verdicts)];
  const all = (name: "convergence" | "closure" | "property"): boolean => verdicts.every((verdict) => verdict[name]);

  const lengths = verdicts.map(({ worstSteps }) => worstSteps);
  const verdict = {
    ...telling.verdict,
    ...combineMeasures(verdicts),
    ...(verdicts.some(({ needsFairness }) => needsFairness) && { needsFairness: all("convergence") }),
    convergence: all("convergence"),
    closure: all("closure"),
    property: telling.check.hasProperty ? all("property") : null,
    assignments: sumOf(verdicts, "assignments"),
    states: sumOf(verdicts, "states"),
    ...(telling.check.restrictsStarts && { starts: verdicts.reduce((total, { starts = 0 }) => total + starts, 0) }),
    legitimateStates: sumOf(verdicts, "legitimateStates"),
    divergentStarts: sumOf(verdicts, "divergentStarts"),
    worstSteps: lengths.every((steps) => steps !== null)
      ? lengths.reduce((most, steps) => Math.max(most, steps))
      : null,
  };
  return { ...telling, verdict };
}

function graphVerdict({ verdict, check }: Decided): TreeVerdict {
  const { graph, params } = check.setup;
  return { nodes: graph.nodes, edges: edgesOf(graph), params, constants: check.assumptions.constants, ...verdict };
}
