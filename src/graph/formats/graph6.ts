// nauty's formats, with a graph on each line: graph6, sparse6 (after a colon) and digraph6 (after an ampersand).
import { buildGraph, checkSize } from "../build.js";
import type { Graph } from "../graph.js";
import { Malformed, onLine } from "../malformed.js";
import { quoted } from "../names.js";

/** There are 274,668 graphs of nine nodes. */
const MAX_GRAPHS = 300_000;
const HEADER = /^>>(?:graph|sparse|digraph)6<</;
/** nauty's programs say what they are doing on lines that begin `>A` and `>Z`. */
const REMARK = /^(?:$|>[AZ] )/;
const ZERO = "?".charCodeAt(0);

/** Each character holds six bits, the highest first. */
class Bits {
  private at = 0;

  constructor(private readonly text: string) {}

  get left(): number {
    return 6 * this.text.length - this.at;
  }

  take(count: number): number {
    let value = 0;
    for (const end = this.at + count; this.at < end; this.at++) {
      value = 2 * value + (((this.text.charCodeAt(Math.floor(this.at / 6)) - ZERO) >> (5 - (this.at % 6))) & 1);
    }
    return value;
  }
}

function opened(line: string): { mark: string; nodes: number; bits: Bits; missing: number } | undefined {
  const [, mark, size, body] = /^([:&]?)(~~[?-~]{6}|~[?-~]{3}|[?-}])([?-~]*)$/.exec(line.replace(HEADER, "")) ?? [];
  if (size === undefined) return undefined;
  const digits = size.slice({ 1: 0, 4: 1, 8: 2 }[size.length]);
  const nodes = new Bits(digits).take(6 * digits.length);
  const pairs = mark === "&" ? nodes * nodes : (nodes * (nodes - 1)) / 2;
  return { mark, nodes, bits: new Bits(body), missing: mark === ":" ? 0 : Math.ceil(pairs / 6) - body.length };
}

export function beginsAsGraph6(head: string): boolean {
  const first = head.split(/\s*[\r\n]/, 8).find((line) => !REMARK.test(line)) ?? "";
  return HEADER.test(first) || opened(first)?.missing === 0;
}

function decoded(line: string): Graph {
  const opening = opened(line);
  if (!opening) throw new Malformed(`${quoted(line)} is not a graph in graph6, sparse6 or digraph6`);
  const { mark, nodes, bits, missing } = opening;
  if (nodes === 0) throw new Malformed("it has no nodes");
  if (missing !== 0) {
    throw new Malformed(
      `for a graph of ${nodes} nodes, it is too ${missing > 0 ? "short" : "long"} by ${Math.abs(missing)}`,
    );
  }
  checkSize(nodes, 0);
  const [from, to]: number[][] = [[], []];
  const join = (one: number, other: number): void => checkSize(nodes, Math.max(from.push(one), to.push(other)));
  if (mark === ":") readSparse(nodes, bits, join);
  else {
    for (let one = 0; one < nodes; one++) {
      for (let other = 0; other < (mark === "&" ? nodes : one); other++) if (bits.take(1)) join(one, other);
    }
  }
  return buildGraph({ nodes, from, to, directed: mark === "&" });
}

/** Each item may step to the next node, and then either jumps to a later node or joins an earlier one. */
function readSparse(nodes: number, bits: Bits, join: (one: number, other: number) => void): void {
  const width = 32 - Math.clz32(nodes - 1);
  for (let node = 0; bits.left > width; ) {
    node += bits.take(1);
    const other = bits.take(width);
    if (other > node) node = other;
    else if (node < nodes) join(other, node);
  }
}

export function readGraph6(bytes: Buffer): Graph[] {
  const lines = bytes.toString().split(/\r\n?|\n/, 2 * MAX_GRAPHS + 2);
  const listed = lines.flatMap((line, at) => (REMARK.test(line.trim().replace(HEADER, "")) ? [] : [at]));
  if (listed.length > MAX_GRAPHS || lines.length > 2 * MAX_GRAPHS + 1) {
    const advice = "Split it, as geng does when given a part such as 0/100";
    throw new Malformed(
      `a file may hold up to ${MAX_GRAPHS.toLocaleString("en")} graphs. ${advice}`,
      undefined,
      "LIMIT",
    );
  }
  if (listed.length === 0) throw new Malformed("it holds no graph");
  return listed.map((at) => {
    try {
      return decoded(lines[at].trim());
    } catch (error) {
      throw onLine(error, at + 1);
    }
  });
}
