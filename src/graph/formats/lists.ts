import { type Collector, isDecimal } from "../collector.js";
import { Malformed } from "../malformed.js";
import { quoted } from "../names.js";
import { type Layout, layoutOf, type Row, readDictionary, rowReader, SAMPLE_ROWS } from "./edge-table.js";
import { Words, withWords } from "./words.js";

const [DASH, GREATER, CLOSING_BRACE] = Buffer.from("->}");
const ADVICE = "Quote names that have spaces, begin comments with #, and give --format adjlist for an adjacency list";

/** Each line is a node and then its neighbours. */
export function readAdjacencyList(bytes: Buffer, collector: Collector): void {
  withWords(new Words(bytes, 1), (words) => {
    while (words.next()) {
      if (words.dictionaryEnd > words.dictionaryStart) {
        throw new Malformed("an adjacency list has no edge data in braces; save the graph as an edge list");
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
  const layout = withWords(new Words(bytes, 2), sampleLayout);
  withWords(new Words(bytes, 2), (words) => {
    if (!layout.header) return readBareEdges(words, collector);
    const readRow = rowReader(layout, " ", collector);
    while (words.next()) if (words.line >= layout.firstLine) readRow(words.texts());
  });
}

function sampleLayout(words: Words): Layout {
  const sample: Row[] = [];
  while (sample.length < SAMPLE_ROWS && words.next()) sample.push({ cells: words.texts(), line: words.line });
  return layoutOf(sample, false);
}

/** Whether the second of three words is `-`, `--` or `->`. */
function hasArrow({ bytes, bounds, count }: Words): boolean {
  if (count < 3 || bytes[bounds[2]] !== DASH) return false;
  const length = bounds[3] - bounds[2];
  return length === 1 || (length === 2 && (bytes[bounds[2] + 1] === DASH || bytes[bounds[2] + 1] === GREATER));
}

/**
 * Words past a weight are skipped only if every line has as many. Otherwise they are more likely neighbours, or the
 * rest of a name, and skipping them would give the wrong graph.
 */
function readBareEdges(words: Words, collector: Collector): void {
  const weights = collector.edgeColumns.named("weight");
  let firstLine = 0;
  let firstWidth = 0;
  let isRagged = false;
  let hasExtras = false;
  while (words.next()) {
    const second = hasArrow(words) ? 2 : 1;
    if (second === 2 && words.bytes[words.bounds[3] - 1] === GREATER) collector.directed = true;
    const width = words.count - second + 1;
    if (width < 2) throw new Malformed(`an edge needs two nodes, and ${quoted(words.text(0))} is one. ${ADVICE}`);
    const edge = collector.edgeBetween(words.bytes, words.bounds, 0, second);
    if (edge === 0) [firstLine, firstWidth] = [words.line, width];
    isRagged ||= width !== firstWidth;
    if (width > 2) {
      hasExtras ||= width > 3 || !isNumber(words, second + 1);
      weights?.set(edge, words.text(second + 1));
    }
    if (isRagged && hasExtras) {
      const other = width === firstWidth ? "other lines do not" : `line ${firstLine} has ${firstWidth}`;
      throw new Malformed(`it has ${width} columns, and ${other}. ${ADVICE}`);
    }
    const { bytes, dictionaryStart: start, dictionaryEnd: end } = words;
    if (end > start && (collector.edgeColumns.all.length > 0 || bytes[end - 1] !== CLOSING_BRACE)) {
      readDictionary(bytes.toString("utf8", start, end), edge, collector.edgeColumns);
    }
  }
  collector.settle(words.bytes);
}

function isNumber(words: Words, word: number): boolean {
  const { bytes, bounds } = words;
  let at = bounds[2 * word];
  while (at < bounds[2 * word + 1] && bytes[at] >= 45 && bytes[at] <= 57) at++;
  return at === bounds[2 * word + 1] || isDecimal(words.text(word));
}
