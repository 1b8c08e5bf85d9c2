import { uniformFloat64 } from "pure-rand/distribution/uniformFloat64";
import { xoroshiro128plusFromState } from "pure-rand/generator/xoroshiro128plus";
import type { RandomGenerator } from "pure-rand/types/RandomGenerator";
import { checkInteger } from "./errors.js";

/** Folds `value` into `key`. For a fixed key it permutes the 32-bit integers, so distinct values never tie. */
export function mix(key: number, value: number): number {
  let bits = (Math.imul(value, 0x9e3779b1) + key) | 0;
  bits = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b) ^ key;
  bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
  return bits ^ (bits >>> 16);
}

/** Maps a hash to [0, 1). */
export function unitOf(hash: number): number {
  return (hash >>> 0) / 2 ** 32;
}

const LOG_BITS = 10;
/** For each leading ten bits of a fraction from 1 to 2: the reciprocal of their upper end, and its logarithm. */
const logTable = Float64Array.from({ length: 2 << LOG_BITS }, (_, at) => {
  const upper = 1 + ((at >> 1) + 1) / 2 ** LOG_BITS;
  return at % 2 === 0 ? 1 / upper : Math.log(2 / upper);
});

/** Maps a hash to an exponential draw with a mean of 1, good to 12 digits. `Math.log` would take a fifth of a simulated event. */
export function exponentialOf(hash: number): number {
  const rest = ~hash | 1;
  const halvings = Math.clz32(rest);
  const scaled = rest << halvings;
  const at = (scaled >>> (30 - LOG_BITS)) & ((2 << LOG_BITS) - 2);
  const gap = 1 - (scaled >>> 0) * 2 ** -31 * logTable[at];
  return halvings * Math.LN2 + logTable[at + 1] + gap * (1 + gap * (0.5 + gap * (1 / 3)));
}

/** One seed serves many purposes; each gets a key unrelated to the others. */
export function seedKey(seed: number, purpose: string): number {
  let key = mix(mix(0x2545f491, seed | 0), Math.floor(seed / 2 ** 32));
  for (let at = 0; at < purpose.length; at++) key = mix(key, purpose.charCodeAt(at));
  return key;
}

/** The user's seed, checked, or a fresh one. */
export function chooseSeed(seed: number | undefined): number {
  return seed === undefined ? Math.floor(Math.random() * 2 ** 31) : checkInteger("seed", seed, 0);
}

function refuseBound(bound: number): never {
  throw new RangeError(`a draw's bound must be from 1 to 2^31, not ${bound}`);
}

/** Drawing in batches keeps the generator out of its callers' hot loops, where it would crowd out a protocol's rules. */
const BATCH = 16;

/** A stream of seeded random numbers. */
export class Random {
  private readonly generator: RandomGenerator;
  private readonly batch = new Int32Array(BATCH);
  private used = BATCH;

  constructor(seed: number, purpose: string) {
    const key = seedKey(seed, purpose);
    this.generator = xoroshiro128plusFromState([mix(key, 1), mix(key, 2), mix(key, seed | 0), mix(key, 3)]);
  }

  /** 32 random bits. */
  next(): number {
    if (this.used === BATCH) this.refill();
    return this.batch[this.used++];
  }

  private refill(): void {
    for (let at = 0; at < BATCH; at++) this.batch[at] = this.generator.next();
    this.used = 0;
  }

  /** Exactly uniform over 0 to `bound - 1`. */
  below(bound: number): number {
    if (!(bound >= 1 && bound <= 2 ** 31)) refuseBound(bound);
    // pure-rand's uniformInt divides in floating point, which took half of a move under the random policy.
    for (;;) {
      const bits = this.next() >>> 1;
      const value = bits % bound;
      if (bits - value <= 2 ** 31 - bound) return value;
    }
  }

  /** Uniform over [0, 1). */
  unit(): number {
    return uniformFloat64(this as unknown as RandomGenerator);
  }

  /** The numbers 0 to `length - 1` in a uniformly random order. */
  permutation(length: number): Int32Array {
    const order = new Int32Array(length);
    for (let next = 1; next < length; next++) {
      const place = this.below(next + 1);
      order[next] = order[place];
      order[place] = next;
    }
    return order;
  }
}
