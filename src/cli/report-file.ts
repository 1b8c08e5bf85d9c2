import { requireDistinctFiles } from "../runtime/distinct-files.js";
import { interruption } from "./interruption.js";

export interface OutputFlags {
  readonly graph: string;
  readonly trace?: string;
  readonly report?: string;
  readonly json?: boolean;
}

/** Runs `work` with the file to trace into, and then writes the report, if one is wanted. */
export async function withReport<Result>(
  protocol: string,
  { graph, trace, report }: OutputFlags,
  work: (trace: string | undefined) => Promise<Result>,
): Promise<Result> {
  if (report === undefined) return work(trace);
  requireDistinctFiles([report, trace], [graph, protocol]);
  const { withRunReport } = await import("../report/run/write.js");
  return withRunReport(report, { trace, protocol, signal: interruption.signal() }, work);
}
