import { type BrokenCondition, type Execution, IllegalStep } from "../../model/execution.js";

/**
 * How to take an execution's steps again with some left out. That may change how the others are known, so each is
 * kept as an intent: what it does, in terms that last.
 */
export interface Rerun<Machine extends Execution<Step>, Step, Intent> {
  start(): Machine;
  /** The step that does this now, or else one like it. */
  stepFor(machine: Machine, intent: Intent): Step | undefined;
  /** Takes a step. It throws `IllegalStep` as `apply` does. */
  take(machine: Machine, step: Step): { readonly intent: Intent; readonly broken: BrokenCondition | undefined };
}

/** It is counted in steps, so that the result does not depend on the machine. */
const BUDGET_STEPS = 2_000_000;
const MOST_FOR_PAIRS = 80;

/** Takes those of the intents that can be taken, and then whatever is possible. Returns what it took, if that fails alike. */
function attempt<Machine extends Execution<Step>, Step, Intent>(
  rerun: Rerun<Machine, Step, Intent>,
  intents: readonly Intent[],
  isAlike: (broken: BrokenCondition) => boolean,
  most: number,
): Intent[] | undefined {
  const machine = rerun.start();
  const taken: Intent[] = [];
  try {
    for (let at = 0; taken.length < most; at++) {
      const step = at < intents.length ? rerun.stepFor(machine, intents[at]) : machine.possible()[0];
      if (step === undefined && at >= intents.length) break;
      if (step === undefined) continue;
      const { intent, broken } = rerun.take(machine, step);
      taken.push(intent);
      if (broken) return isAlike(broken) ? taken : undefined;
    }
  } catch (error) {
    if (!(error instanceof IllegalStep)) throw error;
  }
  return undefined;
}

/**
 * Shortens an execution that fails, by delta debugging (Zeller and Hildebrandt, 2002): it leaves out ever smaller
 * stretches, and then pairs of steps. A condition on the end is reached by taking whatever steps are left.
 */
export async function shrink<Machine extends Execution<Step>, Step, Intent>(
  rerun: Rerun<Machine, Step, Intent>,
  failing: readonly Intent[],
  isAlike: (broken: BrokenCondition) => boolean,
  pace: () => Promise<void> | undefined,
): Promise<readonly Intent[]> {
  let best = failing;
  let budget = BUDGET_STEPS;
  const improves = async (leavesOut: (at: number) => boolean): Promise<boolean> => {
    await pace();
    budget -= best.length;
    const shorter = attempt(
      rerun,
      best.filter((_, at) => !leavesOut(at)),
      isAlike,
      best.length - 1,
    );
    best = shorter ?? best;
    return shorter !== undefined;
  };
  for (let before = Number.POSITIVE_INFINITY; best.length < before; ) {
    before = best.length;
    for (let size = Math.ceil(before / 2); size >= 1; size = Math.floor(size / 2)) {
      for (let from = 0; from < best.length && budget > 0; ) {
        if (!(await improves((at) => at >= from && at < from + size))) from += size;
      }
    }
    if (best.length < before || before > MOST_FOR_PAIRS) continue;
    for (let one = 0; one < best.length; one++) {
      for (let other = one + 1; other < best.length; other++) await improves((at) => at === one || at === other);
    }
  }
  return best;
}
