import { createHash } from "node:crypto";
import type { PinnedModule } from "./modules.js";

export function digestOf(parts: Iterable<string | NodeJS.ArrayBufferView>): string {
  const hash = createHash("sha256");
  for (const part of parts) hash.update(`${Buffer.byteLength(part)}:`).update(part);
  return hash.digest("hex");
}

/** Line ends differ between checkouts of the same code. */
export function codeDigest(texts: readonly string[]): string {
  return digestOf(texts.map((text) => text.replaceAll("\r\n", "\n")));
}

/** Covers the module and the user's own files that it imports. */
export function moduleDigest({ files }: PinnedModule): string {
  return codeDigest(files.map(({ text }) => text));
}
