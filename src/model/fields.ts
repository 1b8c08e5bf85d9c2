// How each kind of field lies in a node's cells. A value is a number there: a choice's index, 1 for true, a port.
import type { CellLayout } from "./cells.js";
import { type FieldSpec, type Shape, takeApart } from "./field-spec.js";
import { kindOf } from "./slip.js";

/** How a pointer holds null. */
export const NO_PORT = -1;

export type Kind = "integer" | "real" | "boolean" | "choices" | "pointer";
export type Value = number | string | boolean | null;

/** A field as plain data. */
export interface Field {
  readonly name: string;
  readonly kind: Kind;
  readonly shape: Shape;
  readonly choices: readonly (string | number)[];
  readonly wrap: boolean;
  /** The cells of one value. */
  readonly cells: number;
  /** Its first cell among its node's. A list has its length there, and then its values, with 0 in the unused cells. */
  readonly offset: number;
  /** A list's greatest length. */
  readonly maxLength: number;
  /** For a real: its least and greatest value at each degree. */
  readonly ranges?: Float64Array;
}

/** The fields of a protocol on one graph. */
export interface Domains extends CellLayout {
  /** In the order of their declaration. */
  readonly fields: readonly Field[];
  /** The inclusive bounds of each cell, at `domainAt`. */
  readonly lows: Int32Array;
  readonly highs: Int32Array;
}

/** Single values come first, so that their offsets do not depend on the graph. Then come lists, and then ports. */
export function layOutFields(
  specs: Readonly<Record<string, FieldSpec>>,
  maxLengthOf: (name: string) => number = (): number => 0,
): Pick<Domains, "fields" | "width" | "portWidth"> {
  const fields = Object.entries(specs).map(([name, spec]) => {
    const [shape, each] = takeApart(spec);
    const { choices, real, wrap = false } = Object(each);
    const kind: Kind = typeof each === "string" ? each : choices ? "choices" : real ? "real" : "integer";
    const maxLength = shape === "list" ? maxLengthOf(name) : 0;
    return { name, kind, shape, choices: choices ?? [], wrap, cells: real ? 2 : 1, offset: 0, maxLength };
  });
  let end = 0;
  const [, width] = (["one", "list", "ports"] as const).map((shape) => {
    for (const field of fields.filter((each) => each.shape === shape)) {
      field.offset = end;
      end += shape === "list" ? 1 + field.maxLength * field.cells : field.cells;
    }
    return end;
  });
  return { fields, width, portWidth: end - width };
}

/** Whether a value names a port, and so means something else once the node's neighbours change. */
export function isByPort({ kind, shape }: Field): boolean {
  return kind === "pointer" || shape === "ports";
}

/** Where `lows` and `highs` have the bounds of a node's nth cell. */
export function domainAt({ width, portWidth }: CellLayout, degree: number, cell: number): number {
  return degree * (width + portWidth) + (cell < width ? cell : width + ((cell - width) % portWidth));
}

/** The cell of a field's nth value, among its node's. */
export function cellOf({ portWidth }: CellLayout, { shape, offset, cells }: Field, nth: number): number {
  return shape === "list" ? offset + 1 + nth * cells : offset + nth * portWidth;
}

/** How many values the field has in the node whose cells begin at `at`. */
export function lengthOf({ shape, offset }: Field, degree: number, cells: ArrayLike<number>, at: number): number {
  return shape === "one" ? 1 : shape === "list" ? cells[at + offset] : degree;
}

export function lowOf(domains: Domains, field: Field, degree: number): number {
  return field.ranges ? field.ranges[2 * degree] : domains.lows[domainAt(domains, degree, cellOf(domains, field, 0))];
}

export function highOf(domains: Domains, field: Field, degree: number): number {
  return field.ranges?.[2 * degree + 1] ?? domains.highs[domainAt(domains, degree, cellOf(domains, field, 0))];
}

/** What `node.max` gives. */
export function maxOf(domains: Domains, field: Field, degree: number): number {
  return field.shape === "list" ? field.maxLength : highOf(domains, field, degree);
}

const real = new Float64Array(1);
const halves = new Int32Array(real.buffer);

export function realAt(cells: ArrayLike<number>, at: number): number {
  halves[0] = cells[at];
  halves[1] = cells[at + 1];
  return real[0];
}

export function putReal(cells: Int32Array, at: number, value: number): void {
  // Adding 0 turns -0 into 0, so that equal values have equal cells.
  real[0] = value + 0;
  cells[at] = halves[0];
  cells[at + 1] = halves[1];
}

export function numberAt({ kind }: Field, cells: ArrayLike<number>, at: number): number {
  return kind === "real" ? realAt(cells, at) : cells[at];
}

export function putNumber({ kind }: Field, cells: Int32Array, at: number, number: number): void {
  if (kind === "real") putReal(cells, at, number);
  else cells[at] = number;
}

/** A value as a protocol's code reads it. */
export function decode({ kind, choices }: Field, number: number): Value {
  if (kind === "boolean") return number === 1;
  if (kind === "choices") return choices[number];
  return kind === "pointer" && number === NO_PORT ? null : number;
}

/** The reverse. What is not of the field's kind gives a number that no bounds allow. */
export function encode({ kind, choices }: Field, value: unknown): number {
  if (kind === "boolean") return typeof value === "boolean" ? Number(value) : Number.NaN;
  if (kind === "choices") return choices.indexOf(value as string);
  if (kind === "pointer" && value === null) return NO_PORT;
  const fits = typeof value === "number" && (kind === "real" || Number.isInteger(value));
  return fits && (kind !== "pointer" || value >= 0) ? value : Number.NaN;
}

/** The values that a field may have, in words. */
export function domainText(domains: Domains, field: Field, degree: number): string {
  const { kind, choices } = field;
  const [low, high] = [lowOf(domains, field, degree), highOf(domains, field, degree)];
  if (kind === "boolean") return "true or false";
  if (kind === "choices") return `one of ${choices.join(", ")}`;
  if (kind === "pointer") return `null or a port from 0 to ${high}`;
  return `${kind === "real" ? "a number" : "an integer"} from ${low} to ${high}`;
}

/** The nth value of a field, in the node whose cells begin at `at`. */
export function valueAt(domains: Domains, field: Field, cells: ArrayLike<number>, at: number, nth: number): Value {
  return decode(field, numberAt(field, cells, at + cellOf(domains, field, nth)));
}

/** A field as its own node's code reads it. A list is a fresh one. */
export function readField(
  domains: Domains,
  field: Field,
  degree: number,
  cells: ArrayLike<number>,
  at: number,
): Value | Value[] {
  if (field.shape === "one") return valueAt(domains, field, cells, at, 0);
  const values: Value[] = [];
  const length = lengthOf(field, degree, cells, at);
  for (let nth = 0; nth < length; nth++) values.push(valueAt(domains, field, cells, at, nth));
  return values;
}

/** Stores what a move gave a field, or throws if that is outside its domain. */
export function writeField(
  domains: Domains,
  field: Field,
  degree: number,
  given: unknown,
  cells: Int32Array,
  at: number,
): void {
  const { name, shape, maxLength, offset } = field;
  const values = shape === "one" ? [given] : given;
  if (!Array.isArray(values)) throw new RangeError(`${name} must be a list, not ${kindOf(given)}`);
  if (shape !== "one") refuseStrayIndex(field, values);
  const { length } = values;
  if (shape === "ports" && length !== degree)
    throw new RangeError(`${name} must have one value for each of its ${degree} ports, not ${length}`);
  if (shape === "list") {
    if (length > maxLength) throw new RangeError(`${name} may have at most ${maxLength} values, not ${length}`);
    cells[at + offset] = length;
    cells.fill(0, at + cellOf(domains, field, length), at + cellOf(domains, field, maxLength));
  }
  const low = lowOf(domains, field, degree);
  const high = highOf(domains, field, degree);
  for (let nth = 0; nth < length; nth++) {
    const number = encode(field, values[nth]);
    if (!(number >= low && number <= high)) {
      const what = shape === "one" ? name : `${name}[${nth}]`;
      throw new RangeError(`${what} must be ${domainText(domains, field, degree)}, not ${kindOf(values[nth])}`);
    }
    putNumber(field, cells, at + cellOf(domains, field, nth), number);
  }
}

/** Whether two values of a field are the same, as code reads them or as `nameState` gives them. */
export function sameValue(one: unknown, other: unknown): boolean {
  if (one === other) return true;
  if (typeof one !== "object" || typeof other !== "object" || !one || !other) return Object.is(one, other);
  if (Array.isArray(one) && Array.isArray(other)) {
    for (let nth = 0; nth < one.length; nth++) if (!sameValue(one[nth], other[nth])) return false;
    return one.length === other.length;
  }
  const keys = Object.keys(one);
  const alike = Array.isArray(one) === Array.isArray(other) && keys.length === Object.keys(other).length;
  return alike && keys.every((key) => sameValue(Reflect.get(one, key), Reflect.get(other, key)));
}

/** An array takes a write at a null pointer, or at the -1 of a failed search, as a property. Listing its keys would be slow. */
export function refuseStrayIndex({ name, shape }: Field, values: readonly unknown[]): void {
  if (!("null" in values || "undefined" in values || "-1" in values || "NaN" in values)) return;
  const index = Object.keys(values).at(-1);
  throw new RangeError(`move wrote to ${name}[${index}], and there is no such ${shape === "ports" ? "port" : "place"}`);
}
