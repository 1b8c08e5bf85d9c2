import { usage } from "./errors.js";

/** The options and keys that are true or false, whichever call or definition takes them. */
const SWITCHES = new Set(
  `allowAdjacent rounds spanningTree twoSteps stoppedClock extend report ordered ifAvailable steal directed
  handshakeFirst rejectUnauthorized lazy renumbered real wrap unique moderator listener`.split(/\s+/),
);

/** Says which switch is neither true nor false. The text "false" would pass for true. */
export function wrongSwitch(options: object): string | undefined {
  for (const name in options) {
    const value: unknown = options[name as keyof object];
    if (typeof value === "boolean" || value === undefined || value === null || !SWITCHES.has(name)) continue;
    return `${name} must be true or false, not ${typeof value === "string" ? JSON.stringify(value) : String(value)}`;
  }
  return undefined;
}

type Kind = readonly [words: string, fits: (value: unknown) => boolean];

function ofKind(names: string, ...kind: Kind): [string, Kind][] {
  return names.split(" ").map((name) => [name, kind]);
}

/** What these options are in any call. One of another kind would be passed over, or fail in mid-run. */
const KINDS = new Map([
  ...ofKind("signal", "an AbortSignal, such as a controller's signal", (value) => "throwIfAborted" in Object(value)),
  ...ofKind("pool", "a WorkerPool", (value) => "borrow" in Object(value)),
  ...ofKind("params policyParams constants effects", "an object of named values", (value) => typeof value === "object"),
  ...ofKind("nodeAttributes edgeAttributes", "a list of names", Array.isArray),
  ...ofKind(
    "onProgress onNotice onEvent onInput onSend afterStep inputs",
    "a function",
    (value) => typeof value === "function",
  ),
]);

function wrongKind(options: object): string | undefined {
  for (const name in options) {
    const [kind, value] = [KINDS.get(name), options[name as keyof object]];
    if (kind && value !== undefined && value !== null && !kind[1](value)) return `${name} must be ${kind[0]}`;
  }
  return undefined;
}

export function requireOptions<Options>(taker: string, options: Options, names?: readonly PropertyKey[]): Options {
  if (typeof options === "object" && options !== null) {
    const problem = wrongSwitch(options) ?? wrongKind(options);
    if (problem) usage(`${taker}: ${problem}`);
    return options;
  }
  const hint = names ? ` (${names.join(", ")})` : "";
  usage(`${taker} takes an object of options${hint}, not ${String(options)}`);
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
    usage(`${taker} has no option "${name}"; ${advice}`);
  }
}

/** The first key that is not among the words of `keys`. */
export function strayKey(object: object, keys: string): string | undefined {
  const known = keys.split(" ");
  return Object.keys(object).find((key) => !known.includes(key));
}

/** Says which of a definition's named parts has a key that is not among the words of `keys`, or a wrong switch. */
export function strayKeyOf(kind: string, parts: object, keys: string): string | undefined {
  for (const [name, part] of Object.entries(parts)) {
    const stray = typeof part === "object" && strayKey(part ?? {}, keys);
    if (stray) return `the ${kind} ${name} has the key ${stray}, which is none of ${keys.replaceAll(" ", ", ")}`;
    const problem = typeof part === "object" && wrongSwitch(part ?? {});
    if (problem) return `in the ${kind} ${name}, ${problem}`;
  }
  return undefined;
}
