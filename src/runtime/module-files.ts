import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, resolve } from "node:path";
import { unescape as decode } from "node:querystring";
import { fileURLToPath } from "node:url";

export interface ModuleFile {
  readonly path: string;
  readonly text: string;
  /** The path of each of the user's own files that it imports, by the specifier. */
  readonly imports: Readonly<Record<string, string>>;
}

const IMPORT = /\b(?:from|import|require)\s*\(?\s*["'`]([^"'`\n]+)["'`]/g;
const EXTENSIONS = [".js", ".mjs", ".cjs", ".ts", ".mts", ".cts", ".json"];
const ENDINGS = ["", ...EXTENSIONS, ...EXTENSIONS.map((extension) => `/index${extension}`)];

function relativeFile(from: string, specifier: string): string | undefined {
  const path = resolve(dirname(from), decode(specifier));
  const candidates = [...ENDINGS.map((ending) => path + ending), path.replace(/\.([cm]?)js$/, ".$1ts")];
  return candidates.find((candidate) => existsSync(candidate) && statSync(candidate).isFile());
}

/** What tsconfig's `paths` or package.json's `imports` make of a name, unless that is a package. */
function aliasedFile(from: string, specifier: string): string | undefined {
  const { createJiti }: typeof import("jiti") = createRequire(import.meta.url)("jiti");
  const find = (tsconfigPaths: boolean): string | undefined => {
    try {
      return createJiti(from, { tsconfigPaths, fsCache: false }).esmResolve(specifier);
    } catch {
      // It may be no import at all, or a package that needs no tsconfig. Any other fails by name when it is imported.
      return undefined;
    }
  };
  const url = find(true);
  if (!url?.startsWith("file:") || /\/node_modules\/|\.d\.[cm]?ts$/.test(url)) return undefined;
  return specifier.startsWith("#") || url !== find(false) ? fileURLToPath(url) : undefined;
}

function importedFile(from: string, specifier: string): string | undefined {
  if (specifier === "coppice" || specifier.startsWith("node:")) return undefined;
  return /^\.\.?(?:\/|$)/.test(specifier) ? relativeFile(from, specifier) : aliasedFile(from, specifier);
}

/** A module, and then the user's own files that it imports, however deep. */
export function readModuleFiles(entry: string): ModuleFile[] {
  const paths = new Set([realpathSync(entry)]);
  const files: ModuleFile[] = [];
  for (const path of paths) {
    const text = readFileSync(path, "utf8");
    const imports: Record<string, string> = {};
    for (const [, specifier] of text.matchAll(IMPORT)) {
      const file = importedFile(path, specifier);
      if (!file) continue;
      imports[specifier] = realpathSync(file);
      paths.add(imports[specifier]);
    }
    files.push({ path, text, imports });
  }
  return files;
}
