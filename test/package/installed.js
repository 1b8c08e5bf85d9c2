import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { scratch } from "../support/cli.js";

export const root = fileURLToPath(new URL("../..", import.meta.url));

/** Returns the command's output, and throws if it fails. */
export function inFolder(cwd, command, ...args) {
  return execFileSync(command, args, { cwd, encoding: "utf8", stdio: ["ignore", "pipe", "pipe"] });
}

/** A new application outside the checkout, with these packages installed. */
export function application(name, ...packages) {
  const folder = scratch(name);
  mkdirSync(folder);
  writeFileSync(join(folder, "package.json"), '{ "private": true, "type": "module" }');
  inFolder(folder, "npm", "install", "--prefer-offline", "--no-audit", "--no-fund", ...packages);
  return folder;
}

/** A git repository of the checkout's files as they are now, with nothing built. */
export function repository() {
  const folder = scratch("repository");
  inFolder(root, "git", "init", "--quiet", folder);
  const git = (...args) => inFolder(root, "git", `--git-dir=${folder}/.git`, `--work-tree=${root}`, ...args);
  git("add", "--all");
  git("-c", "user.name=test", "-c", "user.email=test@example.invalid", "commit", "--quiet", "--message=test");
  return folder;
}
