import { spawnSync } from "node:child_process";

/** The path of a Debian program that a suite needs. Where it is missing the skip is announced; in CI that is a failure. */
export function findProgram(program, suite, debianPackage = program) {
  const env = { ...process.env, PATH: `${process.env.PATH}:/usr/sbin` };
  const path = spawnSync("sh", ["-c", 'command -v "$0"', program], { encoding: "utf8", env }).stdout.trim();
  if (path) return path;
  const advice = `${suite} needs ${program}: apt-get install ${debianPackage}`;
  if (process.env.CI === "true") throw new Error(advice);
  console.log(`SKIPPED ${advice}`);
  return undefined;
}

/** Likewise, but a missing program ends the suite's process. */
export function requireProgram(program, suite, debianPackage) {
  return findProgram(program, suite, debianPackage) ?? process.exit(0);
}
