import { CoppiceError } from "../errors.js";
import { codeOf } from "./slip.js";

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
      slip ??= new CoppiceError(
        "BAD_DEFINITION",
        `it calls ${name}, so a run cannot be repeated: ${advice ?? `use ${instead}`}`,
      );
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
