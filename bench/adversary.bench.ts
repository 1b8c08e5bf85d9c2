// The share of the true worst case that `worst` finds in 10 seconds, on the built-ins and examples.
// `--verify` works the true figures out again, which takes some minutes. Other arguments pick jobs by name.
import { join } from "node:path";
import { type DaemonName, verify, worst } from "coppice";
import { target } from "./support/compare.js";

type Job = readonly [protocol: string, graph: string, truth: number, policy?: DaemonName, measure?: "rounds"];

const BUDGET_SECONDS = 10;
/** Dijkstra's K-state ring takes 3n(n − 1)/2 − n − 1 steps. That is past what `verify` can check. */
const kState = (nodes: number): Job => ["token-ring", `ring:${nodes}`, (3 * nodes * (nodes - 1)) / 2 - nodes - 1];
const BY_FORMULA = [kState(20), kState(30)];

const GROUPS: Record<string, readonly Job[]> = {
  "Used in tuning": [
    ...BY_FORMULA,
    ["election", "path:8", 75],
    ["matching", "clique:8", 38],
    ["matching", "ring:16", 44],
    ["three-state.ts", "ring:10", 137],
    ["three-state.ts", "ring:14", 296],
    ["three-state.ts", "ring:16", 396],
    ["four-state.ts", "path:13", 133],
    ["three-state.ts", "ring:10", 25, "central", "rounds"],
    ["election", "path:6", 7, "central", "rounds"],
    ["matching", "ring:10", 5, "central", "rounds"],
  ],
  "Kept out of the tuning": [
    ["shortest-path", "ring:6", 40],
    ["bfs-tree", "ring:6", 37],
    ["bfs-election", "path:4", 35],
    ["independent-set.ts", "ring:25", 35],
    ["coloring.ts", "ring:16", 30],
    ["asynchronous-unison.ts", "ring:6", 53],
    ["synchronous-unison.ts", "path:6", 13],
    ["dfs-tree.ts", "ring:3", 9],
    ["k-clustering.ts", "path:4", 31],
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
