import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { CoppiceError, messageOf } from "../errors.js";
import { importOwn } from "../own-files.js";

const loaded = new Map<string, { readonly text: string; readonly value: Promise<unknown> }>();

/** Whether `source` is meant as a user's module rather than as a built-in's name. */
export function isModulePath(source: string): boolean {
  return /\.[cm]?[jt]s$|[/\\]/.test(source);
}

/** An absolute path, which means the same in every thread. */
export function modulePath(source: string | URL): string {
  return source instanceof URL || source.startsWith("file:") ? fileURLToPath(source) : resolve(source);
}

/** A module as it was when a job began, so that saving the file in mid-run changes nothing. */
export interface PinnedModule {
  readonly path: string;
  readonly text: string;
}

function cannotLoad(path: string, cause: unknown): CoppiceError {
  return new CoppiceError("BAD_DEFINITION", `cannot load ${path}: ${messageOf(cause).trim()}`, { cause });
}

export function pinModule(source: string | URL): PinnedModule {
  const path = modulePath(source);
  try {
    return { path, text: readFileSync(path, "utf8") };
  } catch (cause) {
    throw cannotLoad(path, cause);
  }
}

/**
 * The default export of a user's `.js`, `.mjs` or `.ts` file. Wherever the file is, its `import "coppice"` gets this
 * copy. A thread loads it again only when its text has changed, so warm workers stay warm and never stale.
 */
export async function importDefault(source: string | URL | PinnedModule): Promise<unknown> {
  const { path, text } = typeof source === "string" || source instanceof URL ? pinModule(source) : source;
  try {
    if (loaded.get(path)?.text !== text) loaded.set(path, { text, value: evaluate(path, text) });
    return await loaded.get(path)?.value;
  } catch (cause) {
    loaded.delete(path);
    throw cannotLoad(path, cause);
  }
}

async function evaluate(filename: string, text: string): Promise<unknown> {
  // This one import points up: it is the user's, made on their behalf.
  const [{ createJiti }, coppice] = await Promise.all([import("jiti"), importOwn("../index.js", import.meta.url)]);
  // jiti's default interop puts a proxy around each import, which would slow every move.
  const jiti = createJiti(filename, { virtualModules: { coppice }, interopDefault: false, moduleCache: false });
  const exports = await jiti.evalModule(text, { filename, async: true, forceTranspile: true });
  // A CommonJS module assigns its definition to `module.exports`.
  return (exports as { default?: unknown }).default ?? exports;
}
