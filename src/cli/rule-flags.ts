import type { RunOptions } from "../runtime/rules/options.js";
import { number } from "./arguments.js";
import type { Flags } from "./flags.js";

export const DAEMONS = "fifo, lifo, random, round-robin, greedy, independent, maximal, distributed, synchronous";

export const RULE_FLAGS: Flags<Pick<RunOptions, "init" | "partition" | "maxMoves" | "allowAdjacent">> = {
  init: ["--init <start>", "random, zero, or a CSV file with a row for each node (default: random)"],
  partition: ["--partition <name>", "subtrees, blocks, stripes, random, or a module's path (default: subtrees)"],
  maxMoves: ["--max-moves <N>", "stop rather than make more moves than this", number],
  allowAdjacent: ["--allow-adjacent", "let neighbours move together"],
};
