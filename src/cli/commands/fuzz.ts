import type { Command } from "commander";
import { usage } from "../../errors.js";
import { count, plural } from "../../report/wording.js";
import { isActor } from "../../runtime/definitions.js";
import { fuzz } from "../../study/verify/fuzz/fuzz.js";
import type { FuzzOptions, FuzzResult } from "../../study/verify/fuzz/options.js";
import { DELIVERY_POLICIES } from "../actor-flags.js";
import { BOUND_FLAGS, verdictText } from "../actor-verdict.js";
import { number } from "../arguments.js";
import { addFlags, type Flags, readFlags } from "../flags.js";
import { interruption } from "../interruption.js";
import { conclude } from "../output.js";
import { GRAPH_HELP, PROBLEM_FLAGS, WORKERS_FLAG } from "../problem-options.js";
import { showProgress } from "../progress.js";
import { type OutputFlags, withReport } from "../report-file.js";

const FUZZ_FLAGS: Flags<
  Pick<FuzzOptions, "drops" | "duplicates" | "crashes" | "runs" | "maxSteps" | "policy" | "delay" | "workers">
> = {
  ...BOUND_FLAGS,
  runs: ["--runs <N>", "how many executions to try (default: 20000)", number],
  maxSteps: ["--max-steps <N>", "cut each off after this many steps (default: from sample runs)", number],
  policy: ["--policy <policy>", `${DELIVERY_POLICIES} or a module's path (default: several, in turn)`],
  delay: ["--delay <MS>", "each message's delay, as for run (default: exponential:10)"],
  workers: WORKERS_FLAG,
};

export function define(command: Command): void {
  command
    .argument("<actor>", "the path of a module that exports a message actor")
    .requiredOption("--graph <graph>", GRAPH_HELP);
  addFlags(command, { ...PROBLEM_FLAGS, ...FUZZ_FLAGS })
    .option("--trace <file>", "write the shrunken counterexample, for coppice replay")
    .option("--report <file>", "write it as a page that plays it")
    .addHelpText(
      "after",
      "\nExample:\n  coppice fuzz examples/paxos.ts --graph clique:5 --drops 2 --duplicates 2 --crashes 2",
    )
    .action((actor: string) => act(actor, command));
}

async function act(actor: string, command: Command): Promise<void> {
  const flags = command.opts<OutputFlags>();
  const progress = await showProgress("runs");
  const options = {
    actor,
    graph: flags.graph,
    ...readFlags(command, PROBLEM_FLAGS),
    ...readFlags(command, FUZZ_FLAGS),
    signal: interruption.signal(),
    onProgress: ({ runs, total }: { runs: number; total: number }): void => progress.update(runs, total),
  };
  const result = await withReport(actor, flags, (trace) => fuzz({ ...options, trace }).finally(progress.stop)).catch(
    async (error) => {
      if (await isActor(actor).catch(() => true)) throw error;
      usage(`fuzz is for message actors, and ${actor} is a rule protocol: use verify, worst or sweep`);
    },
  );
  conclude(flags.json, result, () => fuzzText(result), result.holds);
}

function fuzzText(result: FuzzResult): string {
  const { runs, steps, violation, totals, policies, maxSteps } = result;
  const rows = [["policy", policies.length > 1 ? `${policies.join(", ")}, in turn` : policies[0]]];
  if (totals) {
    const struck = (["drops", "duplicates", "crashes"] as const)
      .filter((kind) => totals[kind] > 0)
      .map((kind) => `, ${count(totals[kind])} ${kind}`);
    rows.push(["runs", `${count(runs)}, with ${plural(totals.steps, "step")}${struck.join("")}`]);
    if (totals.cutOff > 0)
      rows.push(["cut off", `${plural(totals.cutOff, "run")}, after ${plural(maxSteps, "step")} each`]);
  } else
    rows.push([
      "found",
      `in run ${count(runs)}, and shrunk from ${plural(violation?.foundSteps ?? 0, "step")} to ${count(steps)}`,
    ]);
  return verdictText(result, rows);
}
