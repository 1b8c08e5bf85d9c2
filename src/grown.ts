/** A copy of a typed array, at least twice as long, with room for at least `length` elements. */
export function grown<Elements extends Uint8Array | Int32Array | Uint32Array | Float64Array>(
  old: Elements,
  length: number,
): Elements {
  const copy = new (old.constructor as new (length: number) => Elements)(Math.max(length, old.length * 2));
  copy.set(old);
  return copy;
}
