import { actorEndingText, count, faultsText, plural } from "../report/wording.js";
import type { SimulationResult } from "../runtime/simulation/options.js";
import { duration, table } from "./output.js";
import { outputRows } from "./run-text.js";

export function simulationText(result: SimulationResult): string {
  const { actor, nodes, links, events, messages, timeMs, faults, samples, workers, serial, seconds, seed } = result;
  const [first, last] = [samples.at(0)?.values ?? {}, samples.at(-1)?.values ?? {}];
  const short = (value: number): number => Number(value.toPrecision(4));
  const rows = [
    ...outputRows(result.outputs),
    ...Object.keys(last).map((name) => [
      name,
      `from ${short(first[name])} to ${short(last[name])}, in ${plural(samples.length, "sample")}`,
    ]),
    ["events", count(events)],
    ["messages", `${count(messages)}, on ${links} links`],
    ["faults", faultsText(faults)],
    ["virtual time", duration(timeMs / 1000)],
    ["time", `${duration(seconds.run)} to run, on ${plural(workers, "worker")}${serial ? `, since ${serial}` : ""}`],
    ["seed", String(seed)],
  ];
  return `${actor} on ${plural(nodes, "node")} ${actorEndingText({ stopped: result.stopped, broken: result.violation })}\n\n${table(rows)}`;
}
