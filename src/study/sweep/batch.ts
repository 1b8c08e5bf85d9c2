import type { Code } from "./code.js";
import { type Cell, csvText, type Row } from "./csv.js";
import type { Settings } from "./grid.js";
import { axesOf, KINDS, type KindName } from "./kinds.js";
import { type Plan, type Scenario, trialSeed } from "./plan.js";

/** How a trial can end. The first is success. */
export const STATUSES = ["converged", "max-moves", "livelock", "stuck", "violation", "error"] as const;
/** The word for success where there is no convergence. */
export const COMPLETED = "completed";
const MAX_ERROR_CHARACTERS = 500;

/** Consecutive rows of a sweep, with all that is needed to compute them. It is plain JSON. */
export interface Batch {
  readonly kind: KindName;
  readonly protocol: string;
  readonly modules: Code["modules"];
  readonly settings: Settings;
  readonly contenders: readonly string[];
  readonly columns: readonly string[];
  readonly measured: readonly string[];
  readonly scenarioCount: number;
  /** Only those that the rows need, by index. */
  readonly scenarios: Readonly<Record<string, Scenario>>;
  readonly first: number;
  readonly count: number;
}

/** What the statistics need of some rows. */
export interface Observations {
  /** For each row, the index of its status and then its measured columns. */
  readonly values: readonly (number | null)[];
  /** By row number in the sweep. */
  readonly errors: Readonly<Record<string, string>>;
}

export interface Rows extends Observations {
  /** Lines of trials.csv. */
  readonly text: string;
  /** What each row took. */
  readonly seconds: readonly number[];
}

interface Place {
  readonly trial: number;
  readonly scenario: number;
  readonly contender: number;
}

export function placeOf(row: number, scenarios: number, contenders: number): Place {
  const group = Math.floor(row / contenders);
  return { trial: Math.floor(group / scenarios), scenario: group % scenarios, contender: row % contenders };
}

export function batchOf(
  { grid: { kind, protocol, settings }, survey: { contenders, columns }, code: { modules } }: Plan,
  all: readonly Scenario[],
  measured: readonly string[],
  first: number,
  count: number,
): Batch {
  const scenarios: Record<string, Scenario> = {};
  const last = Math.min(first + count, first + all.length * contenders.length);
  for (let row = first; row < last; row++) {
    const { scenario } = placeOf(row, all.length, contenders.length);
    scenarios[scenario] = all[scenario];
  }
  return {
    kind,
    protocol,
    modules,
    settings,
    contenders,
    columns,
    measured,
    scenarioCount: all.length,
    scenarios,
    first,
    count,
  };
}

/** The cells that say which cell of the grid a row belongs to. */
export function labelsOf(kind: KindName, scenario: Omit<Scenario, "seedKey">, contender: string): Row {
  const { graph, nodes, params } = scenario;
  return { graph, nodes, ...KINDS[kind].cellsOf(contender), ...axesOf(scenario), ...prefixed("param", params) };
}

export function prefixed(prefix: string, values: Row): Row {
  return Object.fromEntries(Object.entries(values).map(([name, value]) => [`${prefix}.${name}`, value]));
}

/** Reads a cell alike from a result and from its text in the file, so that resuming changes no statistic. */
export function numberIn(cell: Cell): number | null {
  if (cell === undefined || cell === null || cell === "") return null;
  const value = typeof cell === "number" ? cell : Number(cell === "true" ? 1 : cell === "false" ? 0 : cell);
  return Number.isFinite(value) ? value : null;
}

export function statusIndex(status: Cell): number {
  return status === COMPLETED ? 0 : (STATUSES as readonly Cell[]).indexOf(status);
}

export function failure(message: string): Row {
  return { status: "error", converged: false, error: message.replace(/\s+/g, " ").slice(0, MAX_ERROR_CHARACTERS) };
}

/** Lays out a batch's results. It runs where the trials do, which leaves the main thread little but a write. */
export function rowsOf(batch: Batch, results: readonly Row[], seconds: readonly number[]): Rows {
  const { kind, contenders, columns, measured, scenarios, scenarioCount, first } = batch;
  const labels: Row[] = [];
  const values: (number | null)[] = [];
  const errors: Record<string, string> = {};
  const table = results.map((result, offset) => {
    const { trial, scenario, contender } = placeOf(first + offset, scenarioCount, contenders.length);
    const cell = offset % (scenarioCount * contenders.length);
    labels[cell] ??= labelsOf(kind, scenarios[scenario], contenders[contender]);
    values.push(statusIndex(result.status));
    for (const column of measured) values.push(numberIn(result[column]));
    if (result.error) errors[first + offset] = String(result.error);
    const seed = trialSeed(scenarios[scenario], trial);
    return columns.map((column) =>
      column === "trial" ? trial + 1 : column === "seed" ? seed : (result[column] ?? labels[cell][column]),
    );
  });
  return { text: csvText(table), values, errors, seconds };
}

/** The digests of the graphs and starts that a batch needs. */
export function inputsOf({ scenarios }: Batch): string[] {
  const digests = Object.values(scenarios).flatMap(({ graphDigest, startDigest }) => [graphDigest, startDigest]);
  return [...new Set(digests)].filter((digest) => digest !== undefined);
}
