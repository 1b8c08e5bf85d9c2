import type { Protocol } from "../../model/protocol.js";

/** `field` is its place in a node's state. */
export interface Field {
  readonly name: string;
  readonly field: number;
}

export interface Fields {
  readonly integers: readonly Field[];
  readonly pointers: readonly Field[];
}

export function fieldsOf({ fields }: Protocol): Fields {
  const all = Object.keys(fields).map((name, field) => ({ name, field }));
  return {
    integers: all.filter(({ name }) => fields[name] !== "pointer"),
    pointers: all.filter(({ name }) => fields[name] === "pointer"),
  };
}
