import type { Command } from "commander";
import type { ProblemOptions } from "../runtime/problem-options.js";
import type { StudyOptions } from "../study/verify/options.js";
import { number } from "./arguments.js";
import { addFlags, type Flags, readFlags } from "./flags.js";
import { interruption } from "./interruption.js";
import { PROBLEM_FLAGS } from "./problem-options.js";
import { type OutputFlags, withReport } from "./report-file.js";
import { RULE_FLAGS } from "./rule-flags.js";

export const DAEMON_FLAGS: Flags<Pick<StudyOptions, "policy" | "allowAdjacent">> = {
  policy: ["--policy <daemon>", "central, independent, maximal, distributed or synchronous (default: the protocol's)"],
  allowAdjacent: RULE_FLAGS.allowAdjacent,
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
