import { usage } from "../../errors.js";
import { Malformed } from "../malformed.js";
import { separatorOf } from "../separator.js";
import { beginsAsGraph6 } from "./graph6.js";

const extensions = {
  edgelist: ["edgelist", "edges", "el"],
  adjlist: ["adjlist", "adj"],
  csv: ["csv"],
  tsv: ["tsv", "tab"],
  graphml: ["graphml"],
  gml: ["gml"],
  dot: ["dot", "gv"],
  newick: ["newick", "nwk", "nw", "new", "nhx", "dnd", "tre", "treefile"],
  json: ["json"],
  "matrix-market": ["matrix-market", "mtx", "mm"],
  dimacs: ["dimacs", "gr", "col", "clq"],
  graph6: ["graph6", "g6", "sparse6", "s6", "digraph6", "d6"],
} as const;

export type Format = keyof typeof extensions;

export const formats = Object.keys(extensions) as Format[];

/** Comments before the first word are gone by the time these are tried. */
const signatures: readonly [Format, RegExp][] = [
  ["graphml", /^<(?:\?xml|!--|!DOCTYPE|graphml)/],
  ["json", /^(?:\{\s*["}]|\[\s*[[{])/],
  ["dot", /^(?:strict\s+)?(?:di)?graph\b[^\r\n{[]*\s*\{(?!\}\s*\S|')/i],
  ["gml", /^(?:(?:Creator|Version)\s[^\r\n]*\s+)*graph\s*\[/i],
  ["newick", /^(?!\([^()]*\)[ \t]+[(\w])(?:\[[^\]]*\]\s*)*\d*\(/],
];

/** Formats that are not read, by extension or by how they begin. */
const foreign: readonly [string, RegExp, RegExp?][] = [
  ["NEXUS", /^(?:nex|nexus)$/, /^#NEXUS/i],
  ["Pajek", /^paj$/, /^(?:%.*\s+)*\*(?:Vertices|Network)/i],
  ["SIF", /^sif$/],
  ["TGF", /^tgf$/],
  ["METIS", /^(?:metis|chaco)$/],
  ["LGL", /^lgl$/],
];

function formatNamed(word: string): Format | undefined {
  return formats.find((format) => (extensions[format] as readonly string[]).includes(word.toLowerCase()));
}

export function checkFormat(name: string): Format {
  const format = formatNamed(name);
  if (format) return format;
  usage(`there is no graph format ${name}; the formats are ${formats.join(", ")}`);
}

/** By the extension if it is a known one, and otherwise by how the text begins. */
export function detectFormat(path: string, head: string): Format {
  const extension = extensionOf(path);
  const named = formatNamed(extension);
  if (named && named !== "edgelist") return named;
  const unread = foreign.find(([, extensions, signature]) => extensions.test(extension) || signature?.test(head));
  if (unread) throw new Malformed(`${unread[0]} files are not read; --format may be ${formats.join(", ")}`, 1);
  if (/^\s*%%?\s*MatrixMarket/i.test(head)) return "matrix-market";
  if (/^\s*(?:c(?:[ \t].*)?[\r\n]\s*)*p[ \t]+[a-z]+[ \t]+\d+[ \t]+\d+[ \t]*(?:[\r\n]|$)/.test(head)) return "dimacs";
  if (!named) {
    if (beginsAsGraph6(head)) return "graph6";
    const opening = head.replace(/^(?:\s|(?:#|\/\/).*|\/\*[\s\S]*?\*\/)+/, "");
    const signed = signatures.find(([, signature]) => signature.test(opening));
    if (signed) return signed[0];
    if (/^#.*\s+# GMT /.test(head)) return "adjlist";
  }
  return tableFormat(head);
}

/** For a file that is said to be an edge list, which may still have commas between its cells. */
export function edgeListFormat(path: string, head: string): Format {
  const named = formatNamed(extensionOf(path));
  if (named === "csv" || named === "tsv") return named;
  return /^\s*(?:[#%].*\s+)*\S*[^\s,;] +[^\s,;]/.test(head) ? "edgelist" : tableFormat(head);
}

function extensionOf(path: string): string {
  return /\.(\w+)(?:\.gz)?$/i.exec(path)?.[1].toLowerCase() ?? "";
}

function tableFormat(head: string): Format {
  const separator = separatorOf(head);
  // Tabs alone are whitespace like any other, and the edge-list reader is the quicker.
  if (separator === "\t") return /[^\s] +[^\s]/.test(head.replace(/[#%{].*/g, "")) ? "tsv" : "edgelist";
  return separator && !isTwoWordsToALine(head) ? "csv" : "edgelist";
}

/** Then any commas are within names. */
function isTwoWordsToALine(head: string): boolean {
  const lines = head.replace(/^\s*[#%].*| \{.*/gm, "").match(/\S.*/g) ?? [];
  return lines.every((line) => /^\S*[^\s,;] +[^\s,;]\S*(?: +[-\d.e]+)? *$/.test(line));
}
