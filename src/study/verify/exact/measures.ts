import { checkInteger, checkOneOf } from "../../../errors.js";
import type { NamedState } from "../../../model/states.js";

const MEASURES = ["expected-steps", "rounds"] as const;
const FAIRNESSES = ["none", "weak", "strong"] as const;
const MAX_WITHIN = 1_000_000_000;

export type Measure = (typeof MEASURES)[number];
/** A weakly fair daemon moves a node that stays enabled. A strongly fair one moves a node that is enabled again and again. */
export type Fairness = (typeof FAIRNESSES)[number];

export interface ExactOptions {
  /** What to compute besides the verdict. */
  readonly measure?: Measure | readonly Measure[];
  /** Compute the probability of converging within this many steps. */
  readonly within?: number;
  /** Default: the protocol's own, or else "none". */
  readonly fairness?: Fairness;
}

/** Each is there only if it was asked for, and is null if it has no bound. */
export interface Measures {
  /** The most over all starts and daemons. */
  readonly expectedSteps?: number | null;
  /** From the start that is worst for a daemon that helps as much as it can. */
  readonly bestDaemonSteps?: number | null;
  /** The least over all daemons, and over the starts that have yet to converge. */
  readonly bestExpectedSteps?: number | null;
  /** None of those three is further from the truth than this. */
  readonly errorBound?: number;
  /** A start that takes `expectedSteps`. */
  readonly worstStart?: readonly { readonly node: string; readonly state: NamedState }[] | null;
  readonly worstRounds?: number | null;
  /** The least over all starts and daemons. */
  readonly probabilityWithin?: number;
  /** From the start that is worst for a daemon that helps as much as it can. */
  readonly bestDaemonProbability?: number;
}

export interface Wanted {
  readonly measures: readonly Measure[];
  readonly within: number | undefined;
}

export function checkFairness(fairness: Fairness): Fairness {
  return checkOneOf("fairness", FAIRNESSES, fairness);
}

export function wantedBy({ measure = [], within }: ExactOptions): Wanted {
  const measures = [measure].flat().map((each) => checkOneOf("the measure", MEASURES, each));
  return { measures, within: within === undefined ? undefined : checkInteger("within", within, 0, MAX_WITHIN) };
}

/** The measures over several graphs or assignments of constants. */
export function combineMeasures(parts: readonly Measures[]): Measures {
  const over = (
    name: Exclude<keyof Measures, "worstStart">,
    pick: (one: number, other: number) => number,
  ): Measures => {
    const values = parts.map((part) => part[name]).filter((value) => value !== undefined);
    if (values.length === 0) return {};
    const best = values.map((value) => value ?? Number.POSITIVE_INFINITY).reduce((one, other) => pick(one, other));
    return { [name]: Number.isFinite(best) ? best : null };
  };
  const worst = over("expectedSteps", Math.max);
  const { worstStart } = parts.find(({ expectedSteps }) => expectedSteps === worst.expectedSteps) ?? {};
  return {
    ...worst,
    ...(worstStart !== undefined && { worstStart }),
    ...over("bestDaemonSteps", Math.max),
    ...over("bestExpectedSteps", Math.min),
    ...over("errorBound", Math.max),
    ...over("worstRounds", Math.max),
    ...over("probabilityWithin", Math.min),
    ...over("bestDaemonProbability", Math.min),
  };
}
