import { stringify } from "csv-stringify/sync";
import { readRows } from "./csv-rows.js";
import type { Graph } from "./graph.js";
import { canonical, headOf, readInput } from "./input.js";
import { Malformed, readingFile } from "./malformed.js";
import { nodeLookup, nodeName, quoted, quotedName } from "./names.js";
import { separatorOf, withDecimalPoint } from "./separator.js";

type Cell = string | number;

const BATCH_ROWS = 1024;
/** What a spreadsheet would run, with any apostrophes before it, so that adding one can always be undone. */
const FORMULA = /^(?!-\d+(?:\.\d+)?$)'*[=+\-@\t\r\uff1d\uff0b\uff0d\uff20]/;

/**
 * Reads a CSV that has one row for each node. `visit` gets the texts of `columns`, in that order, and may throw
 * `Malformed` to have the file and the line named. A cell that names a node is spelt as the graph spells it.
 */
export function readNodeTable(
  path: string,
  graph: Graph,
  columns: readonly string[],
  visit: (node: number, cells: string[], line: number) => void,
): Promise<void> {
  return readingFile(path, async () => {
    const bytes = await readInput(path);
    const find = tolerantLookup(graph);
    const lines = new Int32Array(graph.nodes);
    let header: { width: number; node: number; places: number[] } | undefined;
    const separator = separatorOf(headOf(bytes)) ?? ",";
    const textOf = (cell: string): string => {
      if (/^\d*$/.test(cell)) return cell;
      const node = find(cell);
      return node < 0 ? plainInteger(withDecimalPoint(cell, separator)) : nodeName(graph, node);
    };
    await readRows(bytes, separator, (cells, line) => {
      if (!header) {
        if (!cells.some((cell) => cell.trim().toLowerCase() === "node")) return;
        header = {
          width: cells.length,
          node: placeOf(cells, "node"),
          places: columns.map((name) => placeOf(cells, name)),
        };
        return;
      }
      if (cells.length > header.width) {
        throw new Malformed(`it has ${cells.length} cells, and the header has ${header.width}`);
      }
      const name = cells[header.node] ?? "";
      const node = find(name);
      if (node < 0) throw new Malformed(`the graph has no node ${quoted(name)}`);
      if (lines[node] > 0) throw new Malformed(`node ${quoted(name)} already has a row, on line ${lines[node]}`);
      lines[node] = line;
      const texts = header.places.map((place) => textOf(cells[place] ?? ""));
      visit(node, texts, line);
    });
    if (!header) throw new Malformed(`it must begin with the header ${["node", ...columns].join(",")}`, 1);
    requireEveryNode(graph, lines);
  });
}

function placeOf(header: string[], name: string): number {
  const titles = header.includes(name) ? header : header.map((cell) => cell.trim().toLowerCase());
  const title = titles === header ? name : name.toLowerCase();
  const place = titles.indexOf(title);
  if (place < 0) throw new Malformed(`the header has no column ${quoted(name)}`);
  if (titles.lastIndexOf(title) !== place) throw new Malformed(`the header has two columns ${quoted(name)}`);
  return place;
}

/** pandas writes `3.0` in a column with empty cells, and numpy writes `3.0e+00`. `3.000` may be thousands. */
function plainInteger(cell: string): string {
  const isFloat = /^-?\d+(?:\.0|(?:\.\d+)?e[+-]?\d+)$/i.test(cell);
  return isFloat && Number.isSafeInteger(Number(cell)) ? String(Number(cell)) : cell;
}

function tolerantLookup(graph: Graph): (cell: string) => number {
  const lookup = nodeLookup(graph);
  return (cell) => {
    let node = cell[0] === "'" && FORMULA.test(cell) ? lookup(cell.slice(1)) : -1;
    if (node < 0) node = lookup(cell);
    if (node < 0) node = lookup(canonical(cell).trim());
    return node < 0 ? lookup(plainInteger(cell)) : node;
  };
}

function requireEveryNode(graph: Graph, lines: Int32Array): void {
  const first = lines.indexOf(0);
  if (first < 0) return;
  const others = lines.reduce((count, line) => count + (line === 0 ? 1 : 0), -1);
  throw new Malformed(
    `it has no row for node ${quotedName(graph, first)}${others > 0 ? `, nor for ${others} more` : ""}`,
  );
}

/**
 * A CSV with a row for each node, which a spreadsheet can open safely and `readNodeTable` reads back exactly.
 * `header` and `rowOf` leave out the first column, `node`.
 */
export function* nodeTableText(
  graph: Graph,
  header: readonly string[],
  rowOf: (node: number) => readonly Cell[],
): Iterable<string> {
  const inert = (cell: Cell): Cell => (typeof cell === "string" && FORMULA.test(cell) ? `'${cell}` : cell);
  // Semicolons and tabs separate cells in some locales, and bare spaces at the ends would be trimmed.
  const options = graph.names ? { quoted_match: /^\s|\s$|[;\t\r\n]/ } : {};
  yield stringify([["node", ...header.map(inert)]]);
  for (let first = 0; first < graph.nodes; first += BATCH_ROWS) {
    const rows: Cell[][] = [];
    for (let node = first; node < Math.min(graph.nodes, first + BATCH_ROWS); node++) {
      rows.push([nodeName(graph, node), ...rowOf(node)].map(inert));
    }
    yield stringify(rows, options);
  }
}
