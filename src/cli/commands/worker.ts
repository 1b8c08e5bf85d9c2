import type { Command } from "commander";
import { runSweepWorker } from "../../study/sweep/nats/worker.js";
import { number } from "../arguments.js";
import { interruption } from "../interruption.js";
import { conclude, printable } from "../output.js";
import { plural } from "../run-text.js";

interface Flags {
  readonly nats?: string | true;
  readonly module?: string[];
  readonly workers?: number;
  readonly json?: boolean;
}

export function define(command: Command): void {
  command
    .option("--nats [URL]", "the server, or several separated by commas (default: NATS_URL, or this machine)")
    .option("--module <files...>", "protocols and policies that it may run besides the built-ins")
    .option("--workers <N>", "the number of threads (default: one for each core)", number)
    .addHelpText("after", "\nExample:\n  coppice worker --nats nats://127.0.0.1:4222 --module my-policy.ts")
    .action(act);
}

async function act({ nats, module: modules, workers, json }: Flags): Promise<void> {
  const result = await runSweepWorker({
    nats: typeof nats === "string" ? nats : {},
    modules,
    workers,
    signal: interruption.signal(),
    onNotice: (message) => console.error(`coppice: ${printable(message)}`),
  });
  conclude(json, result, () => `Ran ${plural(result.trials, "trial")} for ${plural(result.sweeps, "sweep")}.`, true);
}
