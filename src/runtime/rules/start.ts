import { CoppiceError, locatedMessageOf } from "../../errors.js";
import { degreeOf, type Graph } from "../../graph/graph.js";
import { nodeLookup, quoted, quotedName } from "../../graph/names.js";
import { isByPort, maxOf } from "../../model/fields.js";
import { createMachine } from "../../model/machine.js";
import { checkBound } from "../../model/move-checks.js";
import { type ParamValues, strictParams } from "../../model/params.js";
import type { Protocol } from "../../model/protocol.js";
import { guarded } from "../../model/protocol-fault.js";
import { guardOf } from "../../model/purity.js";
import type { Setup } from "../../model/setup.js";
import { kindOf, refuseOthers, strictCopy } from "../../model/slip.js";
import { fillStart } from "../../model/starts.js";
import { type NamedState, nameState, portName, slotName, storeState } from "../../model/states.js";
import { holds, MachineSystem } from "../../model/system.js";
import { mix, seedKey, unitOf } from "../../random.js";
import { importDefault, isStartModule } from "../modules.js";

/** What a computed start may depend on. */
export interface StartingNode {
  /** Its place in node order. */
  readonly index: number;
  readonly name: string;
  readonly nodes: number;
  /** Its neighbours' names, by port. */
  readonly neighbors: readonly string[];
  readonly params: ParamValues;
  readonly constants: Readonly<Record<string, number>>;
  /** The upper bound of each field. */
  readonly max: Readonly<Record<string, number>>;
  /** A seeded draw from 0 to `bound - 1`. */
  random(bound: number): number;
}

/** Gives a node's first state. The fields that it leaves out are random. */
export type StartFunction = (node: StartingNode) => NamedState;

/** `random`, `zero`, each node's state by its name, or the path of a CSV file or of a module that exports a function. */
export type Init = string | Readonly<Record<string, NamedState>>;

/** A start that has been read, but not yet checked against the domains, which depend on the parameters. */
export type Start = "random" | "zero" | GivenStart | StartFunction;

interface GivenStart {
  /** By field, then by node. */
  readonly columns: readonly unknown[][];
  readonly file?: { readonly path: string; readonly lines: Int32Array };
}

/** How many nodes and edges to look at in all, in search of a random start that the protocol allows. */
const SEARCH_WORK = 10_000_000;

export function startFunctionOf(path: string, exported: unknown): StartFunction {
  if (typeof exported === "function") return exported as StartFunction;
  throw new CoppiceError("BAD_DEFINITION", `the default export of ${path} must be a function from a node to its state`);
}

export async function loadStart(
  protocol: Protocol,
  graph: Graph,
  init: Init | StartFunction = "random",
): Promise<Start> {
  if (init === "random" || init === "zero" || typeof init === "function") return init;
  if (isStartModule(init)) return startFunctionOf(init, await importDefault(init));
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

/** A random start is drawn again until the protocol allows it. Any other must be allowed as it is. */
const seeded = guardOf("in a start, draw with the random that the function is given");

export function applyStart(protocol: Protocol, setup: Setup, start: Start, state: Int32Array): void {
  if (typeof start === "string") fillStart(setup, state, start);
  else if (typeof start === "function") seeded(() => computeStart(protocol, setup, start, state));
  else storeStart(setup, start, state);
  if (!protocol.mayStart) return;
  const machine = createMachine(protocol, setup, state);
  const system = new MachineSystem(machine);
  const tries = Math.ceil(SEARCH_WORK / (10 + setup.layout.nodes + setup.layout.targets.length));
  for (let tried = 1; !guarded(machine, () => holds(protocol, "mayStart", system)); tried++) {
    if (start !== "random") throw new CoppiceError("USAGE", `${protocol.name} may not start so: its mayStart is false`);
    if (tried === tries) {
      const none = `${protocol.name}'s mayStart allowed none of ${tries.toLocaleString("en")} random starts`;
      throw new CoppiceError("LIMIT", `${none}: compute one with a function, and give that as --init`);
    }
    fillStart({ ...setup, seed: seedKey(setup.seed, `start ${tried}`) >>> 0 }, state, "random");
  }
}

function finderFor({ fields, graph }: Setup): (name: string) => number {
  return fields.some(isByPort) ? nodeLookup(graph) : (): number => -1;
}

function storeStart(setup: Setup, { columns, file }: GivenStart, state: Int32Array): void {
  const { graph, layout, fields } = setup;
  const indexOf = finderFor(setup);
  const named: Record<string, unknown> = {};
  for (let node = 0; node < graph.nodes; node++) {
    for (let field = 0; field < fields.length; field++) named[fields[field].name] = columns[field][node];
    const problem = storeState(setup, indexOf, layout.slots[node], named, state);
    if (!problem) continue;
    const cause = `node ${quotedName(graph, node)}: ${problem}`;
    if (file) throw new CoppiceError("BAD_FILE", `${file.path}, line ${file.lines[node]}: ${cause}`);
    throw new CoppiceError("USAGE", `in the start, ${cause}`);
  }
}

function computeStart(protocol: Protocol, setup: Setup, compute: StartFunction, state: Int32Array): void {
  const { graph, layout } = setup;
  const indexOf = finderFor(setup);
  const key = seedKey(setup.seed, "computed start");
  fillStart(setup, state, "random");
  const problemAt = (node: StartingNode, slot: number): string | undefined => {
    const given = compute(node);
    if (kindOf(given) !== "an object") return `the function must return the node's fields, not ${kindOf(given)}`;
    const unknown = Object.keys(given).find((name) => !Object.hasOwn(protocol.fields, name));
    if (unknown) return `there is no field ${unknown}`;
    return storeState(setup, indexOf, slot, { ...nameState(setup, slot, state), ...given }, state);
  };
  for (let index = 0; index < graph.nodes; index++) {
    const slot = layout.slots[index];
    let problem: string | undefined;
    try {
      problem = problemAt(new Starting(protocol, setup, slot, mix(key, index)), slot);
    } catch (cause) {
      problem = locatedMessageOf(cause);
    }
    if (problem) throw new CoppiceError("USAGE", `in the start, node ${quotedName(graph, index)}: ${problem}`);
  }
}

/** Works its members out on demand, since most starts read few of them. */
class Starting implements StartingNode {
  readonly #protocol: Protocol;
  readonly #setup: Setup;
  readonly #slot: number;
  #key: number;

  constructor(protocol: Protocol, setup: Setup, slot: number, key: number) {
    this.#protocol = protocol;
    this.#setup = setup;
    this.#slot = slot;
    this.#key = key;
  }

  get index(): number {
    return this.#setup.layout.order[this.#slot];
  }

  get name(): string {
    return slotName(this.#setup, this.#slot);
  }

  get nodes(): number {
    return this.#setup.layout.nodes;
  }

  get neighbors(): string[] {
    const length = degreeOf(this.#setup.layout, this.#slot);
    return Array.from({ length }, (_, port) => String(portName(this.#setup, this.#slot, port)));
  }

  get params(): ParamValues {
    return strictParams(this.#setup.params);
  }

  get constants(): Record<string, number> {
    const { nodeConstants } = this.#setup;
    const values = Object.keys(this.#protocol.nodeConstants).map((name, at) => [name, nodeConstants[at][this.#slot]]);
    return strictCopy("constants", Object.fromEntries(values));
  }

  get max(): Record<string, number> {
    const degree = degreeOf(this.#setup.layout, this.#slot);
    const maxima = this.#setup.fields.map((field) => [field.name, maxOf(this.#setup, field, degree)]);
    return strictCopy("max", Object.fromEntries(maxima));
  }

  /** A getter, so that it can be taken from the node as the other members can. */
  get random(): (bound: number) => number {
    return (bound: number): number => {
      checkBound(bound);
      this.#key = mix(this.#key, 1);
      return Math.floor(unitOf(this.#key) * bound);
    };
  }
}

refuseOthers(Starting, "a starting node", []);
