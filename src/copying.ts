// A structured clone turns an instance of most classes into a plain object, and one with private fields into {}.

import { types } from "node:util";
import { deserialize, serialize } from "node:v8";
import { usage } from "./errors.js";

type Check = (value: unknown) => string | undefined;

const PLAIN = "Send plain data, such as its fields or its text";
const COPIED_WITH_ERRORS = ["name", "message", "stack", "cause"];

/** Makes a function that names the first part of a value that `copy` would turn into something else. */
function checkerOf(copy: (value: object) => object): Check {
  const survivors = new WeakSet<object>([Object, Array]);

  function survives(value: object, kind: { name: string }): boolean {
    if (survivors.has(kind)) return true;
    // By name, since a test runner may give its code other built-in classes than Node's own.
    const { name } = Object.getPrototypeOf(copy(value)).constructor;
    return name === kind.name && Boolean(survivors.add(kind));
  }

  return (whole: unknown): string | undefined => {
    const met = new Set<object>();
    const meet = (part: unknown): unknown => typeof part === "object" && part !== null && met.add(part);
    meet(whole);
    for (const value of met) {
      const kind = Object.getPrototypeOf(value)?.constructor ?? Object;
      if (!survives(value, kind)) return `an instance of ${kind.name || "a class"}`;
      if (types.isMap(value)) for (const key of value.keys()) meet(key);
      if (Array.isArray(value) || types.isMap(value) || types.isSet(value)) value.forEach(meet);
      else if (types.isNativeError(value)) {
        const field = Object.keys(value).find((key) => !COPIED_WITH_ERRORS.includes(key));
        if (field) return `an error with the field ${field}`;
        meet(value.cause);
      } else if (!ArrayBuffer.isView(value)) Object.values(value).forEach(meet);
    }
    return undefined;
  };
}

const spoiltInBytes = checkerOf((value) => deserialize(serialize(value)));
const spoiltInPost = checkerOf(structuredClone);

/** A value as bytes for `deserialize`. It throws unless that would give the same back. */
export function faithfulBytes(value: unknown): Buffer {
  const bytes = serialize(value);
  const part = spoiltInBytes(value);
  if (part) throw new TypeError(`${part} cannot be copied to another thread or process as it is. ${PLAIN}`);
  return bytes;
}

/** The same for a run's config, which is posted so that its shared memory stays shared. */
export function checkConfigCopy(config: unknown): void {
  let problem: string | undefined;
  try {
    structuredClone(config);
    const part = spoiltInPost(config);
    problem = part && `${part} would not arrive as one. ${PLAIN}`;
  } catch (error) {
    problem = (error as Error).message;
  }
  if (problem) usage(`config is copied to each thread, but ${problem}`);
}
