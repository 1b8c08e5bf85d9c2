import { CoppiceError } from "./errors.js";

/** A misspelt option must not be passed over: the run would look right, and measure something else. */
export function checkKnown<Options extends object>(
  taker: string,
  options: Options,
  names: readonly (keyof Options)[],
): void {
  const known = names.join(", ");
  if (typeof options !== "object" || options === null) {
    throw new CoppiceError("USAGE", `${taker} takes an object of options (${known}), not ${String(options)}`);
  }
  for (const name in options) {
    if (options[name] === undefined || names.includes(name)) continue;
    throw new CoppiceError("USAGE", `${taker} has no option "${name}"; its options are ${known}`);
  }
}
