import { CoppiceError } from "./errors.js";

export function requireOptions<Options>(taker: string, options: Options, hint: string = ""): Options {
  if (typeof options === "object" && options !== null) return options;
  throw new CoppiceError("USAGE", `${taker} takes an object of options${hint}, not ${String(options)}`);
}

/** A misspelt option must not be passed over: the run would look right, and measure something else. */
export function checkKnown<Options extends object>(
  taker: string,
  options: Options,
  names: readonly (keyof Options)[],
): void {
  const known = names.join(", ");
  requireOptions(taker, options, ` (${known})`);
  for (const name in options) {
    if (options[name] === undefined || names.includes(name)) continue;
    throw new CoppiceError("USAGE", `${taker} has no option "${name}"; its options are ${known}`);
  }
}
