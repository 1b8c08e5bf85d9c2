// Status 1 means a verdict, so whatever keeps a command from reaching one must end in another way.
import { inspect } from "node:util";
import { CoppiceError, exitStatuses } from "../errors.js";
import { INTERRUPTED, interruption } from "./interruption.js";
import { printable } from "./output.js";

/** As in sysexits.h. */
const INTERNAL_ERROR = 70;
const FULL_HEAP = /heap out of memory/;
const NO_ROOM = /allocation failed|(?:Map|Set) maximum size exceeded|Cannot allocate memory|\bENOMEM\b/i;

/** An error may quote a mistyped argument, and a URL in that may hold a password. */
export function errorText(text: string): string {
  return printable(text).replace(/(?<=:\/\/)[^\s[\]]*@/g, "***@");
}

function explain(error: unknown): [status: number, message: string] {
  if (interruption.happened) return [INTERRUPTED, "interrupted"];
  const { message = "", code = "" } = Object(error) as NodeJS.ErrnoException;
  if (FULL_HEAP.test(message)) {
    const advice = "Make the job smaller, or raise the limit with NODE_OPTIONS=--max-old-space-size=MEGABYTES";
    return [exitStatuses.LIMIT, `out of memory: the JavaScript heap is full. ${advice}`];
  }
  if (NO_ROOM.test(message) || code === "ERR_MEMORY_ALLOCATION_FAILED")
    return [exitStatuses.LIMIT, `out of memory: ${message}. Make the job smaller, or allow it more memory`];
  if (error instanceof CoppiceError) return [exitStatuses[error.code], message];
  return [INTERNAL_ERROR, `unexpected error: ${inspect(error)}`];
}

export function fail(error: unknown): void {
  const [status, message] = explain(error);
  console.error(`coppice: ${errorText(message)}`);
  process.exitCode = status;
}
