import { fork } from "node:child_process";
import { once } from "node:events";
import { setImmediate } from "node:timers/promises";
import { connect } from "@nats-io/transport-node";
import { startActors } from "coppice";
import { readingOf } from "./cluster/stream.js";
import { compare, type Sample, target } from "./support/compare.js";

const MESSAGES = 500_000;
/** Plain publishing lets its socket write this often, so that its receiver works meanwhile. */
const BURST = 1000;

const { startNats } = await import(new URL("../../test/support/nats.js", import.meta.url).href);
const { url: nats } = await startNats();
const receiver = fork(new URL("./cluster/receiver.js", import.meta.url), [nats]);
await once(receiver, "message");
const run = await startActors(new URL("./cluster/stream.js", import.meta.url), {
  graph: "path:2",
  cluster: { nats, name: "bench", index: 0, count: 2, place: (node) => node },
});
const connection = await connect({ servers: nats });

function checked(sum: unknown): Sample {
  if (sum !== (MESSAGES * (MESSAGES - 1)) / 16) throw new Error("some readings did not arrive");
  return { work: MESSAGES };
}

async function actors(): Promise<Sample> {
  const sum = new Promise((resolve) => run.once("event", resolve));
  await run.send(0, MESSAGES);
  return checked(await sum);
}

async function plain(): Promise<Sample> {
  const sum = new Promise((resolve) => {
    connection.subscribe("sum", { max: 1, callback: (_, message): void => resolve(message.json()) });
  });
  for (let number = 0; number < MESSAGES; number++) {
    connection.publish("readings", JSON.stringify(readingOf(number, MESSAGES)));
    if (number % BURST === 0) await setImmediate();
  }
  return checked(await sum);
}

const figures = await compare(
  "Objects of four fields from one process to another, over NATS",
  { actors, "plain NATS with JSON": plain },
  { unit: "messages", repeats: 5, warmups: 1 },
);
target("actors over plain NATS", figures.actors.rate / figures["plain NATS with JSON"].rate, "at least", 2);
await Promise.all([run.close(), connection.close()]);
receiver.disconnect();
