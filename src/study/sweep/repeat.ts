import { FLOOR, type Grid } from "./grid.js";
import type { Scenario } from "./plan.js";

type Flag = readonly [name: string, value: string | number | boolean | undefined];

function quoted(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** The shell command that runs one trial alone. */
export function repeatCommand(
  { protocol, settings }: Grid,
  scenario: Scenario,
  contender: string,
  seed: number,
): string {
  const assigned = (name: string, values: Readonly<Record<string, string>> = {}): Flag[] =>
    Object.entries(values).map(([key, value]) => [name, `${key}=${value}`]);
  const [algorithm, queuePolicy] = contender.split(":");
  const own: Flag[] =
    protocol === FLOOR
      ? [
          ["algorithm", algorithm],
          ["policy", queuePolicy],
          ["load", scenario.load],
          ["grants", scenario.grants],
          ["resources", settings.resources],
          ["entries", algorithm === "acp" && settings.entries],
          ["hold", settings.holdMs],
          ["delay", settings.delay],
        ]
      : [
          ["policy", contender],
          ["init", scenario.init !== "random" && scenario.init],
          ...assigned("param", scenario.params),
          ...assigned("constant", settings.constants),
          ["max-moves", scenario.maxMoves],
          ["rounds", settings.rounds],
          ["allow-adjacent", settings.allowAdjacent],
        ];
  const flags: Flag[] = [
    ["graph", scenario.graph],
    ["format", settings.format],
    ["spanning-tree", settings.spanningTree],
    ...own,
    ["seed", seed],
  ];
  const words = flags.flatMap(([name, value]) =>
    value === undefined || value === false ? [] : value === true ? [`--${name}`] : [`--${name}`, String(value)],
  );
  return ["coppice", ...(protocol === FLOOR ? [FLOOR] : ["run", protocol]), ...words].map(quoted).join(" ");
}
