import { checkInteger, checkOneOf, usage } from "../../errors.js";
import { isGeneratorSpec } from "../../graph/generators.js";
import { checkKnown } from "../../known-options.js";
import { chooseSeed } from "../../random.js";
import { modulePath } from "../../runtime/modules.js";
import { AXES, type AxisName, KINDS, type KindName, type SweepKind } from "./kinds.js";
import type { Axis, SweepOptions } from "./options.js";

const DEFAULT_TRIALS = 30;
const MAX_TRIALS = 1_000_000_000;

const SHARED = ["format", "spanningTree"] as const;

type Setting =
  | (typeof SHARED)[number]
  | ("constants" | "maxMoves" | "rounds" | "allowAdjacent" | "continueSteps" | "sampleMoves")
  | ("until" | "sampleMs" | "faults" | "calmAfter")
  | ("grants" | "resources" | "entries" | "holdMs");

/** What every trial is given alike. */
export type Settings = Pick<SweepOptions, Setting> & { readonly delay?: string | number };

/** The code that a sweep names. */
export interface Names {
  readonly protocol: string;
  readonly policies: readonly string[];
  readonly algorithms: readonly string[];
}

/** All the options that decide the rows, spelled one way. */
export interface Grid extends Names {
  readonly kind: KindName;
  readonly graphs: readonly string[];
  readonly params: Readonly<Record<string, readonly string[]>>;
  readonly axes: { readonly [Name in AxisName]?: readonly string[] };
  readonly settings: Settings;
  readonly trials: number;
  readonly seed: number;
}

function optionsOf({ axes, settings, lists }: SweepKind): (keyof SweepOptions)[] {
  return [...axes.map((axis) => AXES[axis]), ...settings, ...lists] as (keyof SweepOptions)[];
}

const OF_SOME_KIND = [...new Set(Object.values(KINDS).flatMap(optionsOf))];

export function checkBetter(better: SweepOptions["better"] = "lower"): void {
  checkOneOf("better", ["lower", "higher"], better);
}

export function namesOf(options: SweepOptions): Names {
  const axes = ["protocol", "graphs", "sizes", "policies"] as const;
  const results = ["trials", "seed", "metric", "better", "out", "extend"] as const;
  const running = ["workers", "nats", "waitSeconds", "signal", "onProgress", "onNotice"] as const;
  checkKnown("sweep", options, [...axes, ...SHARED, ...OF_SOME_KIND, ...results, ...running]);
  checkBetter(options.better);
  const [protocol] = texts("the protocol", [options.protocol]);
  const { policies, algorithms = protocol === "floor" ? ["acp", "raymond", "central"] : undefined } = options;
  return {
    protocol,
    policies: policies === undefined ? [] : texts("policies", policies),
    algorithms: algorithms === undefined ? [] : texts("algorithms", algorithms),
  };
}

function requireOwnOptions(options: SweepOptions, kind: SweepKind, protocol: string): void {
  const misplaced = OF_SOME_KIND.find((name) => options[name] !== undefined && !optionsOf(kind).includes(name));
  if (!misplaced) return;
  const owners = Object.values(KINDS).filter((other) => optionsOf(other).includes(misplaced));
  const subjects = owners.map(({ subject }) => subject).join(" or ");
  usage(`${misplaced} is for sweeps of ${subjects}, and this is a sweep of ${protocol}`);
}

function settingsOf(options: SweepOptions, kind: SweepKind): Settings {
  const { faults, delay } = options;
  if (faults !== undefined && !(Array.isArray(faults) && faults.every((fault) => typeof fault === "string"))) {
    usage('a sweep takes faults as a list of texts, such as ["crash:a@100"]');
  }
  const delays = [delay].flat();
  if (kind.settings.includes("delay") && delays.length !== 1) usage(`a sweep of ${kind.subject} takes one delay`);
  const given = { ...options, delay: delays[0] };
  const settings = [...SHARED, ...(kind.settings as Setting[])]
    .map((name) => [name, given[name] ?? false])
    .filter(([, value]) => value !== false);
  return Object.fromEntries(settings);
}

/** `stored` supplies what the first command chose for itself, so that the same command resumes. */
export function gridOf(options: SweepOptions, names: Names, kindName: KindName, stored?: Grid): Grid {
  const kind = KINDS[kindName];
  requireOwnOptions(options, kind, names.protocol);
  const rounds =
    options.rounds ?? (stored ? stored.settings.rounds : /^(recovery\.)?rounds$/.test(options.metric ?? ""));
  const params = Object.entries(options.params ?? {}).map(([name, values]) => [name, texts(name, values)]);
  const axes = kind.axes.flatMap((axis) => {
    const values = options[AXES[axis]] ?? kind.defaults[axis];
    return values === undefined ? [] : [[axis, texts(AXES[axis], values)]];
  });
  return {
    kind: kindName,
    ...names,
    graphs: withSizes(texts("graphs", options.graphs), options.sizes),
    params: Object.fromEntries(params),
    axes: Object.fromEntries(axes),
    settings: settingsOf({ ...options, rounds }, kind),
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
    return usage(`${name} ${reason}`);
  });
  if (values.length === 0) usage(`the list of ${name} is empty`);
  return [...new Set(values)];
}

/** `random` and `kary:N,3` leave their size open. */
function withSizes(graphs: readonly string[], sizes: Axis<number> | undefined): string[] {
  const open = (graph: string): boolean => /^[\w-]+(:N([,x].*)?)?$/i.test(graph) && isGeneratorSpec(`${graph}:`);
  if (sizes === undefined) {
    const sizeless = graphs.find((graph) => open(graph) && graph.includes(":"));
    if (sizeless) usage(`${sizeless} needs sizes, or a number in place of N`);
    return [...graphs];
  }
  if (!graphs.some(open)) usage("sizes need a generator whose size is open, such as random or kary:N,3");
  const counts = texts("sizes", sizes).map((size) => checkInteger("a size", Number(size), 1));
  const sized = (graph: string): string[] => counts.map((count) => graph.replace(/:N|$/i, `:${count}`));
  return [...new Set(graphs.flatMap((graph) => (open(graph) ? sized(graph) : graph)))];
}

/** Every choice of one value from each list. */
export function combinations(lists: Grid["params"] | Grid["axes"]): Record<string, string>[] {
  let all: Record<string, string>[] = [{}];
  for (const [name, values] of Object.entries(lists)) {
    all = all.flatMap((chosen) => values.map((value) => ({ ...chosen, [name]: value })));
  }
  return all;
}
