const origin = Number(process.hrtime.bigint()) / 1e6 - performance.now();

/** Monotonic milliseconds, the same on every thread of the process. */
export function monotonicMs(): number {
  return origin + performance.now();
}

/** Node fires a longer timer at once. */
export const MAX_TIMER_MS: number = 2 ** 31 - 1;
