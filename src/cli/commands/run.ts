import type { Command } from "commander";
import { usage } from "../../errors.js";
import { isActor, loadActor } from "../../runtime/definitions.js";
import { requireDistinctFiles } from "../../runtime/distinct-files.js";
import type { RunOptions } from "../../runtime/rules/options.js";
import { run } from "../../runtime/rules/run.js";
import { DELIVERY_POLICIES, FAULT_FLAGS, FAULT_HEADING, TIME_FLAGS, WIRE_FLAGS, WIRE_HEADING } from "../actor-flags.js";
import { number } from "../arguments.js";
import { addFlags, type Flags, readFlags, refuseFlags } from "../flags.js";
import { interruption } from "../interruption.js";
import { conclude } from "../output.js";
import { GRAPH_HELP, PROBLEM_FLAGS, PROTOCOL_HELP } from "../problem-options.js";
import { showProgress } from "../progress.js";
import { type OutputFlags, withReport } from "../report-file.js";
import { COURSE_FLAGS, DAEMONS, RULE_FLAGS } from "../rule-flags.js";
import { runText } from "../run-text.js";
import { withSamplesFile } from "../samples-file.js";

interface Files extends OutputFlags {
  readonly metrics?: string;
}

const RUN_FLAGS: Flags<{ policy: string; workers: number }> = {
  policy: [
    "--policy <policy>",
    "the order of steps: a name or a module's path, and parameters as in distributed:p=0.3",
  ],
  workers: ["--workers <N>", "the number of threads (default: the fastest for the job)", number],
};

const RULE_RUN_FLAGS: Flags<Pick<RunOptions, "moveCostUs" | "rounds" | "out">> = {
  moveCostUs: ["--move-cost <microseconds>", "time to spend in every move, with its permits held", number],
  rounds: ["--rounds", "count rounds under an ordered policy too"],
  out: ["--out <file>", "write the final state: DOT for a name ending in .dot or .gv, otherwise CSV"],
};

const CORRUPTION_FLAGS: Flags<{ nodes: string[] }> = {
  nodes: ["--corrupt <nodes...>", "once converged, corrupt these nodes and measure the recovery"],
};

const RULES_ONLY = { ...RULE_FLAGS, ...RULE_RUN_FLAGS, ...COURSE_FLAGS, ...CORRUPTION_FLAGS };

const AFTERWORD = `
Policies, with the default first:
  Rule protocols: ${DAEMONS}
  Message actors: ${DELIVERY_POLICIES}

Examples:
  coppice run election --graph random:1000000 --workers 2
  coppice run gossip.ts --graph regular:10000,20 --delay uniform:1,10 --until 30000 --churn 0.01`;

export function define(command: Command): void {
  command.argument("<protocol>", PROTOCOL_HELP).requiredOption("--graph <graph>", GRAPH_HELP);
  addFlags(command, { ...PROBLEM_FLAGS, ...RUN_FLAGS })
    .option("--trace <file>", "write every step, for coppice replay")
    .option("--report <file>", "write an HTML page that plays the run")
    .option("--metrics <file>", "write the samples of the metrics as CSV");
  addFlags(command, WIRE_FLAGS, WIRE_HEADING);
  addFlags(command, RULES_ONLY, "Rule protocols:");
  addFlags(command, TIME_FLAGS, "Message actors, in virtual time:");
  addFlags(command, FAULT_FLAGS, FAULT_HEADING);
  command
    .addHelpText("after", AFTERWORD)
    .action(async (protocol: string) => ((await isActor(protocol)) ? runActor : runRules)(protocol, command));
}

async function runRules(protocol: string, command: Command): Promise<void> {
  refuseFlags(command, TIME_FLAGS, protocol, "rules");
  const files = command.opts<Files>();
  const [{ nodes }, wire] = [readFlags(command, CORRUPTION_FLAGS), readFlags(command, WIRE_FLAGS)];
  const { faults = [], ...rates } = readFlags(command, FAULT_FLAGS);
  const { corruptFraction, ...course } = readFlags(command, COURSE_FLAGS);
  // Given together, the nodes and the fraction are one fault.
  const corruption = nodes ? [{ kind: "corrupt", nodes, fraction: corruptFraction } as const] : [];
  const options: RunOptions = {
    protocol,
    graph: files.graph,
    ...readFlags(command, PROBLEM_FLAGS),
    ...readFlags(command, RUN_FLAGS),
    ...readFlags(command, RULE_FLAGS),
    ...readFlags(command, RULE_RUN_FLAGS),
    ...(files.metrics !== undefined && { sampleMoves: "nodes" }),
    ...course,
    ...rates,
    corruptFraction: nodes ? undefined : corruptFraction,
    faults: [...corruption, ...(faults as string[])],
    network: Object.keys(wire).length > 0 ? wire : undefined,
    signal: interruption.signal(),
  };
  requireDistinctFiles([files.report, files.metrics], [files.graph, options.init, protocol, options.out, files.trace]);
  const progress = await showProgress("moves");
  const result = await withSamplesFile(files.metrics, "moves", () =>
    withReport(protocol, files, (trace) =>
      run({ ...options, trace })
        .on("progress", ({ moves }) => progress.update(moves))
        .result.finally(progress.stop),
    ),
  );
  const { outputs, ...rest } = result;
  conclude(files.json, { ...rest, ...outputs }, () => runText(result), result.converged);
}

async function runActor(actor: string, command: Command): Promise<void> {
  refuseFlags(command, RULES_ONLY, actor, "actor");
  const files = command.opts<Files>();
  const sampled = files.metrics === undefined ? undefined : await loadActor(actor);
  if (sampled && Object.keys(sampled.metrics).length === 0)
    usage(`--metrics has nothing to write: ${sampled.name} has no metrics`);
  const [{ simulateActors }, { simulationText }, progress] = await Promise.all([
    import("../../runtime/simulation/simulate.js"),
    import("../simulation-text.js"),
    showProgress("events"),
  ]);
  const options = {
    actor,
    graph: files.graph,
    ...readFlags(command, PROBLEM_FLAGS),
    ...readFlags(command, RUN_FLAGS),
    ...readFlags(command, WIRE_FLAGS),
    ...readFlags(command, TIME_FLAGS),
    ...readFlags(command, FAULT_FLAGS),
    signal: interruption.signal(),
    onProgress: ({ events }: { events: number }): void => progress.update(events),
  };
  requireDistinctFiles([files.report, files.trace, files.metrics], [files.graph, actor, options.policy]);
  const result = await withSamplesFile(files.metrics, "timeMs", () =>
    withReport(actor, files, (trace) => simulateActors({ ...options, trace }).finally(progress.stop)),
  );
  const { outputs, ...rest } = result;
  conclude(files.json, { ...rest, ...outputs }, () => simulationText(result), result.stopped !== "violation");
}
