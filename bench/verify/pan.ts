import { execFileSync, spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Sample } from "../support/compare.js";

export const spinIsInstalled: boolean = ["spin", "gcc"].every((program) => !spawnSync(program, ["-V"]).error);

/**
 * Compiles SPIN's verifier for a model in `folder`, and returns what runs it: for safety alone, with a hash table that
 * fits `states` from the start. Only the search is timed, by SPIN's own clock. `work` is the states that it stored.
 */
export function compilePan(
  model: string,
  folder: string,
  states: number,
  flags: readonly string[],
): () => Required<Sample> {
  const run = (program: string, ...args: string[]): string =>
    execFileSync(program, args, { cwd: folder, encoding: "utf8" });
  writeFileSync(join(folder, "model.pml"), model);
  run("spin", "-a", "model.pml");
  run("gcc", "-O2", "-w", "-DSAFETY", "-DNOFAIR", "-DNOBOUNDCHECK", "-DMEMLIM=16000", ...flags, "-o", "pan", "pan.c");
  return () => {
    const output = run(join(folder, "pan"), "-n", `-w${Math.ceil(Math.log2(states)) + 1}`);
    const figure = (pattern: RegExp): number => Number(output.match(pattern)?.[1]);
    if (figure(/errors: (\d+)/) !== 0) throw new Error(`SPIN disagrees:\n${output}`);
    return { seconds: figure(/elapsed time (\S+) seconds/), work: figure(/(\S+) states, stored/) };
  };
}
