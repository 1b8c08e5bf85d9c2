import type { Daemon } from "./daemon.js";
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
  private readonly daemon: Daemon;
  private readonly table: Table;

  constructor(daemon: Daemon, table: Table) {
    this.daemon = daemon;
    this.table = table;
  }

  advance(from: number, to: number): number {
    const { space } = this.daemon;
    let state = from;
    for (let work = 0; state < to && work < WORK_AT_ONCE; state++, work++) {
      space.load(state);
      if (space.isLegitimate()) work += this.inspect(state);
    }
    this.done += state - from;
    return state;
  }

  private inspect(state: number): number {
    const { daemon, finding } = this;
    finding.legitimate++;
    if (state < finding.improper && !daemon.space.hasProperty()) finding.improper = state;
    const count = daemon.expand(state);
    if (count === 0 || !daemon.space.machine.protocol.silent) this.table[state] = GOAL;
    if (state < finding.unclosed && firstEscape(daemon, count) >= 0) finding.unclosed = state;
    return count;
  }
}

/** Which of the successors just listed is the first that is not legitimate, or -1. */
export function firstEscape({ space, successors }: Daemon, count: number): number {
  for (let at = 0; at < count; at++) {
    space.load(successors[at]);
    if (!space.isLegitimate()) return at;
  }
  return -1;
}
