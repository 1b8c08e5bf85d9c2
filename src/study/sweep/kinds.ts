// What a sweep takes and how it names things, for each kind of protocol. How trials run is in `studies`.
import type { Row } from "./csv.js";

/** The axes of a scenario, besides its graph and its parameters, with the option that gives the values of each. */
export const AXES = {
  init: "inits",
  load: "loads",
  delay: "delay",
  loss: "loss",
  duplication: "duplication",
  reordering: "reordering",
  churn: "churn",
  turnover: "turnover",
  edgeChurn: "edgeChurn",
  partitions: "partitions",
  downtime: "downtime",
  corruptFraction: "corruptFraction",
  byzantine: "byzantine",
} as const;

export type AxisName = keyof typeof AXES;
/** One value, as text, of each axis that the sweep has. */
export type AxisValues = { readonly [Name in AxisName]?: string };

export const AXIS_NAMES = Object.keys(AXES) as AxisName[];

export interface SweepKind {
  /** As in "sweeps of …". */
  readonly subject: string;
  /** What a contender is. */
  readonly contender: string;
  readonly axes: readonly AxisName[];
  /** An axis with no default is left out unless it is given. */
  readonly defaults: AxisValues;
  /** The options that every trial is given alike. */
  readonly settings: readonly string[];
  /** Its other options. */
  readonly lists: readonly ("params" | "algorithms")[];
  /** The metrics of which more is better. */
  readonly higher?: readonly string[];
  /** The metrics to plot along an axis. Default: the one that ranks. */
  readonly plotted?: readonly string[];
  /** The command that runs one trial. */
  command(protocol: string): string[];
  /** A contender as cells of trials.csv, which are also that command's flags. */
  cellsOf(contender: string): Row;
}

const ofPolicies = {
  contender: "policy",
  lists: ["params"],
  command: (protocol: string): string[] => ["run", protocol],
  cellsOf: (policy: string): Row => ({ policy }),
} as const;

/** A contender of floor control is an algorithm or, if queue policies are compared, one such as `acp:fifo`. */
export function splitAlgorithm(contender: string): { algorithm: string; policy?: string } {
  return contender.startsWith("acp:") ? { algorithm: "acp", policy: contender.slice(4) } : { algorithm: contender };
}

export type KindName = "rules" | "actors" | "floor";

export const KINDS: Readonly<Record<KindName, SweepKind>> = {
  rules: {
    ...ofPolicies,
    subject: "rule protocols",
    axes: ["init", "churn", "turnover", "edgeChurn", "partitions", "downtime", "corruptFraction", "byzantine"],
    defaults: { init: "random" },
    settings: [
      "constants",
      "maxMoves",
      "rounds",
      "allowAdjacent",
      "faults",
      "calmAfter",
      "continueSteps",
      "sampleMoves",
    ],
    higher: ["recovery.converged"],
  },
  actors: {
    ...ofPolicies,
    subject: "message actors",
    axes: ["delay", "loss", "duplication", "reordering", "churn", "turnover", "edgeChurn", "partitions", "downtime"],
    defaults: {},
    settings: ["constants", "until", "sampleMs", "faults", "calmAfter"],
  },
  floor: {
    subject: "floor control",
    contender: "algorithm",
    axes: ["load"],
    defaults: { load: "saturated" },
    settings: ["grants", "resources", "entries", "holdMs", "delay"],
    lists: ["algorithms", "params"],
    higher: ["fairness"],
    plotted: ["messagesPerGrant", "controllerMessagesPerGrant", "waitMs.mean"],
    command: (): string[] => ["floor"],
    cellsOf: splitAlgorithm,
  },
};

/** Just the axes of some conditions, in a fixed order. */
export function axesOf(conditions: AxisValues): AxisValues {
  return Object.fromEntries(AXIS_NAMES.flatMap((name) => (conditions[name] ? [[name, conditions[name]]] : [])));
}

/** The axes of delays and faults, as the options of one run. */
export function axisOptions(conditions: AxisValues): Record<string, string | number> {
  const { init: _init, delay, downtime, ...amounts } = axesOf(conditions);
  const numbers = Object.entries(amounts).map(([name, text]) => [name, Number(text)]);
  return { ...(delay && { delay }), downtime, ...Object.fromEntries(numbers) };
}

/** Of the fixed columns of trials.csv, the axes are the only ones that an output may be named after. */
export function outputColumn(kind: KindName, name: string): string {
  return KINDS[kind].axes.includes(name as AxisName) ? `output.${name}` : name;
}
