/** A mistake that is wrong in any state, so finding it in a state that no run reaches still counts. */
export class Slip extends TypeError {}

const BE_PURE = "it must be pure, keep no state in its module, and draw with node.random or node.chance";

export const SLIPS = {
  noRule: "move changed next but returned no rule: return the rule's name, or leave next as it is",
  assigned: "move assigned to node, which is read-only: assign to next",
  assignedParams: "it assigned to params, which are read-only",
  drawDecides: "a draw decided whether the node is enabled: draws may only shape a move",
  impure: `move gave two answers in one state: ${BE_PURE}`,
  mathRandom: `it calls Math.random, and so can give two answers in one state: ${BE_PURE}`,
  impureCondition:
    "legitimate or property gave two answers in one state: each must be pure, and depend on the state alone",
  emptyCopy:
    "move used a copy of a neighbour, which is empty: read its fields by name, or write { ...node.neighbor(port) }",
  indexedPort:
    "move indexes a neighbour's perPort field, which is one value: that of its port which leads here. Leave out the index",
  comparedNeighbors:
    "it compares a neighbour with another object, but each call of node.neighbor gives a new one: compare their ports",
  drawOutsideMove:
    "it called node.random, node.chance or node.choose outside move: a condition, a tally or an output must depend on the state alone",
  undeclaredDraw: "a protocol that draws must declare randomized: true",
  undeclaredChoice: "a protocol that calls node.choose where its text does not show it must declare chooses: true",
  lateChoice: "it called node.choose after a draw: the daemon chooses first, without knowing how the draws will fall",
  notARing: 'only a protocol with topology: "ring" has an orientation',
} as const;

export function slip(kind: keyof typeof SLIPS): never {
  throw new Slip(SLIPS[kind]);
}

/** What promises, JSON and the console look for on any object. */
const LOOKED_FOR = ["then", "toJSON", "href"];

/** A proxy's `get` that makes a misspelt read an error, not undefined. */
export function strictGet(what: string): (target: object, name: string | symbol) => unknown {
  return (target, name) => {
    const value = (target as Record<string | symbol, unknown>)[name];
    if (value !== undefined || typeof name === "symbol" || name in target || LOOKED_FOR.includes(name)) return value;
    throw new Slip(`${what} has no ${name}`);
  };
}

/**
 * Does the same for a class at no cost: the trap is last in the chain, where no real member's lookup goes. Setting an
 * instance's own members would go there too, so they must be listed.
 */
export function refuseOthers(kind: { prototype: object }, what: string, ownMembers: readonly string[]): void {
  for (const name of ownMembers) Object.defineProperty(kind.prototype, name, { writable: true });
  Object.setPrototypeOf(kind.prototype, new Proxy({}, { get: strictGet(what) }));
}

const strictKinds = new Map<string, { readonly keys: readonly string[]; readonly prototype: object }[]>();

/** A copy of `values` on which a misspelt read is an error. Freezing the parameters would cost a run a tenth. */
export function strictCopy<Values extends object>(what: string, values: Values): Values {
  const keys = Object.keys(values);
  const kinds = strictKinds.get(what) ?? [];
  let kind = kinds.find((each) => each.keys.length === keys.length && each.keys.every((key, at) => key === keys[at]));
  if (!kind) {
    kind = { keys, prototype: {} };
    refuseOthers(kind, what, keys);
    strictKinds.set(what, [...kinds, kind]);
  }
  // Built key by key, so that every run's copy has the same shape, and compiled rules stay good.
  return Object.assign(Object.create(kind.prototype), values);
}

/** A wrong answer, as an error should name it. */
export function kindOf(value: unknown): string {
  if (value instanceof Promise) return "a promise";
  if (Array.isArray(value)) return "a list";
  if (typeof value === "function") return "a function";
  if (typeof value === "string") return JSON.stringify(value);
  return typeof value === "object" && value !== null ? "an object" : String(value);
}

/** A node's share of a sum. A flag counts as 0 or 1, and so does nothing at all. */
export function shareOf(sum: string, answer: unknown): number {
  const share = typeof answer === "boolean" ? Number(answer) : (answer ?? 0);
  if (typeof share === "number" && !Number.isNaN(share)) return share;
  throw new Slip(`${sum} must return a number, not ${kindOf(answer)}`);
}

/** Says which of these members is a function whose answer comes too late to be used. */
export function firstDeferred(members: object): string | undefined {
  for (const [name, member] of Object.entries(members)) {
    const kind = typeof member === "function" ? member.constructor.name : "";
    if (kind.startsWith("Async")) return `${name} is async, so it returns a promise: it must answer at once`;
    if (kind.startsWith("Generator") && name !== "pick") return `${name} is a generator: it must answer at once`;
  }
  return undefined;
}

/** A function's text, less its comments, quoted text and regular expressions. */
export function codeOf(source: unknown): string {
  return String(source).replace(
    /\/\/.*|\/\*[\s\S]*?\*\/|(["'`])(?:\\.|(?!\1)[^\\])*\1|(?<=[(,=:;{!&|?]\s*)\/(?:\\.|[^\\/\n])+\//g,
    " ",
  );
}
