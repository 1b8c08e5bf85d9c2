/** Seconds on a monotonic clock that every thread of the process shares. */
export function clockSeconds(): number {
  const [seconds, nanoseconds] = process.hrtime();
  return seconds + nanoseconds / 1e9;
}
