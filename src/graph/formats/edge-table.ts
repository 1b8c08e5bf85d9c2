import { type Collector, type Column, type Columns, isDecimal } from "../collector.js";
import { lineAt, Malformed } from "../malformed.js";
import { quoted } from "../names.js";
import { withDecimalPoint } from "../separator.js";
import type { Layout } from "./headings.js";
import {
  BareColumns,
  doubt,
  isNatural,
  type Row,
  refuseColumnNumbers,
  refuseContacts,
  refuseCountLine,
  refuseStrayNames,
  refuseUnknownHeader,
} from "./lookalikes.js";
import { Parents } from "./parents.js";

const DICTIONARY_ENTRY = /['"]([^'"]*)['"]\s*:\s*(?:'([^']*)'|"([^"]*)"|(?:np\.\w+\()?(\{[^}]*\}|[^,})]*))/g;

function checkTable(
  layout: Layout,
  sample: readonly Row[],
  bytes: Buffer,
  isSpreadsheet: boolean,
  collector: Collector,
): void {
  const { header, firstLine, ends } = layout;
  if (collector.isTrusted) return;
  const rows = sample.filter(({ line }) => line >= firstLine);
  const lineOf = (name: string): number => {
    const text = bytes.toString();
    const cell = new RegExp(`(?<![^\\s,;"])${name.replace(/\W/g, "\\$&")}(?![^\\s,;"])`);
    return lineAt(text, text.search(cell));
  };
  if (!header) refuseCountLine(rows, collector.edges - 1);
  if (!header) refuseContacts(rows);
  if (!header) refuseUnknownHeader(rows[0], collector);
  if (!header && isSpreadsheet) refuseColumnNumbers(rows[0], collector);
  if (!header && /^"1"[ \t,;]\d+[ \t,;]\d.*\s+"2"/.test(bytes.toString("latin1", 0, 200))) {
    throw doubt("its first column looks like row numbers: write it with row.names = FALSE", 1);
  }
  refuseStrayNames(
    rows.flatMap(({ cells }) => ends.map((end) => cells[end])),
    collector,
    lineOf,
  );
}

export interface RowReader {
  read(cells: string[], line: number): void;
  /** Makes the checks that need the whole table to have been read. */
  finish(sample: readonly Row[], bytes: Buffer): void;
}

/** Adds an edge for each row. With no header, a third column is the weight. */
export function rowReader(layout: Layout, separator: string, collector: Collector): RowReader {
  const { header, ends, parent } = layout;
  const placed = (columns: Columns): [number, Column][] =>
    (header ?? ["", "", "weight"]).flatMap((title, place): [number, Column][] => {
      const column = columns.named(title);
      return column ? [[place, column]] : [];
    });
  const edgeColumns = placed(collector.edgeColumns);
  const nodeColumns = parent === undefined ? [] : placed(collector.nodeColumns);
  const child = ends[0] === parent ? ends[1] : ends[0];
  const nodeIn = (cells: string[], place: number): number => {
    if (cells[place]) return collector.node(cells[place]);
    const cause = header ? `the ${quoted(header[place])} cell is empty` : `${quoted(cells.join(" "))} has only one`;
    throw new Malformed(`an edge needs two nodes, and ${cause}`);
  };
  const numberIn = (cells: string[], place: number): string => withDecimalPoint(cells[place] ?? "", separator);
  const bare = new BareColumns(collector.isTrusted);
  const parents = new Parents();
  const read = (cells: string[], line: number): void => {
    if (header && cells[0] === header[0] && cells.join() === header.join()) return;
    if (header && cells.length > header.length) {
      const advice = cells.length === header.length + 1 ? ". If R wrote it, give row.names = FALSE" : "";
      throw new Malformed(`it has ${cells.length} cells, and the header has ${header.length}${advice}`);
    }
    // pandas turns a column of integers into floats for the sake of the root's empty cell.
    if (parent !== undefined && /^-?\d+\.0$/.test(cells[parent]) && /^\d+$/.test(cells[child]))
      cells[parent] = cells[parent].slice(0, -2);
    if (parent === undefined || parents.add(cells[child], cells[parent] ?? "", line)) {
      const edge = collector.edge(nodeIn(cells, ends[0]), nodeIn(cells, ends[1]));
      if (!header && cells[2]?.[0] === "{") readDictionary(cells.slice(2).join(), edge, collector.edgeColumns);
      else {
        const third = header || cells.length < 3 ? undefined : cells[2].replace(",", ".");
        if (!header) bare.add(line, cells.length, isNatural(cells[1]) && isNatural(third), third);
        for (const [place, column] of edgeColumns) column.set(edge, numberIn(cells, place));
      }
    } else nodeIn(cells, child);
    for (const [place, column] of nodeColumns) {
      if (place !== child || isDecimal(cells[child])) column.set(nodeIn(cells, child), numberIn(cells, place));
    }
  };
  const finish = (sample: readonly Row[], bytes: Buffer): void =>
    header && parent !== undefined
      ? parents.check(header[child], collector)
      : checkTable(layout, sample, bytes, separator !== " ", collector);
  return { read, finish };
}

/** networkx writes an edge's data as Python prints it: `{'weight': 2.5}`. */
export function readDictionary(text: string, edge: number, columns: Columns): void {
  if (!/\}\s*(?:#.*)?$/.test(text)) throw new Malformed("a { opens here and never closes");
  if (columns.all.length === 0) return;
  for (const [, key, single, double, bare] of text.matchAll(DICTIONARY_ENTRY)) {
    if (bare !== "None") columns.named(key)?.set(edge, single ?? double ?? bare);
  }
}
