import { usage } from "../../errors.js";
import type { Sample } from "./options.js";

const MAX_SAMPLES = 2 ** 16;

/** Samples metrics at multiples of a period. Past 65,536 samples it keeps every other one, and doubles the period. */
export class Sampler {
  samples: Sample[] = [];

  /** Without `read`, there is nothing to sample. */
  constructor(
    private periodMs: number,
    private readonly read: (() => Sample["values"]) | undefined,
  ) {
    if (!(Number.isFinite(periodMs) && periodMs > 0)) usage(`sampleMs must be above 0, not ${periodMs}`);
  }

  get nextTime(): number {
    return this.read ? this.samples.length * this.periodMs : Number.POSITIVE_INFINITY;
  }

  /** The first time after this one at which a sample may be due. */
  after(time: number): number {
    const { periodMs } = this;
    if (!this.read) return Number.POSITIVE_INFINITY;
    const passed = Math.floor(time / periodMs);
    return [passed, passed + 1, passed + 2].map((nth) => nth * periodMs).find((at) => at > time) ?? time;
  }

  /** Call it before anything happens at `time`. */
  advance(time: number): void {
    let values: Sample["values"] | undefined;
    while (this.read && this.nextTime <= time) {
      values ??= this.read();
      if (this.samples.push({ timeMs: this.nextTime, values }) < MAX_SAMPLES) continue;
      this.samples = this.samples.filter((_, nth) => nth % 2 === 0);
      this.periodMs *= 2;
    }
  }
}
