// Sentences that the terminal and the pages share, so that they cannot disagree.
import { type AssumedConstant, type Assumptions, SHARED_STATE } from "../model/assumptions.js";
import type { BrokenCondition } from "../model/execution.js";
import type { ParamValues } from "../model/params.js";
import type { ActorFindings } from "../runtime/trace/actor-audit.js";
import type { TracedVerdict } from "../runtime/trace/actor-format.js";
import type { Finding } from "../runtime/trace/format.js";

const SHOWN_VALUES = 32;

const SOURCES: Record<AssumedConstant["source"], string> = {
  graph: "from the graph",
  default: "by default",
  seed: "drawn from the seed",
  every: "every assignment was checked; the witness has these",
  searched: "the search chose among the assignments; the witness has these",
};

/** A whole number, with commas between its thousands. */
export function count(value: number): string {
  // `toLocaleString` would spend 15 ms loading locale data.
  return String(Math.round(value)).replace(/\B(?=(\d{3})+$)/g, ",");
}

export function plural(value: number, noun: string): string {
  return `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
}

function constantText({ source, value, values }: AssumedConstant): string {
  if (value !== undefined) return `${value} everywhere (${SOURCES[source]})`;
  const pairs = Object.entries(values ?? {}).map(([at, each]) => `${at.replace(" -- ", "-")}=${each}`);
  if (pairs.length === 0) return SOURCES[source];
  return `${pairs.slice(0, SHOWN_VALUES).join(" ")}${pairs.length > SHOWN_VALUES ? " ..." : ""} (${SOURCES[source]})`;
}

function linksText({ links, allowAdjacent }: Assumptions): string {
  const model = links === SHARED_STATE ? "shared state" : links.replace(":", ", ");
  return allowAdjacent ? `${model}; neighbours may move together` : model;
}

/** Names and values for what a verdict assumed, but for its daemon. */
export function assumptionRows(assumed: Assumptions & { readonly params?: ParamValues }): [string, string][] {
  const params = Object.entries(assumed.params ?? {}).map(([name, value]) => `${name}=${value}`);
  const constants = Object.entries(assumed.constants).map(([name, each]): [string, string] => [
    `constant ${name}`,
    constantText(each),
  ]);
  const rows: [string, string][] = [
    ["graph", assumed.graph ?? ""],
    ["parameters", params.join(" ")],
  ];
  return [
    ...rows.filter(([, text]) => text !== ""),
    ...(constants.length > 0 ? constants : [["constants", "none"] as [string, string]]),
    ["links", linksText(assumed)],
  ];
}

/** What a run's `broken` means. */
export function brokenText(broken: string = "property", state: string = "the state"): string {
  if (broken === "closure") return "the last step leads from a legitimate state to one that is not";
  return `${state} is legitimate, but ${broken === "property" ? "lacks the protocol's property" : `breaks the invariant ${broken}`}`;
}

export function failureText(
  failure: NonNullable<Finding["failure"]>,
  steps: number,
  cycleLength: number,
  broken?: string,
): string {
  const state = steps === 0 ? "this state" : "the last state";
  return {
    deadlock: `Deadlock: ${state} is not legitimate, and no node is enabled`,
    livelock: `Livelock: a cycle of ${plural(cycleLength, "step")} leads back to its start`,
    closure: "No closure: this step leads from a legitimate state to one that is not",
    property: `Violation: ${brokenText(broken, state)}`,
  }[failure];
}

/** The faults that a verdict on actors allowed. */
export function faultBoundsText(
  bounds: Pick<TracedVerdict, "drops" | "duplicates" | "crashes"> & { readonly links: string },
): string {
  const { drops, duplicates, crashes, links } = bounds;
  const hidden = links === "reliable" && drops + duplicates > 0 ? " (reliable links hide drops and duplicates)" : "";
  return `drops=${drops} duplicates=${duplicates} crashes=${crashes}, at most, in one execution${hidden}`;
}

/** How far a verdict on actors that holds goes. */
export function extentText({ runs }: Pick<TracedVerdict, "runs">): string {
  if (runs === undefined) return "in every interleaving";
  return `in ${plural(runs, "random run")}, which is no proof`;
}

export function violationText({ kind, name }: BrokenCondition): string {
  if (kind === "error") return `Error: the last step threw "${name}"`;
  if (kind === "livelock") return "Livelock: after these steps, the actors can never come to an end";
  if (kind === "sometimes") return `Not met: ${name} was true in no state`;
  return `Violation: ${name} is false ${kind === "atEnd" ? "when nothing is left to happen" : "after these steps"}`;
}

const LOWER_BOUND = "This is a lower bound: a longer execution may exist.";
export const UNFINISHED = "That execution had not converged when the search had to leave it.";

export function daemonName(policy: string, fairness: string = "none"): string {
  return fairness === "none" ? policy : `${fairness}ly fair ${policy}`;
}

/** What a witness is, where it is no counterexample. */
export function witnessText(
  { tool, byLuck, byFairness, rounds, starts: allowed }: Finding,
  converged: boolean,
): string {
  const starts = allowed === undefined ? "every start" : "every start that the protocol allows";
  if (tool === "worst") return converged ? LOWER_BOUND : `${LOWER_BOUND} ${UNFINISHED}`;
  if (rounds !== undefined) return `This execution takes ${rounds} rounds, the most over ${starts} and every daemon.`;
  if (byFairness) return "This cycle is no livelock: a fair daemon cannot keep to it for ever.";
  return byLuck
    ? "This is a cycle of bad luck: it can repeat for as long as the draws allow, but for ever only with probability 0."
    : `This is the longest execution, over ${starts} and every choice of the daemon.`;
}

/** How an execution of actors ended, to follow the actor's name. */
export function actorEndingText({
  stopped,
  broken,
  error,
}: Pick<ActorFindings, "stopped" | "broken" | "error">): string {
  if (error) return `threw in its last step: ${error}`;
  if (broken) return `broke its condition ${broken.name} (${broken.kind})`;
  return stopped === "idle" ? "ran until nothing was left to happen" : "ran to its limit";
}

/** As in "3 crash, 1 pause". */
export function tallyText(counts: Readonly<Record<string, number>>): string {
  const parts = Object.entries(counts).map(([kind, times]) => `${count(times)} ${kind}`);
  return parts.join(", ");
}

export function faultsText(faults: Readonly<Record<string, number>>): string {
  return tallyText(faults) || "none";
}

export function modelText(model: readonly { readonly shards: number; readonly speedUp: number }[]): string {
  const figures = model.map(({ shards, speedUp }) => `${speedUp.toFixed(1)} on ${shards} shards`).join(" and ");
  return `A model, not a measurement: the work in each window allows a speed-up of at most ${figures}.`;
}
