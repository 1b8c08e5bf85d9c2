import { spawnSync } from "node:child_process";

/**
 * The path of a Debian program that a suite needs. Where it is missing, the suite is skipped by name and its process
 * ends; in CI that is a failure.
 */
export function requireProgram(program, suite, debianPackage = program) {
  const env = { ...process.env, PATH: `${process.env.PATH}:/usr/sbin` };
  const path = spawnSync("sh", ["-c", 'command -v "$0"', program], { encoding: "utf8", env }).stdout.trim();
  if (path) return path;
  const advice = `${suite} needs ${program}: apt-get install ${debianPackage}`;
  if (process.env.CI === "true") throw new Error(advice);
  console.log(`SKIPPED ${advice}`);
  process.exit(0);
}
