import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const cliPath = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));

/** Runs the command. `json` is its parsed output, for commands given --json. */
export function coppice(...args) {
  const { status, stdout, stderr } = spawnSync(process.execPath, [cliPath, ...args.map(String)], { encoding: "utf8" });
  return { status, stdout, stderr, json: args.includes("--json") && stdout ? JSON.parse(stdout) : undefined };
}

let folder;

/** A path in a folder that lasts as long as the process. Given `content`, the file is written. */
export function scratch(name, content) {
  if (!folder) {
    folder = mkdtempSync(join(tmpdir(), "coppice-"));
    process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
  }
  const path = join(folder, name);
  if (content !== undefined) writeFileSync(path, content);
  return path;
}
