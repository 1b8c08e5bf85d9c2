import type { Command } from "commander";
import type { ProblemOptions } from "../runtime/rules/problem.js";
import { assignments, number } from "./arguments.js";

export interface ProblemFlags {
  readonly graph: string;
  readonly format?: string;
  readonly spanningTree?: boolean;
  readonly param?: Record<string, string>;
  readonly constant?: Record<string, string>;
  readonly seed?: number;
}

export const PROTOCOL_HELP = "election, token-ring, herman, shortest-path, matching, id-election, or a module's path";
export const GRAPH_HELP = "a file, or a generator such as random:N, path:N, star:N, kary:N,K or ring:N";

/** The options that every command on a rule protocol has. Each adds its own `--graph`, as their needs differ. */
export function addProblemOptions(command: Command): Command {
  return command
    .option("--format <name>", "the graph file's format, if its name and content do not tell")
    .option("--spanning-tree", "use a spanning tree of a connected graph")
    .option("--param <NAME=VALUE>", "set a parameter of the protocol; may be repeated", assignments)
    .option("--constant <NAME=ATTRIBUTE>", "read a constant from an attribute of another name", assignments)
    .option("--seed <N>", "fix the graph, the start and every draw", number);
}

export function problemOptions({ graph, format, spanningTree, param, constant, seed }: ProblemFlags): ProblemOptions {
  return { graph, format, spanningTree, params: param, constants: constant, seed };
}
