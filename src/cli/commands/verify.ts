import { type Command, Option } from "commander";
import { usage } from "../../errors.js";
import { count, daemonName, plural } from "../../report/wording.js";
import { isActor } from "../../runtime/definitions.js";
import type { ExactOptions } from "../../study/verify/exact/measures.js";
import type {
  TreesVerification,
  TreeVerdict,
  Verdict,
  Verification,
  VerifyProgress,
} from "../../study/verify/options.js";
import { verify, verifyTrees } from "../../study/verify/verify.js";
import { number } from "../arguments.js";
import { addFlags, type Flags as FlagTable, readFlags, refuseFlags } from "../flags.js";
import { names } from "../lists.js";
import { measureRows } from "../measures-text.js";
import { conclude, duration, table } from "../output.js";
import { GRAPH_HELP, PROTOCOL_HELP } from "../problem-options.js";
import { showProgress } from "../progress.js";
import type { OutputFlags } from "../report-file.js";
import { addStudyOptions, DAEMON_FLAGS, withStudyOptions } from "../study-options.js";
import { EXPLORE_FLAGS, verifyActor } from "../verify-actor.js";
import { counterexampleText, daemonRows, startRow } from "../witness-text.js";

interface Flags extends OutputFlags {
  readonly allTrees?: number;
}

const EXACT_FLAGS: FlagTable<ExactOptions> = {
  measure: ["--measure <measures>", "also compute expected-steps, rounds, or both with a comma between", names],
  within: ["--within <K>", "also compute the probability of converging within K steps", number],
  fairness: ["--fairness <kind>", "what to assume of the daemon: none, weak or strong (default: the protocol's)"],
};

const ALL_TREES = ["--all-trees <N>", "check every tree of up to N nodes, instead of one graph"] as const;

const EXAMPLES = `
Examples:
  coppice verify election --graph path:7 --trace worst.ndjson
  coppice verify herman --graph ring:11 --measure expected-steps
  coppice verify examples/paxos.ts --graph clique:3 --drops 1 --crashes 1`;

export function define(command: Command): void {
  const allTrees = new Option(...ALL_TREES)
    .argParser(number)
    .conflicts(["graph", "format", "spanningTree", "constant"]);
  command
    .argument("<protocol>", PROTOCOL_HELP)
    .option("--graph <graph>", `${GRAPH_HELP}; every graph of a graph6 file is checked`)
    .addOption(allTrees);
  addFlags(addStudyOptions(command), EXACT_FLAGS, "Rule protocols:");
  addFlags(command, EXPLORE_FLAGS, "Message actors:").addHelpText("after", EXAMPLES).action(act);
}

async function act(protocol: string, flags: Flags, command: Command): Promise<void> {
  const { allTrees } = flags;
  if (allTrees === undefined && flags.graph === undefined) usage("give --graph or --all-trees");
  if (await isActor(protocol)) {
    refuseFlags(command, { ...DAEMON_FLAGS, ...EXACT_FLAGS, allTrees: ALL_TREES }, protocol, "actor");
    return verifyActor(protocol, command);
  }
  refuseFlags(command, EXPLORE_FLAGS, protocol, "rules");
  // Each phase has a pace of its own, and so a bar of its own. Over many graphs they alternate, so the slowest stands for all.
  const bars = {
    legitimacy: await showProgress("states tested for legitimacy"),
    schedules: await showProgress("states explored"),
    draws: await showProgress("states tested for traps"),
  };
  let shown = bars.schedules;
  let [explored, alternates] = [false, false];
  const onProgress = ({ phase, done, total }: VerifyProgress): void => {
    // Only a further graph goes back to the first phase.
    alternates ||= phase === "legitimacy" && explored;
    explored ||= phase === "schedules";
    if (done === 0 || (alternates && phase !== "schedules")) return;
    if (shown !== bars[phase]) shown.stop();
    shown = bars[phase];
    shown.update(done, total);
  };
  const exact = readFlags(command, EXACT_FLAGS);
  const result = await withStudyOptions<Verification | TreesVerification>(protocol, command, (common) => {
    const options = { ...common, ...exact, onProgress };
    const checking = allTrees === undefined ? verify(options) : verifyTrees({ ...options, nodes: allTrees });
    return checking.finally(() => shown.stop());
  });
  conclude(flags.json, result, () => verificationText(result, exact), result.holds);
}

function worstText({ worstSteps, convergence, needsFairness, expectedSteps }: Verdict): string {
  if (worstSteps !== null) return plural(worstSteps, "step");
  if (!convergence) return "never converges";
  if (needsFairness) return "unbounded: a fair daemon may wait as long as it likes";
  return `unbounded: it depends on the draws${expectedSteps === undefined ? " (--measure expected-steps gives the mean)" : ""}`;
}

function edgesText({ edges }: TreeVerdict): string {
  return edges.map((edge) => edge.join("-")).join(" ");
}

/** The graphs of a check that had many. */
interface Family {
  readonly noun: "tree" | "graph";
  readonly members: readonly TreeVerdict[];
  readonly witness: number;
}

function familyOf(result: Verification | TreesVerification): Family | undefined {
  if ("trees" in result) return { noun: "tree", members: result.trees, witness: result.witnessTree };
  return result.graphs && { noun: "graph", members: result.graphs, witness: result.witnessGraph ?? 0 };
}

function familyText({ noun, members }: Family): string {
  const rows = members.map((member, at) => [
    String(at + 1),
    ...[member.nodes, member.states, member.legitimateStates].map(count),
    member.failure ?? "holds",
    member.worstSteps === null ? "-" : count(member.worstSteps),
    count(member.divergentStarts),
    edgesText(member),
  ]);
  return table([
    [noun, "nodes", "states", "legitimate", "verdict", "worst steps", "divergent starts", "edges"],
    ...rows,
  ]);
}

function verificationText(result: Verification | TreesVerification, { within }: ExactOptions): string {
  const { protocol, policy, fairness, holds, convergence, failure, witness } = result;
  const family = familyOf(result);
  const subject = family ? plural(family.members.length, family.noun) : plural((result as Verification).nodes, "node");
  const surely = result.needsFairness
    ? "holds, and needs the fairness"
    : result.worstSteps === null
      ? "holds with probability 1"
      : "holds";
  const rows = [
    ["states", `${count(result.states)}, of which ${count(result.legitimateStates)} legitimate`],
    ["convergence", convergence ? surely : `fails from ${plural(result.divergentStarts, "start")}`],
    ["closure", result.closure ? "holds" : "fails"],
    ["property", result.property === null ? "none defined" : result.property ? "holds" : "fails"],
    ["worst case", worstText(result)],
    ...measureRows(result, within),
  ];
  if (result.starts !== undefined)
    rows.unshift(["starts", `only the ${count(result.starts)} that mayStart allows, which lead to these states`]);
  if (family) {
    const edges = edgesText(family.members[family.witness]);
    rows.push([`${holds ? "worst" : "failing"} ${family.noun}`, `${edges} (number ${family.witness + 1})`]);
  }
  if (holds && (result.worstRounds ?? result.worstSteps) !== null) rows.push(startRow(witness));
  if (result.assignments > (family?.members.length ?? 1))
    rows.push(["assignments", `${count(result.assignments)} of the constants, all checked`]);
  rows.push(...daemonRows(result), ["time", duration(result.seconds)], ["seed", String(result.seed)]);
  const parts = [
    `${protocol} on ${subject} ${holds ? "holds" : "fails"} under the ${daemonName(policy, fairness)} daemon`,
  ];
  if (family) parts.push(familyText(family));
  parts.push(table(rows));
  if (failure) parts.push(counterexampleText(failure, witness));
  if (failure === "livelock" && fairness === "none" && policy !== "synchronous") {
    parts.push("No fairness was assumed. If the protocol needs a fair daemon, give --fairness weak or strong.");
  }
  return parts.join("\n\n");
}
