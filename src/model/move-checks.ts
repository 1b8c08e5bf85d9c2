// What every machine demands of a rule's calls and of its move, so that all refuse in the same words.
import type { Protocol } from "./protocol.js";
import type { Setup } from "./setup.js";
import { kindOf, Slip } from "./slip.js";

export function noSuchPort(port: unknown): never {
  throw new RangeError(`it has no port ${port}`);
}

export function checkBound(bound: number): void {
  if (!(Number.isInteger(bound) && bound > 0)) throw new RangeError(`random needs a positive integer, not ${bound}`);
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

export function checkDomains({ fields }: Protocol, { lows, highs, width }: Setup, degree: number, next: object): void {
  let domain = degree * width;
  for (const name in fields) {
    const isPointer = fields[name] === "pointer";
    const value = (next as Record<string, number | null>)[name];
    const low = isPointer ? 0 : lows[domain];
    const high = highs[domain++];
    if (value === null ? isPointer : Number.isInteger(value) && value >= low && value <= high) continue;
    const kind = isPointer ? "null or a port" : "an integer";
    throw new RangeError(`${name} must be ${kind} from ${low} to ${high}, not ${value}`);
  }
}
