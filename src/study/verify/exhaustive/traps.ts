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

export interface TrappingStep {
  readonly to: number;
  readonly movers: number;
  /** Where the protocol both chooses and draws: the outcomes of the option that each mover takes, in order of slots. */
  readonly options?: readonly (readonly number[])[];
}

/** The steps that come from a choice of nodes, and of their options, whose every outcome is ENDLESS. */
export function trappingSteps(
  space: StateSpace,
  state: number,
  { targets, movers, count }: Steps,
  table: Table,
): TrappingStep[] {
  const { randomized, chooses } = space.machine.protocol;
  if (randomized && chooses) return withOptions(space, state, new Set(movers.subarray(0, count)), table);
  const leaking = new Set<number>();
  // The outcomes of one choice mostly lie side by side, and there may be millions, so the set is spared most of them.
  let leaked = 0;
  for (let at = 0; randomized && at < count; at++) {
    if (movers[at] === leaked || table[targets[at]] === ENDLESS) continue;
    leaked = movers[at];
    leaking.add(leaked);
  }
  const steps: TrappingStep[] = [];
  for (let at = 0; at < count; at++) {
    if (movers[at] === leaked || table[targets[at]] !== ENDLESS || leaking.has(movers[at])) continue;
    steps.push({ to: targets[at], movers: movers[at] });
  }
  return steps;
}

function withOptions(space: StateSpace, state: number, sets: ReadonlySet<number>, table: Table): TrappingStep[] {
  const enabled = [...space.moves.optionsIn(state)];
  return [...sets].flatMap((movers) => {
    let actions = [{ targets: [state], options: [] as (readonly number[])[] }];
    for (const [, own] of enabled.filter(([slot]) => movers & (1 << slot))) {
      actions = actions.flatMap(({ targets, options }) =>
        own.map((shifts) => ({
          targets: targets.flatMap((to) => shifts.map((shift) => to + shift)),
          options: [...options, shifts],
        })),
      );
    }
    const trapping = actions.filter(({ targets }) => targets.every((to) => table[to] === ENDLESS));
    return trapping.flatMap(({ targets, options }) => targets.map((to) => ({ to, movers, options })));
  });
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
        if (
          steps.count > 0 &&
          (shrinking ? trappingSteps(space, state, steps, table).length === 0 : this.canFall(steps))
        ) {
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
