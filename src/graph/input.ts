import { createReadStream, promises } from "node:fs";
import { systemReason } from "../errors.js";
import { Malformed } from "./malformed.js";

/** Just under the longest string that Node can make. */
const MAX_FILE_BYTES = 500_000_000;
const HEAD_BYTES = 1 << 16;
const STANDARD_INPUT = new Set(["-", "/dev/stdin"]);

/** The text in a file, a pipe or a gzip archive, as UTF-8 with no byte-order mark. */
export async function readInput(path: string): Promise<Buffer> {
  const bytes = toUtf8(await readBytes(path).then(gunzipped).catch(unreadable));
  if (bytes.subarray(0, HEAD_BYTES).includes(0)) {
    throw new Malformed("it is not text: it has NUL bytes. Unpack an archive, or save a workbook as CSV in UTF-8");
  }
  return bytes;
}

/** The first whole lines: enough to tell how a file is laid out. */
export function headOf(bytes: Buffer): string {
  const head = bytes.toString("utf8", 0, HEAD_BYTES);
  const end = Math.max(head.lastIndexOf("\n"), head.lastIndexOf("\r"));
  return bytes.length > HEAD_BYTES && end > 0 ? head.slice(0, end) : head;
}

/** Text that looks the same is the same: accents typed as separate characters, and spaces that do not break. */
export function canonical(text: string): string {
  return text.normalize("NFC").replace(/[\u00a0\u202f]/g, " ");
}

function tooLarge(): Malformed {
  return new Malformed(`a file may have up to ${MAX_FILE_BYTES / 1e6} MB of text`, undefined, "LIMIT");
}

function unreadable(error: NodeJS.ErrnoException): never {
  if (error instanceof Malformed) throw error;
  if (error.code === "ERR_BUFFER_TOO_LARGE") throw tooLarge();
  const cause = { ENOENT: "there is no such file", EISDIR: "it is a folder, not a file" }[error.code ?? ""];
  throw new Malformed(cause ?? `it cannot be read: ${systemReason(error)}`);
}

async function readBytes(path: string): Promise<Buffer> {
  const status = STANDARD_INPUT.has(path) ? undefined : await promises.stat(path);
  if (status && status.size > MAX_FILE_BYTES) throw tooLarge();
  if (status?.isFile()) return promises.readFile(path);
  const chunks: Buffer[] = [];
  let length = 0;
  // Standard input may be a socket, which cannot be opened by name.
  for await (const chunk of createReadStream(path, status ? {} : { fd: 0, autoClose: false })) {
    length += chunk.length;
    if (length > MAX_FILE_BYTES) throw tooLarge();
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

async function gunzipped(bytes: Buffer): Promise<Buffer> {
  if (bytes[0] !== 0x1f || bytes[1] !== 0x8b) return bytes;
  return (await import("node:zlib")).gunzipSync(bytes, { maxOutputLength: MAX_FILE_BYTES });
}

/** Honours what the file declares, by a byte-order mark or in XML, and guesses nothing. */
function toUtf8(bytes: Buffer): Buffer {
  const opening = bytes.toString("latin1", 0, 100);
  if (opening.startsWith("\xef\xbb\xbf")) return bytes.subarray(3);
  const marked = { "\xff\xfe": "utf-16le", "\xfe\xff": "utf-16be" }[opening.slice(0, 2)];
  const encoding = marked ?? /^<\?xml[^>]*encoding=["']((?:iso-8859|windows)-\d+)/i.exec(opening)?.[1];
  return encoding ? Buffer.from(new TextDecoder(encoding).decode(bytes)) : bytes;
}
