// The last step of a build. The libraries behind this folder's modules come as hundreds of packages, which users
// should not have to install, so each module is replaced by a bundle, and their licences go beside it.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { foldConstants } from "./fold-constants.js";

const folder = import.meta.dirname;
foldConstants(join(folder, ".."));

const { metafile } = await build({
  entryPoints: ["plots", "statistics"].map((name) => join(folder, `../../src/bundled/${name}.ts`)),
  outdir: folder,
  bundle: true,
  minify: true,
  // The libraries' builds for browsers never look for a native canvas, and SVG needs none.
  platform: "browser",
  format: "esm",
  metafile: true,
  banner: { js: "// The licences of this code are in LICENSES.txt." },
});

const roots = Object.keys(metafile.inputs).flatMap(
  (path) => path.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? [],
);
const packagesByText = new Map<string, string[]>();
for (const root of [...new Set(roots)].sort()) {
  const { name, version } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
  const files = readdirSync(root).filter((file) => /^(licen[cs]e|notice)/i.test(file));
  if (files.length === 0) throw new Error(`${name} has no licence file`);
  const text = files.map((file) => readFileSync(join(root, file), "utf8").trim()).join("\n\n");
  packagesByText.set(text, [...(packagesByText.get(text) ?? []), `${name} ${version}`]);
}
const notices = [...packagesByText].map(([text, packages]) => `${packages.join("\n")}\n\n${text}\n`);
writeFileSync(join(folder, "LICENSES.txt"), notices.join(`\n${"-".repeat(80)}\n\n`));
