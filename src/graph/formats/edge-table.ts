import { type Collector, type Column, type Columns, isDecimal } from "../collector.js";
import { Malformed } from "../malformed.js";
import { quoted } from "../names.js";
import { withDecimalPoint } from "../separator.js";

export interface Row {
  readonly cells: string[];
  readonly line: number;
}

/** Where a table keeps what. */
export interface Layout {
  /** The line of the first edge: titles and the header lie above it. */
  readonly firstLine: number;
  readonly header?: readonly string[];
  /** The places of an edge's two ends, in the order that they are numbered. */
  readonly ends: readonly [number, number];
  /** In a table of each node's parent, the parent's place. */
  readonly parent?: number;
}

/** How many rows `layoutOf` should be shown. */
export const SAMPLE_ROWS = 200;
const TITLE_ROWS = 30;
const SOURCES = ["source", "from", "src", "origin"];
const TARGETS = ["target", "to", "dst", "dest", "destination"];
const CHILDREN = ["child", "node", "id", "name", "employee"];
const PARENTS = ["parent", "manager"];
/** These could as well be the names of two nodes. */
const DOUBTFUL = /^(?:u v|start end|head tail|tail head|node neighbou?r)$/;
const DICTIONARY_ENTRY = /['"]([^'"]*)['"]\s*:\s*(?:'([^']*)'|"([^"]*)"|(?:np\.\w+\()?(\{[^}]*\}|[^,})]*))/g;
const NO_PARENT = /^(?:|-1|null|none|nan?|n\/a)$/i;

/** "From Node ID" and "#from" both become "from". */
function titleKey(cell: string): string {
  return cell
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, "")
    .replace(/(?<=.)(?:node)?(?:id|name)?$/, "");
}

function placeOf(keys: string[], titles: string[]): number {
  return titles.map((title) => keys.indexOf(title)).find((place) => place >= 0) ?? -1;
}

function namedEnds(cells: string[], line: number): Pick<Layout, "ends" | "parent"> | undefined {
  const keys = cells.map(titleKey);
  const [source, target, child, parent] = [SOURCES, TARGETS, CHILDREN, PARENTS].map((titles) => placeOf(keys, titles));
  if (source >= 0 && target >= 0) return { ends: [source, target] };
  if (child >= 0 && parent >= 0) return { ends: [Math.min(child, parent), Math.max(child, parent)], parent };
  if (Math.max(source, target) < 0 || !keys.includes("weight")) return undefined;
  throw new Malformed(`the header has no ${source < 0 ? "source" : "target"} column`, line);
}

/** A row of unfamiliar words is a header only if it is unlike the rows below it, and names none of their nodes. */
function isHeader(cells: string[], below: string[][]): boolean {
  const titles = cells.slice(0, 2);
  const names = below.flatMap((row) => row.slice(0, 2));
  if (names.length === 0 || titles.some((title) => isDecimal(title) || names.includes(title))) return false;
  const headsNumbers = (place: number): boolean =>
    cells[place] !== "" && !isDecimal(cells[place]) && below.every((row) => isDecimal(row[place] ?? ""));
  if ((headsNumbers(0) && headsNumbers(1)) || (cells.length > 2 && headsNumbers(2))) return true;
  const [first, second] = titles.map(titleKey);
  const stem = first.slice(0, -1);
  const isPair = stem !== "" && ["12", "ab"].some(([one, two]) => first === stem + one && second === stem + two);
  return isPair ? !names.some((name) => titleKey(name).startsWith(stem)) : DOUBTFUL.test(`${first} ${second}`);
}

/** Whether the row shares a node with those below it, as an edge of a connected graph would and a title would not. */
function touchesLaterRows(rows: readonly Row[], at: number): boolean {
  const { cells } = rows[at];
  const names = cells.length > 1 ? cells.slice(0, 2).filter((cell) => cell !== "") : [];
  const later = rows.slice(at + 1).filter((row) => row.cells.join() !== cells.join());
  return names.length === 2 && later.some((row) => row.cells.slice(0, 2).some((cell) => names.includes(cell)));
}

/** Spreadsheets usually have a header, so there `source,target` is one even if a node is called `source`. */
export function layoutOf(rows: readonly Row[], isSpreadsheet: boolean): Layout {
  for (const [at, { cells, line }] of rows.slice(0, TITLE_ROWS).entries()) {
    const isEdge = touchesLaterRows(rows, at);
    if (isEdge && !isSpreadsheet) break;
    const named = namedEnds(cells, line);
    if (named) return { ...named, header: cells, firstLine: line + 1 };
    if (isEdge) break;
  }
  const first = rows.findIndex(({ cells }) => cells.length > 1);
  if (first < 0) return { ends: [0, 1], firstLine: 1 };
  const { cells, line } = rows[first];
  const below = rows.slice(first + 1).map((row) => row.cells);
  return isHeader(cells, below)
    ? { ends: [0, 1], header: cells, firstLine: line + 1 }
    : { ends: [0, 1], firstLine: line };
}

/** Returns a function that adds one row's edge. With no header, a third column is the weight. */
export function rowReader(
  { header, ends, parent }: Layout,
  separator: string,
  collector: Collector,
): (cells: string[]) => void {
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
  return (cells) => {
    if (header && cells[0] === header[0] && cells.join() === header.join()) return;
    if (header && cells.length > header.length) {
      throw new Malformed(`it has ${cells.length} cells, and the header has ${header.length}`);
    }
    // pandas turns a column of integers into floats for the sake of the root's empty cell.
    if (parent !== undefined && /^-?\d+\.0$/.test(cells[parent]) && /^\d+$/.test(cells[child]))
      cells[parent] = cells[parent].slice(0, -2);
    if (parent === undefined || !NO_PARENT.test(cells[parent] ?? "")) {
      const edge = collector.edge(nodeIn(cells, ends[0]), nodeIn(cells, ends[1]));
      if (!header && cells[2]?.[0] === "{") readDictionary(cells.slice(2).join(), edge, collector.edgeColumns);
      else for (const [place, column] of edgeColumns) column.set(edge, numberIn(cells, place));
    } else nodeIn(cells, child);
    for (const [place, column] of nodeColumns) {
      if (place !== child || isDecimal(cells[child])) column.set(nodeIn(cells, child), numberIn(cells, place));
    }
  };
}

/** networkx writes an edge's data as Python prints it: `{'weight': 2.5}`. */
export function readDictionary(text: string, edge: number, columns: Columns): void {
  if (!/\}\s*(?:#.*)?$/.test(text)) throw new Malformed("a { opens here and never closes");
  if (columns.all.length === 0) return;
  for (const [, key, single, double, bare] of text.matchAll(DICTIONARY_ENTRY)) {
    if (bare !== "None") columns.named(key)?.set(edge, single ?? double ?? bare);
  }
}
