import { lineAt, Malformed, onLine } from "../malformed.js";
import { quoted } from "../names.js";

/** Groups within groups, in any format but Newick, whose nesting is the tree itself. */
const MAX_NESTING = 500;

export function checkNesting(depth: number): void {
  if (depth > MAX_NESTING) throw new Malformed(`groups may nest up to ${MAX_NESTING} deep`, undefined, "LIMIT");
}

/** A position in a text, moved by sticky patterns. Lines are counted only when there is a fault to report. */
export class Scanner {
  at = 0;
  /** Where the latest token began. */
  tokenStart = 0;

  /** `gap` matches one stretch of what may lie between tokens besides whitespace. */
  constructor(
    readonly text: string,
    private readonly gap: RegExp,
    private readonly gapStarts: string,
  ) {}

  /** The first character of the next token; empty at the end. */
  peek(): string {
    const { text } = this;
    for (;;) {
      while (text.charCodeAt(this.at) <= 32) this.at++;
      const next = text.charAt(this.at);
      if (next === "" || !this.gapStarts.includes(next)) return next;
      this.gap.lastIndex = this.at;
      if (!this.gap.test(text)) return next;
      this.at = this.gap.lastIndex;
    }
  }

  /** Takes the next token if it is this character. */
  eat(character: string): boolean {
    if (this.peek() !== character) return false;
    this.tokenStart = this.at++;
    return true;
  }

  /** Takes the next token if it matches. */
  take(pattern: RegExp): string | undefined {
    this.peek();
    pattern.lastIndex = this.at;
    if (!pattern.test(this.text)) return undefined;
    this.tokenStart = this.at;
    this.at = pattern.lastIndex;
    return this.text.slice(this.tokenStart, this.at);
  }

  expected(what: string): never {
    if (this.peek() === "") this.fail(`expected ${what}, but the file ends`);
    this.fail(`expected ${what}, not ${quoted(this.text.slice(this.at, this.at + 20).split(/[\r\n]/)[0])}`, this.at);
  }

  fail(message: string, position: number = this.tokenStart): never {
    throw new Malformed(message, lineAt(this.text, position));
  }

  /** Runs a parser. A fault with no line gets that of the latest token. */
  run(parse: () => void): void {
    try {
      parse();
    } catch (error) {
      throw onLine(error, lineAt(this.text, this.tokenStart));
    }
  }
}
