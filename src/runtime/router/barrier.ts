import { availableParallelism } from "node:os";
import { sharedPart } from "../../shared-memory.js";

const ARRIVED = 0;
const GENERATION = 16;
const SLEEPERS = 17;
/** About 200 µs: most waits within a step are shorter than that, and than a sleep. */
const SPINS = 16_000;
const cores = availableParallelism();

export function barrierMemory(): Int32Array {
  return sharedPart(Int32Array, 32);
}

/** Holds each thread until all have come. What one wrote before it, all can read after it. */
export class Barrier {
  private readonly memory: Int32Array;
  private readonly threads: number;

  constructor(memory: Int32Array, threads: number) {
    this.memory = memory;
    this.threads = threads;
  }

  /** Returns the milliseconds spent waiting. */
  meet(): number {
    const { memory, threads } = this;
    if (threads === 1) return 0;
    const generation = Atomics.load(memory, GENERATION);
    if (Atomics.add(memory, ARRIVED, 1) === threads - 1) {
      Atomics.store(memory, ARRIVED, 0);
      Atomics.add(memory, GENERATION, 1);
      if (Atomics.load(memory, SLEEPERS) > 0) Atomics.notify(memory, GENERATION);
      return 0;
    }
    const arrival = performance.now();
    for (let spins = threads <= cores ? SPINS : 0; Atomics.load(memory, GENERATION) === generation; spins--) {
      if (spins > 0) continue;
      Atomics.add(memory, SLEEPERS, 1);
      Atomics.wait(memory, GENERATION, generation);
      Atomics.sub(memory, SLEEPERS, 1);
    }
    return performance.now() - arrival;
  }
}
