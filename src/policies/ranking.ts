const ABSENT = Number.NEGATIVE_INFINITY;

/**
 * A tournament among nodes whose scores can change. The highest score is first, and on a tie the lowest node.
 * Unlike a heap's, its paths stay the same while moves stay near each other.
 */
export class Ranking {
  /** Place 1 is the root, and each place holds the higher of its two children. Node 0 is at `leaves`. */
  private readonly scores: Float64Array;
  private readonly leaves: number;

  constructor(nodes: number) {
    this.leaves = 1 << (32 - Math.clz32(nodes - 1));
    this.scores = new Float64Array(2 * this.leaves).fill(ABSENT);
  }

  /** Node 0 if there is none. */
  get first(): number {
    const { scores, leaves } = this;
    const best = scores[1];
    let place = 1;
    while (place < leaves) place = scores[place << 1] === best ? place << 1 : (place << 1) | 1;
    return place - leaves;
  }

  /** The first node's score, or -Infinity if there is none. */
  get highest(): number {
    return this.scores[1];
  }

  set(node: number, score: number): void {
    // NaN and -Infinity come last, but are not absent.
    this.enter(node, score > ABSENT ? score : -Number.MAX_VALUE);
  }

  delete(node: number): void {
    this.enter(node, ABSENT);
  }

  private enter(node: number, score: number): void {
    const { scores } = this;
    for (let place = this.leaves + node, best = score; place > 0 && scores[place] !== best; place >>= 1) {
      scores[place] = best;
      best = Math.max(best, scores[place ^ 1]);
    }
  }
}
