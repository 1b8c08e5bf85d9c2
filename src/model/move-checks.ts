// What every machine demands of a rule's calls and of its move, so that all refuse in the same words.
import { type Domains, writeField } from "./fields.js";
import type { Protocol } from "./protocol.js";
import { kindOf, Slip } from "./slip.js";

export function noSuchPort(port: unknown): never {
  throw new RangeError(`it has no port ${port}`);
}

export function checkBound(bound: number, call: "random" | "choose" = "random"): void {
  if (!(Number.isInteger(bound) && bound > 0)) throw new RangeError(`${call} needs a positive integer, not ${bound}`);
}

export function checkProbability(probability: number): void {
  if (typeof probability !== "number" || Number.isNaN(probability))
    throw new RangeError(`chance needs a probability, not ${kindOf(probability)}`);
}

export function ruleIndex({ rules }: Protocol, name: string): number {
  const index = rules.indexOf(name);
  if (index >= 0) return index;
  const given = typeof name === "string" ? name : kindOf(name);
  throw new Slip(`move must return undefined or one of ${rules.join(", ")}, not ${given}`);
}

/** Puts the fields of `next` in `cells`, unless one is outside its domain. */
export function storeMove(setup: Domains, degree: number, next: object, cells: Int32Array): void {
  for (const field of setup.fields) writeField(setup, field, degree, Reflect.get(next, field.name), cells, 0);
}
