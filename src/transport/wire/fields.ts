// Combinators from which a binary layout is declared once, for both directions.
import { type ByteReader, type ByteWriter, Malformed } from "./bytes.js";

export interface Field<Value> {
  write(writer: ByteWriter, value: Value): void;
  read(reader: ByteReader): Value;
}

export type Fields<Value> = { readonly [Name in keyof Value]-?: Field<Value[Name]> };
export type Variants<Union extends { readonly type: string }> = {
  readonly [Type in Union["type"]]: Fields<Omit<Extract<Union, { type: Type }>, "type">>;
};

function primitive<Value>(kind: "integer" | "real" | "text" | "blob"): Field<Value> {
  return {
    write: (writer: ByteWriter, value: Value): void => writer[kind](value as never),
    read: (reader: ByteReader): Value => reader[kind]() as Value,
  };
}

export const integer: Field<number> = primitive("integer");
export const real: Field<number> = primitive("real");
export const text: Field<string> = primitive("text");
export const blob: Field<Uint8Array> = primitive("blob");

export function between(min: number, max: number): Field<number> {
  return {
    write: integer.write,
    read(reader: ByteReader): number {
      const value = reader.integer();
      if (value < min || value > max) throw new Malformed();
      return value;
    },
  };
}

export const natural: Field<number> = between(0, Number.MAX_SAFE_INTEGER);

/** One byte: the value's place in the list. */
export function oneOf<const Value>(...values: Value[]): Field<Value> {
  const place = between(0, values.length - 1);
  return {
    write: (writer: ByteWriter, value: Value): void => writer.integer(values.indexOf(value)),
    read: (reader: ByteReader): Value => values[place.read(reader)],
  };
}

export const flag: Field<boolean> = oneOf(false, true);

export function listOf<Item>(item: Field<Item>): Field<readonly Item[]> {
  return {
    write(writer: ByteWriter, items: readonly Item[]): void {
      writer.integer(items.length);
      for (const value of items) item.write(writer, value);
    },
    read(reader: ByteReader): Item[] {
      const items: Item[] = [];
      for (let left = natural.read(reader); left > 0; left--) items.push(item.read(reader));
      return items;
    },
  };
}

/** The fields in the order given. */
export function record<Value>(fields: Fields<Value>): Field<Value> {
  const layout = Object.entries(fields) as [keyof Value, Field<Value[keyof Value]>][];
  return {
    write(writer: ByteWriter, value: Value): void {
      for (const [name, field] of layout) field.write(writer, value[name]);
    },
    read(reader: ByteReader): Value {
      const value = {} as Value;
      for (const [name, field] of layout) value[name] = field.read(reader);
      return value;
    },
  };
}

/** A byte for the type, counted in the order given, and then its fields. */
export function union<Union extends { readonly type: string }>(variants: Variants<Union>): Field<Union> {
  const types = Object.keys(variants) as Union["type"][];
  const place = between(0, types.length - 1);
  const layouts = types.map((type): Field<Union> => {
    const implied: Field<string> = { write(): void {}, read: (): string => type };
    return record({ type: implied, ...variants[type] } as unknown as Fields<Union>);
  });
  return {
    write(writer: ByteWriter, value: Union): void {
      const at = types.indexOf(value.type);
      writer.integer(at);
      layouts[at].write(writer, value);
    },
    read: (reader: ByteReader): Union => layouts[place.read(reader)].read(reader),
  };
}
