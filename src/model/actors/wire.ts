import { usage } from "../../errors.js";
import { exponentialOf, mix, seedKey, unitOf } from "../../random.js";
import { checkDelay, type Delay, type Distribution, drawDelay, leastDelay, longDelay } from "./delay.js";

/** What a simulated network does to whatever crosses it. */
export interface WireOptions {
  /** In milliseconds: a number, `uniform:MIN,MAX`, `exponential:MEAN[,MIN]` or `lognormal:MEDIAN,SIGMA`. Default: 1. */
  readonly delay?: Delay;
  /** The chance that it is lost. */
  readonly loss?: number;
  /** The chance that it arrives twice. */
  readonly duplication?: number;
  /** The chance that it is held back, by up to six long delays. */
  readonly reordering?: number;
}

/** Some messages, field by field. */
export interface Letters {
  readonly size: number;
  readonly senders: Int32Array;
  readonly numbers: Int32Array;
  readonly times: Float64Array;
}

/** A reliable link resends after this many long delays, and waits twice as long each time, up to `MAX_BACKOFF` times. */
const RESEND_DELAYS = 3;
const MAX_BACKOFF = 8;
const HELD_DELAYS = 6;
// Which of a message's draws is which. Each copy's delay takes up to `DELAY_DRAWS`, from `FIRST_DELAY` on.
const LOSS = 0;
const DUPLICATION = 1;
const FIRST_DELAY = 2;
const DELAY_DRAWS = 4;

function delayHash(key: number, from: number, number: number, copy: number): number {
  return mix(mix(mix(key, from), number), FIRST_DELAY + DELAY_DRAWS * copy);
}

export function checkFraction(name: string, value: number = 0): number {
  if (typeof value === "number" && value >= 0 && value < 1) return value;
  usage(`${name} must be at least 0 and below 1, not ${value}`);
}

/** A message's delay and fate. They follow from the seed, its sender and its number, and from no order of events. */
export class Wire {
  /** How many of the delays that it has given were held back. */
  heldBack = 0;
  readonly delay: number | Distribution;
  readonly loss: number;
  readonly duplication: number;
  readonly reordering: number;
  /** Whether a delay follows from one draw, as `least` plus `scale` times it or, if `exponential`, its logarithm. */
  private readonly simple: boolean;
  private readonly least: number;
  private readonly scale: number;
  private readonly exponential: boolean;
  private readonly key: number;
  private messageKey = 0;
  private drawn = 0;
  private hashes = new Int32Array(0);

  constructor({ delay = 1, loss, duplication, reordering }: WireOptions, seed: number) {
    this.delay = checkDelay(delay);
    this.loss = checkFraction("loss", loss);
    this.duplication = checkFraction("duplication", duplication);
    this.reordering = checkFraction("reordering", reordering);
    this.key = seedKey(seed, "wire");
    const spread: Distribution =
      typeof this.delay === "number" ? { kind: "uniform", min: this.delay, max: this.delay } : this.delay;
    this.simple = spread.kind !== "lognormal" && this.reordering === 0;
    this.exponential = spread.kind === "exponential";
    this.least = leastDelay(spread);
    this.scale = spread.kind === "uniform" ? spread.max - spread.min : spread.kind === "exponential" ? spread.mean : 0;
  }

  isLost(from: number, number: number): boolean {
    return this.loss > 0 && this.at(from, number, LOSS).draw() < this.loss;
  }

  /** On a reliable link: how often a message is lost before it gets through. */
  resendsOf(from: number, number: number): number {
    return this.loss > 0 ? Math.floor(Math.log(1 - this.at(from, number, LOSS).draw()) / Math.log(this.loss)) : 0;
  }

  /** How much later that makes it. */
  resendingMs(resends: number): number {
    const doublings = Math.min(resends, Math.log2(MAX_BACKOFF));
    const periods = 2 ** doublings - 1 + (resends - doublings) * MAX_BACKOFF;
    return periods * RESEND_DELAYS * (longDelay(this.delay) || 1);
  }

  isDuplicated(from: number, number: number): boolean {
    return this.duplication > 0 && this.at(from, number, DUPLICATION).draw() < this.duplication;
  }

  /** `copy` is 1 for a duplicate. */
  delayOf(from: number, number: number, copy: number = 0): number {
    if (!this.simple) return this.drawnDelay(from, number, copy);
    const hash = delayHash(this.key, from | 0, number | 0, copy);
    return this.least + this.scale * (this.exponential ? exponentialOf(hash) : unitOf(hash));
  }

  /** Adds the delays of many messages to their times. In short loops, the long chains of arithmetic overlap. */
  addDelays({ size, senders, numbers, times }: Letters): void {
    if (!this.simple) {
      for (let at = 0; at < size; at++) times[at] += this.drawnDelay(senders[at], numbers[at], 0);
      return;
    }
    if (this.hashes.length < size) this.hashes = new Int32Array(times.length);
    const { hashes, key, least, scale } = this;
    for (let at = 0; at < size; at++) hashes[at] = delayHash(key, senders[at], numbers[at], 0);
    if (this.exponential) for (let at = 0; at < size; at++) times[at] += least + scale * exponentialOf(hashes[at]);
    else for (let at = 0; at < size; at++) times[at] += least + scale * unitOf(hashes[at]);
  }

  private drawnDelay(from: number, number: number, copy: number): number {
    const { delay, reordering } = this;
    this.at(from, number, FIRST_DELAY + DELAY_DRAWS * copy);
    const ms = typeof delay === "number" ? delay : drawDelay(delay, this);
    const held = reordering > 0 && this.draw() < reordering;
    if (held) this.heldBack++;
    return held ? ms + HELD_DELAYS * (longDelay(delay) || 1) * this.draw() : ms;
  }

  draw(): number {
    return unitOf(mix(this.messageKey, this.drawn++));
  }

  private at(from: number, number: number, draw: number): this {
    this.messageKey = mix(mix(this.key, from | 0), number | 0);
    this.drawn = draw;
    return this;
  }
}
