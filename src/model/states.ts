// States as users read and write them: in results, traces and files.
import { degreeOf } from "../graph/graph.js";
import { portTo } from "../graph/layout.js";
import { nodeName } from "../graph/names.js";
import { firstCell } from "./cells.js";
import {
  decode,
  domainText,
  encode,
  type Field,
  highOf,
  lowOf,
  NO_PORT,
  readField,
  type Value,
  writeField,
} from "./fields.js";
import type { Setup } from "./setup.js";

/** A pointer is a neighbour's name, or null. A field with a value for each port has them by the neighbours' names. */
export type NamedValue = Value | readonly Value[] | Readonly<Record<string, Value>>;
export type NamedState = Record<string, NamedValue>;

export function slotName({ graph, layout }: Setup, slot: number): string {
  return nodeName(graph, layout.order[slot]);
}

export function portName(setup: Setup, slot: number, port: number | null): string | null {
  const { offsets, targets } = setup.layout;
  return port === null || port === NO_PORT ? null : slotName(setup, targets[offsets[slot] + port]);
}

/** One field of a node whose cells begin at `cells[at]`. */
export function nameField(
  setup: Setup,
  field: Field,
  slot: number,
  cells: ArrayLike<number>,
  at: number = firstCell(setup, slot),
): NamedValue {
  if (field.kind === "integer" && field.shape === "one") return cells[at + field.offset];
  const named = (value: Value): Value =>
    field.kind === "pointer" ? portName(setup, slot, value as number | null) : value;
  const read = readField(setup, field, degreeOf(setup.layout, slot), cells, at);
  if (!Array.isArray(read)) return named(read);
  if (field.shape === "list") return read.map(named);
  return Object.fromEntries(read.map((value, port) => [portName(setup, slot, port), named(value)]));
}

export function nameState(
  setup: Setup,
  slot: number,
  cells: ArrayLike<number>,
  at: number = firstCell(setup, slot),
): NamedState {
  const named: NamedState = {};
  for (const field of setup.fields) named[field.name] = nameField(setup, field, slot, cells, at);
  return named;
}

/** A value as one cell of a table has it: a list, or the values of ports, as JSON. */
export function valueText(value: NamedValue): string {
  return typeof value === "object" ? (value === null ? "" : JSON.stringify(value)) : String(value);
}

const INTEGER = /^\s*[-+]?\d+(\.0{0,2})?\s*$/;
const REAL = /^\s*[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?\s*$/i;

function refuse(name: string, wanted: string, given: unknown): never {
  const text = given === "" ? "empty" : typeof given === "object" ? JSON.stringify(given) : given;
  throw new RangeError(`${name} must be ${wanted}, not ${text}`);
}

/** The number that a value or its text stands for, if any. */
function numberOf(field: Field, given: unknown): number {
  const { kind, choices } = field;
  if (typeof given === "object") return Number.NaN;
  if (kind === "boolean") return ["false", "true", "0", "1"].indexOf(String(given).trim().toLowerCase()) % 2;
  if (kind === "choices") {
    const texts = choices.map(String);
    return texts.indexOf(texts.includes(String(given)) ? String(given) : String(given).trim());
  }
  return encode(field, typeof given === "string" && (kind === "real" ? REAL : INTEGER).test(given) ? +given : given);
}

function parseValue(setup: Setup, field: Field, indexOf: NodeFinder, slot: number, given: unknown): Value {
  const { layout } = setup;
  if (field.kind === "pointer") {
    const target = given === null ? -1 : indexOf(String(given));
    const port = target < 0 ? NO_PORT : portTo(layout, slot, layout.slots[target]);
    if (port !== NO_PORT || given === null || given === "") return decode(field, port);
    throw new RangeError(`${field.name} must name a neighbour, not ${given}`);
  }
  const degree = degreeOf(layout, slot);
  const low = lowOf(setup, field, degree);
  const high = highOf(setup, field, degree);
  const number = numberOf(field, given);
  if (number >= low && number <= high) return decode(field, number);
  if (field.wrap && number >= low && Number.isSafeInteger(number)) return low + ((number - low) % (high - low + 1));
  return refuse(field.name, field.wrap ? `an integer of at least ${low}` : domainText(setup, field, degree), given);
}

/** A list's values, or those of each port in turn. */
function partsOf(setup: Setup, { name, shape }: Field, slot: number, given: unknown): unknown[] {
  const wanted = shape === "list" ? "a list, such as [1,2]" : 'a value for each neighbour, such as {"a":1,"b":2}';
  let parts = given;
  try {
    if (typeof given === "string") parts = JSON.parse(given);
  } catch {
    refuse(name, wanted, given);
  }
  if (typeof parts !== "object" || parts === null) return refuse(name, wanted, given);
  if (shape === "list") return Array.isArray(parts) ? parts : refuse(name, wanted, given);
  const names = Array.from({ length: degreeOf(setup.layout, slot) }, (_, port) => String(portName(setup, slot, port)));
  const fits = Object.keys(parts).length === names.length && names.every((other) => Object.hasOwn(parts, other));
  if (fits && !Array.isArray(parts)) return names.map((other) => Reflect.get(parts, other));
  const absent = Array.isArray(parts) ? undefined : names.find((other) => !Object.hasOwn(parts, other));
  return refuse(name, absent === undefined ? wanted : `a value for each neighbour, "${absent}" included`, given);
}

/** Finds a node by name, as `nodeLookup` does. */
type NodeFinder = (name: string) => number;

/** The reverse of `nameState`, taking values or their text. Returns what is wrong, if anything. */
export function storeState(
  setup: Setup,
  indexOf: NodeFinder,
  slot: number,
  named: Readonly<Record<string, unknown>>,
  into: Int32Array,
  at: number = firstCell(setup, slot),
): string | undefined {
  try {
    for (const field of setup.fields) {
      const given = named[field.name];
      if (given === undefined) return `${field.name} is missing`;
      const value =
        field.shape === "one"
          ? parseValue(setup, field, indexOf, slot, given)
          : partsOf(setup, field, slot, given).map((part) => parseValue(setup, field, indexOf, slot, part));
      writeField(setup, field, degreeOf(setup.layout, slot), value, into, at);
    }
  } catch (error) {
    if (error instanceof RangeError) return error.message;
    throw error;
  }
  return undefined;
}
