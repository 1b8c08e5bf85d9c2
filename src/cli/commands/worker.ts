import type { Command } from "commander";
import { plural } from "../../report/wording.js";
import { runSweepWorker } from "../../study/sweep/nats/worker.js";
import { addFlags, type Flags, readFlags } from "../flags.js";
import { interruption } from "../interruption.js";
import { conclude, notify } from "../output.js";
import { WORKERS_FLAG } from "../problem-options.js";

const WORKER_FLAGS: Flags<{ nats: string | true; modules: string[]; workers: number }> = {
  nats: ["--nats [URL]", "the server, or several separated by commas (default: NATS_URL, or this machine)"],
  modules: ["--module <files...>", "protocols and policies that it may run besides the built-ins"],
  workers: WORKERS_FLAG,
};

export function define(command: Command): void {
  addFlags(command, WORKER_FLAGS)
    .addHelpText("after", "\nExample:\n  coppice worker --nats nats://127.0.0.1:4222 --module my-policy.ts")
    .action(act);
}

async function act({ json }: { json?: boolean }, command: Command): Promise<void> {
  const { nats, modules, workers } = readFlags(command, WORKER_FLAGS);
  const result = await runSweepWorker({
    nats: typeof nats === "string" ? nats : {},
    modules,
    workers,
    signal: interruption.signal(),
    onNotice: notify,
  });
  conclude(json, result, () => `Ran ${plural(result.trials, "trial")} for ${plural(result.sweeps, "sweep")}.`, true);
}
