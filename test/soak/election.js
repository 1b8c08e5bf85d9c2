import { WorkerPool } from "coppice";
import { Random } from "#internal/random";
import { auditedRun } from "../rules/audited-run.js";
import { scratch } from "../support/cli.js";

/** Audits parallel elections over shapes, starts, partitions, policies and worker counts, up to a thread for each node. */
export default async function soak(runs = 10_000) {
  const pool = new WorkerPool({ keep: 13 });
  let [moves, waits] = [0, 0];
  for (let seed = 0; seed < runs; seed++) {
    const random = new Random(seed, "soak");
    const pick = (...choices) => choices[random.below(choices.length)];
    const nodes = 3 + random.below(pick(10, 60, 300));
    const options = {
      graph: pick(
        `random:${nodes}`,
        `random:${nodes}`,
        `path:${Math.min(nodes, 60)}`,
        `star:${nodes}`,
        `kary:${nodes},3`,
      ),
      init: pick("random", "random", "zero"),
      workers: nodes <= 12 ? pick(2, nodes) : 2 + random.below(7),
      partition: pick("subtrees", "blocks", "stripes", "random"),
      policy: pick("fifo", "fifo", "round-robin", "random", "lifo", "greedy", "independent", "maximal"),
      seed,
    };
    const result = await auditedRun({ ...options, pool }, scratch("soak.ndjson")).catch((cause) => {
      const flags = Object.entries(options).map(([name, value]) => `--${name} ${value}`);
      throw new Error(`This failed: coppice run election ${flags.join(" ")} --trace run.ndjson`, { cause });
    });
    moves += result.moves;
    for (const worker of result.workers) waits += worker.permitWaits;
  }
  await pool.close();
  console.log(
    `election: ${runs} parallel runs converged and passed the audit, with ${moves} moves and ${waits} waits for permits`,
  );
}
