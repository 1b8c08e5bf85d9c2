import type { Draws } from "./draws.js";
import { Slip, slip } from "./slip.js";

export const MAX_BRANCHES = 1 << 16;
const MAX_DRAWS = 64;

export class TooManyBranches extends RangeError {}

function tooManyDraws(): never {
  throw new TooManyBranches(`it draws over ${MAX_DRAWS} times at once, too often to try every way`);
}

/** Draws that are chosen, not random: running the same code again and again takes it down each of its branches. */
export class Branches implements Draws {
  /** The draws of the branch at hand. `chance` draws 1 for true. */
  taken: number[] = [];
  private readonly ends: number[] = [];
  private readonly odds: number[] = [];

  /** The probability of the branch that has just been run. */
  get probability(): number {
    return this.taken.reduce((product, _, nth) => product * this.odds[nth], 1);
  }

  /** Calls `attempt` once for each way in which its draws can fall, until it returns true. */
  each(attempt: () => unknown): void {
    this.taken = [];
    const { taken, ends } = this;
    for (let branches = 1; attempt() !== true; branches++) {
      while (taken.length > 0 && ++taken[taken.length - 1] === ends[taken.length - 1]) taken.pop();
      if (taken.length === 0) return;
      if (branches === MAX_BRANCHES)
        throw new TooManyBranches(`its draws or choices fall in over ${MAX_BRANCHES} ways, too many to try`);
    }
  }

  below(_slot: number, nth: number, bound: number): number {
    this.odds[nth] = 1 / bound;
    return this.draw(nth, 0, bound);
  }

  chance(_slot: number, nth: number, probability: number): boolean {
    const comesTrue = this.draw(nth, probability >= 1 ? 1 : 0, probability > 0 ? 2 : 1) === 1;
    this.odds[nth] = Math.min(1, comesTrue ? probability : 1 - probability);
    return comesTrue;
  }

  private draw(nth: number, first: number, end: number): number {
    if (nth === MAX_DRAWS) tooManyDraws();
    if (nth === this.taken.length) {
      this.taken.push(first);
      this.ends[nth] = end;
    }
    return this.taken[nth];
  }
}

/** Draws that all fall at one share of their range. A rule that draws until it likes the outcome is cut short. */
function fallingAt(share: number): Draws {
  const unit = (nth: number): number => (nth < MAX_DRAWS ? share : tooManyDraws());
  return {
    below: (_slot: number, nth: number, bound: number): number => Math.floor(unit(nth) * bound),
    chance: (_slot: number, nth: number, probability: number): boolean => unit(nth) < probability,
  };
}

const EXTREMES = [0, 1 - 2 ** -40].map(fallingAt);

/** Asks again with the draws at either extreme, and refuses a rule that is then not as `enabled` as it was. */
export function checkDraws(machine: { draws: Draws }, enabled: boolean, isEnabled: () => boolean): void {
  const { draws } = machine;
  for (const extreme of EXTREMES) {
    machine.draws = extreme;
    try {
      if (isEnabled() !== enabled) slip("drawDecides");
    } catch (error) {
      // What the rule throws on other draws is no concern of a run that did not make them.
      if (error instanceof Slip) throw error;
    } finally {
      machine.draws = draws;
    }
  }
}
