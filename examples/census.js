// One actor definition on both hosts: a lossy simulated network, then worker threads.
import { createNetwork, startActors } from "coppice";

const census = new URL("./census-actor.ts", import.meta.url);

const network = await createNetwork(census, {
  graph: "grid:20,20",
  seed: 1,
  delay: "uniform:1,10",
  faults: { loss: 0.1 },
  onEvent: ({ nodes }, _, time) => console.log(`simulated: ${nodes} nodes, counted in ${Math.round(time)} ms`),
});
network.input(0, "count");
network.run();
console.log(`${network.traffic.messages} messages, and ${network.traffic.resends} resends`);

const run = await startActors(census, { graph: "kary:100000,3", workers: 2 });
run.on("event", ({ nodes }) => console.log(`on threads: ${nodes} nodes`));
await run.send(0, "count");
console.log(`${(await run.idle()).messages} messages`);
await run.close();
