const origin = Number(process.hrtime.bigint()) / 1e6 - performance.now();

/** Monotonic milliseconds, the same on every thread of the process. */
export function monotonicMs(): number {
  return origin + performance.now();
}
