import type { Command } from "commander";
import { replay } from "../../study/replay.js";
import { interruption } from "../interruption.js";
import { conclude } from "../output.js";
import { showProgress } from "../progress.js";
import { replayText } from "../replay-text.js";

interface Flags {
  readonly protocol?: string;
  readonly report?: string;
  readonly json?: boolean;
}

export function define(command: Command): void {
  command
    .argument("<trace>", "a file written by --trace")
    .option("--protocol <module>", "the module of the protocol or actor, if it is not built in")
    .option("--report <file>", "write an HTML page that plays the trace")
    .addHelpText(
      "after",
      "\nExample:\n  coppice run election --graph random:1000 --workers 2 --trace run.ndjson\n  coppice replay run.ndjson",
    )
    .action(act);
}

async function act(trace: string, { protocol, report, json }: Flags): Promise<void> {
  const progress = await showProgress("steps");
  const options = { protocol, signal: interruption.signal(), onProgress: progress.update };
  const replaying =
    report === undefined
      ? replay(trace, options)
      : (await import("../../report/run/write.js")).writeRunReport(trace, report, options);
  const result = await replaying.finally(progress.stop);
  const { outputs, ...rest } = { outputs: {}, ...result };
  conclude(json, { ...outputs, ...rest }, () => replayText(result), result.valid);
}
