import type { Collector } from "../collector.js";
import { Malformed } from "../malformed.js";
import { quoted } from "../names.js";
import { readDictionary, rowReader } from "./edge-table.js";
import { layoutOf, SAMPLE_ROWS } from "./headings.js";
import { BareColumns, doubt, isMatrix, type Row } from "./lookalikes.js";
import { Words, withWords } from "./words.js";

const [DASH, GREATER, CLOSING_BRACE, COLON, COMMA, SEMICOLON] = Buffer.from("->}:,;");
/** KONECT's first line gives the kind of network, and then the kind of its weights. */
const KONECT = /^\s*%\s*(sym|asym|bip)\b[ \t]*(\w*)/;

/** Each line is a node and then its neighbours. */
export function readAdjacencyList(bytes: Buffer, collector: Collector): void {
  const sample = withWords(new Words(bytes, 1), sampleRows);
  const table = sample.map(({ cells }) => cells);
  // A list begins each line with another node.
  if (new Set(table.map(([node]) => node)).size < table.length && isMatrix(table)) {
    throw new Malformed(
      "it is an adjacency matrix: save it as Matrix Market, or as a line for each edge",
      sample[0].line,
    );
  }
  withWords(new Words(bytes, 1), (words) => {
    while (words.next()) {
      if (words.dictionaryEnd > words.dictionaryStart) {
        throw new Malformed("an adjacency list has no edge data in braces; save the graph as an edge list");
      }
      const last = bytes[words.bounds[1] - 1];
      const second = words.count > 1 ? bytes[words.bounds[3] - 1] : 0;
      if (last === COLON || [COLON, COMMA, SEMICOLON].includes(second) || last === COMMA || hasArrow(words)) {
        throw new Malformed("only spaces separate the names of an adjacency list: remove colons, commas and arrows");
      }
      // A node alone joins itself, which gives it its place in node order and no edge.
      for (let word = Math.min(1, words.count - 1); word < words.count; word++)
        collector.edgeBetween(bytes, words.bounds, 0, word);
    }
    collector.settle(bytes);
  });
}

/** Each line is two nodes, and then perhaps a weight, a dictionary or further columns. */
export function readEdgeList(bytes: Buffer, collector: Collector): void {
  const [, network, weighting] = KONECT.exec(bytes.toString("latin1", 0, 100)) ?? [];
  if (weighting === "dynamic" && !collector.isTrusted) throw doubt("it is a log in which edges come and go", 1);
  const sample = withWords(new Words(bytes, 2), sampleRows);
  const layout = network ? { ends: [0, 1] as const, firstLine: 1 } : layoutOf(sample, false, collector);
  const reader = rowReader(layout, " ", collector);
  withWords(new Words(bytes, 2), (words) => {
    if (!layout.header && network !== "bip") return readBareEdges(words, collector);
    while (words.next()) {
      const cells = cellsOf(words);
      // Each side numbers its nodes from 1.
      if (network === "bip" && cells.length > 1) cells.splice(0, 2, `L${cells[0]}`, `R${cells[1]}`);
      if (words.line >= layout.firstLine) reader.read(cells, words.line);
    }
  });
  if (!network) reader.finish(sample, bytes);
}

function sampleRows(words: Words): Row[] {
  const sample: Row[] = [];
  while (sample.length < SAMPLE_ROWS && words.next()) sample.push({ cells: cellsOf(words), line: words.line });
  return sample;
}

function cellsOf(words: Words): string[] {
  return words.texts().toSpliced(1, hasArrow(words) ? 1 : 0);
}

/** Whether the second of three words is `-`, `--` or `->`. */
function hasArrow({ bytes, bounds, count }: Words): boolean {
  if (count < 3 || bytes[bounds[2]] !== DASH) return false;
  const length = bounds[3] - bounds[2];
  return length === 1 || (length === 2 && (bytes[bounds[2] + 1] === DASH || bytes[bounds[2] + 1] === GREATER));
}

/** The quick way, which makes no string for a line of plain numbers. */
function readBareEdges(words: Words, collector: Collector): void {
  const { bytes } = words;
  const weights = collector.edgeColumns.named("weight");
  const columns = new BareColumns(collector.isTrusted);
  let divider: { line: number; nodes: number } | undefined;
  for (let previous = 0; words.next(); previous = words.line) {
    if (words.line === previous + 2 && words.loneHashLine === previous + 1 && previous > 0) {
      collector.settle(bytes);
      divider = { line: previous + 1, nodes: collector.nodes };
    }
    const second = hasArrow(words) ? 2 : 1;
    if (second === 2 && bytes[words.bounds[3] - 1] === GREATER) collector.directed = true;
    const width = words.count - second + 1;
    if (width < 2) {
      const advice = "Begin comments and counts with #, and give --format if it is no edge list";
      throw new Malformed(`an edge needs two nodes, and ${quoted(words.text(0))} is one. ${advice}`);
    }
    const edge = collector.edgeBetween(bytes, words.bounds, 0, second);
    const { dictionaryStart: start, dictionaryEnd: end } = words;
    if (width > 2) {
      weights?.set(edge, words.text(second + 1));
      const isNatural = words.digits(second + 1) >= 0;
      const text = isNatural || isNumeric(words, second + 1) ? undefined : words.text(second + 1);
      columns.add(words.line, width, isNatural && words.digits(second) >= 0, text);
    } else if (columns.width !== 2 && end === start) columns.add(words.line, 2, false, undefined);
    if (end > start && (collector.edgeColumns.all.length > 0 || bytes[end - 1] !== CLOSING_BRACE)) {
      readDictionary(bytes.toString("utf8", start, end), edge, collector.edgeColumns);
    }
  }
  collector.settle(bytes);
  if (divider?.nodes === collector.nodes && !collector.isTrusted) {
    throw doubt("the lines above this # look like the nodes of a TGF file: remove them", divider.line);
  }
}

/** Digits, with signs, points and slashes. */
function isNumeric({ bytes, bounds }: Words, word: number): boolean {
  let at = bounds[2 * word];
  while (at < bounds[2 * word + 1] && bytes[at] >= 45 && bytes[at] <= 57) at++;
  return at === bounds[2 * word + 1];
}
