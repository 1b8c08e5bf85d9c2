import { shared } from "../../../shared-memory.js";

const LINE = 16;
/** A thread keeps its actors' children until it has this many times the actors of another, and a few more. */
const TOLERATED_RATIO = 1.25;
const TOLERATED_EXCESS = 2;
const LONGEST_RUN = 1024;

export function populationMemory(bounds: Int32Array, workers: number): Int32Array {
  const populations = shared(Int32Array, workers * LINE);
  for (let worker = 0; worker < workers; worker++) populations[worker * LINE] = bounds[worker + 1] - bounds[worker];
  return populations;
}

/** Chooses the thread of each new actor. Siblings go in runs, since those born together tend to talk together. */
export class Balancer {
  private readonly workers: number;
  private home: number;
  private left = 0;
  /** What the other threads have yet to see: actors given to `home`, and actors that have stopped here. */
  private born = 0;
  private stopped = 0;

  constructor(
    private readonly populations: Int32Array,
    private readonly thread: number,
  ) {
    this.workers = (populations.length / LINE) | 0;
    this.home = 0;
  }

  choose(): number {
    if (this.left-- === 0) this.decide();
    this.born++;
    return this.home;
  }

  /** The last actor could not leave this thread after all. */
  takeBack(): void {
    this.born--;
    this.stopped--;
  }

  noteStop(): void {
    this.stopped++;
  }

  publish(): void {
    if (this.born !== 0) Atomics.add(this.populations, this.home * LINE, this.born);
    if (this.stopped !== 0) {
      Atomics.sub(this.populations, this.thread * LINE, this.stopped);
      this.left = 0;
    }
    this.born = 0;
    this.stopped = 0;
  }

  private decide(): void {
    const { populations, thread, workers } = this;
    this.publish();
    let least = 0;
    for (let worker = 1; worker < workers; worker++) {
      if (populations[worker * LINE] < populations[least * LINE]) least = worker;
    }
    const own = thread < workers ? populations[thread * LINE] : 0;
    const stays = thread < workers && own <= populations[least * LINE] * TOLERATED_RATIO + TOLERATED_EXCESS;
    this.home = stays ? thread : least;
    this.left = Math.min(own >> 3, LONGEST_RUN);
  }
}
