interface ArrayKind<Elements> {
  new (length: number): Elements;
  new (buffer: SharedArrayBuffer, byteOffset?: number, length?: number): Elements;
  readonly BYTES_PER_ELEMENT: number;
}

/** A zeroed typed array that reaches other threads without being copied. */
export function shared<Elements>(Kind: ArrayKind<Elements>, length: number): Elements {
  return new Kind(new SharedArrayBuffer(length * Kind.BYTES_PER_ELEMENT));
}

const SLAB_BYTES = 1 << 16;
const SMALL_BYTES = SLAB_BYTES / 16;
const LINE_BYTES = 64;
let slab = new SharedArrayBuffer(0);
let slabUsed = 0;

/**
 * As `shared`, but a small array is a part of a buffer that others use too, so keep away from its `buffer`. Making and
 * freeing a buffer for each array would take a third of a small trial.
 */
export function sharedPart<Elements>(Kind: ArrayKind<Elements>, length: number): Elements {
  const bytes = length * Kind.BYTES_PER_ELEMENT;
  if (!(bytes <= SMALL_BYTES)) return shared(Kind, length);
  if (slabUsed + bytes > slab.byteLength) [slab, slabUsed] = [new SharedArrayBuffer(SLAB_BYTES), 0];
  const part = new Kind(slab, slabUsed, length);
  slabUsed += (bytes + LINE_BYTES - 1) & -LINE_BYTES;
  return part;
}

/** The same saving for an array that stays in its thread. */
export function scratch<Elements>(Kind: ArrayKind<Elements>, length: number): Elements {
  return length * Kind.BYTES_PER_ELEMENT <= SMALL_BYTES ? sharedPart(Kind, length) : new Kind(length);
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
