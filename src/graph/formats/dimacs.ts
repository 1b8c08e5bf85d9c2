import type { Collector } from "../collector.js";
import { Malformed } from "../malformed.js";
import { quoted } from "../names.js";
import { Words, withWords } from "./words.js";

const [COMMENT, PROBLEM, EDGE, ARC, NODE, NINE] = Buffer.from("cpean9");
/** Coordinates and the settings of a generator. */
const IGNORED = Buffer.from("dvx");
/** What follows the ends of an arc, where it is not a weight. */
const FLOW_ATTRIBUTES = new Map([
  ["max", ["capacity"]],
  ["min", ["low", "capacity", "cost"]],
]);
/** Some colouring benchmarks count each edge from both ends. A small file with half its edges is more likely cut short. */
const LEAST_DOUBLED_COUNT = 100;

/** `p KIND NODES EDGES`, and then lines `e A B` or `a A B WEIGHT`, or bare pairs as in the PACE challenges. */
export function readDimacs(bytes: Buffer, collector: Collector): void {
  withWords(new Words(bytes, Infinity), (words) => {
    const next = (): boolean => words.skipLinesOf(COMMENT).next();
    if (!next() || bytes[words.bounds[0]] !== PROBLEM || words.count !== 4) {
      throw new Malformed("expected a line such as p edge NODES EDGES. Give --format if the file is not DIMACS");
    }
    const [line, kind, nodes, declared] = [words.line, words.text(1), words.natural(2), words.natural(3)];
    if (/cnf|sat|^hs$/i.test(kind)) throw new Malformed(`a problem of the kind ${quoted(kind)} is not a graph`);
    collector.numberNodes(nodes);
    const columns = (FLOW_ATTRIBUTES.get(kind) ?? ["weight"]).map((name) => collector.edgeColumns.named(name));
    const nodeWeights = FLOW_ATTRIBUTES.has(kind) ? undefined : collector.nodeColumns.named("weight");
    while (next()) {
      const first = bytes[words.bounds[0]];
      const letter = words.bounds[1] - words.bounds[0] === 1 ? first : 0;
      if (letter === EDGE || letter === ARC || first <= NINE) {
        const at = first <= NINE ? 0 : 1;
        const values = words.count - at - 2;
        if (values < 0 || values > columns.length) {
          throw new Malformed(`an edge has 2 to ${2 + columns.length} numbers, not ${2 + values}`);
        }
        const edge = collector.edge(words.nodeNumber(at, nodes), words.nodeNumber(at + 1, nodes));
        for (let value = 0; value < values; value++) columns[value]?.set(edge, words.text(at + 2 + value));
        collector.directed ||= letter === ARC;
      } else if (letter === NODE) {
        if (words.count > 2) nodeWeights?.set(words.nodeNumber(1, nodes), words.text(2));
      } else if (letter === PROBLEM) throw new Malformed("a second graph begins here; keep one graph to a file");
      else if (!IGNORED.includes(letter)) throw new Malformed(`no line of DIMACS begins with ${quoted(words.text(0))}`);
    }
    const { edges, directed } = collector;
    if (edges === declared || (2 * edges === declared && declared >= LEAST_DOUBLED_COUNT && !directed)) return;
    throw new Malformed(`it declares ${declared} edges, and the file has ${edges}`, line);
  });
}
