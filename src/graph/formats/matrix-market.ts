import type { Collector } from "../collector.js";
import { Malformed } from "../malformed.js";
import { quoted } from "../names.js";
import { Words, withWords } from "./words.js";

const BANNER =
  /^\s*%%?\s*MatrixMarket\s+matrix\s+(coordinate|array)\s+(pattern|real|double|integer|complex)\s+(general|symmetric|skew-symmetric|hermitian)/i;

/** A square matrix, whose rows are the nodes `1` to `N` and whose entries are the edges' weights. */
export function readMatrixMarket(bytes: Buffer, collector: Collector): void {
  const banner = BANNER.exec(bytes.toString("latin1", 0, 1000));
  if (!banner) {
    const example = "%%MatrixMarket matrix coordinate pattern symmetric";
    throw new Malformed(`it must begin with a line such as ${example}. Give --format if it is of another format`, 1);
  }
  const [, storage, field, symmetry] = banner.map((word) => word.toLowerCase());
  const places = storage === "coordinate" ? 2 : 0;
  const values = { pattern: 0, complex: 2 }[field] ?? 1;
  const weights = collector.edgeColumns.named("weight");
  if (weights && field === "complex") throw new Malformed("its entries are complex, and a weight must be real", 1);
  collector.directed = symmetry === "general";
  withWords(new Words(bytes, Infinity), (words) => {
    if (!words.next() || words.count !== (places ? 3 : 2)) {
      throw new Malformed(`expected the numbers of rows${places ? ", columns and entries" : " and columns"}`);
    }
    const { line } = words;
    const nodes = words.natural(0);
    if (words.natural(1) !== nodes) {
      throw new Malformed(`a graph's matrix is square, and this is ${nodes} by ${words.natural(1)}`);
    }
    // An array runs down each column, and leaves out what its symmetry implies.
    const topOf = (column: number): number => ({ general: 0, "skew-symmetric": column + 1 })[symmetry] ?? column;
    const declared = places ? words.natural(2) : nodes * nodes - (nodes * (topOf(0) + topOf(nodes - 1))) / 2;
    collector.numberNodes(nodes);
    let entries = 0;
    for (let row = topOf(0), column = 0; words.next(); entries++) {
      if (words.count !== places + values) {
        throw new Malformed(`an entry of this matrix has ${places + values} numbers, not ${words.count}`);
      }
      if (places || !words.texts().every(isZero)) {
        const edge = places
          ? collector.edge(words.nodeNumber(0, nodes), words.nodeNumber(1, nodes))
          : collector.edge(row, column);
        if (values > 0) weights?.set(edge, words.text(places));
      }
      if (!places && ++row === nodes) row = topOf(++column);
    }
    if (entries !== declared) throw new Malformed(`it declares ${declared} entries, and the file has ${entries}`, line);
  });
}

function isZero(word: string): boolean {
  if (Number.isNaN(Number(word))) throw new Malformed(`expected a number, not ${quoted(word)}`);
  return Number(word) === 0;
}
