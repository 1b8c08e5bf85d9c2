import { definePolicy, type ExactContext, type Policy, type Scheduler } from "../model/policy.js";
import { Ranking } from "./ranking.js";

/** A neighbour of higher degree is left out of a node's score. Otherwise a move on a star would cost its degree squared. */
const HUB_DEGREE = 32;

const OFFERED = 1;
const STALE = 2;

/**
 * Lists each node's neighbours, the hubs first, and then the node itself. Its score has a term for each entry after the
 * hubs: what its move would add to that one's potential.
 */
function termsOf(system: ExactContext<unknown>): { rows: Int32Array; firstTerms: Int32Array; subjects: Int32Array } {
  const rows = new Int32Array(system.nodes + 1);
  const firstTerms = new Int32Array(system.nodes);
  for (let node = 0; node < system.nodes; node++) rows[node + 1] = rows[node] + system.degree(node) + 1;
  const subjects = new Int32Array(rows[system.nodes]);
  for (let node = 0; node < system.nodes; node++) {
    let hubs = rows[node];
    let term = rows[node + 1] - 1;
    subjects[term] = node;
    for (let port = 0; port < system.degree(node); port++) {
      const neighbor = system.neighbor(node, port);
      subjects[system.degree(neighbor) > HUB_DEGREE ? hubs++ : --term] = neighbor;
    }
    firstTerms[node] = term;
  }
  return { rows, firstTerms, subjects };
}

class Adversary implements Scheduler<number> {
  private readonly system: ExactContext<unknown>;
  private readonly ranking: Ranking;
  /** Another shard's moves come unannounced, so with several shards nothing is remembered. */
  private readonly remembers: boolean;
  /** The first `staleCount` are the candidates whose scores are out of date. */
  private readonly stale: Int32Array;
  private staleCount = 0;
  // By node.
  private readonly flags: Uint8Array;
  private readonly rows: Int32Array;
  private readonly firstTerms: Int32Array;
  /** Its present potential, or NaN where that is not known. */
  private readonly potentials: Float64Array;
  /** The time at which it or a neighbour last moved, and at which it was last scored. */
  private readonly disturbedAt: Float64Array;
  private readonly scoredAt: Float64Array;
  // By term.
  private readonly subjects: Int32Array;
  private readonly potentialsAhead: Float64Array;
  /** The remembered potentials of the last candidate's terms, added up in passing. */
  private readonly now = new Float64Array(1);
  private time = 0;
  private candidate = 0;

  constructor(system: ExactContext<unknown>) {
    const { nodes, size } = system;
    this.system = system;
    this.ranking = new Ranking(nodes);
    this.remembers = size === nodes;
    this.stale = new Int32Array(size);
    this.flags = new Uint8Array(nodes);
    ({ rows: this.rows, firstTerms: this.firstTerms, subjects: this.subjects } = termsOf(system));
    this.potentials = new Float64Array(nodes).fill(Number.NaN);
    this.disturbedAt = new Float64Array(nodes);
    this.scoredAt = new Float64Array(nodes).fill(-1);
    this.potentialsAhead = new Float64Array(this.subjects.length);
  }

  enabled(node: number): void {
    this.flags[node] |= OFFERED;
    this.outdate(node);
  }

  /** It leaves the ranking at the next pick, unless it is back by then, as a node that has moved often is. */
  disabled(node: number): void {
    this.outdate(node);
    this.flags[node] &= STALE;
  }

  waiting(node: number): void {
    this.disabled(node);
  }

  /** A potential depends on the states within one edge, and so a score on those within two. */
  moved(node: number): void {
    const { rows, subjects, potentials, disturbedAt } = this;
    const time = ++this.time;
    const firstTerm = this.firstTerms[node];
    this.disabled(node);
    for (let term = rows[node], end = rows[node + 1]; term < end; term++) {
      const near = subjects[term];
      disturbedAt[near] = time;
      potentials[near] = term < firstTerm ? Number.NaN : this.potentialsAhead[term];
      if (near === node) break;
      const last = rows[near + 1] - 1;
      for (let far = term < firstTerm ? last : rows[near]; far <= last; far++) this.outdate(subjects[far]);
    }
  }

  pick(): number {
    const { flags, system } = this;
    while (this.staleCount > 0) {
      const node = this.stale[--this.staleCount];
      flags[node] &= OFFERED;
      if (flags[node] === 0) {
        this.ranking.delete(node);
        continue;
      }
      this.candidate = node;
      const ahead =
        system.chooses === true
          ? this.bestOption(node)[1]
          : this.isUndisturbed(node)
            ? system.lookAgain(node, this.sumAhead)
            : system.lookAhead(node, this.sumAhead);
      this.ranking.set(
        node,
        ahead - (this.remembers === true && !Number.isNaN(this.now[0]) ? this.now[0] : this.sumNow(node)),
      );
    }
    return this.ranking.first;
  }

  choose(node: number): number {
    return this.bestOption(node)[0];
  }

  /** The option that leaves the most potential around the node, and how much. Its terms are the ones left standing. */
  private bestOption(node: number): [option: number, ahead: number] {
    const ahead = (option: number): number => {
      this.candidate = node;
      this.scoredAt[node] = -1;
      return this.system.lookAhead(node, this.sumAhead, option);
    };
    const sums = Array.from({ length: this.system.options(node) }, (_, option) => ahead(option));
    const best = sums.indexOf(sums.reduce((most, sum) => Math.max(most, sum)));
    return [best, ahead(best)];
  }

  private isUndisturbed(node: number): boolean {
    return this.remembers === true && this.disturbedAt[node] <= this.scoredAt[node];
  }

  private outdate(node: number): void {
    if (this.flags[node] !== OFFERED) return;
    this.flags[node] |= STALE;
    this.stale[this.staleCount++] = node;
  }

  /** While the candidate's own move stays the same, only the terms of disturbed neighbours change. */
  private readonly sumAhead = (): number => {
    const { candidate, subjects, potentialsAhead, disturbedAt, scoredAt } = this;
    const since = this.isUndisturbed(candidate) ? scoredAt[candidate] : -1;
    let sum = 0;
    let now = 0;
    for (let term = this.firstTerms[candidate], end = this.rows[candidate + 1]; term < end; term++) {
      if (disturbedAt[subjects[term]] > since) potentialsAhead[term] = this.system.potential(subjects[term]);
      sum += potentialsAhead[term];
      now += this.potentials[subjects[term]];
    }
    this.now[0] = now;
    scoredAt[candidate] = this.time;
    return sum;
  };

  private sumNow(node: number): number {
    const { subjects, potentials } = this;
    let sum = 0;
    for (let term = this.firstTerms[node], end = this.rows[node + 1]; term < end; term++) {
      const subject = subjects[term];
      if (!this.remembers || Number.isNaN(potentials[subject])) potentials[subject] = this.system.potential(subject);
      sum += potentials[subject];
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
