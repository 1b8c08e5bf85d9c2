import type { Adjacency } from "../../../graph/graph.js";
import type { DaemonName } from "../options.js";
import { Steps } from "./steps.js";

/** Joins single moves into all the steps that a daemon allows, with each outcome of their draws. */
export class Daemon {
  readonly central: boolean;
  private readonly synchronous: boolean;
  /** For each node, those that it may not move with. */
  private readonly rivals: Int32Array;
  private readonly steps = new Steps();

  constructor(name: DaemonName, { nodes, offsets, targets }: Adjacency) {
    this.central = name === "central";
    this.synchronous = name === "synchronous";
    this.rivals = new Int32Array(nodes);
    for (let slot = 0; name === "independent" && slot < nodes; slot++) {
      for (const other of targets.subarray(offsets[slot], offsets[slot + 1])) this.rivals[slot] |= 1 << other;
    }
  }

  combine(state: number, moves: Steps): Steps {
    if (this.central) return moves;
    const { steps, synchronous } = this;
    const { count, targets, movers } = moves;
    steps.count = 0;
    for (let at = 0, earlier = 0; at < count; at++) {
      const lastOutcome = at + 1 === count || movers[at + 1] !== movers[at];
      // A synchronous step leaves no enabled node out, so its last outcome replaces the steps that lack the node.
      const replace = synchronous && lastOutcome && earlier > 0;
      let end = this.join(earlier, targets[at] - state, movers[at], replace ? 0 : steps.count);
      if (!synchronous || earlier === 0) {
        steps.targets[end] = targets[at];
        steps.movers[end++] = movers[at];
      }
      if (!replace) steps.count = end;
      if (lastOutcome) earlier = steps.count;
    }
    return steps;
  }

  /** Writes, from `at` on, each of the first steps with one more move. Returns where they end. */
  private join(first: number, shift: number, mover: number, at: number): number {
    this.steps.makeRoom(at + first + 1);
    const { targets, movers } = this.steps;
    const rivals = this.rivals[31 - Math.clz32(mover)];
    let end = at;
    for (let step = 0; step < first; step++) {
      if ((movers[step] & rivals) !== 0) continue;
      targets[end] = targets[step] + shift;
      movers[end++] = movers[step] | mover;
    }
    return end;
  }
}
