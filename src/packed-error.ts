import { inspect } from "node:util";
import { deserialize, serialize } from "node:v8";
import { CoppiceError, type ErrorCode } from "./errors.js";

/** An error as plain data, with its own fields: structured cloning alone would lose those, and its class. */
export interface PackedError {
  readonly name: string;
  readonly message: string;
  readonly stack?: string;
  readonly code?: unknown;
  /** Packed likewise, if it is an error. */
  readonly cause?: unknown;
  readonly [field: string]: unknown;
}

const MAX_DEPTH = 8;
const builtInErrors: readonly ErrorConstructor[] = [TypeError, RangeError, SyntaxError, ReferenceError];

/** A field as plain data. Undefined for one of which nothing can be copied, such as a socket or a URL. */
function plainOf(value: unknown): unknown {
  try {
    const copy = deserialize(serialize(value));
    const isHusk =
      copy?.constructor === Object && Object.keys(copy).length === 0 && Object(value).constructor !== Object;
    return isHusk ? undefined : copy;
  } catch {
    return undefined;
  }
}

function isPacked(value: unknown): value is PackedError {
  const { name, message } = Object(value);
  return typeof name === "string" && typeof message === "string";
}

export function packError(thrown: unknown, withStack: boolean = true, depth: number = 0): PackedError {
  if (!isPacked(thrown)) return { name: "Error", message: typeof thrown === "string" ? thrown : inspect(thrown) };
  const { name, message, stack, code, cause, errors } = thrown;
  const pack = (part: unknown): unknown => (part instanceof Error ? packError(part, withStack, depth + 1) : part);
  const nested =
    depth < MAX_DEPTH
      ? { cause: pack(cause), errors: Array.isArray(errors) ? errors.map(pack) : errors }
      : { cause: undefined, errors: undefined };
  const fields = Object.entries({ ...thrown, code, ...nested, stack: withStack ? stack : undefined });
  const copies = fields.map(([key, value]) => [key, plainOf(value)]);
  return { ...Object.fromEntries(copies.filter(([, copy]) => copy !== undefined)), name, message };
}

export function unpackError({ name, message, stack, cause, ...fields }: PackedError): Error {
  const unpack = (part: unknown): unknown => (isPacked(part) && "stack" in part ? unpackError(part) : part);
  const options = cause === undefined ? undefined : { cause: unpack(cause) };
  const error =
    name === "CoppiceError"
      ? new CoppiceError(fields.code as ErrorCode, message, options)
      : new (builtInErrors.find((kind) => kind.name === name) ?? Error)(message, options);
  const errors = Array.isArray(fields.errors) && { errors: fields.errors.map(unpack) };
  return Object.assign(error, fields, errors, { name, stack: stack ?? error.stack });
}
