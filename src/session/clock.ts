import { clearTimeout, setImmediate, setTimeout } from "node:timers";

/** Fake timers replace `performance.now` and `process.hrtime`, and leave this alone. All threads share its origin. */
const { uptime } = process;

/** Monotonic milliseconds, the same on every thread of the process. */
export function monotonicMs(): number {
  return uptime() * 1000;
}

let wallOffsetMs = performance.timeOrigin + performance.now() - monotonicMs();

/** The wall clock. `Date.now` gives the millisecond, and the monotonic clock the microseconds within it. */
export function wallMicros(): number {
  const now = monotonicMs();
  const whole = Date.now();
  wallOffsetMs = Math.min(Math.max(wallOffsetMs, whole - now), whole + 0.999 - now);
  return Math.round((now + wallOffsetMs) * 1000);
}

/** Node fires a longer timer at once. */
export const MAX_TIMER_MS: number = 2 ** 31 - 1;

/** Taken once, so that fake timers which a test installs later cannot hold up a grant. */
export const realTimers: Pick<typeof globalThis, "setImmediate" | "setTimeout" | "clearTimeout"> = {
  setImmediate,
  setTimeout,
  clearTimeout,
};
