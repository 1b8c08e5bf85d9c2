import { type Command, Option } from "commander";
import { CoppiceError } from "../../errors.js";
import type {
  TreesVerification,
  TreeVerdict,
  Verdict,
  Verification,
  VerifyOptions,
  VerifyProgress,
} from "../../study/verify/options.js";
import { verify, verifyTrees } from "../../study/verify/verify.js";
import { number } from "../arguments.js";
import { conclude, count, duration, table } from "../output.js";
import { GRAPH_HELP, PROTOCOL_HELP } from "../problem-options.js";
import { showProgress } from "../progress.js";
import { plural } from "../run-text.js";
import { addStudyOptions, type StudyFlags, withStudyOptions } from "../study-options.js";
import { counterexampleText, startRow } from "../witness-text.js";

interface Flags extends StudyFlags, Pick<VerifyOptions, "policy" | "allowAdjacent"> {
  readonly allTrees?: number;
}

export function define(command: Command): void {
  const allTrees = new Option("--all-trees <N>", "check every tree of up to N nodes, instead of one graph")
    .argParser(number)
    .conflicts(["graph", "format", "spanningTree", "constant"]);
  command
    .argument("<protocol>", PROTOCOL_HELP)
    .option("--graph <graph>", GRAPH_HELP)
    .addOption(allTrees)
    .option("--policy <daemon>", "central, independent, distributed or synchronous (default: central)")
    .option("--allow-adjacent", "let neighbours move together");
  addStudyOptions(command)
    .addHelpText("after", "\nExample:\n  coppice verify election --graph path:7 --trace worst.ndjson")
    .action(act);
}

async function act(protocol: string, flags: Flags): Promise<void> {
  const { allTrees, policy, allowAdjacent } = flags;
  if (allTrees === undefined && flags.graph === undefined)
    throw new CoppiceError("USAGE", "give --graph or --all-trees");
  // Each phase has a pace of its own, and so a bar of its own. Over many trees they alternate, so the slowest stands for all.
  const bars = {
    legitimacy: await showProgress("states tested for legitimacy"),
    schedules: await showProgress("states explored"),
    draws: await showProgress("states tested for traps"),
  };
  let shown = bars.schedules;
  const onProgress = ({ phase, done, total }: VerifyProgress): void => {
    if (done === 0 || (allTrees !== undefined && phase !== "schedules")) return;
    if (shown !== bars[phase]) shown.stop();
    shown = bars[phase];
    shown.update(done, total);
  };
  const result = await withStudyOptions<Verification | TreesVerification>(protocol, flags, (common) => {
    const options = { ...common, policy, allowAdjacent, onProgress };
    const checking = allTrees === undefined ? verify(options) : verifyTrees({ ...options, nodes: allTrees });
    return checking.finally(() => shown.stop());
  });
  conclude(flags.json, result, () => verificationText(result), result.holds);
}

function worstText({ worstSteps, convergence }: Verdict): string {
  if (worstSteps !== null) return plural(worstSteps, "step");
  return convergence ? "unbounded: it depends on the draws" : "never converges";
}

function edgesText({ edges }: TreeVerdict): string {
  return edges.map((edge) => edge.join("-")).join(" ");
}

function treesText({ trees }: TreesVerification): string {
  const rows = trees.map((tree) => [
    ...[tree.nodes, tree.states, tree.legitimateStates].map(count),
    tree.failure ?? "holds",
    tree.worstSteps === null ? "-" : count(tree.worstSteps),
    count(tree.divergentStarts),
    edgesText(tree),
  ]);
  return table([["nodes", "states", "legitimate", "verdict", "worst steps", "divergent starts", "edges"], ...rows]);
}

function verificationText(result: Verification | TreesVerification): string {
  const { protocol, policy, holds, convergence, failure, witness } = result;
  const subject = "trees" in result ? plural(result.trees.length, "tree") : plural(result.nodes, "node");
  const surely = result.worstSteps === null ? "holds with probability 1" : "holds";
  const rows = [
    ["states", `${count(result.states)}, of which ${count(result.legitimateStates)} legitimate`],
    ["convergence", convergence ? surely : `fails from ${plural(result.divergentStarts, "start")}`],
    ["closure", result.closure ? "holds" : "fails"],
    ["property", result.property === null ? "none defined" : result.property ? "holds" : "fails"],
    ["worst case", worstText(result)],
  ];
  if ("trees" in result)
    rows.push([holds ? "worst tree" : "failing tree", edgesText(result.trees[result.witnessTree])]);
  if (holds && result.worstSteps !== null) rows.push(startRow(witness));
  rows.push(["time", duration(result.seconds)], ["seed", String(result.seed)]);
  const parts = [`${protocol} on ${subject} ${holds ? "holds" : "fails"} under the ${policy} daemon`];
  if ("trees" in result) parts.push(treesText(result));
  parts.push(table(rows));
  if (failure) parts.push(counterexampleText(failure, witness));
  return parts.join("\n\n");
}
