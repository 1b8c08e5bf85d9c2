// `npm run bench -- [NAME...]` runs each bench/NAME.bench.ts in a process of its own, one at a time.
import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { cpus } from "node:os";
import { join } from "node:path";

const SUFFIX = ".bench.js";
const known = readdirSync(import.meta.dirname)
  .filter((file) => file.endsWith(SUFFIX))
  .map((file) => file.slice(0, -SUFFIX.length));
const asked = process.argv.slice(2);
if (asked.some((name) => !known.includes(name))) throw new Error(`The benchmarks are: ${known.join(", ")}`);

console.log(`Node ${process.version}, ${process.arch}, ${cpus().length} cores`);
for (const name of asked.length > 0 ? asked : known) {
  console.log(`\n# ${name}`);
  const { status } = spawnSync(process.execPath, [join(import.meta.dirname, name + SUFFIX)], { stdio: "inherit" });
  if (status !== 0) process.exitCode = 1;
}
