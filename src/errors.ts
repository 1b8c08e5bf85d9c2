/** Every error code, with the exit status that the command line gives it: 2 for bad input, 1 for a failed run. */
export const exitStatuses = {
  /** An option or argument has a value that cannot be used. */
  USAGE: 2,
  /** A file is missing, unwritable, malformed or ambiguous. */
  BAD_FILE: 2,
  /** The graph is not of the kind that the job needs. */
  BAD_GRAPH: 2,
  /** A protocol, actor or policy is defined wrongly, or its module does not load. */
  BAD_DEFINITION: 2,
  /** Input is past a stated limit. */
  LIMIT: 2,
  /** A protocol threw, or left a field's domain. */
  PROTOCOL_FAULT: 2,
  /** A policy threw, or made a choice that the router refuses. */
  POLICY_FAULT: 2,
  /** Stored data belongs to another job, or to a later format version. */
  MISMATCH: 2,
  /** An optional package is needed and is not installed, or Coppice was bundled. */
  NOT_INSTALLED: 2,
  /** A server cannot be reached or refuses the credentials, or no worker answers. */
  UNREACHABLE: 2,
  /** A worker thread threw, exited or ran out of memory. */
  WORKER_FAILED: 1,
  /** An actor threw, or its mail outgrew the memory budget. */
  ACTOR_FAILED: 1,
  /** The actor that was asked has stopped, or its link was reset. */
  STOPPED: 1,
  /** No reply came in time. */
  TIMEOUT: 1,
  /** A checker saw an invariant broken. */
  VIOLATION: 1,
  /** A lock or floor ended before its holder released it. */
  LOCK_LOST: 1,
  /** A moderator or an admission hook refused a request. */
  DENIED: 1,
  /** The session, run or pool has ended. */
  CLOSED: 1,
} as const;

export type ErrorCode = keyof typeof exitStatuses;

export class CoppiceError extends Error {
  /** With `LOCK_LOST`: its one cause, as a word. */
  declare readonly reason?: string;

  constructor(
    readonly code: ErrorCode,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
    this.name = "CoppiceError";
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Why a system call failed. The rest of Node's message names the call and the path again. */
export function systemReason(error: unknown): string {
  return messageOf(error).split(",")[0];
}

/** `action` completes "cannot ...". */
export function fileError(action: string, cause: unknown): CoppiceError {
  return new CoppiceError("BAD_FILE", `cannot ${action}: ${systemReason(cause)}`, { cause });
}

/** Returns an option's value if it is an integer within bounds. */
export function checkInteger(name: string, value: unknown, min: number, max: number = Number.MAX_SAFE_INTEGER): number {
  if (typeof value === "number" && Number.isInteger(value) && value >= min && value <= max) return value;
  const range = max === Number.MAX_SAFE_INTEGER ? `of at least ${min}` : `from ${min} to ${max}`;
  const shown = typeof value === "string" || typeof value === "bigint" ? `the ${typeof value} ${value}` : String(value);
  throw new CoppiceError("USAGE", `${name} must be an integer ${range}, not ${shown}`);
}

/** An error's message, with the file and line of the user's code that it came from, if its stack shows one. */
export function locatedMessageOf(error: unknown, message: string = messageOf(error)): string {
  const own = new URL(".", import.meta.url).pathname;
  const frames =
    (error instanceof Error && error.stack?.match(/(?<=^ +at (?:.* \()?)(?:file:)?\/[^()\n]+:\d+(?=:\d+\)?$)/gm)) || [];
  const place = frames.find((frame) => !frame.includes(own));
  return message + (place ? ` (${place.replace(/^file:\/\//, "")})` : "");
}

export function usage(problem: string): never {
  throw new CoppiceError("USAGE", problem);
}

export function checkOneOf<Word extends string>(name: string, words: readonly Word[], given: Word): Word {
  return words.includes(given) ? given : usage(`${name} must be one of ${words.join(", ")}, not ${given}`);
}
