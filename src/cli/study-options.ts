import type { Command } from "commander";
import type { StudyOptions } from "../study/verify/options.js";
import { number } from "./arguments.js";
import { interruption } from "./interruption.js";
import { addProblemOptions, type ProblemFlags, problemOptions } from "./problem-options.js";

export interface OutputFlags {
  readonly graph: string;
  readonly trace?: string;
  readonly report?: string;
  readonly json?: boolean;
}

export interface StudyFlags
  extends ProblemFlags,
    OutputFlags,
    Pick<StudyOptions, "policy" | "allowAdjacent" | "workers"> {}

/** The options that `verify` and `worst` share. */
export function addStudyOptions(command: Command): Command {
  return addProblemOptions(command)
    .option("--policy <daemon>", "central, independent, maximal, distributed or synchronous (default: the protocol's)")
    .option("--allow-adjacent", "let neighbours move together")
    .option("--workers <N>", "the most threads to use (default: one for each core)", number)
    .option("--trace <file>", "write the witness or counterexample, for coppice replay")
    .option("--report <file>", "write it as a page that plays it");
}

/** Runs `work` with those options as the library takes them, and then writes the report, if one is wanted. */
export async function withStudyOptions<Result>(
  protocol: string,
  flags: StudyFlags,
  work: (options: StudyOptions) => Promise<Result>,
): Promise<Result> {
  const { workers, policy, allowAdjacent } = flags;
  const options = {
    ...problemOptions(flags),
    protocol,
    policy,
    allowAdjacent,
    workers,
    signal: interruption.signal(),
  };
  return withReport(protocol, flags, (trace) => work({ ...options, trace }));
}

/** Runs `work` with the file to trace into, and then writes the report, if one is wanted. */
export async function withReport<Result>(
  protocol: string,
  { graph, trace, report }: OutputFlags,
  work: (trace: string | undefined) => Promise<Result>,
): Promise<Result> {
  if (report === undefined) return work(trace);
  (await import("../runtime/rules/job.js")).requireDistinctFiles([report, trace], [graph, protocol]);
  const { withRunReport } = await import("../report/run/write.js");
  return withRunReport(report, { trace, protocol, signal: interruption.signal() }, work);
}
