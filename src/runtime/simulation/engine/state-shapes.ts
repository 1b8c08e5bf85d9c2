// Code that is compiled for the shape of an actor's state, to make a large system kinder to the cache.
import { isolateText } from "../../../model/isolate.js";
import type { Rows } from "./slot-rows.js";

const MAX_READ_FIELDS = 6;
const MAX_FLAT_FIELDS = 8;

/** What it returns only keeps its reads from being optimized away. */
export type StateReader = (states: readonly unknown[], slots: Int32Array, count: number) => number;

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

/** How a field is kept in a row: as a word, as a word that is 0 or 1, or as a double. */
export type FieldKind = "whole" | "flag" | "real";
/** The fields of a flat state, in order. */
export type Shape = readonly (readonly [key: string, kind: FieldKind])[];

export interface ShapeCode {
  readonly shape: Shape;
  /** How many a state takes, at the end of its row. */
  readonly words: number;
  /**
   * A small literal such as `{ value }` shares its hidden class with every other in the process, so V8 boxes each number
   * that is stored in it anew. This gives states of the shape a class of their own, and returns any other as it is.
   */
  readonly copy: (state: unknown) => unknown;
  /** Makes a new state. */
  readonly read: (rows: Rows, row: number) => unknown;
  /** Returns false, and writes nothing, for a state of another shape. */
  readonly write: (rows: Rows, row: number, state: unknown) => boolean;
  /** Sets the states from `first` on to what so many rows hold, and makes those that are missing. */
  readonly refresh: (rows: Rows, count: number, states: unknown[], first: number) => void;
}

export function isOpenObject(state: unknown): state is object {
  return (state as object | undefined)?.constructor === Object && Object.isExtensible(state);
}

/** The shape of a state that has only a few numbers and booleans. What `before` has as real stays so. */
export function shapeOf(state: unknown, before?: Shape): Shape | undefined {
  const entries = isOpenObject(state) ? Object.entries(state) : [];
  const isFlat = entries.every(([key, value]) => key !== "__proto__" && /number|boolean/.test(typeof value));
  if (!isFlat || entries.length === 0 || entries.length > MAX_FLAT_FIELDS) return undefined;
  return entries.map(([key, value], at) => {
    if (typeof value === "boolean") return [key, "flag"];
    return [key, Object.is(value | 0, value) && before?.[at]?.[1] !== "real" ? "whole" : "real"];
  });
}

export function codeFor(shape: Shape): ShapeCode {
  const reals = shape.filter(([, kind]) => kind === "real").length;
  let [doubles, words] = [0, 2 * reals];
  const fields = shape.map(([key, kind], at) => {
    const name = `field${at}`;
    const cell =
      kind === "real"
        ? `doubles[((row + 1) << (shift - 1)) - ${++doubles}]`
        : `words[((row + 1) << shift) - ${++words}]`;
    const typed = `typeof ${name} === "${kind === "flag" ? "boolean" : "number"}"`;
    const fits = kind === "whole" ? `${typed} && Object.is(${name} | 0, ${name})` : typed;
    return {
      name,
      cell,
      typed,
      fits,
      member: `[${JSON.stringify(key)}]`,
      value: kind === "flag" ? `${cell} === 1` : cell,
    };
  });
  const each = (text: (field: (typeof fields)[number]) => string, between: string = ", "): string =>
    fields.map(text).join(between);
  const takeApart = (otherwise: string): string => `let count = 0;
    for (const key in state) if (key !== keys[count++]) return ${otherwise};
    if (count !== ${shape.length}) return ${otherwise};
    const ${each(({ name, member }) => `${name} = state${member}`)};`;
  return compile(`(() => {
    const keys = ${JSON.stringify(shape.map(([key]) => key))};
    function State(${each(({ name }) => name)}) { ${each(({ name, member }) => `this${member} = ${name}`)}; }
    State.prototype = Object.prototype;
    const read = ({ words, doubles, shift }, row) => new State(${each(({ value }) => value)});
    return {
      shape: ${JSON.stringify(shape)},
      words: ${words},
      read,
      copy(state) {
        if (state?.constructor !== Object || !Object.isExtensible(state)) return state;
        ${takeApart("state")}
        return ${each(({ typed }) => typed, " && ")} ? new State(${each(({ name }) => name)}) : state;
      },
      write({ words, doubles, shift }, row, state) {
        ${takeApart("false")}
        if (!(${each(({ fits }) => fits, " && ")})) return false;
        ${each(({ name, cell }) => `${cell} = +${name}`)};
        return true;
      },
      refresh(rows, count, states, first) {
        const { words, doubles, shift } = rows;
        for (let row = 0; row < count; row++) {
          const state = (states[first + row] ??= read(rows, row));
          ${each(({ member, value }) => `state${member} = ${value}`)};
        }
      },
    };
  })()`);
}
