import type { ReplayOptions, ReplayResult } from "../runtime/trace/replay.js";

/** Replays a trace as `replay` does, and writes an HTML page that plays it. */
export async function writeRunReport(trace: string, report: string, options?: ReplayOptions): Promise<ReplayResult> {
  return (await import("./run/write.js")).writeRunReport(trace, report, options);
}
