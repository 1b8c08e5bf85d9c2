import { ownModule } from "../../own-files.js";
import type { ClientEvent, ClientTypes } from "../../protocols/floor/client.js";
import { startActorRun } from "../../runtime/actors/threads/start.js";
import { portable } from "../../runtime/modules.js";
import type { ThreadConfig } from "./algorithm.js";
import type { Recorder } from "./recorder.js";
import { comesInRounds, roundsOf } from "./rounds.js";
import type { Trial } from "./trial.js";

const PROGRESS_MS = 100;

export async function onThreads(trial: Trial, recorder: Recorder): Promise<void> {
  const { graph, seed, params } = trial;
  const { workers, pool, signal, onProgress, algorithm = "acp", policy = "cursor" } = trial.options;
  const config: ThreadConfig = {
    ...trial.config,
    algorithm: String(portable(algorithm)),
    policy: String(portable(policy)),
  };
  const module = { builtIn: ownModule("./algorithm.js", import.meta.url).href };
  const run = await startActorRun<unknown, ClientTypes>(module, { graph, seed, params, config, workers, pool, signal });
  const progress = setInterval(() => onProgress?.(recorder.grants, trial.config.meter.grants), PROGRESS_MS);

  // Each thread's events come in order, but ahead of or behind the others'. Their tickets give the true order.
  const early = new Map<number, ClientEvent>();
  let nextTicket = 0;
  let origin: number | undefined;
  const done = new Promise<void>((resolve) => {
    run.on("event", (arrival: ClientEvent) => {
      if (arrival.ticket !== nextTicket) {
        early.set(arrival.ticket, arrival);
        return;
      }
      for (let event: ClientEvent | undefined = arrival; event; event = early.get(++nextTicket)) {
        early.delete(nextTicket);
        origin ??= event.clock;
        if (!recorder.done) recorder.record(event, Math.max(recorder.timeMs, event.clock - origin));
      }
      if (recorder.done) resolve();
    });
  });
  try {
    for (const round of roundsOf(trial)) {
      for (const [node, resource] of round) await run.send(node, resource);
      await (comesInRounds(trial) ? run.idle() : Promise.race([done, run.idle()]));
      if (recorder.checker.waiting > 0) return;
    }
  } finally {
    clearInterval(progress);
    await run.close();
  }
}
