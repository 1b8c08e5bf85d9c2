import { inspect } from "node:util";
import { CoppiceError, locatedMessageOf } from "../../errors.js";
import { kindOf } from "../../model/slip.js";
import type { Value } from "../browser/timeline.js";

const MAX_VALUE_CHARACTERS = 200;

export function shortened(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length - 1)}…` : text;
}

/** A field's value as a page holds it. */
export function shownValue(value: unknown): Value {
  if (value === null || value === undefined) return null;
  if (Number.isFinite(value))
    return Number.isInteger(value) ? (value as number) : Number((value as number).toPrecision(6));
  return shortened(typeof value === "object" ? JSON.stringify(value) : String(value), MAX_VALUE_CHARACTERS);
}

/** The node that a mark names: its own for true, -1 for false or null, and for a number what `nodeAt` makes of it. */
export function markTarget(
  name: string,
  node: number,
  read: () => unknown,
  nodeAt: (answer: number) => number,
): number {
  try {
    const answer = read() ?? false;
    if (typeof answer === "boolean") return answer ? node : -1;
    if (Number.isInteger(answer)) return nodeAt(answer as number);
    throw new TypeError(
      `it must return true or false for a node, or a neighbour or null for an edge, not ${kindOf(answer)}`,
    );
  } catch (cause) {
    throw new CoppiceError("PROTOCOL_FAULT", `the mark ${name} failed: ${locatedMessageOf(cause)}`, { cause });
  }
}

/** A state or a message on one line, without the braces around it. */
export function inWords(value: unknown): string {
  const text = inspect(value, { depth: 4, breakLength: Number.POSITIVE_INFINITY, compact: true, maxArrayLength: 30 });
  return text.replace(/^\{ (.*) \}$/s, "$1");
}
