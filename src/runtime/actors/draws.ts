import { mix, seedKey, unitOf } from "../../random.js";

/** Draws of 32 bits from a keyed counter: several times cheaper than a generator with state. */
export class Draws {
  private key: number;
  private count = 0;

  constructor(seed: number, purpose: string) {
    this.key = seedKey(seed, purpose);
  }

  draw(): number {
    this.count = (this.count + 1) & 0x3fffffff;
    if (this.count === 0) this.key = mix(this.key, 1);
    return unitOf(mix(this.key, this.count));
  }
}
