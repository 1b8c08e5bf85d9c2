/** A larger system runs for too long to notice the compiler, and is too large to hold. */
const MOST_CELLS = 8_000_000;
const HOLD_MS = 2000;

const held: object[] = [];
let release: NodeJS.Timeout | undefined;

/**
 * Holds on to a finished engine for a moment. Once no object of a shape is left, V8 throws away all code that was
 * compiled for that shape, and the thread's next run would start cold.
 */
export function keepWarm(engine: object, cells: number): void {
  if (cells > MOST_CELLS) return;
  held[0] = engine;
  release = release?.refresh() ?? setTimeout(drop, HOLD_MS).unref();
}

function drop(): void {
  held.pop();
}
