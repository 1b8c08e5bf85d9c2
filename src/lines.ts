import { createReadStream } from "node:fs";
import { fileError } from "./errors.js";

export const NEWLINE = 10;

/**
 * A file in batches of whole lines: awaiting each line alone would cost more than parsing it. Whatever follows the
 * last newline comes last, as a batch of its own.
 */
export async function* lineBatches(path: string, signal: AbortSignal | undefined): AsyncGenerator<Buffer> {
  const partial: Buffer[] = [];
  try {
    for await (const chunk of createReadStream(path, { highWaterMark: 1 << 20, signal })) {
      const end = chunk.lastIndexOf(NEWLINE) + 1;
      if (end > 0) yield Buffer.concat([...partial.splice(0), chunk.subarray(0, end)]);
      partial.push(chunk.subarray(end));
    }
  } catch (cause) {
    signal?.throwIfAborted();
    throw fileError(`read ${path}`, cause);
  }
  yield Buffer.concat(partial);
}
