interface ArrayKind<Elements> {
  new (buffer: SharedArrayBuffer): Elements;
  readonly BYTES_PER_ELEMENT: number;
}

/** A zeroed typed array that reaches other threads without being copied. */
export function shared<Elements>(Kind: ArrayKind<Elements>, length: number): Elements {
  return new Kind(new SharedArrayBuffer(length * Kind.BYTES_PER_ELEMENT));
}

export function sharedCopy<Elements extends { set(values: ArrayLike<number>): void }>(
  Kind: ArrayKind<Elements>,
  values: ArrayLike<number>,
): Elements {
  const copy = shared(Kind, values.length);
  copy.set(values);
  return copy;
}

const ballasts = new WeakMap<object, ArrayBuffer>();
const LIGHT_BYTES = 1 << 20;

/**
 * V8 does not count shared memory, so a thread that makes little other garbage would keep every old run's. This ties
 * an ordinary buffer of the same size to its holder. Its pages are never touched, so they cost nothing.
 */
export function weigh(holder: object, bytes: number): void {
  if (bytes > LIGHT_BYTES && !ballasts.has(holder)) ballasts.set(holder, new ArrayBuffer(bytes));
}
