import type { Command } from "commander";
import { scale } from "../../report/index.js";
import type { ScaleOptions } from "../../study/sweep/scale/options.js";
import type { ScaleResult, ScaleRow } from "../../study/sweep/scale/result.js";
import { number } from "../arguments.js";
import { figure, withInterval } from "../estimates.js";
import { interruption } from "../interruption.js";
import { numbers } from "../lists.js";
import { conclude, count, table } from "../output.js";
import { addProblemOptions, GRAPH_HELP, PROTOCOL_HELP, type ProblemFlags, problemOptions } from "../problem-options.js";
import { showProgress } from "../progress.js";
import { plural } from "../run-text.js";

type Passed =
  "workers" | "repeats" | "warmups" | "policy" | "init" | "partition" | "maxMoves" | "allowAdjacent" | "out";

interface Flags extends ProblemFlags, Pick<ScaleOptions, Passed> {
  readonly moveCost?: number[];
  readonly json?: boolean;
}

export function define(command: Command): void {
  addProblemOptions(command.argument("<protocol>", PROTOCOL_HELP).requiredOption("--graph <graph>", GRAPH_HELP))
    .option("--workers <N...>", "the worker counts to compare with one (default: 2, 4, … up to the cores)", numbers)
    .option("--move-cost <microseconds...>", "times to spend in every move (default: 0, 0.1, 1, 10)", numbers)
    .option("--repeats <N>", "measured runs of each combination (default: 10)", number)
    .option("--warmups <N>", "runs of each before those (default: 2)", number)
    .option("--policy <policy>", "a name or a module's path, as for coppice run")
    .option("--init <start>", "random, zero, or a CSV file (default: random)")
    .option("--partition <name>", "subtrees, blocks, stripes, random, or a module's path (default: subtrees)")
    .option("--max-moves <N>", "stop each run rather than make more moves than this", number)
    .option("--allow-adjacent", "let neighbours move together")
    .option("--out <folder>", "write scale.csv, runs.csv, scale.json and report.html")
    .addHelpText("after", "\nExample:\n  coppice scale election --graph random:100000 --workers 1,2 --move-cost 0,1")
    .action(act);
}

async function act(protocol: string, flags: Flags): Promise<void> {
  const {
    workers,
    moveCost: moveCostsUs,
    repeats,
    warmups,
    policy,
    init,
    partition,
    maxMoves,
    allowAdjacent,
    out,
  } = flags;
  const options = { workers, moveCostsUs, repeats, warmups, policy, init, partition, maxMoves, allowAdjacent, out };
  const progress = await showProgress("runs");
  const control = { signal: interruption.signal(), onProgress: progress.update };
  const result = await scale({ ...problemOptions(flags), protocol, ...options, ...control }).finally(progress.stop);
  conclude(flags.json, result, () => describe(result, out), result.converged);
}

function cellsOf(row: ScaleRow, repeats: number): string[] {
  const { moveCostUs, workers, seconds, speedUp, moves, cutEdges, permitWaits, shares, converged } = row;
  return [
    `${moveCostUs} µs`,
    String(workers),
    seconds ? withInterval(seconds.mean, seconds.meanInterval, (value) => figure(1000 * value, 3)) : "-",
    speedUp ? withInterval(speedUp.value, speedUp.interval, (value) => value.toFixed(2)) : "-",
    figure(moves?.mean),
    count(cutEdges),
    figure(permitWaits?.mean, 3),
    shares ? `${Math.round(100 * shares.busy)}%` : "-",
    converged < repeats ? `${repeats - converged} DID NOT CONVERGE` : "",
  ];
}

function describe(result: ScaleResult, out: string | undefined): string {
  const { protocol, graph, policy, seed, repeats, machine, rows } = result;
  const header = ["move cost", "workers", "time (ms)", "speed-up", "moves", "cut edges", "permit waits", "busy"];
  const notes = [
    `Means of ${plural(repeats, "run")}, with 95% confidence intervals, on ${plural(machine.cores, "core")}.`,
  ];
  if (rows.some(({ workers }) => workers > machine.cores)) notes.push("Workers beyond the cores take turns on them.");
  if (out !== undefined) notes.push(`The results are in ${out}`);
  const body = table([header, ...rows.map((row) => cellsOf(row, repeats))]);
  return `${protocol} on ${graph} under ${policy}, seed ${seed}\n\n${body}\n\n${notes.join("\n")}`;
}
