import type { ProblemOptions } from "../runtime/problem-options.js";
import { assignments, number } from "./arguments.js";
import type { Flag, Flags } from "./flags.js";

export const PROTOCOL_HELP =
  "election, token-ring, herman, shortest-path, matching, id-election, bfs-tree, bfs-election; the actors acp, raymond, raymond-piggybacked, central; or a module's path";
export const GRAPH_HELP = "a file, or a generator such as random:N, path:N, star:N, kary:N,K or ring:N";

/** What every command on a protocol takes. Each adds its own `--graph`, as their needs differ. */
export const PROBLEM_FLAGS: Flags<Omit<ProblemOptions, "graph">> = {
  format: ["--format <name>", "the graph file's format, if its name and content do not tell"],
  spanningTree: ["--spanning-tree", "use a spanning tree of a connected graph"],
  params: ["--param <NAME=VALUE>", "set a parameter of the protocol; may be repeated", assignments],
  constants: ["--constant <NAME=ATTRIBUTE>", "read a constant from an attribute of another name", assignments],
  seed: ["--seed <N>", "fix the graph, the start and every draw", number],
};

export const WORKERS_FLAG: Flag = ["--workers <N>", "the number of threads (default: one for each core)", number];
