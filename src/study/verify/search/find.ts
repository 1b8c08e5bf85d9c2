import type { Execution } from "../execution.js";
import type { WorstCase } from "../options.js";

export interface Find extends Pick<WorstCase, "converged" | "failure"> {
  readonly execution: Execution;
  /** By the measure. */
  readonly length: number;
}

/** A failure says more than any length, and says it best when short. An unfinished execution must be far the longer. */
function mostTellingFirst(one: Find, other: Find): number {
  const weight = ({ length, converged }: Find): number => length * (converged ? 2 : 1);
  const heavier = weight(other) - weight(one);
  return Number(!one.failure) - Number(!other.failure) || (one.failure ? -heavier : heavier);
}

/** The first of those that say most. */
export function mostTelling<Found extends Find>(finds: readonly (Found | undefined)[]): Found | undefined {
  return finds.filter((find) => find !== undefined).sort(mostTellingFirst)[0];
}
