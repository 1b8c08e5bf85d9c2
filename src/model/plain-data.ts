// States and messages are plain data: objects, arrays, maps, sets, typed arrays and primitives.
import { CoppiceError } from "../errors.js";

const MUTATORS = ["set", "add", "delete", "clear", "sort", "reverse", "fill", "copyWithin"];

/** A text that two values share only if no code could tell them apart, order and shared parts included. */
export function fingerprint(value: unknown, met?: Map<object, number>): string {
  if (typeof value === "string") return JSON.stringify(value);
  if (typeof value === "bigint") return `${value}n`;
  if (typeof value === "function" || typeof value === "symbol") refuse(`a ${typeof value}`);
  if (typeof value !== "object" || value === null) return Object.is(value, -0) ? "-0" : String(value);
  const seen = met ?? new Map<object, number>();
  if (seen.has(value)) return `#${seen.get(value)}`;
  seen.set(value, seen.size);
  const kind = Object.getPrototypeOf(value)?.constructor ?? Object;
  let text = "";
  if (kind === Object) {
    for (const key of Object.keys(value)) text += `${key.length}:${key}${fingerprint(Reflect.get(value, key), seen)},`;
    return `{${text}}`;
  }
  if (kind === Map)
    for (const [key, part] of value as Map<unknown, unknown>)
      text += `${fingerprint(key, seen)},${fingerprint(part, seen)},`;
  else if (kind === Array || kind === Set || (ArrayBuffer.isView(value) && Symbol.iterator in value)) {
    for (const part of value as Iterable<unknown>) text += `${fingerprint(part, seen)},`;
  } else refuse(`a ${kind.name}`);
  return `${kind === Array ? "" : kind.name}[${text}]`;
}

function refuse(what: string): never {
  throw new CoppiceError("BAD_DEFINITION", `states, messages and inputs must be plain data, and one holds ${what}`);
}

/** What a copy begins as. An instance of a class has none, so that a check for plain data can still refuse it. */
function shellOf(value: object): object | undefined {
  if (Array.isArray(value)) return value.slice();
  if (value instanceof Map) return new Map();
  if (value instanceof Set) return new Set();
  return Object.getPrototypeOf(Object.getPrototypeOf(value) ?? Object.prototype) ? undefined : { ...value };
}

/** A deep copy of plain data. It keeps parts that are shared so, and with `sharesFrozen` it copies no frozen part. */
export function copyOf<Value>(value: Value, sharesFrozen: boolean, copies: Map<unknown, unknown> = new Map()): Value {
  if (typeof value !== "object" || value === null) return value;
  const known = copies.get(value);
  if (known) return known as Value;
  if (ArrayBuffer.isView(value)) return copies.set(value, structuredClone(value)).get(value) as Value;
  const copy = sharesFrozen && Object.isFrozen(value) ? undefined : shellOf(value);
  if (!copy) return value;
  copies.set(value, copy);
  const inner = (part: unknown): unknown => copyOf(part, sharesFrozen, copies);
  if (copy instanceof Map)
    for (const [key, part] of value as Map<unknown, unknown> & Value) copy.set(inner(key), inner(part));
  else if (copy instanceof Set) for (const part of value as Set<unknown> & Value) copy.add(inner(part));
  else if (Array.isArray(copy)) {
    for (let at = 0; at < copy.length; at++) if (typeof copy[at] === "object") copy[at] = inner(copy[at]);
  } else {
    const record = copy as Record<string, unknown>;
    for (const key in record) if (typeof record[key] === "object") record[key] = inner(record[key]);
  }
  return copy as Value;
}

function refuseChange(): never {
  throw new TypeError("Cannot change a read only map or set");
}

/** Freezes a value and all within it, in place. Typed arrays cannot be frozen, and are left alone. */
export function deepFreeze<Value>(value: Value): Value {
  if (typeof value !== "object" || value === null || Object.isFrozen(value) || ArrayBuffer.isView(value)) return value;
  const isCollection = value instanceof Map || value instanceof Set;
  if (isCollection) {
    for (const name of MUTATORS) if (name in value) Object.defineProperty(value, name, { value: refuseChange });
  }
  Object.freeze(value);
  for (const part of isCollection ? [...value.keys(), ...value.values()] : Object.values(value)) deepFreeze(part);
  return value;
}

/** Freezes the parts that two values have in the same place. */
export function freezeCommonParts(one: unknown, other: unknown, met: Set<object> = new Set()): void {
  if (typeof one !== "object" || typeof other !== "object" || !one || !other || ArrayBuffer.isView(one)) return;
  if (one === other) deepFreeze(one);
  else if (!met.has(one)) {
    met.add(one);
    for (const [key, part] of Object.entries(one)) freezeCommonParts(part, Reflect.get(other, key), met);
  }
}

/** Whether an error is what changing a frozen value throws. */
export function isChangeToFrozen(error: unknown): boolean {
  return error instanceof TypeError && /read only|not extensible|Cannot delete property/.test(error.message);
}

/** Shows live values through views that call `onChange`, which must throw, instead of changing them. */
export function readOnlyViews(onChange: () => never): <Value>(value: Value) => Value {
  const views = new WeakMap<object, object>();
  const traps: ProxyHandler<object> = {
    get: (target, key): unknown => view(Reflect.get(target, key)),
    set: onChange,
    defineProperty: onChange,
    deleteProperty: onChange,
  };

  function viewOf(value: object): object {
    // The methods of these work only on the real thing, so they are copied.
    if (value instanceof Map) return guard(new Map(Array.from(value, ([key, part]) => [view(key), view(part)])));
    if (value instanceof Set) return guard(new Set(Array.from(value, view)));
    if (ArrayBuffer.isView(value)) return guard((value as Uint8Array).slice());
    // A proxy must show a frozen object's own parts, not views of them.
    if (Object.isFrozen(value)) return new Proxy(Array.isArray(value) ? [...value] : { ...value }, traps);
    return new Proxy(value, traps);
  }

  function guard(copy: object): object {
    for (const name of MUTATORS) if (name in copy) Object.defineProperty(copy, name, { value: onChange });
    return copy;
  }

  function view<Value>(value: Value): Value {
    if (typeof value !== "object" || value === null) return value;
    const known = views.get(value) ?? viewOf(value);
    views.set(value, known);
    return known as Value;
  }

  return view;
}
