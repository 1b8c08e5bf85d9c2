import { createReadStream } from "node:fs";
import { CoppiceError, messageOf } from "../../errors.js";

/** A file's lines, a batch at a time: awaiting each line alone would cost more than parsing it. */
export async function* lineBatches(path: string, signal: AbortSignal | undefined): AsyncGenerator<string[]> {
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
