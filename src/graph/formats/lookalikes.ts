// Much that is not an edge list reads as one, and gives a wrong graph. These checks refuse it, unless the user has
// said that the file is an edge list.
import { type Collector, isDecimal } from "../collector.js";
import { Malformed } from "../malformed.js";
import { quoted } from "../names.js";

export interface Row {
  readonly cells: string[];
  readonly line: number;
}

/** Two ends, a weight and a time. */
const PLAIN_COLUMNS = 4;
/** Where this many are to be expected, none is a chance of under 1%. */
const UNLIKELY_MATCHES = 5;
/** No more than this are the whole file, and not a sample of it. */
const FEW_ROWS = 50;
const NATURAL = /^\d+$/;
const TIME = /^\d[\d/:.+TZ -]*$/;
const TRUTH_OR_NONE = /^(?:true|false|yes|no|nan?|-?inf|)$/i;
/** How programs write that there is no value. */
const NO_VALUE = ["\\N", "NULL", "NaN", "#N/A", "<NA>"];
/** These could be names, but not among numbers. */
const NO_NUMBER = ["-1", "-", "NA", "N/A", "nan", "null", "nil", "None", "none"];

export function doubt(cause: string, line?: number): Malformed {
  return new Malformed(`${cause}. If it is an edge list after all, give --format edgelist`, line);
}

export function isNatural(cell: string | undefined): boolean {
  return NATURAL.test(cell ?? "");
}

/** Whether it can follow the ends of an edge. */
export function isMeasure(cell: string): boolean {
  return isDecimal(cell) || TIME.test(cell) || TRUTH_OR_NONE.test(cell);
}

/** Square and numeric, with what sets an adjacency matrix apart from a short list of weighted edges. */
export function isMatrix(rows: readonly (readonly string[])[]): boolean {
  const size = rows.length;
  if (size < 3 || !rows.every((row) => row.length === size && row.every(isMeasure))) return false;
  const all = (holds: (cell: string, row: number, column: number) => boolean): boolean =>
    rows.every((cells, row) => cells.every((cell, column) => holds(cell, row, column)));
  if (all((cell, row, column) => row !== column || !(Number(cell) > 0))) return true;
  if (all((cell) => Number(cell) === 0 || Number(cell) === 1)) return true;
  return all((cell, row, column) => cell === rows[column][row]) && (size > 3 || !all((cell) => !(Number(cell) < 0)));
}

/** With or without names along its top and its side. */
export function refuseMatrix(rows: readonly Row[]): void {
  const table = rows.map(({ cells }) => cells);
  const [top = [], ...below] = table;
  const side = below.map((cells) => cells[0]);
  const values = below.map((cells) => cells.slice(1));
  const isLabelled =
    side.length > 1 &&
    top.length <= side.length + 1 &&
    top.slice(-side.length).join("\n") === side.join("\n") &&
    (!isDecimal(top[0]) || (top.length === side.length && values.some((cells) => cells.length > 2))) &&
    values.every((cells) => cells.length <= side.length && cells.every(isMeasure));
  const hasHeader = !top.every(isDecimal) || top.every((cell, at) => Number(cell) === Number(top[0]) + at);
  const hasSide = (hasHeader && isMatrix(values)) || isMatrix(table.map((cells) => cells.slice(1)));
  const isBinary =
    table.length > 2 && table.every((cells) => cells.length > 2 && cells.every((cell) => /^[01]$/.test(cell)));
  const hasTop = hasHeader && top.length === below.length && isMatrix(below);
  if (isLabelled || isBinary || isMatrix(table) || hasTop || (hasSide && (!isNatural(side[0]) || hasHeader))) {
    throw doubt(
      "it looks like an adjacency matrix: save it as Matrix Market, or as a line for each edge",
      rows[0].line,
    );
  }
}

/** Looks at the first edges of a table that does not name its ends. */
export function refuseOtherNotations(rows: readonly Row[], hasHeader: boolean): void {
  if (rows.length === 0) return;
  const [{ cells: first, line }] = rows;
  const all = (holds: (cells: string[]) => boolean): boolean => rows.every(({ cells }) => holds(cells));
  if (!hasHeader && first.length > PLAIN_COLUMNS) {
    const advice = "Add a header with source and target, or give --format adjlist for an adjacency list";
    throw doubt(`it has ${first.length} columns and no header. ${advice}`, line);
  }
  if (all(([one, between, other]) => isNatural(one) && isNatural(other) && !isMeasure(between))) {
    throw doubt(`${quoted(first[1])} stands between two numbers, so it may be the kind of edge and not a node`, line);
  }
  if (all(([tag, one, other]) => /^e$/i.test(tag) && isNatural(one) && isNatural(other))) {
    throw doubt("its lines begin with e, as in DIMACS, which needs a first line p edge NODES EDGES", line);
  }
  if (all(([one]) => one.endsWith(":"))) {
    throw doubt("its lines begin with a name and a colon: remove the colons, and give --format adjlist", line);
  }
  if (/^[^\])}]*[[({][^\])}]*$/.test(first[0]) && /[\])}]/.test(first.slice(1).join())) {
    throw doubt("its edges are in brackets: remove them, or save the list as JSON", line);
  }
}

/** Where an end is missing, or one node is spelt in two ways. Call it once all is read. */
export function refuseStrayNames(
  ends: readonly string[],
  collector: Collector,
  lineOf: (name: string) => number,
): void {
  const names = new Set(ends);
  const areNumbers = [...names].every((name) => isNatural(name) || NO_NUMBER.includes(name));
  const stray = [...NO_VALUE, ...(areNumbers ? NO_NUMBER : [])].find((name) => collector.has(name));
  if (stray) throw doubt(`${quoted(stray)} may mean no node at all: remove such rows`, lineOf(stray));
  const float = [...names].find((name) => /^\d+\.0$/.test(name) && names.has(name.slice(0, -2)));
  if (float) throw doubt(`${float} and ${float.slice(0, -2)} may be one node: spell it one way`, lineOf(float));
  const spellings = new Map<string, string>();
  for (const name of names) {
    const plain = name.normalize("NFKC").toLowerCase();
    const other = spellings.get(plain);
    if (other) throw doubt(`${quoted(name)} and ${quoted(other)} may be one node: spell it one way`, lineOf(name));
    if (/\p{L}{3}/u.test(name)) spellings.set(plain, name);
  }
}

/** `rows` are the first of a table with no header, and `edges` is how many follow the very first. */
export function refuseCountLine([first, ...rest]: readonly Row[], edges: number): void {
  if (rest.length === 0 || first.cells.length > 3 || !first.cells.every(isNatural)) return;
  const [nodes, second, third] = first.cells.map(Number);
  const names = [...new Set(rest.flatMap(({ cells }) => cells.slice(0, 2)))];
  const last = names.includes("0") ? nodes - 1 : nodes;
  const fits = names.length <= nodes && names.every((name) => !(Number(name) > last));
  const listsBothWays = rest.some(({ cells: [one, other] }) => one === rest[0].cells[1] && other === rest[0].cells[0]);
  if (fits && (second === edges || (listsBothWays && 2 * second === edges) || (nodes === second && third === edges))) {
    const cause = `${quoted(first.cells.join(" "))} is ambiguous: it may be an edge, or count the nodes and edges`;
    throw doubt(`${cause}. If it counts them, put # before it`, first.line);
  }
}

/** Whether these pairs of names join all of them. */
function isConnected(pairs: readonly (readonly string[])[]): boolean {
  const reached = new Set(pairs[0]);
  for (const name of reached)
    for (const pair of pairs) if (pair.includes(name)) for (const end of pair) reached.add(end);
  return pairs.every(([one]) => reached.has(one));
}

/** Times that count 1, 2, 3 look like nodes. They show in that the next two columns make the better graph. */
function areSteps(rows: readonly Row[]): boolean {
  const [edges, contacts] = [0, 1].map((from) => rows.map(({ cells }) => cells.slice(from, from + 2)));
  // Weights that were drawn from the nodes' range would now and then equal the node beside them.
  const matches = contacts.reduce((sum, [one]) => sum + contacts.filter(([, other]) => other === one).length, 0);
  if (matches / rows.length >= UNLIKELY_MATCHES) return true;
  return (
    rows.length <= FEW_ROWS &&
    isConnected(contacts) &&
    (edges.some(([one, other]) => one === other) || !isConnected(edges))
  );
}

/** `time i j`, with no header: the first column never falls and is unlike a node, and the third is like the second. */
export function refuseContacts(rows: readonly Row[]): void {
  const isContact = ({ cells }: Row, at: number): boolean =>
    cells.length > 2 && cells[1] !== cells[2] && Number(cells[0]) >= Number(rows[Math.max(at - 1, 0)].cells[0]);
  if (rows.length < 3 || !rows.every(isContact)) return;
  const [times, ones, others] = [0, 1, 2].map((place) => [...new Set(rows.map(({ cells }) => Number(cells[place])))]);
  const shared = others.filter((node) => ones.includes(node)).length;
  const areNodes = others.every(Number.isInteger) && shared > 0 && 8 * shared >= Math.max(ones.length, others.length);
  const areLarge = times.length > 1 && times[0] > 2 * Math.max(...ones, ...others);
  // Sensors report every 20 seconds or so.
  const areTicks =
    times.length > 2 &&
    times.every((time) => (time - times[0]) % 10 === 0) &&
    !times.some((time) => time > 0 && ones.includes(time));
  const areAlike = 2 * shared >= Math.max(ones.length, others.length);
  if (!(areNodes && (areLarge || areTicks || (areAlike && areSteps(rows))))) return;
  const cause = `${quoted(rows[0].cells.join(" "))} is ambiguous: it may be an edge and its weight, or a time and two nodes`;
  throw doubt(`${cause}. If the time comes first, head the columns time, source and target`, rows[0].line);
}

/** pandas heads columns that have no names 0, 1 and 2. Call it once all is read. */
export function refuseColumnNumbers(first: Row | undefined, collector: Collector): void {
  if (!first?.cells.every((cell, place) => cell === String(place))) return;
  if (collector.nodes >= 2 * collector.edges || !collector.startsApart()) return;
  const cause = `${quoted(first.cells.join(" "))} may number the columns, since no other edge has these nodes`;
  throw doubt(`${cause}: head the two ends source and target`, first.line);
}

/** Two words that name no other edge's node, above edges that do share nodes. Call it once all is read. */
export function refuseUnknownHeader(first: Row | undefined, collector: Collector): void {
  if (!first?.cells.slice(0, 2).every((cell) => /^\D{2,}$/.test(cell))) return;
  if (collector.nodes >= 2 * collector.edges || collector.edges < 2 || !collector.startsApart()) return;
  const cause = `${quoted(first.cells.join(" "))} may be a header, since no other edge has these nodes`;
  throw doubt(`${cause}: head the two ends source and target`, first.line);
}

/** Watches every line of a table with no header. What follows the ends must be a weight, and not more nodes. */
export class BareColumns {
  width = 0;
  private firstLine = 0;
  private isRagged = false;
  private hasExtras = false;

  constructor(private readonly isTrusted: boolean) {}

  /** `text` is the third column, unless that is plainly a number. */
  add(line: number, width: number, couldBeNeighbour: boolean, text: string | undefined): void {
    if (this.width === 0) [this.firstLine, this.width] = [line, width];
    const isText = text !== undefined && !isMeasure(text);
    this.isRagged ||= width !== this.width;
    this.hasExtras ||= width > 3 || isText || (couldBeNeighbour && !this.isTrusted);
    const advice =
      "Quote names that have spaces, begin comments with #, and give --format adjlist for an adjacency list";
    if (this.isRagged && this.hasExtras && !(isText && width === 3 && !this.isTrusted)) {
      const other = width === this.width ? "other lines do not" : `line ${this.firstLine} has ${this.width}`;
      const cause = `it has ${width} columns, and ${other}. ${advice}`;
      throw width > 3 || this.width > 3 || this.isTrusted ? new Malformed(cause) : doubt(cause);
    }
    if (isText && !this.isTrusted) throw doubt(`${quoted(text)} follows two nodes, and is no weight. ${advice}`);
  }
}
