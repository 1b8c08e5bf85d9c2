const WORD_BITS = 32;
const WIDEST = 30;

/** Where each column of a row of small numbers lies within a few 32-bit words. A column of no width is always 0. */
export class Packing {
  readonly words: number;
  readonly wordOf: Int32Array;
  readonly shifts: Int32Array;
  readonly masks: Int32Array;
  /** For each column that has a width: the column, its word, its shift and its mask. */
  private readonly fields: Int32Array;

  /** `largest` has each column's highest value so far. Bits that are left over go to them in turn, as room to grow. */
  constructor(largest: Int32Array, leastWords: number) {
    const widths = largest.map((value) => WORD_BITS - Math.clz32(value));
    const used = [...widths.keys()]
      .filter((column) => widths[column] > 0)
      .sort((one, other) => widths[other] - widths[one]);
    let bins: number[][] | undefined;
    for (let words = leastWords; !bins; words++) bins = spread(used, widths, words);
    this.words = bins.length;
    [this.wordOf, this.shifts, this.masks] = [0, 1, 2].map(() => new Int32Array(largest.length));
    for (const [word, bin] of bins.entries()) {
      const spare = WORD_BITS - bitsOf(bin, widths);
      let shift = 0;
      for (const [nth, column] of bin.entries()) {
        const width = Math.min(WIDEST, widths[column] + Math.ceil((spare - nth) / bin.length));
        this.wordOf[column] = word;
        this.shifts[column] = shift;
        this.masks[column] = 2 ** width - 1;
        shift += width;
      }
    }
    this.fields = Int32Array.from(
      used.flatMap((column) => [column, this.wordOf[column], this.shifts[column], this.masks[column]]),
    );
  }

  unpack(rows: Int32Array, at: number, values: Int32Array): void {
    const { fields } = this;
    for (let field = 0; field < fields.length; field += 4) {
      values[fields[field]] = (rows[at + fields[field + 1]] >> fields[field + 2]) & fields[field + 3];
    }
  }

  pack(values: Int32Array, rows: Int32Array, at: number): void {
    const { fields, words } = this;
    for (let word = 0; word < words; word++) rows[at + word] = 0;
    for (let field = 0; field < fields.length; field += 4) {
      rows[at + fields[field + 1]] |= values[fields[field]] << fields[field + 2];
    }
  }
}

function bitsOf(bin: readonly number[], widths: Int32Array): number {
  return bin.reduce((bits, column) => bits + widths[column], 0);
}

/** Puts each column, the widest first, in the emptiest word. Returns nothing if they do not fit. */
function spread(columns: readonly number[], widths: Int32Array, words: number): number[][] | undefined {
  const bins = Array.from({ length: words }, (): number[] => []);
  for (const column of columns) {
    const bin = bins.reduce((best, other) => (bitsOf(other, widths) < bitsOf(best, widths) ? other : best));
    bin.push(column);
    if (bitsOf(bin, widths) > WORD_BITS) return undefined;
  }
  return bins;
}
