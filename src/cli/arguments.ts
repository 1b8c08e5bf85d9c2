import { InvalidArgumentError } from "commander";

/** Parses a number. The library checks its range. */
export function number(text: string): number {
  const value = text.trim() === "" ? Number.NaN : Number(text.replaceAll("_", ""));
  if (Number.isNaN(value)) throw new InvalidArgumentError("It is not a number.");
  return value;
}

/** Gathers repeated `NAME=VALUE` options. */
export function assignments(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const equals = text.indexOf("=");
  if (equals < 1) throw new InvalidArgumentError("Write it as NAME=VALUE.");
  return { ...earlier, [text.slice(0, equals)]: text.slice(equals + 1) };
}
