import { type Collector, isDecimal } from "../collector.js";
import { Malformed } from "../malformed.js";
import { quoted } from "../names.js";
import { doubt, isMeasure, isNatural, type Row, refuseMatrix, refuseOtherNotations } from "./lookalikes.js";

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
/** How R and pandas head their row numbers. */
const UNNAMED = /^(?:|Unnamed: 0|\.\.\.1)$/;
/** Above these, a table lists nodes and says something of each. */
const NODE_COLUMN = /^(?:id|node|name|vertex)$/;
const NODE_DETAIL = /^(?:x|lat|latitude|lon|lng|longitude|label|name|type|group|colou?r|degree|neighbou?rs|children)$/;
const MEASURE = /weight|cost|len|dist|capacity|delay|latency|time|date|value|count|score|rating|sign|^[wtd]$/i;
/** Headings of a second column that holds no single node. */
const NO_END = /^(?:neighbou?rs|children|adjacen.*|successors|targets|label)$/i;

/** "From Node ID" and "#from" both become "from". */
export function titleKey(cell: string): string {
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
  // Beside `from` and `to`, a column `source` more likely says where the data came from.
  const pair = SOURCES.map((title, at) => [keys.indexOf(title), keys.indexOf(TARGETS[at])]).find(
    (ends) => !ends.includes(-1),
  );
  if (pair) return { ends: [pair[0], pair[1]] };
  if (source >= 0 && target >= 0) return { ends: [source, target] };
  if (child >= 0 && parent >= 0) return { ends: [Math.min(child, parent), Math.max(child, parent)], parent };
  if (Math.max(source, target) < 0 || !keys.includes("weight")) return undefined;
  throw new Malformed(`the header has no ${source < 0 ? "source" : "target"} column`, line);
}

/** The places of two headings that belong together, such as `V1` and `V2`. */
function pairedEnds(cells: string[], names: string[]): [number, number] | undefined {
  const keys = cells.map(titleKey);
  for (const [one, first] of keys.entries()) {
    const stem = first.slice(0, -1);
    const mate =
      stem !== "" && !names.some((name) => titleKey(name).startsWith(stem)) && { 1: "2", a: "b" }[first.slice(-1)];
    const other = keys.findIndex((key) => (mate && key === stem + mate) || DOUBTFUL.test(`${first} ${key}`));
    if (other >= 0) return [one, other];
  }
  return undefined;
}

/** A row of unfamiliar words is a header only if it is unlike the rows below it, and names none of their nodes. */
function isHeader(cells: string[], below: string[][]): boolean {
  const titles = cells.slice(0, 2);
  const names = below.flatMap((row) => row.slice(0, 2));
  if (names.length === 0 || titles.some((title) => isDecimal(title) || names.includes(title))) return false;
  const headsNumbers = (place: number): boolean =>
    cells[place] !== "" && !isDecimal(cells[place]) && below.every((row) => isDecimal(row[place] ?? ""));
  if ((headsNumbers(0) && headsNumbers(1)) || (cells.length > 2 && headsNumbers(2))) return true;
  return pairedEnds(cells, names) !== undefined;
}

/** The ends under unfamiliar headings: the first two that have a heading, unless others could as well be. */
function unnamedEnds({ cells: header, line }: Row, below: Row[], collector: Collector): [number, number] {
  const at = Math.max(
    0,
    header.findIndex((title) => !UNNAMED.test(title)),
  );
  const rows = below.map(({ cells, line }) => ({ cells: cells.slice(at), line }));
  const paired = pairedEnds(header, []);
  const advice = "head the two ends of an edge source and target";
  // Columns that are all numbered, as V1 to V3 are, say no more than their places do.
  if (paired && (header.length === at + 2 || !header.slice(at).every((title) => /\d$/.test(title)))) return paired;
  if (collector.isTrusted) return [at, at + 1];
  if (NO_END.test(header[at + 1] ?? ""))
    throw doubt(`${quoted(header[at + 1])} is no heading for a node: ${advice}`, line);
  const third = header[at + 2];
  if (third !== undefined && !MEASURE.test(third) && !collector.edgeColumns.named(third)) {
    const kindOf = (cell: string = ""): string => (isNatural(cell) ? "natural" : isMeasure(cell) ? "measure" : "text");
    const couldBeEnd = rows.every(
      ({ cells }) => kindOf(cells[2]) !== "measure" && kindOf(cells[2]) === kindOf(cells[1]),
    );
    const couldBeLabels = new Set(rows.map(({ cells }) => cells[0])).size === rows.length;
    const isAlike = rows.every(({ cells }) => kindOf(cells[2]) === "text" && kindOf(cells[0]) === "text");
    if ((couldBeEnd && (couldBeLabels || isAlike)) || header.length - at > 4) {
      throw doubt(`it is not clear which columns hold the nodes: ${advice}`, line);
    }
  }
  refuseOtherNotations(rows, true);
  return [at, at + 1];
}

/** Tools such as Gephi save the nodes in one table and the edges in another, and the wrong one is easily picked. */
function refuseNodeTable({ cells, line }: Row, below: readonly Row[]): void {
  const [first, second] = cells.map(titleKey);
  if (!NODE_COLUMN.test(first) || !NODE_DETAIL.test(second)) return;
  if (below.some((row) => row.cells.includes(cells[0]) || row.cells.includes(cells[1]))) return;
  const cause = `under ${quoted(cells[0])} and ${quoted(cells[1])}, each row seems to be a node and not an edge`;
  throw doubt(`${cause}: give a table of edges, with its ends headed source and target`, line);
}

/** Whether the row shares a node with those below it, as an edge of a connected graph would and a title would not. */
function touchesLaterRows(rows: readonly Row[], at: number): boolean {
  const { cells } = rows[at];
  const names = cells.length > 1 ? cells.slice(0, 2).filter((cell) => cell !== "") : [];
  const later = rows.slice(at + 1).filter((row) => row.cells.join() !== cells.join());
  return names.length === 2 && later.some((row) => row.cells.slice(0, 2).some((cell) => names.includes(cell)));
}

/** Spreadsheets usually have a header, so there `source,target` is one even if a node is called `source`. */
export function layoutOf(rows: readonly Row[], isSpreadsheet: boolean, collector: Collector): Layout {
  for (const [at, { cells, line }] of rows.slice(0, TITLE_ROWS).entries()) {
    const isEdge = touchesLaterRows(rows, at);
    if (isEdge && !isSpreadsheet) break;
    const named = namedEnds(cells, line);
    if (named) return { ...named, header: cells, firstLine: line + 1 };
    if (isEdge) break;
  }
  const first = rows.findIndex(({ cells }) => cells.length > 1);
  if (first < 0) return { ends: [0, 1], firstLine: 1 };
  const [top, ...below] = rows.slice(first);
  const { cells, line } = top;
  if (!collector.isTrusted) {
    refuseMatrix(rows.slice(first));
    refuseNodeTable(top, below);
  }
  const hasRowLabels = UNNAMED.test(cells[0]) && cells.length > 2;
  if (
    hasRowLabels ||
    isHeader(
      cells,
      below.map((row) => row.cells),
    )
  ) {
    return { ends: unnamedEnds(top, below, collector), header: cells, firstLine: line + 1 };
  }
  if (!collector.isTrusted) refuseOtherNotations(rows.slice(first), false);
  return { ends: [0, 1], firstLine: line };
}
