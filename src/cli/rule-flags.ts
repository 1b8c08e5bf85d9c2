import type { RunOptions } from "../runtime/rules/options.js";
import { number } from "./arguments.js";
import type { Flags } from "./flags.js";

export const DAEMONS = "fifo, lifo, random, round-robin, greedy, independent, maximal, distributed, synchronous";

export const RULE_FLAGS: Flags<Pick<RunOptions, "init" | "partition" | "maxMoves" | "allowAdjacent">> = {
  init: [
    "--init <start>",
    "random, zero, a CSV file with a row for each node, or a module that computes it (default: random)",
  ],
  partition: ["--partition <name>", "subtrees, blocks, stripes, random, or a module's path (default: subtrees)"],
  maxMoves: ["--max-moves <N>", "stop rather than make more moves than this", number],
  allowAdjacent: ["--allow-adjacent", "let neighbours move together"],
};

/** What a run does beside converging. */
export const COURSE_FLAGS: Flags<Pick<RunOptions, "continueSteps" | "sampleMoves" | "corruptFraction" | "byzantine">> =
  {
    continueSteps: [
      "--continue <steps>",
      "go on past legitimacy, testing closure and the invariants after each step",
      number,
    ],
    sampleMoves: ["--sample-moves <N>", "sample the metrics every so many moves", number],
    corruptFraction: [
      "--corrupt-fraction <F>",
      "once converged, corrupt this fraction of the nodes and measure the recovery",
      number,
    ],
    byzantine: [
      "--byzantine <N>",
      "once converged, this many nodes take a random state after every --downtime",
      number,
    ],
  };
