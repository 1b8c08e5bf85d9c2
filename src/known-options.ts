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

/** Says which of a definition's named parts has a key that is not among the words of `keys`. */
export function strayKeyOf(kind: string, parts: object, keys: string): string | undefined {
  const known = keys.split(" ");
  for (const [name, part] of Object.entries(parts)) {
    const stray = typeof part === "object" && Object.keys(part ?? {}).find((key) => !known.includes(key));
    if (stray) return `the ${kind} ${name} has the key ${stray}, which is none of ${known.join(", ")}`;
  }
  return undefined;
}
