import { totalmem } from "node:os";
import { CoppiceError } from "../../../errors.js";
import { degreeOf } from "../../../graph/graph.js";
import { type Field, highOf, lowOf } from "../../../model/fields.js";
import type { Setup } from "../../../model/setup.js";

/** State numbers are 32-bit integers, and so are sets of nodes. */
export const MAX_STATES = 2_000_000_000;
const MAX_NODES = 31;

/** How many lists there are of fewer than `length` values, if a value has this many cases. */
export function listsBelow(length: number, cases: number): number {
  let lists = 0;
  for (let nth = 0; nth < length; nth++) lists = lists * cases + 1;
  return lists;
}

/** How many cases one of a field's values has. */
export function casesOf(setup: Setup, field: Field, degree: number): number {
  return highOf(setup, field, degree) - lowOf(setup, field, degree) + 1;
}

/** How many states one node has. */
export function localStates(setup: Setup, slot: number): number {
  const degree = degreeOf(setup.layout, slot);
  return setup.fields.reduce((states, field) => {
    const cases = casesOf(setup, field, degree);
    if (field.shape === "list") return states * listsBelow(field.maxLength + 1, cases);
    return states * cases ** (field.shape === "ports" ? degree : 1);
  }, 1);
}

/** The size of the state space, if it can be enumerated. */
export function countStates(name: string, setup: Setup): number {
  const { nodes } = setup.layout;
  const real = setup.fields.find(({ kind }) => kind === "real");
  if (real) {
    const advice = "Make it an integer, or search with `worst`";
    throw new CoppiceError(
      "USAGE",
      `${name} has the real field ${real.name}, whose values no check can list. ${advice}`,
    );
  }
  let states = 1;
  let digits = 0;
  for (let slot = 0; slot < nodes; slot++) {
    states *= localStates(setup, slot);
    digits += Math.log10(localStates(setup, slot));
  }
  if (states <= MAX_STATES && nodes <= MAX_NODES) return states;
  const size = Number.isSafeInteger(states)
    ? states.toLocaleString("en")
    : Number.isFinite(digits)
      ? `about 10^${Math.round(digits)}`
      : "over 10^308";
  const limit = states > MAX_STATES ? `${MAX_STATES.toLocaleString("en")} states` : `${MAX_NODES} nodes`;
  const advice = "Use a smaller graph, or search this one with `worst`";
  throw new CoppiceError("LIMIT", `${name} has ${size} states on ${nodes} nodes, and the limit is ${limit}. ${advice}`);
}

/** The system would hand out the pages, and kill the process once it had used them. */
export function requireMemory(count: number, bytesEach: number, what: string = "states"): void {
  const available = Math.min(totalmem(), process.constrainedMemory() || Infinity);
  if (count * bytesEach < available) return;
  const [needed, had] = [count * bytesEach, available].map((bytes) => `${Math.ceil(bytes / 1e6)} MB`);
  throw new CoppiceError(
    "LIMIT",
    `${count.toLocaleString("en")} ${what} need ${needed} of memory, and there is ${had}`,
  );
}
