import type { Protocol } from "../../model/protocol.js";
import type { NamedState, NamedValue } from "../../model/states.js";
import type { Move } from "./format.js";

const QUOTE = 34;
const BACKSLASH = 92;
const MINUS = 45;
const ZERO = 48;
const BRACE = 125;
const NEWLINE = 10;
/** With more, a number might not be exact. */
const MAX_DIGITS = 15;

/** Text of four bytes or more, as words to compare. The last word ends where the text does. */
interface Literal {
  readonly length: number;
  readonly words: Int32Array;
}

function literal(text: string): Literal {
  const bytes = Buffer.from(text);
  const { length } = bytes;
  const wordAt = (_: unknown, nth: number): number => bytes.readInt32LE(Math.min(4 * nth, length - 4));
  return { length, words: Int32Array.from({ length: Math.ceil(length / 4) }, wordAt) };
}

const [NODE, WORKER, START, END, STEP] = ['{"node":', '},"worker":', ',"start":', ',"end":', ',"step":'].map(literal);
const [NULL, TRUE, FALSE] = ["null", "true", "false"].map(literal);

/**
 * Reads a move straight from a file's bytes, if it is written as the writer writes one with simple values. Decoding,
 * splitting and `JSON.parse` would be most of a replay's time. Any other line is left to them.
 */
export class MoveScanner {
  /** Past the line, after a scan that succeeded. */
  at = 0;
  /** Where the bytes of the node's name begin and end. */
  nameStart = 0;
  nameEnd = 0;
  private bytes: Buffer = Buffer.alloc(0);
  private view = new DataView(this.bytes.buffer);
  private failed = false;
  private readonly rules: readonly string[];
  private readonly fields: readonly string[];
  private readonly ruleTexts: readonly Literal[];
  private readonly openings: readonly Literal[];

  constructor({ rules, fields }: Protocol) {
    this.rules = rules;
    this.fields = Object.keys(fields);
    this.ruleTexts = rules.map((rule) => literal(`,"rule":${JSON.stringify(rule)},"state":`));
    this.openings = this.fields.map((name, field) => literal(`${field === 0 ? "{" : ","}"${name}":`));
  }

  scan(bytes: Buffer, at: number): Omit<Move, "node"> | undefined {
    const { fields, ruleTexts, openings } = this;
    if (bytes !== this.bytes) this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    this.bytes = bytes;
    this.at = at;
    this.failed = false;
    if (!this.skip(NODE)) return undefined;
    this.nameStart = this.at + 1;
    this.nameEnd = this.text();
    let rule = 0;
    while (rule < ruleTexts.length && !this.skip(ruleTexts[rule])) rule++;
    const state: NamedState = {};
    for (let field = 0; field < fields.length; field++) {
      if (!this.skip(openings[field])) return undefined;
      state[fields[field]] = this.value();
    }
    const worker = this.numberAfter(WORKER);
    const start = this.numberAfter(START);
    const end = this.numberAfter(END);
    const step = this.skip(STEP) ? this.number() : undefined;
    const isWhole =
      rule < ruleTexts.length && bytes[this.at++] === BRACE && bytes[this.at++] === NEWLINE && !this.failed;
    return isWhole ? { rule: this.rules[rule], state, worker, start, end, step } : undefined;
  }

  private skip({ length, words }: Literal): boolean {
    const { bytes, view, at } = this;
    const last = words.length - 1;
    if (at + length > bytes.length || view.getInt32(at + length - 4, true) !== words[last]) return false;
    for (let nth = 0; nth < last; nth++) if (view.getInt32(at + 4 * nth, true) !== words[nth]) return false;
    this.at = at + length;
    return true;
  }

  /** Passes a string with no escapes, and returns where its closing quote is. */
  private text(): number {
    const { bytes } = this;
    let end = this.at + 1;
    while (bytes[end] >= 32 && bytes[end] !== QUOTE && bytes[end] !== BACKSLASH) end++;
    if (bytes[this.at] !== QUOTE || bytes[end] !== QUOTE) this.failed = true;
    this.at = end + 1;
    return end;
  }

  private numberAfter(name: Literal): number {
    if (!this.skip(name)) this.failed = true;
    return this.number();
  }

  private number(): number {
    const { bytes } = this;
    const isNegative = bytes[this.at] === MINUS;
    const first = isNegative ? this.at + 1 : this.at;
    let at = first;
    let value = 0;
    for (let digit = bytes[at] - ZERO; digit >= 0 && digit <= 9; digit = bytes[++at] - ZERO) value = value * 10 + digit;
    if (at === first || at - first > MAX_DIGITS || (bytes[first] === ZERO && at - first > 1)) this.failed = true;
    this.at = at;
    return isNegative ? -value : value;
  }

  private value(): NamedValue {
    const { bytes, at } = this;
    if (bytes[at] === QUOTE) return bytes.toString("utf8", at + 1, this.text());
    if (bytes[at] <= ZERO + 9) return this.number();
    if (this.skip(NULL)) return null;
    if (this.skip(TRUE)) return true;
    if (!this.skip(FALSE)) this.failed = true;
    return false;
  }
}
