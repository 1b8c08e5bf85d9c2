// The second process, for both contenders.
import { connect } from "@nats-io/transport-node";
import { startActors } from "coppice";
import type { Reading } from "./stream.js";

const nats = process.argv[2];
await startActors(new URL("./stream.js", import.meta.url), {
  graph: "path:2",
  cluster: { nats, name: "bench", index: 1, count: 2, place: (node) => node },
});
const connection = await connect({ servers: nats });
let sum = 0;
connection.subscribe("readings", {
  callback(_, message): void {
    const { number, left, value } = message.json<Reading>();
    sum = (number === 0 ? 0 : sum) + value;
    if (left === 0) connection.publish("sum", String(sum));
  },
});
await connection.flush();
process.on("disconnect", () => process.exit());
process.send?.("ready");
