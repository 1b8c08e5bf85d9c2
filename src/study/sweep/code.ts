import { createHash } from "node:crypto";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { CoppiceError, messageOf } from "../../errors.js";
import { ownModule } from "../../own-files.js";
import { isModulePath, modulePath } from "../../runtime/modules.js";
import { splitPolicy } from "../../runtime/rules/definitions.js";
import type { Grid } from "./grid.js";

/** The code that trials run, by content, so that it means the same on every machine. */
export interface Code {
  readonly version: string;
  /** The digest of the parts of Coppice that decide a row. */
  readonly engine: string;
  /** The digest of each of the user's modules, by the path that was given. */
  readonly modules: Readonly<Record<string, string>>;
}

/** Where this machine has each module, by digest. */
export type ModulePaths = Readonly<Record<string, string>>;

const ENGINE = /^(random\.js|(graph|model|policies|protocols|runtime|study\/floor|study\/sweep)\/.*\.js)$/;
const RELATIVE_IMPORT = /\b(?:from|import|require)\s*\(?\s*["'](\.\.?\/[^"'\n]*)["']/g;
const ENDINGS = ["", ".js", ".mjs", ".cjs", ".ts", ".mts", ".cts", ".json", "/index.js", "/index.ts"];

let engine: Omit<Code, "modules"> | undefined;

export function digestOf(parts: Iterable<string | NodeJS.ArrayBufferView>): string {
  const hash = createHash("sha256");
  for (const part of parts) hash.update(`${Buffer.byteLength(part)}:`).update(part);
  return hash.digest("hex");
}

/** Line ends differ between checkouts of the same code. */
function sourceOf(path: string): string {
  return readFileSync(path, "utf8").replaceAll("\r\n", "\n");
}

export function engineCode(): Omit<Code, "modules"> {
  if (engine) return engine;
  const root = dirname(fileURLToPath(ownModule("../../random.js", import.meta.url)));
  const files = readdirSync(root, { recursive: true, encoding: "utf8" }).map((file) => file.replaceAll("\\", "/"));
  const sources = files.filter((file) => ENGINE.test(file)).sort();
  const { version } = createRequire(import.meta.url)(join(root, "../package.json"));
  engine = { version, engine: digestOf(sources.map((file) => sourceOf(join(root, file)))) };
  return engine;
}

function importedFile(from: string, specifier: string): string | undefined {
  const path = resolve(dirname(from), specifier);
  const candidates = [...ENDINGS.map((ending) => path + ending), path.replace(/js$/, "ts")];
  return candidates.find((candidate) => statSync(candidate, { throwIfNoEntry: false })?.isFile());
}

/** Covers the module and the files that it imports by relative paths, however deep. */
export function moduleDigest(source: string): string {
  const paths = new Set([modulePath(source)]);
  const texts: string[] = [];
  for (const path of paths) {
    try {
      texts.push(sourceOf(path));
      for (const [, specifier] of texts[texts.length - 1].matchAll(RELATIVE_IMPORT)) {
        paths.add(importedFile(path, specifier) ?? path);
      }
    } catch (cause) {
      throw new CoppiceError("BAD_DEFINITION", `cannot load ${path}: ${messageOf(cause).split(",")[0]}`, { cause });
    }
  }
  return digestOf(texts);
}

export function codeOf({ protocol, policies }: Grid): Code {
  const sources = [protocol, ...policies.map((policy) => splitPolicy(policy).source)].filter(isModulePath);
  return { ...engineCode(), modules: Object.fromEntries(sources.map((source) => [source, moduleDigest(source)])) };
}

export function pathsOf(modules: Code["modules"]): ModulePaths {
  return Object.fromEntries(Object.entries(modules).map(([source, digest]) => [digest, modulePath(source)]));
}
