import { type Command, Option } from "commander";
import { CoppiceError } from "../errors.js";

/** `[usage, help, parse]`, as in `["--max-moves <N>", "stop after this many moves", number]`. */
export type Flag = readonly [usage: string, help: string, parse?: (text: string, earlier: never) => unknown];

/** The one declaration of some options: for each name that the library takes, the flag that gives it. */
export type Flags<Options> = { readonly [Name in keyof Options]-?: Flag };

const MISFITS = { actor: ["rule protocols", "a message actor"], rules: ["message actors", "a rule protocol"] };

/** Declares the flags; with a heading, as a group of their own in the help. */
export function addFlags(command: Command, flags: Readonly<Record<string, Flag>>, heading?: string): Command {
  for (const [usage, help, parse] of Object.values(flags)) {
    const option = new Option(usage, help);
    if (parse) option.argParser(parse as (text: string, earlier: unknown) => unknown);
    command.addOption(heading ? option.helpGroup(heading) : option);
  }
  return command;
}

/** The flags that were given, under the library's names. */
export function readFlags<Options>(command: Command, flags: Flags<Options>): Partial<Options> {
  const values = Object.entries<Flag>(flags).map(([name, [usage]]) => [
    name,
    command.getOptionValue(new Option(usage).attributeName()),
  ]);
  return Object.fromEntries(values.filter(([, value]) => value !== undefined));
}

/** Refuses any of these flags, which are for the other kind of protocol. */
export function refuseFlags(
  command: Command,
  flags: Readonly<Record<string, Flag>>,
  protocol: string,
  is: keyof typeof MISFITS,
): void {
  const [name] = Object.keys(readFlags<Record<string, unknown>>(command, flags));
  const [meant, found] = MISFITS[is];
  if (name)
    throw new CoppiceError("USAGE", `${flags[name][0].split(" ")[0]} is for ${meant}, and ${protocol} is ${found}`);
}
