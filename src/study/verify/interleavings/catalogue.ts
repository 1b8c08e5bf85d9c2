import { fingerprint } from "../../../model/plain-data.js";

/** Numbers the distinct values that it is shown, and keeps a copy of each. */
export class Catalogue<Value> {
  readonly values: Value[] = [];
  private readonly numbers = new Map<string, number>();

  numberOf(value: Value): number {
    const key = fingerprint(value);
    const number = this.numbers.get(key) ?? this.values.push(structuredClone(value)) - 1;
    this.numbers.set(key, number);
    return number;
  }

  /** A copy that is free to change. */
  copyOf(number: number): Value {
    return structuredClone(this.values[number]);
  }
}
