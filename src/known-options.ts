import { CoppiceError } from "./errors.js";

export function requireOptions<Options>(taker: string, options: Options, names?: readonly PropertyKey[]): Options {
  if (typeof options === "object" && options !== null) return options;
  const hint = names ? ` (${names.join(", ")})` : "";
  throw new CoppiceError("USAGE", `${taker} takes an object of options${hint}, not ${String(options)}`);
}

const FOR_RULES_ONLY = ["run", "simulate", "verify", "verifyTrees", "worst"];

/** A misspelt option must not be passed over: the run would look right, and measure something else. */
export function checkKnown<Options extends object>(
  taker: string,
  options: Options,
  names: readonly (keyof Options)[],
): void {
  requireOptions(taker, options, names);
  for (const name in options) {
    if (options[name] === undefined || names.includes(name)) continue;
    const advice =
      name === "actor" && FOR_RULES_ONLY.includes(taker)
        ? "give a message actor to simulateActors, explore or fuzz"
        : `its options are ${names.join(", ")}`;
    throw new CoppiceError("USAGE", `${taker} has no option "${name}"; ${advice}`);
  }
}

/** The first key that is not among the words of `keys`. */
export function strayKey(object: object, keys: string): string | undefined {
  const known = keys.split(" ");
  return Object.keys(object).find((key) => !known.includes(key));
}

/** Says which of a definition's named parts has a key that is not among the words of `keys`. */
export function strayKeyOf(kind: string, parts: object, keys: string): string | undefined {
  for (const [name, part] of Object.entries(parts)) {
    const stray = typeof part === "object" && strayKey(part ?? {}, keys);
    if (stray) return `the ${kind} ${name} has the key ${stray}, which is none of ${keys.replaceAll(" ", ", ")}`;
  }
  return undefined;
}
