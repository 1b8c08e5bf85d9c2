import { isAscii, isUtf8 } from "node:buffer";
import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { CoppiceError, usage } from "../../errors.js";
import { Collector, type WantedAttributes } from "../collector.js";
import { generatorUsages } from "../generators.js";
import type { Graph } from "../graph.js";
import { canonical, headOf, readInput } from "../input.js";
import { lineAt, Malformed, readingFile } from "../malformed.js";
import { nodeName, quoted } from "../names.js";
import { checkFormat, detectFormat, edgeListFormat, type Format } from "./detect.js";
import { readGraph6 } from "./graph6.js";

/** A reader tells the collector what the UTF-8 holds, and throws `Malformed` with a line where it cannot. */
type Reader = (bytes: Buffer, collector: Collector) => void | Promise<void>;

const readers: Readonly<Record<Exclude<Format, "graph6">, () => Promise<Reader>>> = {
  edgelist: async () => (await import("./lists.js")).readEdgeList,
  adjlist: async () => (await import("./lists.js")).readAdjacencyList,
  csv: async () => (await import("./csv.js")).readCsv,
  tsv: async () => (await import("./csv.js")).readCsv,
  graphml: async () => (await import("./graphml.js")).readGraphml,
  gml: async () => (await import("./gml.js")).readGml,
  dot: async () => (await import("./dot.js")).readDot,
  newick: async () => (await import("./newick.js")).readNewick,
  json: async () => (await import("./node-link.js")).readNodeLink,
  "matrix-market": async () => (await import("./matrix-market.js")).readMatrixMarket,
  dimacs: async () => (await import("./dimacs.js")).readDimacs,
};

const UNDECODABLE = "\ufffd";

/** Only a graph6 file holds more than one. */
export async function readGraphFile(
  source: string | URL,
  options: WantedAttributes & { format?: string },
): Promise<Graph[]> {
  const path = pathOf(source);
  if (/^[a-z-]{2,}(?::[\d,.]*)?$/i.test(path) && !existsSync(path)) {
    throw new CoppiceError(
      "BAD_FILE",
      `${path} is neither a file nor one of the generators ${generatorUsages().join(", ")}`,
    );
  }
  const given = options.format === undefined ? undefined : checkFormat(options.format);
  return readingFile(path, async () => {
    const raw = await readInput(path);
    const bytes = isAscii(raw) ? raw : Buffer.from(canonical(raw.toString()));
    const head = headOf(bytes);
    if (head.length === bytes.length && head.trim() === "") throw new Malformed("it is empty");
    const format = given === "edgelist" ? edgeListFormat(path, head) : (given ?? detectFormat(path, head));
    if (format === "graph6") return readGraph6(bytes);
    const collector = new Collector(options);
    collector.isTrusted = given === "edgelist";
    const read = await readers[format]();
    await read(bytes, collector);
    const graph = collector.finish();
    if (!isUtf8(raw)) requireDecodedNames(graph, bytes.toString());
    return [graph];
  });
}

function pathOf(source: string | URL): string {
  if (typeof source === "string" && !/^[a-z]{2,}:\/\//i.test(source)) return source;
  if (String(source).startsWith("file:")) return fileURLToPath(source);
  usage("graphs are not fetched from the network: download the file, or pipe it to --graph -");
}

/** Another encoding does no harm in text that is skipped, but in names it could merge two nodes. */
function requireDecodedNames(graph: Graph, text: string): void {
  for (let node = 0; node < graph.nodes; node++) {
    const name = nodeName(graph, node);
    if (!name.includes(UNDECODABLE)) continue;
    const position = text.indexOf(text.includes(name) ? name : UNDECODABLE);
    throw new Malformed(`the name ${quoted(name)} is not UTF-8; save the file as UTF-8`, lineAt(text, position));
  }
}
