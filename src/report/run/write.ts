import { existsSync, mkdtempSync, realpathSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { type Draft, discardDraft, openDraft, publishDraft, withDraft, writeDraft } from "../../draft.js";
import { CoppiceError } from "../../errors.js";
import { type ReplayOptions, type ReplayResult, replay } from "../../runtime/trace/replay.js";
import { pageText } from "../page.js";
import { Recording } from "./recording.js";
import { runPage } from "./run-page.js";

function requireApart(trace: string, report: string): void {
  const [one, other] = [trace, report].map((path) => (existsSync(path) ? realpathSync(path) : resolve(path)));
  if (one === other) throw new CoppiceError("USAGE", `the report would overwrite the trace ${trace}`);
}

async function replayInto(draft: Draft, trace: string, options: ReplayOptions): Promise<ReplayResult> {
  const recording = new Recording();
  const result = await replay(trace, options, recording);
  writeDraft(draft, [pageText(await runPage(recording, result))]);
  return result;
}

/** Replays a trace, and writes a page that plays it. A trace that is not valid plays as far as it is. */
export async function writeRunReport(
  trace: string,
  report: string,
  options: ReplayOptions = {},
): Promise<ReplayResult> {
  requireApart(trace, report);
  return withDraft(report, (draft) => replayInto(draft as Draft, trace, options));
}

/**
 * Runs `work`, which writes a trace to the path that it is given, and reports on that. The trace is kept only if
 * `options.trace` names it. If the work writes none, as a check with no witness may not, there is no report.
 */
export async function withRunReport<Result>(
  report: string,
  options: ReplayOptions & { readonly trace?: string },
  work: (trace: string) => PromiseLike<Result>,
): Promise<Result> {
  if (options.trace !== undefined) requireApart(options.trace, report);
  const old = options.trace === undefined ? undefined : statSync(options.trace, { throwIfNoEntry: false });
  if (old && !old.isFile())
    throw new CoppiceError("USAGE", `a report reads its trace back, so ${options.trace} must be a file`);
  const draft = openDraft(report);
  let folder: string | undefined;
  let end = discardDraft;
  try {
    folder = mkdtempSync(join(tmpdir(), "coppice-"));
    const trace = options.trace ?? join(folder, "trace.ndjson");
    const result = await work(trace);
    // A trace takes the place of an old one as a new file.
    if (statSync(trace, { throwIfNoEntry: false })?.ino === old?.ino) return result;
    await replayInto(draft, trace, options);
    end = publishDraft;
    return result;
  } finally {
    if (folder) rmSync(folder, { recursive: true });
    end(draft);
  }
}
