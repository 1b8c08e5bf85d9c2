import { CoppiceError } from "../../errors.js";
import type { Graph } from "../../graph/graph.js";
import { nodeLookup, quoted, quotedName } from "../../graph/names.js";
import { isByPort } from "../../model/fields.js";
import type { Protocol } from "../../model/protocol.js";
import type { Setup } from "../../model/setup.js";
import { fillStart } from "../../model/starts.js";
import { type NamedState, storeState } from "../../model/states.js";

/** `random`, `zero`, the path of a CSV file, or each node's state by its name. */
export type Init = string | Readonly<Record<string, NamedState>>;

/** A start that has been read, but not yet checked against the domains, which depend on the parameters. */
export type Start = "random" | "zero" | GivenStart;

interface GivenStart {
  /** By field, then by node. */
  readonly columns: readonly unknown[][];
  readonly file?: { readonly path: string; readonly lines: Int32Array };
}

export async function loadStart(protocol: Protocol, graph: Graph, init: Init = "random"): Promise<Start> {
  if (init === "random" || init === "zero") return init;
  const fields = Object.keys(protocol.fields);
  const columns = fields.map(() => new Array<unknown>(graph.nodes));
  if (typeof init === "string") {
    const { readNodeTable } = await import("../../graph/node-table.js");
    const lines = new Int32Array(graph.nodes);
    await readNodeTable(init, graph, fields, (node, cells, line) => {
      lines[node] = line;
      for (let field = 0; field < fields.length; field++) columns[field][node] = cells[field];
    });
    return { columns, file: { path: init, lines } };
  }
  const indexOf = nodeLookup(graph);
  for (const [name, state] of Object.entries(init)) {
    const node = indexOf(name);
    if (node < 0) throw new CoppiceError("USAGE", `the start names ${quoted(name)}, which is not in the graph`);
    for (let field = 0; field < fields.length; field++) columns[field][node] = state?.[fields[field]];
  }
  return { columns };
}

export function applyStart(setup: Setup, start: Start, state: Int32Array): void {
  if (typeof start === "string") fillStart(setup, state, start);
  else storeStart(setup, start, state);
}

function storeStart(setup: Setup, start: GivenStart, state: Int32Array): void {
  const { graph, layout } = setup;
  const { columns, file } = start;
  const fields = setup.fields.map(({ name }) => name);
  const indexOf = setup.fields.some(isByPort) ? nodeLookup(graph) : (): number => -1;
  const named: Record<string, unknown> = {};
  for (let node = 0; node < graph.nodes; node++) {
    for (let field = 0; field < fields.length; field++) named[fields[field]] = columns[field][node];
    const problem = storeState(setup, indexOf, layout.slots[node], named, state);
    if (!problem) continue;
    const cause = `node ${quotedName(graph, node)}: ${problem}`;
    if (file) throw new CoppiceError("BAD_FILE", `${file.path}, line ${file.lines[node]}: ${cause}`);
    throw new CoppiceError("USAGE", `in the start, ${cause}`);
  }
}
