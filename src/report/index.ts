import { requireOptions } from "../known-options.js";
import { importOwn } from "../own-files.js";
import type { ReplayOptions, ReplayResult } from "../study/replay.js";
import type { SweepOptions } from "../study/sweep/options.js";
import type { ScaleOptions } from "../study/sweep/scale/options.js";
import type { ScaleResult } from "../study/sweep/scale/result.js";
import type { SweepResult, SweepSummary } from "../study/sweep/summary.js";

export interface ReportOption {
  /** Whether to write report.html in the folder. Default: true. */
  readonly report?: boolean;
}

/** Replays a trace as `replay` does, and writes an HTML page that plays it. */
export async function writeRunReport<Kind extends "rules" | "actors" = "rules">(
  trace: string,
  report: string,
  options?: ReplayOptions,
): Promise<ReplayResult<Kind>> {
  const { writeRunReport } = await importOwn<typeof import("./run/write.js")>("./run/write.js", import.meta.url);
  return writeRunReport(trace, report, options) as Promise<unknown> as Promise<ReplayResult<Kind>>;
}

/** Writes the page for what `sweep` or `readSweep` returned. */
export async function writeSweepReport(summary: SweepSummary, report: string): Promise<void> {
  return (await importOwn<typeof import("./sweep/write.js")>("./sweep/write.js", import.meta.url)).writeSweepReport(
    summary,
    report,
  );
}

async function reportIn(folder: string): Promise<string> {
  return (await import("node:path")).join(folder, "report.html");
}

/** Runs or resumes a grid of trials, and writes its tables and its report in `out`. */
export async function sweep(given: SweepOptions & ReportOption): Promise<SweepResult> {
  const { report = true, ...options } = requireOptions("sweep", given);
  const result = await (
    await importOwn<typeof import("../study/sweep/run.js")>("../study/sweep/run.js", import.meta.url)
  ).runSweep(options);
  if (report) await writeSweepReport(result, await reportIn(result.out));
  return result;
}

/** Times one problem against the number of workers. Given `out`, it writes its tables and its report there. */
export async function scale(given: ScaleOptions & ReportOption): Promise<ScaleResult> {
  const { report = true, ...options } = requireOptions("scale", given);
  const result = await (
    await importOwn<typeof import("../study/sweep/scale/run.js")>("../study/sweep/scale/run.js", import.meta.url)
  ).runScale(options);
  if (report && options.out !== undefined) {
    await (await importOwn<typeof import("./scale/write.js")>("./scale/write.js", import.meta.url)).writeScaleReport(
      result,
      await reportIn(options.out),
    );
  }
  return result;
}
