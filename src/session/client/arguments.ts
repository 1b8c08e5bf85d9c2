// Arguments other than switches are converted as Web IDL converts them. They are refused with the errors that the Web Locks API names.
import { wrongSwitch } from "../../known-options.js";
import type { LockMode } from "../types.js";

export interface Parsed<Options> {
  readonly options: Options;
  readonly mode: LockMode;
  readonly ifAvailable: boolean;
  readonly signal: AbortSignal | undefined;
  readonly callback: (held: unknown) => unknown;
}

interface CommonOptions {
  readonly mode?: unknown;
  readonly ifAvailable?: unknown;
  readonly signal?: unknown;
}

const NO_OPTIONS = Object.freeze({});

export function notSupported(message: string): DOMException {
  return new DOMException(message, "NotSupportedError");
}

export function checkSignal(signal: unknown): AbortSignal | undefined {
  if (signal === undefined || signal instanceof AbortSignal) return signal;
  throw new TypeError("signal must be an AbortSignal");
}

/** Reads what follows the name in `request(name, callback)` or `request(name, options, callback)`. */
export function parseRequest<Options extends CommonOptions>(second: unknown, third: unknown): Parsed<Options> {
  const callback = third === undefined ? second : third;
  const options = ((third === undefined ? undefined : second) ?? NO_OPTIONS) as Options;
  if (typeof callback !== "function") throw new TypeError("the last argument must be a callback");
  if (typeof options !== "object") throw new TypeError("the options must be an object, and come before the callback");
  const mode = options.mode === undefined ? "exclusive" : `${options.mode}`;
  if (mode !== "exclusive" && mode !== "shared")
    throw new TypeError(`mode must be "exclusive" or "shared", not "${mode}"`);
  const problem = wrongSwitch(options);
  if (problem) throw new TypeError(problem);
  const signal = checkSignal(options.signal);
  const ifAvailable = Boolean(options.ifAvailable);
  if (signal && ifAvailable) throw notSupported("signal and ifAvailable cannot be used together");
  return { options, mode, ifAvailable, signal, callback: callback as Parsed<Options>["callback"] };
}
