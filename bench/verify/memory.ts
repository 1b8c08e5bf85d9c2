import { execFileSync } from "node:child_process";

/** The most memory that a new process uses for one call of the library. */
export function peakBytesOf(call: "verify" | "explore", options: object): number {
  const script = `const coppice = await import(${JSON.stringify(import.meta.resolve("coppice"))});
    await coppice.${call}(${JSON.stringify(options)});
    console.log(process.resourceUsage().maxRSS * 1024);`;
  return Number(execFileSync(process.execPath, ["--input-type=module", "-e", script], { encoding: "utf8" }));
}
