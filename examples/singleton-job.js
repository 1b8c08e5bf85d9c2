// A job that runs in one process at a time. Start a server and several copies, then stop or kill the one that leads.
//   nats-server -js
//   node examples/singleton-job.js [nats://127.0.0.1:4222]
import { setInterval } from "node:timers/promises";
import { joinSession } from "coppice";

const nats = process.argv[2] ?? "nats://127.0.0.1:4222";
const member = await joinSession({ nats, name: "jobs", label: `process ${process.pid}` });
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => member.close());
member.watchLeader("billing", (leader) => console.log(`leader: ${leader?.label ?? "nobody"}`));

async function bill({ fence, signal }) {
  // A real job gives the fence to its database, which refuses any lower than the highest that it has seen.
  for await (const _ of setInterval(200, undefined, { signal })) console.log(`billing under fence ${fence}`);
}

while (!member.signal.aborted) {
  try {
    await member.lead("billing", bill);
  } catch (error) {
    if (error.code === "LOCK_LOST") console.log(`${error.message}; standing again`);
    else if (error.code !== "CLOSED") throw error;
  }
}
