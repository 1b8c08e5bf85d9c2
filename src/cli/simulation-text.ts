import type { SimulationResult } from "../runtime/simulation/options.js";
import { count, duration, table } from "./output.js";
import { outputRows, plural } from "./run-text.js";

function endingText({ stopped, violation }: SimulationResult): string {
  if (violation) return `broke its condition ${violation.name} (${violation.kind})`;
  return stopped === "idle" ? "ran until nothing was left to happen" : "ran until its time was up";
}

export function simulationText(result: SimulationResult): string {
  const { actor, nodes, links, events, messages, timeMs, faults, samples, seconds, seed } = result;
  const [first, last] = [samples.at(0)?.values ?? {}, samples.at(-1)?.values ?? {}];
  const short = (value: number): number => Number(value.toPrecision(4));
  const struck = Object.entries(faults).map(([kind, times]) => `${count(times)} ${kind}`);
  const rows = [
    ...outputRows(result.outputs),
    ...Object.keys(last).map((name) => [
      name,
      `from ${short(first[name])} to ${short(last[name])}, in ${plural(samples.length, "sample")}`,
    ]),
    ["events", count(events)],
    ["messages", `${count(messages)}, on ${links} links`],
    ...(struck.length > 0 ? [["faults", struck.join(", ")]] : []),
    ["virtual time", duration(timeMs / 1000)],
    ["time", `${duration(seconds.run)} to run`],
    ["seed", String(seed)],
  ];
  return `${actor} on ${plural(nodes, "node")} ${endingText(result)}\n\n${table(rows)}`;
}
