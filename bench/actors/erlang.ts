import { execFileSync, spawnSync } from "node:child_process";
import { join } from "node:path";
import type { Figure } from "../support/compare.js";

/** Compiles one of the programs beside this file's source, and returns whether Erlang is there to do so. */
export function compileErlang(module: string): boolean {
  const source = join(import.meta.dirname, `../../../bench/actors/${module}.erl`);
  const compiled = spawnSync("erlc", ["-o", import.meta.dirname, source], { stdio: "inherit" }).status === 0;
  if (!compiled) console.log("Erlang is not installed, so it is left out: apt-get install erlang-base");
  return compiled;
}

/** The numbers that a program prints. */
export function runErlang(module: string, schedulers: number, args: readonly (string | number)[]): number[] {
  const threads = ["+S", `${schedulers}:${schedulers}`, "+sbwt", "very_long", "+P", "2000000"];
  const program = ["-noshell", "-pa", import.meta.dirname, "-run", module, "main", ...args.map(String)];
  return execFileSync("erl", [...threads, ...program], { encoding: "utf8" })
    .split(" ")
    .map(Number);
}

export function bestRate(figures: Record<string, Figure>): number {
  return Math.max(...Object.values(figures).map(({ rate }) => rate));
}
