import { createReadStream } from "node:fs";
import type * as z from "zod/mini";
import { CoppiceError, messageOf } from "../../errors.js";
import { Malformed, onLine, readingFile } from "../../graph/malformed.js";
import { IllegalStep } from "../../model/execution.js";
import { TRACE_VERSION } from "./file.js";

export type Line = Record<string, unknown>;

/** What every replay reports. */
export interface Verdict {
  /** Whether every step could have been taken, and the trace's claims about its end are true. */
  readonly valid: boolean;
  /** The first thing that is wrong. The counts and the state are those just before it. */
  readonly violation?: { readonly line: number; readonly message: string };
}

/** Follows the lines of one kind of trace, after its header. */
export interface Audit<Findings> {
  /** How many moves, steps or events have passed. */
  readonly progress: number;
  /** Throws `IllegalStep` at what cannot have happened, and `Malformed` at damage. */
  take(line: Line): void;
  /** The same for the claims that can be judged only once the lines have run out. */
  end(): void;
  findings(): Findings;
}

export interface ReadOptions {
  readonly signal?: AbortSignal;
  /** Gets the number of moves, steps or events so far. */
  readonly onProgress?: (done: number) => void;
}

/** A file's lines, a batch at a time: awaiting each line alone would cost more than parsing it. */
async function* lineBatches(path: string, signal: AbortSignal | undefined): AsyncGenerator<string[]> {
  let partial = "";
  try {
    for await (const chunk of createReadStream(path, { encoding: "utf8", highWaterMark: 1 << 18, signal })) {
      const lines: string[] = chunk.split("\n");
      lines[0] = partial + lines[0];
      partial = lines.pop() as string;
      yield lines;
    }
  } catch (cause) {
    signal?.throwIfAborted();
    throw new CoppiceError("BAD_FILE", `cannot read ${path}: ${messageOf(cause).split(",")[0]}`, { cause });
  }
  yield [partial];
}

function parseLine(text: string): Line {
  try {
    return Object(JSON.parse(text));
  } catch {
    throw new Malformed("it is not JSON, as each line of a trace must be");
  }
}

function parseHeader(text: string): Line {
  const header = parseLine(text.trim());
  if (!Number.isInteger(header.version)) throw new Malformed("it is not the header of a trace, which has a version");
  if ((header.version as number) <= TRACE_VERSION) return header;
  throw new CoppiceError(
    "MISMATCH",
    `the trace has format version ${header.version}, and this Coppice reads up to ${TRACE_VERSION}: upgrade it`,
  );
}

/** `what` completes "it is not ...". */
export function checkLine<Shape>(schema: z.ZodMiniType<Shape>, line: unknown, what: string): Shape {
  const { data, error } = schema.safeParse(line);
  if (!error) return data;
  throw new Malformed(
    `it is not ${what}: ${error.issues[0].path.join(".") || "the line"} is missing or of the wrong type`,
  );
}

export function requireFooter<Footer>(footer: Footer | undefined): Footer {
  if (footer) return footer;
  throw new Malformed("it has no footer, so it was cut short");
}

/** Reads a trace of any kind in bounded memory. `open` chooses the audit from its header. */
export function readTrace<Findings>(
  path: string,
  { signal, onProgress }: ReadOptions,
  open: (header: Line) => Promise<Audit<Findings>>,
): Promise<Verdict & Findings> {
  return readingFile(path, async () => {
    let audit: Audit<Findings> | undefined;
    let count = 0;
    let line = 0;
    try {
      for await (const batch of lineBatches(path, signal)) {
        for (const text of batch) {
          count++;
          if (text.length < 8 && text.trim() === "") continue;
          line = count;
          if (audit) audit.take(parseLine(text));
          else audit = await open(parseHeader(text));
        }
        onProgress?.(audit?.progress ?? 0);
      }
      if (!audit) throw new Malformed("it is empty");
      audit.end();
      return { valid: true, violation: undefined, ...audit.findings() };
    } catch (error) {
      if (!(audit && error instanceof IllegalStep)) throw onLine(error, line);
      return { valid: false, violation: { line, message: error.message }, ...audit.findings() };
    }
  });
}
