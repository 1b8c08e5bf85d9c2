// A randomized protocol may have endless executions, so long as their probability is 0 whatever the daemon does.
// That fails exactly if there is a trap: a set of states, none a goal, in which the daemon can stay however the draws
// fall. Taking away the states that cannot be in one, until no more go, leaves the greatest trap.
import type { StateSpace } from "./space.js";
import type { Steps } from "./steps.js";
import { ENDLESS, GOAL, type Pass, type Table, WORK_AT_ONCE } from "./table.js";

export interface TrapFinding {
  changed: number;
  endless: number;
}

/** Which steps come from a choice of nodes whose every outcome is ENDLESS. */
export function trappingSteps({ targets, movers, count }: Steps, table: Table): number[] {
  const leaking = new Set<number>();
  for (let at = 0; at < count; at++) if (table[targets[at]] !== ENDLESS) leaking.add(movers[at]);
  const steps: number[] = [];
  for (let at = 0; at < count; at++) if (!leaking.has(movers[at])) steps.push(at);
  return steps;
}

/** One round of shrinking the ENDLESS states toward the trap, or of spreading them to all that can fall into it. */
export class TrapRound implements Pass<TrapFinding> {
  readonly finding = { changed: 0, endless: 0 };
  done = 0;
  private readonly space: StateSpace;
  private readonly table: Table;
  private readonly shrinking: boolean;
  private readonly backward: boolean;

  constructor(space: StateSpace, table: Table, shrinking: boolean, backward: boolean) {
    this.space = space;
    this.table = table;
    this.shrinking = shrinking;
    this.backward = backward;
  }

  advance(from: number, to: number): number {
    const { space, table, finding, shrinking } = this;
    let place = from;
    for (let work = 0; place < to && work < WORK_AT_ONCE; place++, work++) {
      const state = this.backward ? table.length - 1 - place : place;
      if (shrinking ? table[state] === ENDLESS : table[state] > GOAL) {
        const steps = space.stepsFrom(state);
        work += steps.count;
        if (steps.count > 0 && (shrinking ? trappingSteps(steps, table).length === 0 : this.canFall(steps))) {
          table[state] = shrinking ? GOAL + 1 : ENDLESS;
          finding.changed++;
        }
      }
      if (table[state] === ENDLESS) finding.endless++;
    }
    this.done += place - from;
    return place;
  }

  private canFall({ targets, count }: Steps): boolean {
    return targets.subarray(0, count).some((next) => this.table[next] === ENDLESS);
  }
}
