/** A binary heap of nodes whose scores can change. The highest score is first, and on a tie the lowest node. */
export class Ranking {
  private readonly heap: Int32Array;
  /** Parallel to `heap`. */
  private readonly scores: Float64Array;
  /** By node. The heap starts at 1, so 0 means absent. */
  private readonly places: Int32Array;
  private count = 0;

  constructor(nodes: number) {
    this.heap = new Int32Array(nodes + 1);
    this.scores = new Float64Array(nodes + 1);
    this.places = new Int32Array(nodes);
  }

  get first(): number {
    return this.heap[1];
  }

  set(node: number, score: number): void {
    const place = this.places[node];
    if (place === 0 || this.scores[place] !== score) this.settle(node, score, place || ++this.count);
  }

  delete(node: number): void {
    const place = this.places[node];
    if (place === 0) return;
    this.places[node] = 0;
    const last = this.count--;
    if (place !== last) this.settle(this.heap[last], this.scores[last], place);
  }

  private settle(node: number, score: number, hole: number): void {
    const { heap, scores, count } = this;
    let place = hole;
    for (; place > 1 && !this.beats(place >> 1, node, score); place >>= 1)
      this.put(place, heap[place >> 1], scores[place >> 1]);
    for (let child = 2 * place; child <= count; child = 2 * place) {
      if (child < count && this.beats(child + 1, heap[child], scores[child])) child++;
      if (!this.beats(child, node, score)) break;
      this.put(place, heap[child], scores[child]);
      place = child;
    }
    this.put(place, node, score);
  }

  private beats(place: number, node: number, score: number): boolean {
    return this.scores[place] > score || (this.scores[place] === score && this.heap[place] < node);
  }

  private put(place: number, node: number, score: number): void {
    this.heap[place] = node;
    this.scores[place] = score;
    this.places[node] = place;
  }
}
