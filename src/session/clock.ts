import { clearTimeout, setImmediate, setTimeout } from "node:timers";
import { wallMs } from "../runtime/clock.js";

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

/** A smaller gain is only the two clocks' jitter. */
const LEAST_SLEEP_MS = 10;
/** The most by which the wall clock led the monotonic one, at this thread's last call of `timeAsleepMs`. */
let wallLeadMs = Number.POSITIVE_INFINITY;

/** How long the machine was suspended since the last call. A wall clock that is set forward looks the same. */
export function timeAsleepMs(): number {
  const before = monotonicMs();
  const wall = wallMs();
  const gainMs = wall - monotonicMs() - wallLeadMs;
  const leadMs = wall + 1 - before;
  wallLeadMs = gainMs > LEAST_SLEEP_MS ? leadMs : Math.min(wallLeadMs, leadMs);
  return gainMs > LEAST_SLEEP_MS ? gainMs : 0;
}

/** A monotonic time by the wall clock, unless the machine is suspended after the last call of `timeAsleepMs`. */
export function wallTimeOf(monotonic: number): number {
  return monotonic + wallLeadMs;
}

/** Node fires a longer timer at once. */
export const MAX_TIMER_MS: number = 2 ** 31 - 1;

/** Taken once, so that fake timers which a test installs later cannot hold up a grant. */
export const realTimers: Pick<typeof globalThis, "setImmediate" | "setTimeout" | "clearTimeout"> = {
  setImmediate,
  setTimeout,
  clearTimeout,
};
