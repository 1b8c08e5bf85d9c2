import type { NamedState } from "../model/states.js";
import type { Failure, Witness, WitnessMove } from "../study/verify/options.js";
import { table } from "./output.js";
import { plural } from "./run-text.js";

const SHOWN_NODES = 32;
const SHOWN_STEPS = 20;

function stateText(state: NamedState): string {
  return Object.values(state)
    .map((value) => value ?? "none")
    .join(",");
}

function moveText({ node, rule, state }: WitnessMove): string {
  return `${node} ${rule} to ${stateText(state)}`;
}

export function startRow({ start }: Witness): string[] {
  const states = start.slice(0, SHOWN_NODES).map(({ node, state }) => `${node}=${stateText(state)}`);
  if (start.length > SHOWN_NODES) states.push("...");
  return [`start (${Object.keys(start[0].state).join(",")})`, states.join("  ")];
}

export function counterexampleText(failure: Failure, witness: Witness): string {
  const { steps, cycleLength = 0 } = witness;
  const heading = {
    deadlock: `Deadlock: ${steps.length === 0 ? "this state" : "the last state"} is not legitimate, and no node is enabled.`,
    livelock: `Livelock: a cycle of ${plural(cycleLength, "step")} leads back to its start.`,
    closure: "No closure: this step leads from a legitimate state to one that is not.",
    property: "This state is legitimate, but lacks the protocol's property.",
  }[failure];
  const rows = steps.slice(0, SHOWN_STEPS).map((moves, step) => [`step ${step + 1}`, moves.map(moveText).join("; ")]);
  if (steps.length > SHOWN_STEPS) rows.push(["...", "--trace writes every step"]);
  return `${heading}\n\n${table([startRow(witness), ...rows])}`;
}
