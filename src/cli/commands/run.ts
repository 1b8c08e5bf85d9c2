import type { Command } from "commander";
import { requireDistinctFiles } from "../../runtime/rules/job.js";
import type { Fault, NetworkSettings, RunOptions, RunResult } from "../../runtime/rules/options.js";
import { run } from "../../runtime/rules/run.js";
import { number } from "../arguments.js";
import { interruption } from "../interruption.js";
import { conclude } from "../output.js";
import { addProblemOptions, GRAPH_HELP, PROTOCOL_HELP, type ProblemFlags, problemOptions } from "../problem-options.js";
import { showProgress } from "../progress.js";
import { runText } from "../run-text.js";

interface Flags
  extends ProblemFlags,
    NetworkSettings,
    Pick<
      RunOptions,
      "init" | "policy" | "workers" | "partition" | "maxMoves" | "rounds" | "allowAdjacent" | "out" | "trace"
    > {
  readonly moveCost?: number;
  readonly corrupt?: string[];
  readonly corruptFraction?: number;
  readonly report?: string;
  readonly json?: boolean;
}

const POLICIES = "fifo, lifo, random, round-robin, greedy, independent, maximal, distributed, synchronous";

export function define(command: Command): void {
  addProblemOptions(command.argument("<protocol>", PROTOCOL_HELP).requiredOption("--graph <graph>", GRAPH_HELP))
    .option("--init <start>", "random, zero, or a CSV file with a row for each node (default: random)")
    .option(
      "--policy <policy>",
      `${POLICIES}, or a module's path; parameters follow, as in distributed:p=0.3 (default: fifo)`,
    )
    .option("--workers <N>", "the number of threads (default: the fastest for the graph)", number)
    .option("--partition <name>", "subtrees, blocks, stripes, random, or a module's path (default: subtrees)")
    .option("--max-moves <N>", "stop rather than make more moves than this", number)
    .option("--move-cost <microseconds>", "time to spend in every move, with its permits held", number)
    .option("--rounds", "count rounds under an ordered policy too")
    .option("--allow-adjacent", "let neighbours move together")
    .option("--corrupt <nodes...>", "once converged, corrupt these nodes and measure the recovery")
    .option("--corrupt-fraction <F>", "likewise, for this fraction of all nodes", number)
    .option(
      "--delay <MS>",
      "run over a simulated network: MS, uniform:MIN,MAX, exponential:MEAN or lognormal:MEDIAN,SIGMA",
    )
    .option("--loss <P>", "over that network, lose each frame with this chance", number)
    .option("--duplication <P>", "likewise, deliver it twice", number)
    .option("--reordering <P>", "likewise, hold it back", number)
    .option("--out <file>", "write the final state: DOT for a name ending in .dot or .gv, otherwise CSV")
    .option("--trace <file>", "write every move, for coppice replay")
    .option("--report <file>", "write an HTML page that plays the run")
    .addHelpText("after", "\nExample:\n  coppice run election --graph random:1000000 --workers 2")
    .action(act);
}

function optionsOf(protocol: string, flags: Flags): RunOptions {
  const { init, policy, workers, partition, maxMoves, rounds, allowAdjacent, moveCost: moveCostUs, out } = flags;
  const { corrupt: nodes, corruptFraction: fraction, delay, loss, duplication, reordering } = flags;
  const faults: Fault[] = nodes || fraction !== undefined ? [{ kind: "corrupt", nodes, fraction }] : [];
  const network =
    (delay ?? loss ?? duplication ?? reordering) === undefined ? undefined : { delay, loss, duplication, reordering };
  const moves = { policy, workers, partition, maxMoves, rounds, allowAdjacent, moveCostUs };
  return { protocol, ...problemOptions(flags), ...moves, init, faults, network, out };
}

async function act(protocol: string, flags: Flags): Promise<void> {
  const { graph, init, out, report, trace } = flags;
  const signal = interruption.signal();
  const progress = await showProgress("moves");
  const work = (trace: string | undefined): Promise<RunResult> =>
    run({ ...optionsOf(protocol, flags), trace, signal })
      .on("progress", ({ moves }) => progress.update(moves))
      .result.finally(progress.stop);
  requireDistinctFiles([report], [graph, init, protocol, out]);
  const result = await (report === undefined
    ? work(trace)
    : (await import("../../report/run/write.js")).withRunReport(report, { trace, protocol, signal }, work));
  const { outputs, ...rest } = result;
  conclude(flags.json, { ...rest, ...outputs }, () => runText(result), result.converged);
}
