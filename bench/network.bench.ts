import { type ActorContext, createNetwork, defineActor, type Graph, loadGraph } from "coppice";
import { type Contender, compare, type Sample, target } from "./support/compare.js";

const ACTORS = 100_000;
const EVENTS = 1_000_000;

// Every actor starts one message, and passes each that it gets to its next neighbour in turn, after 1 to 10 ms.
const relay = defineActor({
  name: "relay",
  types: {} as { message: number },
  init: (): { seen: number } => ({ seen: 0 }),
  onStart: (_: unknown, self: ActorContext): void => self.send(self.neighbor(0), 0),
  onMessage(state: { seen: number }, hops: number, _: number, self: ActorContext): void {
    self.send(self.neighbor(++state.seen % self.degree), hops + 1);
  },
});

/** The same job with no actors, no FIFO links and no order among equal times. */
function bareHeap({ nodes, offsets, targets }: Graph): Contender {
  const times = new Float64Array(nodes);
  const receivers = new Int32Array(nodes);
  const seen = new Int32Array(nodes);
  const push = (length: number, time: number, receiver: number): void => {
    let at = length;
    for (let parent = (at - 1) >> 1; at > 0 && times[parent] > time; at = parent, parent = (at - 1) >> 1) {
      times[at] = times[parent];
      receivers[at] = receivers[parent];
    }
    times[at] = time;
    receivers[at] = receiver;
  };
  const dropFirst = (length: number): void => {
    const time = times[length];
    let at = 0;
    for (let child = 1; child < length; at = child, child = 2 * at + 1) {
      if (child + 1 < length && times[child + 1] < times[child]) child++;
      if (times[child] >= time) break;
      times[at] = times[child];
      receivers[at] = receivers[child];
    }
    times[at] = time;
    receivers[at] = receivers[length];
  };
  for (let node = 0; node < nodes; node++) push(node, 1 + 9 * Math.random(), targets[offsets[node]]);
  return (): Sample => {
    for (let event = 0; event < EVENTS; event++) {
      const now = times[0];
      const node = receivers[0];
      dropFirst(nodes - 1);
      const port = ++seen[node] % (offsets[node + 1] - offsets[node]);
      push(nodes - 1, now + 1 + 9 * Math.random(), targets[offsets[node] + port]);
    }
    return { work: EVENTS };
  };
}

async function virtualNetwork(graph: Graph, delay: number | string): Promise<Contender> {
  const network = await createNetwork(relay, { graph, delay, seed: 1 });
  return (): Sample => {
    network.run({ maxEvents: EVENTS });
    return { work: EVENTS };
  };
}

const graph = await loadGraph(`kary:${ACTORS},3`);
const figures = await compare(
  `Virtual time with ${ACTORS} actors and as many pending events`,
  {
    "bare binary heap": bareHeap(graph),
    "network, random delays": await virtualNetwork(graph, "uniform:1,10"),
    "network, constant delay": await virtualNetwork(graph, 1),
  },
  { unit: "events", repeats: 5, warmups: 1 },
);
target(
  "over the bare heap",
  figures["network, random delays"].rate / figures["bare binary heap"].rate,
  "at least",
  0.5,
);
