const UNCLAIMED = 0;
const UNMADE = 1;

/** A shard's access to the move limit. It claims moves before a burst, so together the shards never pass it. */
export class Allowance {
  private readonly memory: BigInt64Array | undefined;

  constructor(memory: BigInt64Array | undefined) {
    this.memory = memory;
  }

  get exhausted(): boolean {
    return this.memory !== undefined && Atomics.load(this.memory, UNMADE) === 0n;
  }

  covers(moves: number): boolean {
    return this.memory === undefined || Number(Atomics.load(this.memory, UNCLAIMED)) >= moves;
  }

  /** Returns how many of the wanted moves it got. */
  claim(wanted: number): number {
    const { memory } = this;
    if (!memory) return wanted;
    for (;;) {
      const left = Atomics.load(memory, UNCLAIMED);
      const claimed = Math.min(wanted, Number(left));
      if (Atomics.compareExchange(memory, UNCLAIMED, left, left - BigInt(claimed)) === left) return claimed;
    }
  }

  settle(claimed: number, made: number): void {
    if (!this.memory) return;
    Atomics.add(this.memory, UNCLAIMED, BigInt(claimed - made));
    Atomics.sub(this.memory, UNMADE, BigInt(made));
  }
}
