/** Thrown for bytes that no encoder would have written. It never leaves the codec. */
export class Malformed extends Error {}

const MAX_VARINT_BYTES = 8;

/** Appends to a buffer that grows as needed. */
export class ByteWriter {
  bytes: Buffer = Buffer.allocUnsafe(1024);
  length = 0;

  /** Makes room, and returns where it starts. Read `bytes` only afterwards. */
  reserve(count: number): number {
    const start = this.length;
    this.length += count;
    if (this.length > this.bytes.length) this.bytes = Buffer.concat([this.bytes], 2 * this.length);
    return start;
  }

  byte(value: number): void {
    const at = this.reserve(1);
    this.bytes[at] = value;
  }

  /** Any safe integer: a sign bit and six bits in the first byte, then seven a byte. */
  integer(value: number): void {
    let rest = Math.abs(value);
    let low = ((rest % 64) << 1) | (value < 0 ? 1 : 0);
    for (rest = Math.floor(rest / 64); rest > 0; rest = Math.floor(rest / 128)) {
      this.byte(low | 128);
      low = rest % 128;
    }
    this.byte(low);
  }

  real(value: number): void {
    const at = this.reserve(8);
    this.bytes.writeDoubleLE(value, at);
  }

  /** As UTF-16, because a name may be any JavaScript string, and UTF-8 cannot hold a lone surrogate. */
  text(value: string): void {
    this.integer(2 * value.length);
    const at = this.reserve(2 * value.length);
    this.bytes.write(value, at, "utf16le");
  }

  blob(value: Uint8Array): void {
    this.integer(value.length);
    const at = this.reserve(value.length);
    this.bytes.set(value, at);
  }
}

/** Reads what a `ByteWriter` wrote. */
export class ByteReader {
  private at: number;

  constructor(
    private readonly bytes: Buffer,
    start: number,
    private readonly end: number,
  ) {
    this.at = start;
  }

  get done(): boolean {
    return this.at === this.end;
  }

  private take(count: number): number {
    if (count < 0 || count > this.end - this.at) throw new Malformed();
    this.at += count;
    return this.at - count;
  }

  byte(): number {
    return this.bytes[this.take(1)];
  }

  integer(): number {
    const first = this.byte();
    let size = (first & 127) >> 1;
    for (let byte = first, scale = 64, count = 1; byte >= 128; scale *= 128) {
      if (++count > MAX_VARINT_BYTES) throw new Malformed();
      byte = this.byte();
      size += (byte & 127) * scale;
    }
    if (size > Number.MAX_SAFE_INTEGER) throw new Malformed();
    return first & 1 ? -size : size;
  }

  real(): number {
    const value = this.bytes.readDoubleLE(this.take(8));
    if (Number.isNaN(value)) throw new Malformed();
    return value;
  }

  text(): string {
    const start = this.take(this.integer());
    return this.bytes.toString("utf16le", start, this.at);
  }

  /** A copy, so that it neither keeps the packet alive nor shows a receiver the rest of it. */
  blob(): Uint8Array {
    const start = this.take(this.integer());
    return new Uint8Array(this.bytes.subarray(start, this.at));
  }
}
