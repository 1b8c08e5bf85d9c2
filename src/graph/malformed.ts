import { CoppiceError } from "../errors.js";

/** A fault in users' input, thrown by code that need not know the file or the line. Its callers add them. */
export class Malformed extends Error {
  constructor(
    message: string,
    public line?: number,
    readonly code: "BAD_FILE" | "LIMIT" = "BAD_FILE",
  ) {
    super(message);
  }
}

/** Gives a fault the line that was being read, unless it has one. Returns the error, to be thrown again. */
export function onLine(error: unknown, line: number): unknown {
  if (error instanceof Malformed) error.line ??= line;
  return error;
}

export async function readingFile<Result>(path: string, read: () => Promise<Result>): Promise<Result> {
  try {
    return await read();
  } catch (error) {
    if (!(error instanceof Malformed)) throw error;
    throw new CoppiceError(error.code, `${path}${error.line ? `, line ${error.line}` : ""}: ${error.message}`);
  }
}

/** The line that holds `text[position]`, from 1. */
export function lineAt(text: string, position: number): number {
  let line = 1;
  for (let at = 0; at < position; at++) {
    const code = text.charCodeAt(at);
    if (code === 10 || (code === 13 && text.charCodeAt(at + 1) !== 10)) line++;
  }
  return line;
}
