import { CoppiceError } from "../errors.js";
import { codeOf } from "./slip.js";

/** Calls `work`, which may not ask for chance or the date. Cheap enough to stand round one call, or a whole run. */
export type Guard = <Result>(work: () => Result) => Result;

function impurity(call: string, advice: string): CoppiceError {
  return new CoppiceError("BAD_DEFINITION", `it calls ${call}, so a run cannot be repeated: ${advice}`);
}

export function guardOf(advice: string): Guard {
  const [noChance, noDate] = ["Math.random", "Date.now"].map((call) => (): never => {
    throw impurity(call, advice);
  });
  return <Result>(work: () => Result): Result => {
    const { random } = Math;
    const { now } = Date;
    Math.random = noChance;
    Date.now = noDate;
    try {
      return work();
    } finally {
      Math.random = random;
      Date.now = now;
    }
  };
}

const OUTSIDE = [
  [Math, "random", "Math.random", "self.random"],
  [Date, "now", "Date.now", "self.now"],
  [performance, "now", "performance.now", "self.now"],
] as const;

/** Runs a user's code, and refuses a call for chance or the time. Running it twice would often miss those. */
export function purely<Result>(work: () => Result, advice?: string): Result {
  let slip: CoppiceError | undefined;
  const originals = OUTSIDE.map(([owner, key, name, instead]) => {
    const original = Reflect.get(owner, key);
    Reflect.set(owner, key, (): never => {
      slip ??= impurity(name, advice ?? `use ${instead}`);
      throw slip;
    });
    return original;
  });
  try {
    const result = work();
    if (slip) throw slip;
    return result;
  } finally {
    for (const [at, [owner, key]] of OUTSIDE.entries()) Reflect.set(owner, key, originals[at]);
  }
}

/** The same slip, where a function's text shows it. */
export function outsideCallIn(source: unknown): string | undefined {
  return /\b(?:Math\.random|Date\.now|performance\.now|process\.hrtime|new Date(?!\s*\(\s*[^\s)]))\b/.exec(
    codeOf(source),
  )?.[0];
}
