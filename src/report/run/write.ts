import { mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import {
  checkOutputPath,
  type Draft,
  discardDraft,
  noteScratch,
  openDraft,
  publishDraft,
  withDraft,
  writeDraft,
} from "../../draft.js";
import { usage } from "../../errors.js";
import { loadDefinition } from "../../runtime/definitions.js";
import { requireDistinctFiles } from "../../runtime/distinct-files.js";
import { pinned } from "../../runtime/modules.js";
import { claimedLength } from "../../runtime/trace/reader.js";
import { type ReplayOptions, type ReplayResult, replay } from "../../study/replay.js";

import { pageText } from "../page.js";
import { actorPage } from "./actor-page.js";
import { ActorRecording } from "./actor-recording.js";
import { rulePage } from "./rule-page.js";
import { RuleRecording } from "./rule-recording.js";

type Drawn = ReplayResult<"rules" | "actors">;

async function replayInto(draft: Draft, trace: string, options: ReplayOptions): Promise<Drawn> {
  const length = await claimedLength(trace);
  const [rules, actors] = [new RuleRecording(length), new ActorRecording(length)];
  const result = (await replay(trace, options, { rules, actors })) as Drawn;
  writeDraft(draft, [pageText(await (result.kind === "rules" ? rulePage(rules, result) : actorPage(actors, result)))]);
  return result;
}

/** Replays a trace, and writes a page that plays it. A trace that is not valid plays as far as it is. */
export async function writeRunReport(trace: string, report: string, options: ReplayOptions = {}): Promise<Drawn> {
  requireDistinctFiles([report], [trace, options.protocol]);
  return withDraft(checkOutputPath(report), (draft) => replayInto(draft, trace, options));
}

/**
 * Runs `work`, which writes a trace to the path that it is given, and reports on that. The trace is kept only if
 * `trace` names it. If the work writes none, as a check with no witness may not, there is no report.
 */
export async function withRunReport<Result>(
  report: string,
  { trace: kept, ...options }: ReplayOptions & { readonly trace?: string },
  work: (trace: string) => PromiseLike<Result>,
): Promise<Result> {
  requireDistinctFiles([report], [kept, options.protocol]);
  const old = kept === undefined ? undefined : statSync(kept, { throwIfNoEntry: false });
  if (old && !old.isFile()) usage(`a report reads its trace back, so ${kept} must be a file`);
  // The page must show the module that ran, though it is saved again meanwhile.
  const source = pinned(options.protocol);
  const draft = openDraft(report);
  let folder: string | undefined;
  let end = discardDraft;
  try {
    folder = noteScratch(mkdtempSync(join(tmpdir(), "coppice-")));
    const trace = kept ?? join(folder, "trace.ndjson");
    const [outcome] = await Promise.allSettled([work(trace)]);
    // A trace takes the place of an old one as a new file. A run whose actor threw leaves one too.
    if (statSync(trace, { throwIfNoEntry: false })?.ino !== old?.ino) {
      const protocol = typeof source === "object" ? await loadDefinition(source) : source;
      await replayInto(draft, trace, { protocol, signal: options.signal });
      end = publishDraft;
    }
    if (outcome.status === "rejected") throw outcome.reason;
    return outcome.value;
  } finally {
    if (folder) rmSync(folder, { recursive: true });
    end(draft);
  }
}
