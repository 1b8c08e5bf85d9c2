import type { Command } from "commander";
import type { WorstCase, WorstOptions } from "../../study/verify/options.js";
import { worst } from "../../study/verify/worst.js";
import { number } from "../arguments.js";
import { conclude, count, duration, table } from "../output.js";
import { GRAPH_HELP, PROTOCOL_HELP } from "../problem-options.js";
import { showProgress } from "../progress.js";
import { plural } from "../run-text.js";
import { addStudyOptions, type StudyFlags, withStudyOptions } from "../study-options.js";
import { counterexampleText, startRow } from "../witness-text.js";

interface Flags extends StudyFlags, Pick<WorstOptions, "budget" | "runs"> {}

export function define(command: Command): void {
  command
    .argument("<protocol>", PROTOCOL_HELP)
    .requiredOption("--graph <graph>", GRAPH_HELP)
    .option("--budget <seconds>", "how long to search (default: 5)", number)
    .option(
      "--runs <N>",
      "stop after N executions; with --seed and --workers, the search then repeats exactly",
      number,
    );
  addStudyOptions(command)
    .addHelpText("after", "\nExample:\n  coppice worst election --graph path:50 --budget 10 --trace worst.ndjson")
    .action(act);
}

async function act(protocol: string, flags: Flags): Promise<void> {
  const { budget, runs } = flags;
  const progress = await showProgress("moves in the longest execution so far");
  const result = await withStudyOptions(protocol, flags, (options) =>
    worst({ ...options, budget, runs, onProgress: ({ moves }) => progress.update(moves) }).finally(progress.stop),
  );
  conclude(flags.json, result, () => worstText(result), result.converged);
}

function worstText({ protocol, nodes, moves, converged, failure, witness, ...search }: WorstCase): string {
  const subject = `${protocol} on ${plural(nodes, "node")}`;
  const rows = [
    ["searched", `${plural(search.runs, "execution")} in ${duration(search.seconds)}`],
    ["workers", count(search.workers)],
    ["seed", String(search.seed)],
  ];
  if (failure) {
    return `${subject} can fail to converge under the central daemon\n\n${table(rows)}\n\n${counterexampleText(failure, witness)}`;
  }
  const lines = [
    `${subject} can take at least ${plural(moves, "move")} under the central daemon`,
    "This is a lower bound: a longer execution may exist.",
  ];
  if (!converged) lines.push("That execution had not converged when the search had to leave it.");
  return `${lines.join("\n")}\n\n${table([startRow(witness), ...rows])}`;
}
