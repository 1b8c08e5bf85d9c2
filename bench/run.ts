// `npm run bench -- [NAME...]` runs each bench/NAME.bench.ts in a process of its own, one at a time.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { cpus } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";

const SUFFIX = ".bench.js";
const known = readdirSync(import.meta.dirname)
  .filter((file) => file.endsWith(SUFFIX))
  .map((file) => file.slice(0, -SUFFIX.length));
const asked = process.argv.slice(2);
if (asked.some((name) => !known.includes(name))) throw new Error(`The benchmarks are: ${known.join(", ")}`);

/** Shows a benchmark's output as it comes, and returns each missed target under the title that it followed. */
async function failuresOf(name: string): Promise<string[]> {
  const child = spawn(process.execPath, [join(import.meta.dirname, name + SUFFIX)], {
    stdio: ["inherit", "pipe", "inherit"],
  });
  const closed = once(child, "close");
  const missed: string[] = [];
  let title = "";
  for await (const line of createInterface(child.stdout)) {
    console.log(line);
    if (/^\S/.test(line)) title = line;
    if (line.startsWith("  MISSED")) missed.push(`${line} [${name}: ${title}]`);
  }
  const [status, signal] = await closed;
  return status === 0 || missed.length > 0 ? missed : [`  FAILED ${name} ended with ${signal ?? `status ${status}`}`];
}

console.log(`Node ${process.version}, ${process.arch}, ${cpus().length} cores`);
const failures: string[] = [];
for (const name of asked.length > 0 ? asked : known) {
  console.log(`\n# ${name}`);
  failures.push(...(await failuresOf(name)));
}
console.log(`\n# Summary\n${failures.length > 0 ? failures.join("\n") : "  Every target is met."}`);
if (failures.length > 0) process.exitCode = 1;
