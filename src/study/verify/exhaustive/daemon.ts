import { CoppiceError } from "../../../errors.js";
import { grown } from "../../../graph/names.js";
import type { DaemonName } from "../options.js";
import { ONTO, STILL, type StateSpace } from "./space.js";

const MAX_SUCCESSORS = 1 << 24;

/** Lists all that can happen in one step: each set of nodes that a daemon may choose, with each outcome of their draws. */
export class Daemon {
  readonly space: StateSpace;
  /** After `expand`: the next states, and for each the set of nodes that moved, as bits. */
  successors = new Int32Array(64);
  movers = new Int32Array(64);
  readonly central: boolean;
  private readonly synchronous: boolean;
  /** For each node, those that it may not move with. */
  private readonly rivals: Int32Array;

  constructor(space: StateSpace, name: DaemonName) {
    const { offsets, targets } = space.machine.setup.layout;
    this.space = space;
    this.central = name === "central";
    this.synchronous = name === "synchronous";
    this.rivals = new Int32Array(space.nodes);
    for (let slot = 0; name === "independent" && slot < space.nodes; slot++) {
      for (const other of targets.subarray(offsets[slot], offsets[slot + 1])) this.rivals[slot] |= 1 << other;
    }
  }

  /** Returns the number of successors. */
  expand(state: number): number {
    const { space } = this;
    const { nodes, codes, strides } = space;
    space.load(state);
    let count = 0;
    for (let slot = 0; slot < nodes; slot++) {
      const move = space.moveOf(slot);
      if (move === STILL) continue;
      if (move < 0) count = this.addFork(state, slot, space.forks[~move], count);
      else {
        const shift = Math.imul(move - ONTO - codes[slot], strides[slot]);
        count = this.add(state, slot, shift, count, this.synchronous ? 0 : count);
      }
    }
    return count;
  }

  private addFork(state: number, slot: number, outcomes: readonly number[], earlier: number): number {
    const { codes, strides } = this.space;
    let count = earlier;
    for (let at = outcomes.length - 1; at >= 0; at--) {
      // A synchronous step leaves no enabled node out, so the last outcome replaces the steps that lack this one.
      const replace = this.synchronous && at === 0 && earlier > 0;
      const end = this.add(state, slot, (outcomes[at] - codes[slot]) * strides[slot], earlier, replace ? 0 : count);
      count = Math.max(count, end);
    }
    return count;
  }

  /** Writes, from `at` on, the steps that join one move to the `earlier` ones or make it alone. Returns their end. */
  private add(state: number, slot: number, shift: number, earlier: number, at: number): number {
    const joined = this.central ? 0 : earlier;
    if (at + joined >= this.successors.length) this.makeRoom(at + joined + 1);
    const { successors, movers } = this;
    let end = at;
    for (let step = 0; step < joined; step++) {
      if ((movers[step] & this.rivals[slot]) !== 0) continue;
      successors[end] = successors[step] + shift;
      movers[end++] = movers[step] | (1 << slot);
    }
    if (this.synchronous && earlier > 0) return end;
    successors[end] = state + shift;
    movers[end] = 1 << slot;
    return end + 1;
  }

  private makeRoom(length: number): void {
    if (length > MAX_SUCCESSORS) {
      throw new CoppiceError(
        "LIMIT",
        `one state has over ${MAX_SUCCESSORS.toLocaleString("en")} successors, the limit`,
      );
    }
    this.successors = grown(this.successors, length);
    this.movers = grown(this.movers, length);
  }
}
