import { grown } from "../../../grown.js";
import { BY_FAULT, type Moves } from "./moves.js";
import type { StateSet } from "./state-set.js";

/**
 * Finds the states from which no end can be reached without a fault. Transitions are not stored, so it goes through
 * the states backwards and makes them again. Most have a later successor, which is settled by then.
 */
export class LivelockSearch {
  private readonly reaching: Uint8Array;
  /** For the other states. By target: its latest arrival plus one. By arrival: its source, and the one before plus one. */
  private readonly latest: Int32Array;
  private arrivals: Int32Array = new Int32Array(1 << 8);
  private count = 0;

  constructor(
    private readonly set: StateSet,
    private readonly moves: Moves,
    private readonly slots: number,
  ) {
    this.reaching = new Uint8Array(set.states);
    this.latest = new Int32Array(set.states);
  }

  /** Call it for each state, the last first. */
  visit(state: number): void {
    const { set, reaching } = this;
    if (reaching[state] === 0 && !this.leadsOn(state)) return;
    reaching[state] = 1;
    if ((set.noteOf(state) & BY_FAULT) === 0) reaching[set.parentOf(state)] = 1;
  }

  /** The first state that is cut off, or -1. */
  conclude(): number {
    const { reaching, latest, arrivals } = this;
    const stack: number[] = [];
    for (let state = 0; state < reaching.length && this.count > 0; state++) {
      if (reaching[state] === 1 && latest[state] > 0) stack.push(state);
    }
    for (let state = stack.pop(); state !== undefined; state = stack.pop()) {
      for (let arrival = latest[state]; arrival > 0; arrival = arrivals[2 * arrival - 1]) {
        const source = arrivals[2 * arrival - 2];
        if (reaching[source] === 0) stack.push(source);
        reaching[source] = 1;
      }
    }
    return reaching.indexOf(0);
  }

  private leadsOn(state: number): boolean {
    const { set, moves, reaching, latest } = this;
    set.load(state);
    set.drafts = 0;
    for (let slot = 0, draft = 0; slot < this.slots; slot++) {
      moves.draftOf(slot, false);
      for (; draft < set.drafts; draft++) if (reaching[set.find(draft)] === 1) return true;
    }
    for (let draft = 0; draft < set.drafts; draft++) {
      const target = set.find(draft);
      if (2 * this.count === this.arrivals.length) this.arrivals = grown(this.arrivals, 0);
      this.arrivals[2 * this.count] = state;
      this.arrivals[2 * this.count + 1] = latest[target];
      latest[target] = ++this.count;
    }
    return set.drafts === 0;
  }
}
