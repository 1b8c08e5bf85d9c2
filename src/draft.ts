import { channel } from "node:diagnostics_channel";
import { closeSync, existsSync, openSync, realpathSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { inspect } from "node:util";
import { fileError, usage } from "./errors.js";

/**
 * An output file in the making. It takes its real name only once it is whole, so a failure never costs a good file.
 * It is plain data: one thread can write it while another stands ready to discard it.
 */
export interface Draft {
  readonly path: string;
  readonly descriptor: number;
  /** Absent for pipes and devices, which are written in place. */
  readonly scratchPath?: string;
}

const CHUNK_CHARACTERS = 1 << 16;
export const SCRATCH_CHANNEL = "coppice:scratch";

/** Tells the command line of a temporary path, which it removes even if this thread dies. */
export function noteScratch(path: string): string {
  channel(SCRATCH_CHANNEL).publish(path);
  return path;
}

function writing<Result>(path: string, action: () => Result): Result {
  try {
    return action();
  } catch (cause) {
    throw fileError(`write ${path}`, cause);
  }
}

export function checkOutputPath(path: unknown): string {
  return typeof path === "string"
    ? path
    : usage(`a file to write needs its path as text, not ${inspect(path, { depth: -1 })}`);
}

/** Call this before the work starts, so that a bad path costs no time. */
export function openDraft(path: string): Draft {
  checkOutputPath(path);
  return writing(path, () => {
    const old = existsSync(path) ? statSync(path) : undefined;
    if (old && !old.isFile()) return { path, descriptor: openSync(path, "w") };
    const realPath = old ? realpathSync(path) : path;
    const scratchPath = noteScratch(`${realPath}.${Math.random().toString(36).slice(2, 10)}.part`);
    return { path: realPath, descriptor: openSync(scratchPath, "wx", old?.mode), scratchPath };
  });
}

/** Appends the pieces in bounded memory. */
export function writeDraft(draft: Draft, pieces: Iterable<string>): void {
  let chunk = "";
  const flush = (): void => writing(draft.path, () => writeFileSync(draft.descriptor, chunk));
  for (const piece of pieces) {
    chunk += piece;
    if (chunk.length < CHUNK_CHARACTERS) continue;
    flush();
    chunk = "";
  }
  flush();
}

export function publishDraft({ path, descriptor, scratchPath }: Draft): void {
  closeSync(descriptor);
  if (scratchPath) writing(path, () => renameSync(scratchPath, path));
}

export function discardDraft({ descriptor, scratchPath }: Draft): void {
  closeSync(descriptor);
  if (scratchPath) rmSync(scratchPath, { force: true });
}

type DraftOf<Path> = Path extends string ? Draft : undefined;

/** Runs `work` with a draft of `path`, if there is a path, and publishes it only if the work succeeds. */
export async function withDraft<Path extends string | undefined, Result>(
  path: Path,
  work: (draft: DraftOf<Path>) => Result | Promise<Result>,
): Promise<Result> {
  if (path === undefined) return work(undefined as DraftOf<Path>);
  const draft = openDraft(path);
  let result: Result;
  try {
    result = await work(draft as DraftOf<Path>);
  } catch (error) {
    discardDraft(draft);
    throw error;
  }
  publishDraft(draft);
  return result;
}

/** Replaces a file, once the new one is whole. */
export function writeWhole(path: string, text: string): Promise<void> {
  return withDraft(checkOutputPath(path), (draft) => writeDraft(draft, [text]));
}
