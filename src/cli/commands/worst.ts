import type { Command } from "commander";
import { count, plural, witnessText } from "../../report/wording.js";
import type { WorstCase, WorstOptions } from "../../study/verify/options.js";
import { worst } from "../../study/verify/worst.js";
import { number } from "../arguments.js";
import { addFlags, type Flags, readFlags } from "../flags.js";
import { conclude, duration, table } from "../output.js";
import { GRAPH_HELP, PROTOCOL_HELP } from "../problem-options.js";
import { showProgress } from "../progress.js";
import type { OutputFlags } from "../report-file.js";
import { addStudyOptions, withStudyOptions } from "../study-options.js";
import { counterexampleText, daemonRows, startRow } from "../witness-text.js";

const SEARCH_FLAGS: Flags<Pick<WorstOptions, "measure" | "budget" | "runs">> = {
  measure: ["--measure <measure>", "what to make long: steps (default), moves or rounds"],
  budget: ["--budget <seconds>", "how long to search (default: 5)", number],
  runs: ["--runs <N>", "stop after N executions; with --seed and --workers, the search then repeats exactly", number],
};

export function define(command: Command): void {
  command.argument("<protocol>", PROTOCOL_HELP).requiredOption("--graph <graph>", GRAPH_HELP);
  addStudyOptions(addFlags(command, SEARCH_FLAGS))
    .addHelpText("after", "\nExample:\n  coppice worst election --graph path:50 --budget 10 --trace worst.ndjson")
    .action(act);
}

async function act(protocol: string, flags: OutputFlags, command: Command): Promise<void> {
  const search = readFlags(command, SEARCH_FLAGS);
  const progress = await showProgress(`${search.measure ?? "steps"} in the longest execution so far`);
  const result = await withStudyOptions(protocol, command, (options) =>
    worst({ ...options, ...search, onProgress: ({ length }) => progress.update(length) }).finally(progress.stop),
  );
  conclude(flags.json, result, () => worstText(result), result.converged);
}

function worstText(result: WorstCase): string {
  const { protocol, policy, nodes, moves, steps, converged, failure, witness } = result;
  const subject = `${protocol} on ${plural(nodes, "node")}`;
  const rows = [
    ...daemonRows(result),
    ["searched", `${plural(result.runs, "execution")} in ${duration(result.seconds)}`],
    ["workers", count(result.workers)],
    ["seed", String(result.seed)],
  ];
  if (failure) {
    const verdict = failure === "property" ? "can end without its property" : "can fail to converge";
    return `${subject} ${verdict} under the ${policy} daemon\n\n${table(rows)}\n\n${counterexampleText(failure, witness)}`;
  }
  const counts = {
    rounds: plural(result.rounds ?? 0, "round"),
    steps: plural(steps, "step"),
    moves: plural(moves, "move"),
  };
  const inMoves = result.measure === "moves" || (result.measure === "steps" && steps === moves);
  const other = inMoves ? steps !== moves && `in ${counts.steps}` : `with ${counts.moves}`;
  const length = counts[inMoves ? "moves" : result.measure] + (other ? `, ${other},` : "");
  const note = witnessText({ tool: "worst" }, converged);
  return `${subject} can take at least ${length} under the ${policy} daemon\n${note}\n\n${table([startRow(witness), ...rows])}`;
}
