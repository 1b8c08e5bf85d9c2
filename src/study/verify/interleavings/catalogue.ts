import { CoppiceError } from "../../../errors.js";

/** A text that two values share only if no code could tell them apart, order and shared parts included. */
function fingerprint(value: unknown, seen: Map<object, number>): string {
  if (typeof value === "string") return JSON.stringify(value);
  if (typeof value === "bigint") return `${value}n`;
  if (typeof value === "function" || typeof value === "symbol") refuse(`a ${typeof value}`);
  if (typeof value !== "object" || value === null) return Object.is(value, -0) ? "-0" : String(value);
  if (seen.has(value)) return `#${seen.get(value)}`;
  seen.set(value, seen.size);
  const list = (parts: Iterable<unknown>): string => Array.from(parts, (part) => fingerprint(part, seen)).join();
  const kind = Object.getPrototypeOf(value)?.constructor ?? Object;
  if (kind === Object) return `{${list(Object.entries(value).flat())}}`;
  if (kind === Map) return `Map[${list([...(value as Map<unknown, unknown>)].flat())}]`;
  if (kind === Array || kind === Set || (ArrayBuffer.isView(value) && Symbol.iterator in value)) {
    return `${kind.name}[${list(value as Iterable<unknown>)}]`;
  }
  return refuse(`a ${kind.name}`);
}

function refuse(what: string): never {
  throw new CoppiceError("BAD_DEFINITION", `states, messages and inputs must be plain data, and one holds ${what}`);
}

/** Numbers the distinct values that it is shown, and keeps a copy of each. */
export class Catalogue<Value> {
  readonly values: Value[] = [];
  private readonly numbers = new Map<string, number>();

  numberOf(value: Value): number {
    const key = fingerprint(value, new Map());
    const number = this.numbers.get(key) ?? this.values.push(structuredClone(value)) - 1;
    this.numbers.set(key, number);
    return number;
  }

  /** A copy that is free to change. */
  copyOf(number: number): Value {
    return structuredClone(this.values[number]);
  }
}
