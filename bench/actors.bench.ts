import { type ActorRun, startActors } from "coppice";
import { bestRate, compileErlang, runErlang } from "./actors/erlang.js";
import { type Contender, compare, type Sample, target } from "./support/compare.js";

const MESSAGES = 4_000_000;
const ERLANG_MESSAGES = 1_000_000;
const hasErlang = compileErlang("flood");

function roundsFor(messages: number, nodes: number): number {
  return Math.ceil(messages / (2 * (nodes - 1)));
}

async function timed(run: ActorRun, input: unknown): Promise<Sample> {
  const before = (await run.idle()).messages;
  const start = performance.now();
  await run.send(0, input);
  const { messages } = await run.idle();
  return { seconds: (performance.now() - start) / 1000, work: messages - before };
}

function erlang(nodes: number, schedulers: number): Contender {
  const rounds = roundsFor(ERLANG_MESSAGES, nodes);
  return (): Sample => ({ seconds: runErlang("flood", schedulers, [nodes, rounds])[0], work: 2 * nodes * rounds });
}

async function floodAndEcho(nodes: number): Promise<void> {
  const module = new URL("./actors/flood.js", import.meta.url);
  const start = (workers: number): Promise<ActorRun> =>
    startActors(module, { graph: `kary:${nodes},3`, workers, config: { nodes } });
  const [one, two] = [await start(1), await start(2)];
  const rounds = roundsFor(MESSAGES, nodes);
  const title = `Flood and echo over a ternary tree of ${nodes} actors`;
  const contenders = { "1 worker": () => timed(one, rounds), "2 workers": () => timed(two, rounds) };
  const ours = await compare(title, contenders, { unit: "messages", repeats: 11, warmups: 4 });
  await Promise.all([one.close(), two.close()]);
  if (nodes >= 100_000) target("2 workers over 1", ours["2 workers"].rate / ours["1 worker"].rate, "at least", 1.6);
  if (!hasErlang) return;
  const peers = { "1 scheduler": erlang(nodes, 1), "2 schedulers": erlang(nodes, 2) };
  const theirs = await compare("The same in Erlang", peers, { unit: "messages", repeats: 3, warmups: 0 });
  target("our best over Erlang's", bestRate(ours) / bestRate(theirs), "at least", 5);
}

async function acrossThreads(): Promise<void> {
  const run = await startActors(new URL("./actors/rally.js", import.meta.url), { graph: "path:2", workers: 2 });
  const rally =
    (balls: number, hits: number, objects: boolean): Contender =>
    () =>
      timed(run, { balls, hits, objects });
  const { numbers, objects } = await compare(
    "Two actors on two threads, one message in flight",
    { numbers: rally(1, 40_000, false), objects: rally(1, 40_000, true) },
    { unit: "messages" },
  );
  console.log(
    `  a round trip: ${(2e6 / numbers.rate).toFixed(2)} µs; with objects ${(2e6 / objects.rate).toFixed(2)} µs`,
  );
  await compare(
    "The same with 4,000 in flight",
    { numbers: rally(4000, 500, false), objects: rally(4000, 250, true) },
    { unit: "messages" },
  );
  await run.close();
}

await floodAndEcho(1000);
await floodAndEcho(100_000);
await acrossThreads();
