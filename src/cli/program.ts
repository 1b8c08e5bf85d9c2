import { createRequire } from "node:module";
import { Command, CommanderError } from "commander";
import { exitStatuses } from "../errors.js";
import { commands } from "./commands.js";
import { errorText } from "./failure.js";

export async function runProgram(): Promise<void> {
  const program = new Command("coppice")
    .description("An actor runtime for coordination on trees.")
    .version(createRequire(import.meta.url)("../../package.json").version)
    .addHelpText("after", "\nExample:\n  coppice run election --graph random:1000000")
    .showHelpAfterError("(add --help for usage)")
    .configureOutput({ outputError: (text, write) => write(errorText(text)) })
    .exitOverride();
  // Only the command in use is loaded, so that each starts as fast as its own imports allow.
  const asked = process.argv[2] === "help" ? process.argv[3] : process.argv[2];
  for (const [name, { summary, load }] of Object.entries(commands)) {
    const command = program.command(name).description(summary);
    if (name === asked) (await load()).define(command.option("--json", "print one JSON object"));
  }
  await program.parseAsync().catch((error: unknown) => {
    if (!(error instanceof CommanderError)) throw error;
    process.exitCode = error.exitCode === 0 ? 0 : exitStatuses.USAGE;
  });
}
