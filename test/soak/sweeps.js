// Kills the sweep, its workers and the servers of a cluster at random, and then demands the files of a calm local run.
import { setTimeout as sleep } from "node:timers/promises";
import * as assert from "uvu/assert";
import { Random } from "#internal/random";
import { startCluster } from "../support/nats.js";
import { contentsOf, newFolder, rowCount, smallSweep, start, until } from "../sweep/support.js";

export default async function soak(kills = 30) {
  const random = new Random(Number(process.env.SEED ?? 0), "kills");
  const [cluster, out, trials] = [await startCluster(), newFolder(), 400 * kills];
  const nats = ["--nats", cluster.urls.join(",")];
  const grid = `--graph path:200 random:100 --policy fifo random --seed 1 --no-report --trials ${trials}`.split(" ");
  const startSweep = () => start(["sweep", "election", ...grid, "--out", out, ...nats]);
  const startWorker = () => start(["worker", "--workers", 1, ...nats]);
  const workers = [startWorker(), startWorker()];
  const killed = { sweep: 0, worker: 0, server: 0 };
  let sweep = startSweep();

  for (let kill = 0; kill < kills && rowCount(out) < 4 * trials; kill++) {
    const before = rowCount(out);
    const early = await Promise.race([sweep.exit, until(() => rowCount(out) > before)]);
    assert.ok(!early, sweep.output);
    await sleep(random.below(100));
    const victim = Object.keys(killed)[random.below(3)];
    killed[victim]++;
    if (victim === "server") await cluster.servers[random.below(3)].restart();
    else if (victim === "worker") {
      await workers.shift().kill();
      workers.push(startWorker());
    } else {
      await sweep.kill();
      sweep = startSweep();
    }
  }
  assert.is(await sweep.exit, 0, sweep.output);
  await Promise.all(workers.map((worker) => worker.kill()));
  const calm = await smallSweep({ graphs: ["path:200", "random:100"], policies: ["fifo", "random"], trials });
  assert.equal(contentsOf(out), contentsOf(calm.out));
  console.log(`${4 * trials} rows, none missing or doubled, after these kills:`, killed);
  await cluster.stop();
}
