import { runInNewContext } from "node:vm";

/** Seconds on a monotonic clock that every thread of the process shares. */
export function clockSeconds(): number {
  const [seconds, nanoseconds] = process.hrtime();
  return seconds + nanoseconds / 1e9;
}

let realDateNow: (() => number) | undefined;

/** `Date.now`, out of the reach of fake timers. Unlike a monotonic clock, it counts the time that a machine is suspended. */
export function wallMs(): number {
  realDateNow ??= runInNewContext("Date.now") as () => number;
  return realDateNow();
}
