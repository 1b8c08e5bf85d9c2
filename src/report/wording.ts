// Sentences that the terminal and the pages share, so that they cannot disagree.
import { type AssumedConstant, type Assumptions, SHARED_STATE } from "../model/assumptions.js";
import type { ParamValues } from "../model/params.js";
import type { ActorFindings } from "../runtime/trace/actor-audit.js";
import type { Finding } from "../runtime/trace/format.js";

const SHOWN_VALUES = 32;

const SOURCES: Record<AssumedConstant["source"], string> = {
  graph: "from the graph",
  default: "by default",
  seed: "drawn from the seed",
  every: "every assignment was checked; the witness has these",
};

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

/** `cycle` is the length of a livelock's cycle, in words. */
export function failureText(failure: NonNullable<Finding["failure"]>, steps: number, cycle: string): string {
  const state = steps === 0 ? "this state" : "the last state";
  return {
    deadlock: `Deadlock: ${state} is not legitimate, and no node is enabled`,
    livelock: `Livelock: a cycle of ${cycle} leads back to its start`,
    closure: "No closure: this step leads from a legitimate state to one that is not",
    property: `Violation: ${state} is legitimate, but lacks the protocol's property`,
  }[failure];
}

export const LOWER_BOUND = "This is a lower bound: a longer execution may exist.";
export const UNFINISHED = "That execution had not converged when the search had to leave it.";

/** What a witness is, where it is no counterexample. */
export function witnessText({ tool, byLuck }: Finding, converged: boolean): string {
  if (tool === "worst") return converged ? LOWER_BOUND : `${LOWER_BOUND} ${UNFINISHED}`;
  return byLuck
    ? "This is a cycle of bad luck: it can repeat for as long as the draws allow, but for ever only with probability 0."
    : "This is the longest execution, over every start and every choice of the daemon.";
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

export function faultsText(faults: Readonly<Record<string, number>>): string {
  return (
    Object.entries(faults)
      .map(([kind, times]) => `${times} ${kind}`)
      .join(", ") || "none"
  );
}
