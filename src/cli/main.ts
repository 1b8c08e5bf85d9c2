#!/usr/bin/env node
import "./head-start.js";
import { createRequire } from "node:module";
import { Command, CommanderError } from "commander";
import { CoppiceError, exitStatuses } from "../errors.js";
import { commands } from "./commands.js";
import { interruption } from "./interruption.js";
import { printable } from "./output.js";

const INTERRUPTED = 130;

/** An error may quote a mistyped argument, and a URL in that may hold a password. */
function errorText(text: string): string {
  return printable(text).replace(/(?<=:\/\/)[^\s[\]]*@/g, "***@");
}

async function main(): Promise<void> {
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
  await program.parseAsync();
}

function exitStatus(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : exitStatuses.USAGE;
  if (interruption.happened) {
    console.error("coppice: interrupted");
    return INTERRUPTED;
  }
  if (!(error instanceof CoppiceError)) throw error;
  console.error(`coppice: ${errorText(error.message)}`);
  return exitStatuses[error.code];
}

// A reader such as `head` may leave before the output ends.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
});

main().catch((error: unknown) => {
  process.exitCode = exitStatus(error);
});
