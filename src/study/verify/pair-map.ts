/** A map from pairs of whole numbers to whole numbers, all below 2^31. */
export class PairMap {
  private size = 0;
  private shift = 32 - 6;
  /** Open addressing, by triples: the first key plus one, the second key, and the value. */
  private cells = new Int32Array(3 << 6);

  /** Returns -1 for a pair that has no value. */
  get(one: number, other: number): number {
    const at = this.find(one, other);
    return this.cells[at] === 0 ? -1 : this.cells[at + 2];
  }

  /** For a pair that has no value yet. Returns the value. */
  add(one: number, other: number, value: number): number {
    if (6 * ++this.size > this.cells.length) this.grow();
    this.put(one, other, value);
    return value;
  }

  private find(one: number, other: number): number {
    const { cells } = this;
    let at = 3 * (Math.imul(Math.imul(one, 0x9e3779b1) ^ other, 0x85ebca6b) >>> this.shift);
    while (cells[at] !== 0 && (cells[at] !== one + 1 || cells[at + 1] !== other)) {
      at = at + 3 === cells.length ? 0 : at + 3;
    }
    return at;
  }

  private put(one: number, other: number, value: number): void {
    const at = this.find(one, other);
    this.cells[at] = one + 1;
    this.cells[at + 1] = other;
    this.cells[at + 2] = value;
  }

  private grow(): void {
    const old = this.cells;
    this.cells = new Int32Array(2 * old.length);
    this.shift--;
    for (let at = 0; at < old.length; at += 3) if (old[at] !== 0) this.put(old[at] - 1, old[at + 1], old[at + 2]);
  }
}
