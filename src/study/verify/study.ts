import { type Draft, withDraft } from "../../draft.js";
import type { Protocol } from "../../model/protocol.js";
import { chooseSeed } from "../../random.js";
import type { Source } from "../../runtime/definitions.js";
import { requireDistinctFiles } from "../../runtime/distinct-files.js";
import { type PinnedModule, pinned, portable } from "../../runtime/modules.js";
import type { ProblemOptions } from "../../runtime/problem-options.js";
import { type WorkerGroup, withWorkers, workerCount } from "../../runtime/threads/worker-group.js";
import type { VerifyOptions } from "./options.js";

/** The options that say what to study, in a form that reaches other threads. */
export interface Subject extends ProblemOptions, Pick<VerifyOptions, "policy" | "allowAdjacent" | "fairness"> {
  readonly protocol: Source<Protocol> | PinnedModule;
  readonly seed: number;
}

/** The options that every study has, besides those that give it a graph. */
export const STUDY_OPTIONS = [
  "protocol",
  "params",
  "seed",
  "policy",
  "allowAdjacent",
  "trace",
  "workers",
  "pool",
  "signal",
] as const;
export const GRAPH_OPTIONS = ["graph", "format", "spanningTree", "constants"] as const;

/** Runs `work` with workers for the jobs at `url`, and with a draft of the trace if one is wanted. */
export function study<Jobs, Result>(
  url: URL,
  options: Omit<VerifyOptions, "onProgress" | "measure">,
  work: (group: WorkerGroup<Jobs>, workers: number, subject: Subject, draft: Draft | undefined) => Promise<Result>,
): Promise<Result> {
  const { format, spanningTree, params, constants, policy, allowAdjacent, fairness, trace } = options;
  const [protocol, graph, seed] = [portable(options.protocol), portable(options.graph), chooseSeed(options.seed)];
  const problem = { graph, seed, format, spanningTree, params, constants };
  const subject = { protocol: pinned(protocol), ...problem, policy, allowAdjacent, fairness };
  requireDistinctFiles([trace], [protocol, graph]);
  const local = typeof protocol !== "string";
  const workers = workerCount(options.workers, local);
  return withDraft(trace, (draft) =>
    withWorkers<Jobs, Result>(url, { ...options, local }, (group) => work(group, workers, subject, draft)),
  );
}
