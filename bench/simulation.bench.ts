import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { type Graph, loadGraph, run, type SimulationOptions, simulateActors } from "coppice";
import { bareAveraging, barePhold } from "./simulation/bare-loops.js";
import { type Contender, compare, type Sample, target } from "./support/compare.js";

const root = join(import.meta.dirname, "../..");
const METHOD = { unit: "events", repeats: 5, warmups: 2 };

interface Job {
  readonly name: string;
  readonly graph: string;
  readonly delay: string;
  readonly until: number;
  readonly bare: (graph: Graph, until: number) => Sample;
  /** Over the bare loop, on one worker and on two. Without the second, two must be no slower than one. */
  readonly targets: readonly [number, number?];
}

const averaging = { name: "averaging", delay: "uniform:1,10", bare: bareAveraging };
const phold = {
  name: "phold",
  delay: "exponential:1,1",
  bare: ({ nodes }: Graph, until: number): Sample => barePhold(nodes, until),
};
const JOBS: Job[] = [
  { ...averaging, graph: "regular:100000,20", until: 12_000, targets: [0.8, 1.3] },
  { ...phold, graph: "empty:262144", until: 40, targets: [2, 3] },
  { ...phold, graph: "empty:1024", until: 8000, targets: [0.8] },
];

function simulation(options: SimulationOptions): Contender {
  return async (): Promise<Sample> => {
    const { events, seconds } = await simulateActors({ ...options, seed: 1 });
    return { work: events, seconds: seconds.run };
  };
}

for (const { name, graph: source, delay, until, bare, targets } of JOBS) {
  const graph = await loadGraph(source, { seed: 1 });
  const options = { actor: join(root, `examples/${name}.ts`), graph, delay, until };
  const figures = await compare(
    `${name} on ${source}`,
    {
      "bare heap loop": (): Sample => bare(graph, until),
      "one worker": simulation({ ...options, workers: 1 }),
      "two workers": simulation({ ...options, workers: 2 }),
      "one worker, reliable links": simulation({
        ...options,
        actor: join(root, `bench/simulation/reliable-${name}.js`),
        workers: 1,
      }),
    },
    METHOD,
  );
  const [loop, one, two, reliable] = Object.values(figures).map(({ rate }) => rate);
  target("one worker over the loop", one / loop, "at least", targets[0]);
  if (targets[1]) target("two workers over the loop", two / loop, "at least", targets[1]);
  else target("two workers over one", two / one, "at least", 1);
  target("time on reliable links over datagram links", one / reliable, "at most", 1.5);
}

const election = {
  protocol: "election",
  graph: await loadGraph("random:100000", { seed: 1 }),
  network: { delay: "uniform:1,10" },
  seed: 1,
};
const electing =
  (workers: number): Contender =>
  async (): Promise<Sample> => {
    const { seconds, network } = await run({ ...election, workers });
    return { seconds: seconds.run, work: network?.messages };
  };
const elections = await compare(
  "The election over a network, on random:100000",
  { "one worker": electing(1), "two workers": electing(2) },
  { ...METHOD, unit: "messages" },
);
target("seconds, which were 6.6 in release 0.1.0", elections["two workers"].seconds, "at most", 6.6 / 4);

/** The peak memory of a process that does nothing but this run. */
function peakMb(actor: string, options: object): number {
  const given = JSON.stringify({ actor: join(root, actor), delay: averaging.delay, seed: 1, ...options });
  const script = `await (await import("coppice")).simulateActors(${given}); console.log(process.resourceUsage().maxRSS);`;
  return (
    Number(execFileSync(process.execPath, ["--input-type=module", "-e", script], { cwd: root, encoding: "utf8" })) /
    1024
  );
}

console.log("\nPeak memory of averaging");
target(
  "MB for a million actors",
  peakMb("examples/averaging.ts", { graph: "regular:1000000,20", until: 3000 }),
  "under",
  1000,
);
for (const [links, actor] of Object.entries({
  datagram: "examples/averaging.ts",
  reliable: "bench/simulation/reliable-averaging.js",
})) {
  const quiet = { graph: "regular:100000,20", until: 10_000 };
  target(
    `churn over a quiet run, on ${links} links`,
    peakMb(actor, { ...quiet, churn: 0.1 }) / peakMb(actor, quiet),
    "at most",
    2,
  );
}
