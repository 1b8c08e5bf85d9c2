import { grown } from "../../grown.js";
import { Malformed, onLine } from "../malformed.js";
import { quoted } from "../names.js";

const [TAB, NEWLINE, RETURN, SPACE, QUOTE, HASH, PERCENT, OPEN, CLOSE, BRACE] = Buffer.from('\t\n\r "#%(){');

/** Splits lines at whitespace, and makes no string until one is asked for. */
export class Words {
  line = 0;
  count = 0;
  /** Word `w` runs from `bounds[2 * w]` to `bounds[2 * w + 1]`. */
  bounds = new Int32Array(16);
  /** A Python dictionary, to the end of the line. It is empty if there is none. */
  dictionaryStart = 0;
  dictionaryEnd = 0;
  /** The latest line that is a # and nothing else. */
  loneHashLine = 0;
  private at = 0;

  constructor(
    readonly bytes: Buffer,
    private readonly wordsBeforeDictionary: number,
  ) {}

  /** Moves to the next line that has words, if there is one. */
  next(): boolean {
    const { bytes } = this;
    const { length } = bytes;
    let { at, bounds } = this;
    let count = 0;
    this.dictionaryEnd = this.dictionaryStart;
    this.line++;
    while (at < length) {
      const first = bytes[at];
      if (first <= SPACE) {
        if (first < TAB || (first > RETURN && first < SPACE))
          throw new Malformed(`it has the control character ${quoted(String.fromCharCode(first))}`);
        at++;
        if (first !== NEWLINE && (first !== RETURN || bytes[at] === NEWLINE)) continue;
        if (count > 0) break;
        this.line++;
        continue;
      }
      if (2 * count === bounds.length) bounds = this.bounds = grown(bounds, 0);
      bounds[2 * count] = at;
      if (first <= OPEN || first === BRACE) {
        if (first === HASH || (first === PERCENT && count === 0)) {
          at = this.lineEnd(at);
          if (count === 0 && first === HASH && at === bounds[0] + 1) this.loneHashLine = this.line;
          continue;
        }
        if (first === BRACE && count >= this.wordsBeforeDictionary) {
          this.dictionaryStart = at;
          at = this.dictionaryEnd = this.lineEnd(at);
          continue;
        }
        if (first === QUOTE) {
          at = this.quoteEnd(at);
          bounds[2 * count]++;
          bounds[2 * count++ + 1] = at++;
          continue;
        }
        if (first === OPEN) at = this.tupleEnd(at);
      }
      while (at < length && bytes[at] > SPACE) at++;
      bounds[2 * count++ + 1] = at;
    }
    this.at = at;
    this.count = count;
    return count > 0;
  }

  text(word: number): string {
    return this.bytes.toString("utf8", this.bounds[2 * word], this.bounds[2 * word + 1]);
  }

  texts(): string[] {
    return Array.from({ length: this.count }, (_, word) => this.text(word));
  }

  /** The number that the word spells in digits alone, or -1. */
  digits(word: number): number {
    const { bytes, bounds } = this;
    let number = bounds[2 * word] < bounds[2 * word + 1] ? 0 : -1;
    for (let at = bounds[2 * word]; at < bounds[2 * word + 1]; at++) {
      const digit = bytes[at] - 48;
      if (digit >>> 0 > 9) return -1;
      number = 10 * number + digit;
    }
    return number;
  }

  natural(word: number): number {
    const number = this.digits(word);
    if (number < 0) throw new Malformed(`expected a whole number, not ${quoted(this.text(word))}`);
    return number;
  }

  /** The index of a node that the word numbers from 1. */
  nodeNumber(word: number, nodes: number): number {
    const number = this.natural(word);
    if (number < 1 || number > nodes) throw new Malformed(`the nodes are 1 to ${nodes}, and this names ${number}`);
    return number - 1;
  }

  /** Passes the coming lines that begin with this letter, whatever they hold. */
  skipLinesOf(letter: number): this {
    const { bytes } = this;
    while (bytes[this.at] === letter || (bytes[this.at] >= TAB && bytes[this.at] <= SPACE)) {
      if (bytes[this.at] === letter) this.at = this.lineEnd(this.at);
      const passed = bytes[this.at++];
      if (passed === NEWLINE || (passed === RETURN && bytes[this.at] !== NEWLINE)) this.line++;
    }
    return this;
  }

  private lineEnd(start: number): number {
    const { bytes } = this;
    let at = start;
    while (at < bytes.length && bytes[at] !== NEWLINE && bytes[at] !== RETURN) at++;
    return at;
  }

  private quoteEnd(start: number): number {
    const { bytes } = this;
    for (let at = start + 1; at < bytes.length && bytes[at] !== NEWLINE && bytes[at] !== RETURN; at++) {
      if (bytes[at] === QUOTE) return at;
    }
    throw new Malformed("a quote opens here and never closes");
  }

  /** networkx names the nodes of a grid `(0, 1)`, space and all. */
  private tupleEnd(start: number): number {
    const { bytes } = this;
    for (let at = start, depth = 0; at < bytes.length && bytes[at] >= SPACE; at++) {
      if (bytes[at] === OPEN) depth++;
      else if (bytes[at] === CLOSE && --depth === 0) return at;
    }
    throw new Malformed("a parenthesis opens here and never closes");
  }
}

/** Runs a reader. A fault with no line gets the one that was being read. */
export function withWords<Result>(words: Words, read: (words: Words) => Result): Result {
  try {
    return read(words);
  } catch (error) {
    throw onLine(error, words.line);
  }
}
