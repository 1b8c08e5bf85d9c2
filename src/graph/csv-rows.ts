import { Readable, Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { CsvError, parse } from "csv-parse";
import { lineAt, Malformed, onLine } from "./malformed.js";

/** Cells have no trailing empty ones, and a row with no others is never visited. */
type RowVisitor = (cells: string[], line: number) => void;

const CHUNK_BYTES = 1 << 16;
const MAX_ROW_BYTES = 1 << 24;

function* chunksOf(bytes: Buffer): Iterable<Buffer> {
  for (let at = 0; at < bytes.length; at += CHUNK_BYTES) yield bytes.subarray(at, at + CHUNK_BYTES);
}

/** Streams the rows, and gives what `visit` finds malformed its line. */
export async function readRows(bytes: Buffer, delimiter: string, visit: RowVisitor): Promise<void> {
  const hasQuotes = bytes.includes('"');
  // The parser can number lines itself, but at twice the cost of parsing.
  let line = 1;
  const parser = parse({
    delimiter,
    record_delimiter: ["\r\n", "\n", "\r"],
    relax_column_count: true,
    relax_quotes: true,
    trim: true,
    max_record_size: MAX_ROW_BYTES,
  });
  const write = (cells: string[], _: unknown, done: (error?: Error) => void): void => {
    try {
      while (cells.at(-1) === "") cells.pop();
      if (cells.length > 0) visit(cells, line);
    } catch (error) {
      done(onLine(error, line) as Error);
      return;
    }
    if (hasQuotes) for (const cell of cells) line += lineAt(cell, cell.length) - 1;
    line++;
    done();
  };
  try {
    await pipeline(Readable.from(chunksOf(bytes)), parser, new Writable({ objectMode: true, write }));
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    const unclosed = error.code === "CSV_QUOTE_NOT_CLOSED" || error.code === "CSV_MAX_RECORD_SIZE";
    throw new Malformed(unclosed ? "a quote opens here and never closes" : "text follows a closing quote", line);
  }
}
