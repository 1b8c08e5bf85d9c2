import type { Command } from "commander";
import type { Fault, RunOptions } from "../../runtime/rules/options.js";
import { run } from "../../runtime/rules/run.js";
import { number } from "../arguments.js";
import { interruption } from "../interruption.js";
import { conclude } from "../output.js";
import { addProblemOptions, GRAPH_HELP, PROTOCOL_HELP, type ProblemFlags, problemOptions } from "../problem-options.js";
import { showProgress } from "../progress.js";
import { runText } from "../run-text.js";

interface Flags
  extends ProblemFlags,
    Pick<
      RunOptions,
      "init" | "policy" | "workers" | "partition" | "maxMoves" | "rounds" | "allowAdjacent" | "out" | "trace"
    > {
  readonly moveCost?: number;
  readonly corrupt?: string[];
  readonly corruptFraction?: number;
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
    .option("--out <file>", "write the final state: DOT for a name ending in .dot or .gv, otherwise CSV")
    .option("--trace <file>", "write every move, for coppice replay")
    .addHelpText("after", "\nExample:\n  coppice run election --graph random:1000000 --workers 2")
    .action(act);
}

async function act(protocol: string, flags: Flags): Promise<void> {
  const { init, policy, workers, partition, maxMoves, rounds, allowAdjacent, out, trace, corrupt, corruptFraction } =
    flags;
  const faults: Fault[] =
    corrupt || corruptFraction !== undefined ? [{ kind: "corrupt", nodes: corrupt, fraction: corruptFraction }] : [];
  const moveOptions = { maxMoves, rounds, allowAdjacent, moveCostUs: flags.moveCost };
  const options = {
    ...problemOptions(flags),
    ...moveOptions,
    protocol,
    init,
    policy,
    workers,
    partition,
    faults,
    out,
    trace,
  };
  const progress = await showProgress("moves");
  const running = run({ ...options, signal: interruption.signal() }).on("progress", ({ moves }) =>
    progress.update(moves),
  );
  const result = await running.result.finally(progress.stop);
  const { outputs, ...rest } = result;
  conclude(flags.json, { ...rest, ...outputs }, () => runText(result), result.converged);
}
