import { isModulePath } from "../../runtime/modules.js";
import type { Grid } from "./grid.js";
import { axesOf, KINDS } from "./kinds.js";
import type { Scenario } from "./plan.js";

const FLAG_NAMES = new Map(
  Object.entries({
    holdMs: "hold",
    continueSteps: "continue",
    sampleMs: "sample",
    faults: "fault",
    params: "param",
    constants: "constant",
  }),
);

function quoted(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** The library's options in the command line's words: each flag, with its values. */
export function flagsOf(options: object): string[][] {
  return Object.entries(options).flatMap(([name, value]: [string, unknown]) => {
    const flag = `--${FLAG_NAMES.get(name) ?? name.replace(/[A-Z]/g, "-$&").toLowerCase()}`;
    if (value === undefined || value === false) return [];
    if (value === true) return [[flag]];
    if (Array.isArray(value)) return [[flag, ...value]];
    if (typeof value !== "object") return [[flag, String(value)]];
    return Object.entries(value ?? {}).map(([key, each]) => [flag, `${key}=${each}`]);
  });
}

/** The shell command that runs one trial alone. */
export function repeatCommand(grid: Grid, scenario: Scenario, contender: string, seed: number): string {
  const kind = KINDS[grid.kind];
  const { graph, params, maxMoves, grants } = scenario;
  const cells = kind.cellsOf(contender);
  const options = { graph, ...cells, ...axesOf(scenario), params, ...grid.settings, maxMoves, grants, seed };
  // Only the contenders that an option is meant for would take it.
  if (cells.algorithm !== "acp") options.entries = undefined;
  if (cells.algorithm && !isModulePath(String(cells.algorithm))) options.params = {};
  if (options.init === "random") options.init = undefined;
  return ["coppice", ...kind.command(grid.protocol), ...flagsOf(options).flat()].map(quoted).join(" ");
}
