const FIRST_STEPS = 5000;
const ONE_IN = 251;

/** Likewise for the verdict on the last state. */
export const SCRUTINIZED_NODES = 2000;

/**
 * Whether a replay looks for slips in its nth step, as well as checking what the step did. That takes several times
 * as long, so a long trace gets it for its first steps and then for a sample.
 */
export function isScrutinized(nth: number): boolean {
  return nth < FIRST_STEPS || nth % ONE_IN === 0;
}
