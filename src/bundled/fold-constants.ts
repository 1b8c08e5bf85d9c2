// A step of the build. V8 keeps what a module imports or exports in a cell, which even optimized code loads and checks
// at each use, while it folds a module's private constants. So each name that is shared gets a private twin, and an
// index such as `event * WORDS + TO` costs a shift. Lines keep their numbers. It relies on imports having no cycles.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

// As `tsc` writes them.
const OWN_IMPORT = /^import \{ (.+) \} from ("\..*");$/gm;
const EXPORT = /^export (?=(?:const|function) (\w+))/gm;

/** A report joins the browser's modules into one scope, where the twins would clash. */
const UNFOLDED = ["bundled", join("report", "browser")];

function importWithTwins(_line: string, list: string, module: string): string {
  const names = list.split(",").flatMap((entry) => (entry.trim() ? [entry.trim().split(" as ")] : []));
  const imports = names.map(([name, local = name]) => `${name} as ${local}$`);
  const twins = names.map(([name, local = name]) => `${local} = ${local}$`);
  return `import { ${imports.join(", ")} } from ${module}; const ${twins.join(", ")};`;
}

function folded(text: string): string {
  if (/^export (let|var) /m.test(text)) throw new Error("an exported variable would never change for its importers");
  const twins = Array.from(
    text.matchAll(EXPORT),
    ([, name]) => `const ${name}$ = ${name}; export { ${name}$ as ${name} };\n`,
  );
  return text.replace(OWN_IMPORT, importWithTwins).replace(EXPORT, "") + twins.join("");
}

export function foldConstants(folder: string): void {
  for (const file of readdirSync(folder, { recursive: true, encoding: "utf8" })) {
    if (!file.endsWith(".js") || UNFOLDED.some((start) => file.startsWith(start))) continue;
    const path = join(folder, file);
    writeFileSync(path, folded(readFileSync(path, "utf8")));
  }
}
