import { type NamedState, valueText } from "../model/states.js";
import { assumptionRows, failureText } from "../report/wording.js";
import type { Failure, StudyReport, Witness, WitnessMove } from "../study/verify/options.js";
import { table } from "./output.js";

const SHOWN_NODES = 32;
const SHOWN_STEPS = 20;

function stateText(state: NamedState): string {
  return Object.values(state)
    .map((value) => (value === null ? "none" : valueText(value)))
    .join(",");
}

function moveText({ node, rule, state }: WitnessMove): string {
  return `${node} ${rule} to ${stateText(state)}`;
}

export function startRow({ start }: Witness, label: string = "start"): string[] {
  const states = start.slice(0, SHOWN_NODES).map(({ node, state }) => `${node}=${stateText(state)}`);
  if (start.length > SHOWN_NODES) states.push("...");
  return [`${label} (${Object.keys(start[0].state).join(",")})`, states.join("  ")];
}

/** What a check or a search assumed. */
export function daemonRows(report: StudyReport): string[][] {
  const { policy, declaredPolicy, fairness } = report;
  const daemon = declaredPolicy
    ? `${policy}, which can do more than the protocol's own policy, ${declaredPolicy}`
    : policy;
  return [
    ["daemon", fairness && fairness !== "none" ? `${fairness}ly fair, ${daemon}` : daemon],
    ...assumptionRows(report),
  ];
}

export function counterexampleText(failure: Failure, witness: Witness): string {
  const { steps, cycleLength = 0 } = witness;
  const heading = failureText(failure, steps.length, cycleLength, witness.broken);
  const rows = steps.slice(0, SHOWN_STEPS).map((moves, step) => [`step ${step + 1}`, moves.map(moveText).join("; ")]);
  if (steps.length > SHOWN_STEPS) rows.push(["...", "--trace writes every step"]);
  return `${heading}.\n\n${table([startRow(witness), ...rows])}`;
}
