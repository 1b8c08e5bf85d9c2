// The share of the true worst case that `worst` finds in 10 seconds, on the built-ins and examples.
// `--verify` works the true figures out again, which takes about half an hour. Other arguments pick jobs by name.
import { join } from "node:path";
import { type DaemonName, verify, worst } from "coppice";
import { target } from "./support/compare.js";

type Job = readonly [protocol: string, graph: string, truth: number, policy?: DaemonName, measure?: "rounds"];

const BUDGET_SECONDS = 10;
/** Dijkstra's K-state ring takes 3n(n − 1)/2 − n − 1 steps. That is past what `verify` can check. */
const kState = (nodes: number): Job => ["token-ring", `ring:${nodes}`, (3 * nodes * (nodes - 1)) / 2 - nodes - 1];
const BY_FORMULA = [kState(20), kState(30)];

/** Under the protocol's own daemon, each graph is the largest of its family that `verify` accepts. */
const GROUPS: Record<string, readonly Job[]> = {
  "Used in tuning": [
    ...BY_FORMULA,
    ["token-ring", "ring:9", 98],
    ["election", "path:9", 101],
    ["id-election", "path:5", 32],
    ["matching", "clique:9", 47],
    ["matching", "ring:19", 53],
    ["three-state.ts", "ring:19", 575],
    ["four-state.ts", "path:15", 183],
    ["three-state.ts", "ring:10", 25, "central", "rounds"],
    ["election", "path:6", 7, "central", "rounds"],
    ["matching", "ring:10", 5, "central", "rounds"],
  ],
  "Kept out of the tuning": [
    ["shortest-path", "ring:7", 62],
    ["bfs-tree", "ring:7", 59],
    ["bfs-election", "ring:4", 44],
    ["independent-set.ts", "ring:30", 43],
    ["coloring.ts", "ring:19", 35],
    ["asynchronous-unison.ts", "ring:7", 86],
    ["synchronous-unison.ts", "path:8", 19],
    ["dfs-tree.ts", "ring:4", 20],
    ["k-clustering.ts", "path:5", 54],
    ["three-state.ts", "ring:10", 137, "distributed"],
    ["three-state.ts", "ring:12", 19, "synchronous"],
    ["token-ring", "ring:7", 55, "distributed"],
    ["election", "path:6", 8, "maximal"],
  ],
};

const names = process.argv.slice(2).filter((word) => word !== "--verify");
for (const [title, jobs] of Object.entries(GROUPS)) {
  console.log(`\n${title}`);
  for (const job of jobs.filter(([name]) => names.length === 0 || names.includes(name))) {
    const [name, graph, listed, policy, measure] = job;
    const protocol = name.endsWith(".ts") ? join(import.meta.dirname, "../../examples", name) : name;
    const problem = { protocol, graph, policy, measure, seed: 1 };
    const checked = process.argv.includes("--verify") && !BY_FORMULA.includes(job) ? await verify(problem) : undefined;
    const truth = Number(checked ? (checked.worstRounds ?? checked.worstSteps) : listed);
    let found = 0;
    const enough = new AbortController();
    const onProgress = ({ length }: { length: number }): void => {
      found = length;
      if (found >= truth) enough.abort();
    };
    await worst({ ...problem, budget: BUDGET_SECONDS, onProgress, signal: enough.signal }).catch((error: unknown) => {
      if (!enough.signal.aborted) throw error;
    });
    const what = [name, graph, policy, `${found} of ${truth} ${measure ?? "steps"}`].filter(Boolean).join(", ");
    target(what, found / truth, "at least", 0.95);
  }
}
