import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { isDeepStrictEqual } from "node:util";
import { CoppiceError, messageOf } from "../errors.js";
import { noteTexts } from "../model/copies.js";
import { importOwn } from "../own-files.js";
import { type ModuleFile, readModuleFiles } from "./module-files.js";

const loaded = new Map<string, { readonly files: readonly ModuleFile[]; readonly value: Promise<unknown> }>();

/** Whether `source` is meant as a user's module rather than as a built-in's name. */
export function isModulePath(source: string): boolean {
  return /\.[cm]?[jt]s$|[/\\]/.test(source);
}

/** Whether a source is a name, a path or a URL, and not the thing itself. */
export function isNamed(source: unknown): source is string | URL {
  return typeof source === "string" || source instanceof URL;
}

/** A URL cannot be copied to a thread, so it becomes a path. Anything else stays as it is. */
export function portable<Other>(source: URL | Other): string | Other {
  return source instanceof URL ? fileURLToPath(source) : source;
}

/** A start may be any other file too, so only its extension tells. */
export function isStartModule(init: unknown): init is string {
  return typeof init === "string" && /\.[cm]?[jt]s$/.test(init);
}

/** An absolute path, which means the same in every thread. */
export function modulePath(source: string | URL): string {
  return source instanceof URL || source.startsWith("file:") ? fileURLToPath(source) : resolve(source);
}

/** A module as it was when a job began, so that saving a file in mid-run changes nothing. */
export interface PinnedModule {
  readonly path: string;
  /** Its own first. */
  readonly files: readonly ModuleFile[];
}

function cannotLoad(path: string, cause: unknown): CoppiceError {
  return new CoppiceError("BAD_DEFINITION", `cannot load ${path}: ${messageOf(cause).trim()}`, { cause });
}

export function pinModule(source: string | URL): PinnedModule {
  const path = modulePath(source);
  try {
    return { path, files: readModuleFiles(path) };
  } catch (cause) {
    throw cannotLoad(path, cause);
  }
}

/** A module as it is now, so that every thread has the same. Anything else stays as it is. */
export function pinned<Other>(source: URL | Other): string | PinnedModule | Other {
  const path = portable(source);
  return typeof path === "string" && isModulePath(path) ? pinModule(path) : path;
}

/**
 * The default export of a user's `.js`, `.mjs` or `.ts` file. Wherever the file is, its `import "coppice"` gets this
 * copy. A thread loads it again only when its files have changed, so warm workers stay warm and never stale.
 */
export async function importDefault(source: string | URL | PinnedModule): Promise<unknown> {
  return defaultOf(await importExports(source));
}

/** A CommonJS module assigns its definition to `module.exports`. */
function defaultOf(exports: unknown): unknown {
  return (exports as { default?: unknown } | undefined)?.default ?? exports;
}

export async function importExports(source: string | URL | PinnedModule): Promise<unknown> {
  const { path, files } = isNamed(source) ? pinModule(source) : source;
  try {
    if (!isDeepStrictEqual(loaded.get(path)?.files, files)) loaded.set(path, { files, value: evaluate(files) });
    return await loaded.get(path)?.value;
  } catch (cause) {
    loaded.delete(path);
    throw cannotLoad(path, cause);
  }
}

async function evaluate(files: readonly ModuleFile[]): Promise<unknown> {
  // This one import points up: it is the user's, made on their behalf.
  const [{ link }, coppice] = await Promise.all([
    import("./module-linker.js"),
    importOwn("../index.js", import.meta.url),
  ]);
  const exports = await link(files, coppice);
  noteTexts(
    defaultOf(exports),
    files.map(({ text }) => text),
  );
  return exports;
}
