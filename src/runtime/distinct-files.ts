import { existsSync, realpathSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { checkOutputPath } from "../draft.js";
import { usage } from "../errors.js";
import { isNamed, pinModule, portable } from "./modules.js";

function realPath(path: string): string {
  return existsSync(path) && statSync(path).isFile() ? realpathSync(path) : resolve(path);
}

/** A module comes with the files that it imports. */
function filesOf(input: unknown): string[] {
  if (!isNamed(input)) return [];
  const path = portable(input);
  return /\.[cm]?[jt]s$/.test(path) && existsSync(path) ? pinModule(path).files.map((file) => file.path) : [path];
}

/** Refuses outputs that would replace each other, or one of the inputs. */
export function requireDistinctFiles(outputs: readonly (string | undefined)[], inputs: readonly unknown[]): void {
  if (outputs.every((output) => output === undefined)) return;
  const taken = inputs.flatMap(filesOf).map(realPath);
  for (const output of outputs) {
    if (output === undefined || checkOutputPath(output).startsWith("/dev/")) continue;
    if (taken.includes(realPath(output))) usage(`${output} is named twice, and writing it would lose one of its uses`);
    taken.push(realPath(output));
  }
}
