import { CoppiceError, checkInteger } from "../../errors.js";
import { isGeneratorSpec } from "../../graph/generators.js";
import { checkKnown } from "../../known-options.js";
import { chooseSeed } from "../../random.js";
import { modulePath } from "../../runtime/modules.js";
import type { Axis, SweepOptions } from "./options.js";

export const FLOOR = "floor";
const DEFAULT_TRIALS = 30;
const MAX_TRIALS = 1_000_000_000;

const SHARED = ["format", "spanningTree"] as const;
const FOR_RULES = ["constants", "maxMoves", "rounds", "allowAdjacent"] as const;
const FOR_FLOOR = ["grants", "resources", "entries", "holdMs", "delay"] as const;
/** The manifest must hold these as booleans, or it could not be read back. */
const SWITCHES = ["spanningTree", "rounds", "allowAdjacent"];

/** What every trial is given alike. */
export type Settings = Pick<SweepOptions, (typeof SHARED | typeof FOR_RULES | typeof FOR_FLOOR)[number]>;

/** All the options that decide the rows, spelled one way. */
export interface Grid {
  readonly protocol: string;
  readonly graphs: readonly string[];
  readonly policies: readonly string[];
  readonly params: Readonly<Record<string, readonly string[]>>;
  readonly inits: readonly string[];
  readonly algorithms: readonly string[];
  readonly loads: readonly string[];
  readonly settings: Settings;
  readonly trials: number;
  readonly seed: number;
}

export function checkOptionNames(options: SweepOptions): void {
  const axes = ["protocol", "graphs", "sizes", "policies", "params", "inits", "algorithms", "loads"] as const;
  const results = ["trials", "seed", "metric", "out", "extend"] as const;
  const running = ["workers", "nats", "waitSeconds", "signal", "onProgress", "onNotice"] as const;
  checkKnown("sweep", options, [...axes, ...SHARED, ...FOR_RULES, ...FOR_FLOOR, ...results, ...running]);
}

/** `stored` supplies what the first command chose for itself, so that the same command resumes. */
export function gridOf(options: SweepOptions, stored?: Grid): Grid {
  const [protocol] = texts("the protocol", [options.protocol]);
  const floor = protocol === FLOOR;
  const foreign = floor
    ? ([...FOR_RULES, "params", "inits"] as const)
    : ([...FOR_FLOOR, "algorithms", "loads"] as const);
  const misplaced = foreign.find((name) => options[name] !== undefined);
  if (misplaced) {
    const kind = floor ? "rule protocols" : "floor control";
    throw new CoppiceError("USAGE", `${misplaced} is for sweeps of ${kind}, and this is a sweep of ${protocol}`);
  }
  const rounds = options.rounds ?? (stored ? stored.settings.rounds : options.metric === "rounds");
  const given = { ...options, rounds };
  const settings = [...SHARED, ...(floor ? FOR_FLOOR : FOR_RULES)]
    .map((name) => [name, SWITCHES.includes(name) ? Boolean(given[name]) : (given[name] ?? false)])
    .filter(([, value]) => value !== false);
  const params = Object.entries(options.params ?? {}).map(([name, values]) => [name, texts(name, values)]);
  return {
    protocol,
    graphs: withSizes(texts("graphs", options.graphs), options.sizes),
    policies: options.policies === undefined ? [] : texts("policies", options.policies),
    params: Object.fromEntries(params),
    inits: floor ? [] : texts("inits", options.inits ?? "random"),
    algorithms: floor ? texts("algorithms", options.algorithms ?? ["acp", "raymond", "central"]) : [],
    loads: floor ? texts("loads", options.loads ?? "saturated") : [],
    settings: Object.fromEntries(settings),
    trials: checkInteger("trials", options.trials ?? DEFAULT_TRIALS, 1, MAX_TRIALS),
    seed: chooseSeed(options.seed ?? stored?.seed),
  };
}

function texts(name: string, axis: Axis<string | number | boolean | URL>): string[] {
  const values = [axis].flat().map((value) => {
    if (value instanceof URL) return modulePath(value);
    if (["string", "number", "boolean"].includes(typeof value)) return String(value);
    const reason =
      value === undefined ? "is missing" : "must be given by name or path, so that any row can be repeated";
    throw new CoppiceError("USAGE", `${name} ${reason}`);
  });
  if (values.length === 0) throw new CoppiceError("USAGE", `the list of ${name} is empty`);
  return [...new Set(values)];
}

/** `random` and `kary:N,3` leave their size open. */
function withSizes(graphs: readonly string[], sizes: Axis<number> | undefined): string[] {
  const open = (graph: string): boolean => /^[\w-]+(:N([,x].*)?)?$/i.test(graph) && isGeneratorSpec(`${graph}:`);
  if (sizes === undefined) {
    const sizeless = graphs.find((graph) => open(graph) && graph.includes(":"));
    if (sizeless) throw new CoppiceError("USAGE", `${sizeless} needs sizes, or a number in place of N`);
    return [...graphs];
  }
  if (!graphs.some(open)) {
    throw new CoppiceError("USAGE", "sizes need a generator whose size is open, such as random or kary:N,3");
  }
  const counts = texts("sizes", sizes).map((size) => checkInteger("a size", Number(size), 1));
  const sized = (graph: string): string[] => counts.map((count) => graph.replace(/:N|$/i, `:${count}`));
  return [...new Set(graphs.flatMap((graph) => (open(graph) ? sized(graph) : graph)))];
}

/** Every choice of one value for each parameter. */
export function combinations(params: Grid["params"]): Record<string, string>[] {
  let all: Record<string, string>[] = [{}];
  for (const [name, values] of Object.entries(params)) {
    all = all.flatMap((chosen) => values.map((value) => ({ ...chosen, [name]: value })));
  }
  return all;
}
