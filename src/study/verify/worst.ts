import { CoppiceError, checkInteger, checkOneOf, usage } from "../../errors.js";
import { checkKnown } from "../../known-options.js";
import { ownModule } from "../../own-files.js";
import { clockSeconds } from "../../runtime/clock.js";
import type { WorkerGroup } from "../../runtime/threads/worker-group.js";
import { sum } from "../../sums.js";
import type { WorstCase, WorstOptions } from "./options.js";
import { mostTelling } from "./search/find.js";
import { GRAPH_OPTIONS, STUDY_OPTIONS, study } from "./study.js";

type Jobs = typeof import("./search/jobs.js");

const DEFAULT_BUDGET_SECONDS = 5;

export async function worst(options: WorstOptions): Promise<WorstCase> {
  checkKnown("worst", options, [...GRAPH_OPTIONS, ...STUDY_OPTIONS, "measure", "budget", "runs", "onProgress"]);
  const began = clockSeconds();
  const runs = options.runs === undefined ? Infinity : checkInteger("runs", options.runs, 1);
  const { budget = options.runs === undefined ? DEFAULT_BUDGET_SECONDS : Infinity, onProgress } = options;
  if (!(typeof budget === "number" && budget > 0 && Math.min(budget, runs) < Infinity)) {
    usage(`the budget must be a positive number of seconds, not ${budget}`);
  }
  const measure = checkOneOf("the measure", ["steps", "moves", "rounds"], options.measure ?? "steps");
  const url = ownModule("./search/jobs.js", import.meta.url);
  return study(url, options, async (group: WorkerGroup<Jobs>, most, subject, draft) => {
    const problem = await group.worker(0).prepare(subject);
    const workers = Math.min(most, runs);
    const limits = { measure, runs, deadline: clockSeconds() + budget };
    let runsMade = 0;
    const finds = await group.together(
      workers,
      (jobs, slice) => jobs.search(problem, limits, slice),
      (gauges) => {
        runsMade = sum(gauges.map(([, runs]) => runs));
        const [length, , moves] = gauges.reduce((one, other) => (other[0] > one[0] ? other : one));
        onProgress?.({ moves, length, runs: runsMade, seconds: clockSeconds() - began });
      },
    );
    const { name, policy, declaredPolicy } = problem;
    const find = mostTelling(finds);
    if (!find) throw new CoppiceError("LIMIT", `${name}'s mayStart allowed none of the starts that the search tried`);
    const { execution, converged, failure } = find;
    if (failure === "livelock" && declaredPolicy) {
      const found = `${name} can livelock under the ${policy} daemon, but it declares the policy ${declaredPolicy}`;
      const advice = `Pass --policy ${policy} to see the livelock, or use \`sweep\` to measure it under ${declaredPolicy}`;
      usage(`${found}, which may never do so and which a search cannot follow. ${advice}`);
    }
    if (
      failure === "livelock" &&
      problem.fairness !== "none" &&
      (measure !== "rounds" || problem.fairness === "strong") &&
      policy !== "synchronous"
    ) {
      const found = `${name} can livelock, but perhaps only under a daemon that lacks the ${problem.fairness} fairness that it declares`;
      usage(`${found}. Use \`verify\` to tell${measure === "rounds" ? "" : ", or search with --measure rounds"}`);
    }
    const { assumptions, witness } = await group.worker(0).present(subject, problem, find, draft);
    const { graph, params, seed } = problem.setups[find.assignment];
    return {
      protocol: name,
      policy,
      ...(declaredPolicy && { declaredPolicy }),
      ...assumptions,
      seed,
      seconds: clockSeconds() - began,
      nodes: graph.nodes,
      params,
      moves: execution.slots.length,
      steps: execution.steps?.[execution.slots.length - 1] ?? execution.slots.length,
      ...(measure === "rounds" && { rounds: find.length }),
      measure,
      lowerBound: true,
      converged,
      ...(failure && { failure }),
      runs: runsMade,
      workers,
      witness,
    };
  });
}
