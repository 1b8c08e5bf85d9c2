import { definePolicy, type ExactContext, type Policy, type Scheduler } from "../model/policy.js";
import { Ranking } from "./ranking.js";

/** A neighbour of higher degree is left out of a node's score. Otherwise a move on a star would cost its degree squared. */
const HUB_DEGREE = 32;

class Adversary implements Scheduler<number> {
  private readonly system: ExactContext<unknown>;
  private readonly ranking: Ranking;
  /** The candidates whose scores are out of date. */
  private readonly stale: number[] = [];
  private readonly isStale: Uint8Array;
  private mover = 0;

  constructor(system: ExactContext<unknown>) {
    this.system = system;
    this.ranking = new Ranking(system.nodes);
    this.isStale = new Uint8Array(system.nodes);
  }

  enabled(node: number): void {
    this.outdate(node);
  }

  disabled(node: number): void {
    this.ranking.delete(node);
  }

  waiting(node: number): void {
    this.ranking.delete(node);
  }

  /** A score depends on the states within two edges. */
  moved(node: number): void {
    const { system } = this;
    this.ranking.delete(node);
    for (let port = system.degree(node) - 1; port >= 0; port--) {
      const neighbor = system.neighbor(node, port);
      const degree = system.degree(neighbor);
      this.outdate(neighbor);
      if (degree <= HUB_DEGREE) for (let far = 0; far < degree; far++) this.outdate(system.neighbor(neighbor, far));
    }
  }

  pick(): number {
    for (let node = this.stale.pop(); node !== undefined; node = this.stale.pop()) {
      this.isStale[node] = 0;
      if (!this.system.candidates.has(node)) continue;
      this.mover = node;
      this.ranking.set(node, this.system.lookAhead(node, this.potentialNearMover) - this.potentialNearMover());
    }
    return this.ranking.first;
  }

  private outdate(node: number): void {
    if (this.isStale[node] || !this.system.candidates.has(node)) return;
    this.isStale[node] = 1;
    this.stale.push(node);
  }

  private readonly potentialNearMover = (): number => {
    const { system, mover } = this;
    let sum = system.potential(mover);
    for (let port = system.degree(mover) - 1; port >= 0; port--) {
      const neighbor = system.neighbor(mover, port);
      if (system.degree(neighbor) <= HUB_DEGREE) sum += system.potential(neighbor);
    }
    return sum;
  };
}

/** An adversary: it makes the move that leaves the most potential. */
export const greedy: Policy = definePolicy({
  name: "greedy",
  scope: "shard",
  create: (system) => new Adversary(system),
});
