import { isolateText } from "./isolate.js";
import type { Protocol } from "./protocol.js";

/** Copying between the state array and objects with named fields, which only generated code does at full speed. */
export interface FieldCode {
  /** Sets the fields of both objects from `state[at]` on. */
  load(node: object, next: object, state: Int32Array, at: number): void;
  /** Whether every field is within the bounds that suit every degree, which spares the exact check. */
  plainlyFits(
    next: object,
    machine: { readonly safeBounds: object; readonly node: { readonly degree: number } },
  ): boolean;
  store(next: object, into: Int32Array, at: number): void;
}

/** `defineProtocol` has checked that each field's name is an identifier. */
export function fieldCode({ fields }: Protocol): FieldCode {
  const each = (
    integer: (field: string, cell: string) => string,
    pointer: typeof integer,
    between: string = ";",
  ): string =>
    Object.entries(fields)
      .map(([field, spec], offset) =>
        (spec === "pointer" ? pointer : integer)(field, offset === 0 ? "[at]" : `[at + ${offset}]`),
      )
      .join(between);
  const load = each(
    (field, cell) => `next.${field} = node.${field} = state${cell}`,
    (field, cell) => `next.${field} = node.${field} = state${cell} < 0 ? null : state${cell}`,
  );
  const within = (field: string, low: string, high: string): string =>
    `(value = next.${field}, (value | 0) === value && value >= ${low} && value <= ${high})`;
  const fits = each(
    (field) => within(field, `safe.low_${field}`, `safe.high_${field}`),
    (field) => `(next.${field} === null || ${within(field, "0", "machine.node.degree - 1")})`,
    " && ",
  );
  const store = each(
    (field, cell) => `into${cell} = next.${field}`,
    (field, cell) => `into${cell} = next.${field} ?? -1`,
  );
  return isolateText(`{
    load(node, next, state, at) { ${load} },
    plainlyFits(next, machine) { var value, safe = machine.safeBounds; return ${fits} },
    store(next, into, at) { ${store} },
  }`) as FieldCode;
}
