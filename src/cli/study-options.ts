import type { Command } from "commander";
import type { ProblemOptions } from "../runtime/problem.js";
import type { StudyOptions } from "../study/verify/options.js";
import { number } from "./arguments.js";
import { addFlags, type Flags, readFlags } from "./flags.js";
import { interruption } from "./interruption.js";
import { PROBLEM_FLAGS } from "./problem-options.js";

export interface OutputFlags {
  readonly graph: string;
  readonly trace?: string;
  readonly report?: string;
  readonly json?: boolean;
}

export const DAEMON_FLAGS: Flags<Pick<StudyOptions, "policy" | "allowAdjacent">> = {
  policy: ["--policy <daemon>", "central, independent, maximal, distributed or synchronous (default: the protocol's)"],
  allowAdjacent: ["--allow-adjacent", "let neighbours move together"],
};

const STUDY_FLAGS: Flags<Omit<ProblemOptions, "graph"> & Pick<StudyOptions, "policy" | "allowAdjacent" | "workers">> = {
  ...PROBLEM_FLAGS,
  ...DAEMON_FLAGS,
  workers: ["--workers <N>", "the most threads to use (default: one for each core)", number],
};

/** The options that `verify` and `worst` share. */
export function addStudyOptions(command: Command): Command {
  return addFlags(command, STUDY_FLAGS)
    .option("--trace <file>", "write the witness or counterexample, for coppice replay")
    .option("--report <file>", "write it as a page that plays it");
}

/** Runs `work` with those options as the library takes them, and then writes the report, if one is wanted. */
export async function withStudyOptions<Result>(
  protocol: string,
  command: Command,
  work: (options: StudyOptions) => Promise<Result>,
): Promise<Result> {
  const flags = command.opts<OutputFlags>();
  const options = { protocol, graph: flags.graph, ...readFlags(command, STUDY_FLAGS), signal: interruption.signal() };
  return withReport(protocol, flags, (trace) => work({ ...options, trace }));
}

/** Runs `work` with the file to trace into, and then writes the report, if one is wanted. */
export async function withReport<Result>(
  protocol: string,
  { graph, trace, report }: OutputFlags,
  work: (trace: string | undefined) => Promise<Result>,
): Promise<Result> {
  if (report === undefined) return work(trace);
  (await import("../runtime/distinct-files.js")).requireDistinctFiles([report, trace], [graph, protocol]);
  const { withRunReport } = await import("../report/run/write.js");
  return withRunReport(report, { trace, protocol, signal: interruption.signal() }, work);
}
