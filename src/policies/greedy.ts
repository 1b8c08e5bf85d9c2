import { definePolicy, type ExactContext, type Policy, type Scheduler } from "../model/policy.js";
import { Ranking } from "./ranking.js";

/** A neighbour of higher degree is left out of a node's score. Otherwise a move on a star would cost its degree squared. */
const HUB_DEGREE = 32;

const OFFERED = 1;
const STALE = 2;

class Adversary implements Scheduler<number> {
  private readonly system: ExactContext<unknown>;
  private readonly ranking: Ranking;
  /** The first `staleCount` are the candidates whose scores are out of date. */
  private readonly stale: Int32Array;
  private staleCount = 0;
  private readonly flags: Uint8Array;
  /** Each node's present potential, or NaN until it is needed again. */
  private readonly potentials: Float64Array;
  private mover = 0;

  constructor(system: ExactContext<unknown>) {
    this.system = system;
    this.ranking = new Ranking(system.nodes);
    this.stale = new Int32Array(system.size);
    this.flags = new Uint8Array(system.nodes);
    this.potentials = new Float64Array(system.nodes).fill(Number.NaN);
  }

  enabled(node: number): void {
    this.flags[node] |= OFFERED;
    this.outdate(node);
  }

  disabled(node: number): void {
    this.flags[node] &= STALE;
    this.ranking.delete(node);
  }

  waiting(node: number): void {
    this.disabled(node);
  }

  /** A potential depends on the states within one edge, and so a score on those within two. */
  moved(node: number): void {
    const { system, potentials } = this;
    this.disabled(node);
    potentials[node] = Number.NaN;
    for (let port = system.degree(node) - 1; port >= 0; port--) {
      const neighbor = system.neighbor(node, port);
      const degree = system.degree(neighbor);
      potentials[neighbor] = Number.NaN;
      this.outdate(neighbor);
      if (degree <= HUB_DEGREE) for (let far = 0; far < degree; far++) this.outdate(system.neighbor(neighbor, far));
    }
  }

  pick(): number {
    const { flags, system } = this;
    while (this.staleCount > 0) {
      const node = this.stale[--this.staleCount];
      flags[node] &= OFFERED;
      if (flags[node] === 0) continue;
      this.mover = node;
      this.ranking.set(node, system.lookAhead(node, this.sumAhead) - this.sumNow());
    }
    return this.ranking.first;
  }

  private outdate(node: number): void {
    if (this.flags[node] !== OFFERED) return;
    this.flags[node] |= STALE;
    this.stale[this.staleCount++] = node;
  }

  private readonly sumAhead = (): number => this.sumNearMover(false);

  /** Another shard's moves come unannounced, so with several shards nothing is remembered. */
  private sumNow(): number {
    return this.sumNearMover(this.system.size === this.system.nodes);
  }

  private sumNearMover(remembering: boolean): number {
    const { system, mover, potentials } = this;
    let sum = 0;
    for (let port = system.degree(mover); port >= 0; port--) {
      const node = port === 0 ? mover : system.neighbor(mover, port - 1);
      if (port > 0 && system.degree(node) > HUB_DEGREE) continue;
      const known = remembering && !Number.isNaN(potentials[node]);
      const potential = known ? potentials[node] : system.potential(node);
      if (remembering) potentials[node] = potential;
      sum += potential;
    }
    return sum;
  }
}

/** An adversary: it makes the move that leaves the most potential. */
export const greedy: Policy = definePolicy({
  name: "greedy",
  scope: "shard",
  renumbered: true,
  create: (system) => new Adversary(system),
});
