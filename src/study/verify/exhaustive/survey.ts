import type { StateSpace } from "./space.js";
import { GOAL, NO_STATE, type Pass, type Table, WORK_AT_ONCE } from "./table.js";

export interface SurveyFinding {
  legitimate: number;
  /** The first legitimate state with a step to one that is not. */
  unclosed: number;
  /** The first legitimate state without the protocol's property. */
  improper: number;
}

/** Finds the legitimate states, checks closure and the property in each, and marks those where a run would stop. */
export class Survey implements Pass<SurveyFinding> {
  readonly finding = { legitimate: 0, unclosed: NO_STATE, improper: NO_STATE };
  done = 0;
  private readonly space: StateSpace;
  private readonly table: Table;

  constructor(space: StateSpace, table: Table) {
    this.space = space;
    this.table = table;
  }

  advance(from: number, to: number): number {
    const { space } = this;
    const restricted = space.machine.protocol.mayStart !== undefined;
    let state = from;
    for (let work = 0; state < to && work < WORK_AT_ONCE; work++) {
      // No start leads to a state that is a goal already.
      if (restricted && this.table[state] === GOAL) state++;
      else if (space.isLegitimate(state)) work += this.inspect(state++);
      else state = Math.min(space.nextUnlike(), to);
    }
    this.done += state - from;
    return state;
  }

  private inspect(state: number): number {
    const { space, finding } = this;
    finding.legitimate++;
    if (state < finding.improper && !space.hasProperty(state)) finding.improper = state;
    const { count } = space.stepsFrom(state);
    if (count === 0 || !space.machine.protocol.silent) this.table[state] = GOAL;
    if (count > 0 && state < finding.unclosed && firstEscape(space, state) >= 0) finding.unclosed = state;
    return count;
  }
}

/** Which of a state's steps is the first that leads to a state that is not legitimate, or -1. */
export function firstEscape(space: StateSpace, state: number): number {
  const { targets, count } = space.stepsFrom(state);
  return targets.slice(0, count).findIndex((target) => !space.isLegitimate(target));
}
