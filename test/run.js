// Runs each test file in a process of its own. uvu exits 0 when a hook throws or nothing runs, so a file passes only
// if it reports that every one of its tests did. Arguments narrow the run to the paths that contain them.
import { execFile } from "node:child_process";
import { readdirSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";

const TIME_LIMIT_MS = 480_000;
const filters = process.argv.slice(2);
const files = readdirSync(import.meta.dirname, { recursive: true })
  .filter((file) => file.endsWith(".test.js") && (filters.length === 0 || filters.some((part) => file.includes(part))))
  .sort();
const sum = { passed: 0, failed: 0, skipped: 0 };

function execute(file) {
  const options = { timeout: TIME_LIMIT_MS, killSignal: "SIGKILL", env: { ...process.env, NO_COLOR: "1" } };
  return new Promise((resolve) => {
    execFile(process.execPath, [join(import.meta.dirname, file)], options, (error, stdout, stderr) =>
      resolve({ error, output: stdout + stderr }),
    );
  });
}

async function runFile(file) {
  const began = performance.now();
  const { error, output } = await execute(file);
  const [total, passed, skipped] = ["Total", "Passed", "Skipped"].map((label) =>
    Number(output.match(new RegExp(`^ +${label}: +(\\d+)$`, "m"))?.[1] ?? 0),
  );
  const notices = output.match(/^SKIPPED .*$/gm) ?? [];
  const good = !error && passed === total && (total > 0 || notices.length > 0);
  sum.passed += passed;
  sum.skipped += skipped + notices.length;
  if (!good) sum.failed += Math.max(1, total - passed);
  const seconds = ((performance.now() - began) / 1000).toFixed(1);
  console.log(`${good ? "ok  " : "FAIL"} ${file} (${passed}/${total}, ${seconds} s)`);
  for (const notice of notices) console.log(`     ${notice}`);
  if (!good) console.log(error?.killed ? `${output}\nIt ran past its time limit.` : output);
}

await Promise.all(
  Array.from({ length: Math.min(4, availableParallelism()) }, async () => {
    while (files.length > 0) await runFile(files.shift());
  }),
);
console.log(`${sum.passed} passed, ${sum.failed} failed${sum.skipped > 0 ? `, ${sum.skipped} skipped` : ""}`);
process.exitCode = sum.failed === 0 && sum.passed > 0 ? 0 : 1;
