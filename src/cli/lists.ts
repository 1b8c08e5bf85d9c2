import { existsSync } from "node:fs";
import { InvalidArgumentError } from "commander";
import { assignments, number } from "./arguments.js";

/** Gathers numbers that are separated by spaces or commas. */
export function numbers(text: string, earlier: number[] = []): number[] {
  // A size typed with a thousands separator must not be taken for two sizes.
  if (/,0\d/.test(text)) throw new InvalidArgumentError("Commas separate values: write a thousand as 1000 or 1_000.");
  return [...earlier, ...text.split(",").map(number)];
}

/** The same for names. A comma before `NAME=` belongs to a policy's parameters. */
export function names(text: string, earlier: string[] = []): string[] {
  if (/:.*=[^,]*,[-\d.]+(,|$)/.test(text))
    throw new InvalidArgumentError("Name a policy once for each value, as in distributed:p=0.1 distributed:p=0.5.");
  return [...earlier, ...(existsSync(text) ? [text] : text.split(/,(?!\w+=)/).filter((name) => name !== ""))];
}

/** The same for delays, where commas belong to a distribution. */
export function delays(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...(text.includes(":") ? [text] : text.split(","))];
}

/** Gathers repeated `NAME=A,B` options. */
export function valueLists(text: string, earlier: Record<string, string[]> = {}): Record<string, string[]> {
  const [[name, values]] = Object.entries(assignments(text));
  return { ...earlier, [name]: [...(Object.hasOwn(earlier, name) ? earlier[name] : []), ...values.split(",")] };
}
