// Code that is compiled for the shape of an actor's state, to make a large system kinder to the cache.
import { isolateText } from "../../../model/isolate.js";

const MAX_READ_FIELDS = 6;
const MAX_COPIED_FIELDS = 8;

/** What it returns only keeps its reads from being optimized away. */
export type StateReader = (states: readonly unknown[], slots: Int32Array, count: number) => number;
export type StateCopier = (state: unknown) => unknown;

const compiled = new Map<string, unknown>();

function compile<Code>(text: string): Code {
  if (!compiled.has(text)) compiled.set(text, isolateText(text));
  return compiled.get(text) as Code;
}

function fieldsOf(state: unknown): [access: string, value: unknown][] {
  const entries = (state as object | undefined)?.constructor === Object ? Object.entries(state as object) : [];
  return entries.map(([key, value]) => [`[${JSON.stringify(key)}]`, value]);
}

/** Brings states like this one into the cache, with the fractions, lists and objects that V8 keeps apart from them. */
export function readerFor(sample: unknown): StateReader {
  const reads = fieldsOf(sample).flatMap(([field, value]) => {
    if (typeof value === "number" && !Number.isInteger(value)) return `state${field} === 0.5`;
    return typeof value === "object" && value !== null ? `typeof state${field} === "function"` : [];
  });
  const loop = (tests: string[]): string => `for (let at = 0; at < count; at++) {
    const state = states[slots[at]];
    if (typeof state === "object" && state !== null && (${tests.join(" || ")})) sum++;
  }`;
  const fields = reads.length > 0 ? loop(reads.slice(0, MAX_READ_FIELDS)) : "";
  return compile(`(states, slots, count) => { let sum = 0; ${loop(["true"])} ${fields} return sum; }`);
}

/**
 * A small literal such as `{ value }` shares its hidden class with every other in the process, so V8 boxes each number
 * that is stored in it anew. This gives states of numbers alone a class of their own, and returns any other as it is.
 */
export function copierFor(sample: unknown): StateCopier {
  const fields = fieldsOf(sample).map(([field]) => field);
  if (fields.length === 0 || fields.length > MAX_COPIED_FIELDS || Object.hasOwn(sample as object, "__proto__")) {
    return (state: unknown): unknown => state;
  }
  return compile(`(() => {
    const keys = ${JSON.stringify(Object.keys(sample as object))};
    function State(state) { ${fields.map((field) => `this${field} = state${field};`).join(" ")} }
    State.prototype = Object.prototype;
    return (state) => {
      if (state?.constructor !== Object || !Object.isExtensible(state)) return state;
      let count = 0;
      for (const key in state) if (key !== keys[count++] || typeof state[key] !== "number") return state;
      return count === keys.length ? new State(state) : state;
    };
  })()`);
}
