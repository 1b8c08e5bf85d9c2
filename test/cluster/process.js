// One process of a cluster, which its parent drives.
import { startActors } from "coppice";

const [module, options] = JSON.parse(process.argv[2]);
const failed = ({ code, message }) => ({ error: { code, message } });
process.on("disconnect", () => process.exit());
try {
  const run = await startActors(module, options);
  run.on("event", (event) => process.send({ event }));
  process.on("message", async ({ number, method, args }) => {
    process.send({ number, ...(await run[method](...args).then((value) => ({ value }), failed)) });
  });
  process.send({ number: 0, value: run.cluster.incarnation });
} catch (error) {
  process.send({ number: 0, ...failed(error) });
}
