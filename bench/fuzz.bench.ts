// Ranks the delivery policies by how soon they find the bugs that are planted in the examples. Counts follow from the
// seeds, so they are the same on every machine.
import { join } from "node:path";
import { fuzz } from "coppice";
import { loadActor } from "#internal/runtime/definitions";
import { compare } from "./support/compare.js";

const FINDS = 20;
const MOST_RUNS = 30_000;
const POLICIES = ["pct", "random", "time", "newest-first", undefined];
const BUGS = {
  "double-vote": { graph: "clique:4", duplicates: 2 },
  "lost-promise": { graph: "clique:3", crashes: 1 },
  "stale-accept": { graph: "clique:3" },
};

const pathOf = (example: string): string => join(import.meta.dirname, `../../examples/${example}.ts`);

console.log(`Mean runs to find a bug, over ${FINDS} finds or ${MOST_RUNS.toLocaleString("en")} runs`);
console.log(`| Example | Bug | ${POLICIES.map((policy) => policy ?? "default").join(" | ")} |`);
for (const example of ["paxos", "raft-election"]) {
  const actor = await loadActor(pathOf(example));
  for (const [bug, system] of Object.entries(BUGS)) {
    const means: string[] = [];
    for (const policy of POLICIES) {
      let [finds, spent] = [0, 0];
      while (finds < FINDS && spent < MOST_RUNS) {
        const { runs, violation } = await fuzz({
          actor,
          ...system,
          params: { bug },
          policy,
          seed: finds,
          runs: MOST_RUNS - spent,
        });
        spent += runs;
        if (violation?.kind === "always") finds++;
      }
      means.push(finds === 0 ? "never" : Number((spent / finds).toPrecision(2)).toLocaleString("en"));
    }
    console.log(`| ${example} | ${bug} | ${means.join(" | ")} |`);
  }
}

const sound = { actor: pathOf("paxos"), graph: "clique:5", drops: 2, duplicates: 2, crashes: 2, seed: 1, runs: 10_000 };
const on = (workers?: number) => async (): Promise<{ work: number }> => ({
  work: (await fuzz({ ...sound, workers })).runs,
});
await compare(
  "Paxos on five nodes",
  { "every core": on(), "one thread": on(1) },
  { unit: "runs", repeats: 3, warmups: 1 },
);
