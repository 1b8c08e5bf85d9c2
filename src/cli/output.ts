/** Names come from users' files, and a control character in one must not drive the terminal. */
export function printable(text: string): string {
  return text.replace(/(?!\n)\p{Cc}/gu, (character) => `\\x${character.charCodeAt(0).toString(16).padStart(2, "0")}`);
}

export function duration(seconds: number): string {
  return seconds < 1 ? `${Number((seconds * 1000).toPrecision(3))} ms` : `${Number(seconds.toPrecision(3))} s`;
}

/** Lines up rows in columns. */
export function table(rows: readonly (readonly string[])[]): string {
  const widths: number[] = [];
  for (const row of rows) for (const [at, cell] of row.entries()) widths[at] = Math.max(widths[at] ?? 0, cell.length);
  return rows.map((row) => row.reduce((line, cell, at) => line + cell.padEnd(widths[at] + 2), "").trimEnd()).join("\n");
}

/** Prints a command's result, as JSON or for a reader, and sets the exit status by whether its property holds. */
export function conclude(json: boolean | undefined, result: object, summary: () => string, holds: boolean): void {
  process.stdout.write(`${json ? JSON.stringify(result) : printable(summary())}\n`);
  process.exitCode = holds ? 0 : 1;
}

/** Says something on standard error, apart from the result. */
export function notify(message: string): void {
  console.error(`coppice: ${printable(message)}`);
}
