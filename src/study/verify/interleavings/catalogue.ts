import { CoppiceError } from "../../../errors.js";
import { LATE_CHANGE } from "../../../model/actors/evaluator.js";
import { copyOf, deepFreeze, fingerprint } from "../../../model/plain-data.js";

/** A callback that changes a state does so from the start, so only this many are looked at again. */
const AUDITED = 4096;
const TYPED_ARRAY = /(?:\d|Clamped)Array\[/;

/** Which parts are frozen, since they were sent or received. A handler may change the others. */
function frozenParts(value: unknown, seen: Set<unknown> = new Set()): string {
  if (typeof value !== "object" || value === null || ArrayBuffer.isView(value) || seen.has(value)) return "";
  if (Object.isFrozen(value)) return "!";
  seen.add(value);
  let marks = ".";
  const parts =
    value instanceof Map || value instanceof Set ? [...value.keys(), ...value.values()] : Object.values(value);
  for (const part of parts) if (typeof part === "object") marks += frozenParts(part, seen);
  return marks;
}

/** Numbers the distinct values that it is given, and keeps them. */
export class Catalogue<Value> {
  private readonly values: Value[] = [];
  /** Frozen. One that has no frozen part and needs no audit is the value itself, to save a copy. */
  private readonly shown: (Value | undefined)[] = [];
  private readonly numbers = new Map<string, number>();
  private readonly audited: { readonly value: Value; readonly number: number; readonly text: string }[] = [];

  get size(): number {
    return this.values.length;
  }

  numberOf(value: Value, text: string = fingerprint(value)): number {
    const marks = frozenParts(value);
    const hasFrozen = marks.includes("!");
    const key = hasFrozen ? text + marks : text;
    const known = this.numbers.get(key);
    const number = known ?? this.values.push(value) - 1;
    const isAudited = this.audited.length < AUDITED || (known === undefined && TYPED_ARRAY.test(text));
    if (isAudited) this.audited.push({ value, number, text });
    if (known !== undefined) return known;
    this.shown.push(hasFrozen || isAudited ? undefined : deepFreeze(value));
    this.numbers.set(key, number);
    return number;
  }

  /** A copy that is free to change, but for the parts that were frozen. */
  copyOf(number: number): Value {
    return copyOf(this.values[number], this.values[number] !== this.shown[number]);
  }

  /** A frozen copy. */
  show(number: number): Value {
    this.shown[number] ??= deepFreeze(this.copyOf(number));
    return this.shown[number] as Value;
  }

  /** Throws if a value has changed in a way that freezing cannot stop. */
  audit(): void {
    for (const { value, number, text } of this.audited) {
      if (fingerprint(value) !== text) {
        throw new CoppiceError("BAD_DEFINITION", LATE_CHANGE);
      }
      if (this.shown[number] && fingerprint(this.shown[number]) !== text) {
        throw new CoppiceError(
          "PROTOCOL_FAULT",
          "a condition changes a typed array in a state, which it may only read",
        );
      }
    }
  }
}
