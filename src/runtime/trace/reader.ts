import { constants } from "node:buffer";
import { createReadStream, statSync } from "node:fs";
import { text as readAll } from "node:stream/consumers";
import type * as z from "zod/mini";
import { CoppiceError } from "../../errors.js";
import { Malformed, onLine, readingFile } from "../../graph/malformed.js";
import { lineBatches, NEWLINE } from "../../lines.js";
import { IllegalStep } from "../../model/execution.js";
import { TRACE_VERSION } from "./file.js";

const FOOTER_BYTES = 1 << 16;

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
  /** Takes the line at `bytes[at]` if it is of the usual form, and returns where the next begins; otherwise, `at`. */
  skim?(bytes: Buffer, at: number): number;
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

function parseLine(text: string): Line {
  try {
    return Object(JSON.parse(text));
  } catch {
    const cause = text.includes("\0")
      ? ": save the file as UTF-8"
      : /\}\r\{/.test(text)
        ? ": its lines end in CR, not LF"
        : "";
    throw new Malformed(`it is not JSON, as each line of a trace must be${cause}`);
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
    let line = 0;
    let lastFilled = 0;
    /** Takes lines to the end of the batch, or returns the header and where it ends. */
    const follow = (batch: Buffer, from: number): [header: Line, end: number] | undefined => {
      for (let at = from; at < batch.length; ) {
        const before = lastFilled;
        const start = at;
        lastFilled = ++line;
        at = audit?.skim?.(batch, at) ?? at;
        if (at > start) continue;
        at = batch.indexOf(NEWLINE, at) + 1;
        if (at - start > constants.MAX_STRING_LENGTH) throw new Malformed("it is too long to read", line, "LIMIT");
        const text = batch.toString("utf8", start, at);
        if (text.length < 8 && text.trim() === "") lastFilled = before;
        else if (audit) audit.take(parseLine(text));
        else return [parseHeader(text), at];
      }
      return undefined;
    };
    try {
      for await (const lines of lineBatches(path, signal)) {
        const batch = lines.at(-1) === NEWLINE ? lines : Buffer.concat([lines, Buffer.of(NEWLINE)]);
        const first = follow(batch, 0);
        if (first) {
          audit = await open(first[0]);
          follow(batch, first[1]);
        }
        onProgress?.(audit?.progress ?? 0);
      }
      if (!audit) throw new Malformed("it is empty");
      audit.end();
      return { valid: true, violation: undefined, ...audit.findings() };
    } catch (error) {
      if (!(audit && error instanceof IllegalStep)) throw onLine(error, lastFilled);
      return { valid: false, violation: { line: lastFilled, message: error.message }, ...audit.findings() };
    }
  });
}

/** How many moves or steps a trace's footer counts, if it is a file that ends in one. It is a hint, yet to be audited. */
export async function claimedLength(path: string): Promise<number | undefined> {
  const found = statSync(path, { throwIfNoEntry: false });
  if (!found?.isFile()) return undefined;
  const tail = await readAll(createReadStream(path, { start: Math.max(0, found.size - FOOTER_BYTES) })).catch(() => "");
  const digits = tail.match(/\n\{"(?:moves|steps)":(\d+)/)?.[1];
  return digits === undefined ? undefined : Number(digits);
}
