import type { Command } from "commander";

interface Entry {
  readonly summary: string;
  /** The module's `define` adds the command's arguments, options, example and action. */
  readonly load: () => Promise<{ define(command: Command): void }>;
}

/** Each command lives in the file of its name. */
function entry(name: string, summary: string): [string, Entry] {
  return [name, { summary, load: () => import(`./commands/${name}.js`) }];
}

export const commands: Readonly<Record<string, Entry>> = Object.fromEntries([
  entry("run", "Run a rule protocol or a message actor on a graph"),
  entry("replay", "Re-execute a trace and audit every step"),
  entry("verify", "Check a protocol over every start and every schedule"),
  entry("fuzz", "Try random schedules and faults on a message actor"),
  entry("worst", "Search for a protocol's longest execution"),
  entry("floor", "Measure floor control on a tree"),
  entry("sweep", "Run a grid of trials and rank the policies"),
  entry("scale", "Measure time to converge against the number of workers"),
  entry("worker", "Take a sweep's trials from a NATS work queue"),
]);
