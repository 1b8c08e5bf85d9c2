import type { Command } from "commander";
import { count } from "../report/wording.js";
import type { Exploration, ExploreOptions } from "../study/verify/interleavings/options.js";
import { BOUND_FLAGS, verdictText } from "./actor-verdict.js";
import { number } from "./arguments.js";
import { type Flags, readFlags } from "./flags.js";
import { interruption } from "./interruption.js";
import { conclude } from "./output.js";
import { PROBLEM_FLAGS } from "./problem-options.js";
import { showProgress } from "./progress.js";
import { type OutputFlags, withReport } from "./report-file.js";

export const EXPLORE_FLAGS: Flags<
  Pick<ExploreOptions, "drops" | "duplicates" | "crashes" | "maxStates" | "stoppedClock">
> = {
  ...BOUND_FLAGS,
  maxStates: ["--max-states <N>", "give up past this many states, of about 40 bytes each (default: 50000000)", number],
  stoppedClock: ["--stopped-clock", "accept an actor that reads self.now, and show it 0"],
};

function explorationText(result: Exploration): string {
  const { states, endStates, graphs, witnessGraph, assignments, stoppedClock, holds } = result;
  const rows = [
    ["states", holds ? `${count(states)}, of which ${count(endStates)} at an end` : `${count(states)} searched`],
  ];
  if (graphs > 1)
    rows.push([
      "graphs",
      holds ? `all ${count(graphs)} of the file` : `number ${witnessGraph + 1} of ${count(graphs)}`,
    ]);
  if (holds && assignments > graphs) rows.push(["assignments", `${count(assignments)} of the constants, all checked`]);
  rows.push(["clock", `${stoppedClock ? "stopped at 0" : "none"}; a timer may fire at any moment`]);
  return verdictText(result, rows);
}

export async function verifyActor(actor: string, command: Command): Promise<void> {
  const flags = command.opts<OutputFlags>();
  const [{ explore }, progress] = await Promise.all([
    import("../study/verify/interleavings/explore.js"),
    showProgress("states"),
  ]);
  const options = {
    actor,
    graph: flags.graph,
    ...readFlags(command, PROBLEM_FLAGS),
    ...readFlags(command, EXPLORE_FLAGS),
    signal: interruption.signal(),
    onProgress: ({ states }: { states: number }): void => progress.update(states),
  };
  const result = await withReport(actor, flags, (trace) => explore({ ...options, trace }).finally(progress.stop));
  // States and messages need not fit JSON. The trace has them.
  const { kind, name, story = [] } = result.violation ?? {};
  const plain = { ...result, steps: story.length, violation: kind && { kind, name, story } };
  conclude(flags.json, plain, () => explorationText(result), result.holds);
}
