import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { sweep } from "coppice";
import { parse } from "csv-parse/sync";
import { cliPath, scratch } from "../support/cli.js";

let folders = 0;

export const newFolder = () => scratch(`sweep-${folders++}`);
export const textOf = (folder, name = "trials.csv") => readFileSync(join(folder, name), "utf8");
export const tableOf = (folder, name) => parse(textOf(folder, name), { columns: true });
export const rowCount = (folder) =>
  existsSync(join(folder, "trials.csv")) ? textOf(folder).split("\n").length - 2 : 0;

/** Every file but the report, by name. */
export function contentsOf(folder) {
  const names = readdirSync(folder).filter((name) => name !== "report.html");
  return Object.fromEntries(names.map((name) => [name, textOf(folder, name)]));
}

export function smallSweep(options) {
  const grid = { protocol: "election", graphs: "random:20", trials: 8, seed: 1 };
  return sweep({ ...grid, out: newFolder(), report: false, ...options });
}

export async function until(condition) {
  while (!(await condition())) await sleep(5);
}

/** Starts a command. It is killed when the tests end, if not before. */
export function start(args, options = {}) {
  const child = spawn(process.execPath, [cliPath, ...args.map(String)], options);
  const running = { output: "", exit: once(child, "close").then(([status]) => status) };
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (running.output += text));
  running.kill = (signal = "SIGKILL") => child.kill(signal) && running.exit;
  running.says = (pattern) => until(() => pattern.test(running.output));
  const kill = () => child.kill("SIGKILL");
  process.on("exit", kill);
  child.on("exit", () => process.off("exit", kill));
  return running;
}

/** A protocol in which each node counts down from up to `max`. `inMove` and `top` are pasted in. */
export function countdown(name, { inMove = "", outputs = "", top = "", max = 9 } = {}) {
  return scratch(
    name,
    `import { defineProtocol } from "coppice";
${top}
export default defineProtocol({
  name: "countdown",
  fields: { left: { max: ${max} } },
  rules: ["tick"],
  move(node, next) {
    ${inMove}
    if (node.left === 0) return;
    next.left = node.left - 1;
    return "tick";
  },
  legitimate: (system) => system.every((node) => node.left === 0),
  outputs: { ${outputs} },
});`,
  );
}
