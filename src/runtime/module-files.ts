import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { unescape as decode } from "node:querystring";

export interface ModuleFile {
  readonly path: string;
  readonly text: string;
  /** It is reached by `require`, which cannot wait for it. */
  readonly required: boolean;
}

const RELATIVE_IMPORT = /\b(from|import|require)\s*\(?\s*["'`](\.\.?(?:\/[^"'`\n]*)?)["'`]/g;
const EXTENSIONS = [".js", ".mjs", ".cjs", ".ts", ".mts", ".cts", ".json"];
const ENDINGS = ["", ...EXTENSIONS, ...EXTENSIONS.map((extension) => `/index${extension}`)];

function importedFile(from: string, specifier: string): string | undefined {
  const path = resolve(dirname(from), decode(specifier));
  const candidates = [...ENDINGS.map((ending) => path + ending), path.replace(/\.([cm]?)js$/, ".$1ts")];
  const file = candidates.find((candidate) => existsSync(candidate) && statSync(candidate).isFile());
  return file && realpathSync(file);
}

/** A module, and then the files that it imports by relative paths, however deep. */
export function readModuleFiles(entry: string): ModuleFile[] {
  const isRequired = new Map([[realpathSync(entry), false]]);
  const texts: string[] = [];
  for (const path of isRequired.keys()) {
    const text = readFileSync(path, "utf8");
    texts.push(text);
    for (const [, keyword, specifier] of text.matchAll(RELATIVE_IMPORT)) {
      const file = importedFile(path, specifier);
      if (file) isRequired.set(file, isRequired.get(file) || keyword === "require");
    }
  }
  return Array.from(isRequired, ([path, required], at) => ({ path, text: texts[at], required }));
}
