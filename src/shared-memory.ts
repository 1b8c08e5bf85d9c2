interface ArrayKind<Elements> {
  new (buffer: SharedArrayBuffer): Elements;
  readonly BYTES_PER_ELEMENT: number;
}

/** A zeroed typed array that reaches other threads without being copied. */
export function shared<Elements>(Kind: ArrayKind<Elements>, length: number): Elements {
  return new Kind(new SharedArrayBuffer(length * Kind.BYTES_PER_ELEMENT));
}
