import { totalmem } from "node:os";
import { CoppiceError } from "../../../errors.js";
import { degreeOf } from "../../../graph/graph.js";
import type { Setup } from "../../../model/setup.js";

/** State numbers are 32-bit integers, and so are sets of nodes. */
export const MAX_STATES = 2_000_000_000;
const MAX_NODES = 31;

/** How many states one node has. */
export function localStates({ layout, lows, highs, width }: Setup, slot: number): number {
  let states = 1;
  for (let at = degreeOf(layout, slot) * width, end = at + width; at < end; at++) states *= highs[at] - lows[at] + 1;
  return states;
}

/** The size of the state space, if it can be enumerated. */
export function countStates(name: string, setup: Setup): number {
  const { nodes } = setup.layout;
  let states = 1;
  let digits = 0;
  for (let slot = 0; slot < nodes; slot++) {
    states *= localStates(setup, slot);
    digits += Math.log10(localStates(setup, slot));
  }
  if (states <= MAX_STATES && nodes <= MAX_NODES) return states;
  const size = Number.isSafeInteger(states) ? states.toLocaleString("en") : `about 10^${Math.round(digits)}`;
  const limit = states > MAX_STATES ? `${MAX_STATES.toLocaleString("en")} states` : `${MAX_NODES} nodes`;
  const advice = "Use a smaller graph, or search this one with `worst`";
  throw new CoppiceError("LIMIT", `${name} has ${size} states on ${nodes} nodes, and the limit is ${limit}. ${advice}`);
}

/** The system would hand out the pages, and kill the process once it had used them. */
export function requireMemory(states: number, bytesEach: number): void {
  const available = Math.min(totalmem(), process.constrainedMemory() || Infinity);
  if (states * bytesEach < available) return;
  const [needed, had] = [states * bytesEach, available].map((bytes) => `${Math.ceil(bytes / 1e6)} MB`);
  throw new CoppiceError(
    "LIMIT",
    `${states.toLocaleString("en")} states need ${needed} of memory, and there is ${had}`,
  );
}
