import { inspect } from "node:util";
import { CoppiceError, type ErrorCode } from "../../errors.js";

/** An error as plain data: structured cloning alone would lose its class, code and own fields. */
export interface PackedError {
  readonly name: string;
  readonly message: string;
  readonly stack?: string;
  readonly fields: Readonly<Record<string, string | number | boolean>>;
  readonly cause?: PackedError;
}

export type Outcome = { readonly value: unknown } | { readonly error: PackedError };

const MAX_CAUSES = 8;
const builtInErrors: readonly ErrorConstructor[] = [TypeError, RangeError, SyntaxError, ReferenceError];

export function packError(thrown: unknown, depth: number = 0): PackedError {
  if (!(thrown instanceof Error))
    return { name: "Error", message: typeof thrown === "string" ? thrown : inspect(thrown), fields: {} };
  const plain = Object.entries(thrown).filter(([, value]) => ["string", "number", "boolean"].includes(typeof value));
  const cause = thrown.cause === undefined || depth === MAX_CAUSES ? undefined : packError(thrown.cause, depth + 1);
  return { name: thrown.name, message: thrown.message, stack: thrown.stack, fields: Object.fromEntries(plain), cause };
}

export function unpackError({ name, message, stack, fields, cause }: PackedError): Error {
  const options = cause && { cause: unpackError(cause) };
  const error =
    name === "CoppiceError"
      ? new CoppiceError(fields.code as ErrorCode, message, options)
      : new (builtInErrors.find((kind) => kind.name === name) ?? Error)(message, options);
  return Object.assign(error, fields, { name, stack: stack ?? error.stack });
}
