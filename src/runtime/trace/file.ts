import { type Draft, writeDraft } from "../../draft.js";

export const TRACE_VERSION = 1;

const BUFFER_CHARACTERS = 1 << 16;

/** An object's line of JSON. Members too large to hold as objects follow as pieces of text, each member after a comma. */
export function* lineOf(members: object, more: Iterable<string> = []): Iterable<string> {
  yield JSON.stringify(members).slice(0, -1);
  yield* more;
  yield "}\n";
}

/** A trace of any kind on its way into a draft: a header, and then one line of JSON for each thing that happens. */
export class TraceFile {
  private buffer = "";

  constructor(
    private readonly draft: Draft,
    kind: "rules" | "actors" | "floor",
    header: object,
    more?: Iterable<string>,
  ) {
    this.write(lineOf({ version: TRACE_VERSION, kind, ...header }, more));
  }

  /** `line` ends in a newline. */
  add(line: string): void {
    this.buffer += line;
    if (this.buffer.length > BUFFER_CHARACTERS) this.write([]);
  }

  /** Writes all that was added, and then these pieces. Publishing the draft is left to its owner. */
  write(pieces: Iterable<string>): void {
    for (const part of [[this.buffer], pieces]) writeDraft(this.draft, part);
    this.buffer = "";
  }
}
