import { CoppiceError } from "../../errors.js";
import type { Graph } from "../../graph/graph.js";
import type { ConstantSources } from "../../model/assumptions.js";
import { Branches, TooManyBranches } from "../../model/branches.js";
import { checkBound } from "../../model/move-checks.js";
import type { ConstantContext, ConstantSpec, Protocol } from "../../model/protocol.js";
import { declaring } from "../../model/setup.js";
import { strictCopy } from "../../model/slip.js";

/** The orders of seven ids. */
const MAX_ASSIGNMENTS = 5040;

/** A graph of more nodes is too large for any check, and its caller refuses it for that. */
const MAX_NODES = 64;

type Declared = Pick<Protocol, "name" | "nodeConstants" | "edgeConstants">;

/** A constant whose default is a function, and that the graph does not have. */
interface Open {
  readonly on: "node" | "edge";
  readonly name: string;
  readonly valueIn: (context: ConstantContext) => number;
}

interface Assignments {
  /** The constants whose defaults draw, and the roots if those are tried everywhere. */
  readonly drawn: readonly string[];
  /** The graph with those as attributes, once for each way in which they can fall. */
  readonly graphs: readonly Graph[];
}

export function tooManyAssignments(protocol: string, drawn: readonly string[], why: string): CoppiceError {
  const [name] = drawn;
  const pin = `Pin them by giving the graph an attribute of the same name, as in graph { a [${name}=2]; b [${name}=1]; a -- b }`;
  const save = "`coppice run` with --seed and --out pinned.dot saves the graph with the values that it drew";
  return new CoppiceError(
    "LIMIT",
    `${protocol} draws its constant ${drawn.join(" and ")}, and ${why}. ${pin}. ${save}`,
  );
}

function openConstants(protocol: Declared, graph: Graph): Open[] {
  return (["node", "edge"] as const).flatMap((on) =>
    Object.entries<ConstantSpec>(protocol[`${on}Constants`]).flatMap(([name, { default: valueIn }]) =>
      typeof valueIn === "function" && !graph[`${on}Attributes`][name] ? [{ on, name, valueIn }] : [],
    ),
  );
}

/** A constant's values when `below` makes its draws. Both ends of an edge get the same. */
function columnOf(
  { nodes, offsets, targets }: Graph,
  { on, valueIn }: Open,
  below: (bound: number) => number,
): Float64Array {
  const unplaced = Array.from({ length: nodes }, (_, place) => place);
  const places: number[] = [];
  const valueAt = (index: number): number => {
    const random = (bound: number): number => {
      checkBound(bound);
      return below(bound);
    };
    const context = Object.create(strictCopy("the context of a constant", { index, nodes, random }), {
      shuffled: {
        get(): number {
          places[index] ??= unplaced.splice(below(unplaced.length), 1)[0];
          return places[index];
        },
      },
    });
    return valueIn(context);
  };
  if (on === "node") return Float64Array.from({ length: nodes }, (_, node) => valueAt(node));
  const column = new Float64Array(targets.length);
  for (let node = 0; node < nodes; node++) {
    for (let edge = offsets[node]; edge < offsets[node + 1]; edge++) {
      const other = targets[edge];
      column[edge] = other > node ? valueAt(node) : column[targets.indexOf(node, offsets[other])];
    }
  }
  return column;
}

/** Whether a constant sets node 0 apart from all the others, as a root does. */
function isRoot(column: Float64Array): boolean {
  return column.length > 1 && column.every((value, node) => (value === column[1]) === node > 0);
}

/** Every way in which a protocol's drawn constants can fall on a graph, so that a proof rests on no seed. */
function assignmentsOf(protocol: Declared, graph: Graph, everyRoot: boolean): Assignments {
  const open = graph.nodes > MAX_NODES ? [] : openConstants(protocol, graph);
  const drawn = new Set<string>();
  const distinct = new Map<string, Float64Array[]>();
  const branches = new Branches();
  const columnsNow = (): Float64Array[] => {
    let nth = 0;
    return open.map((constant) =>
      columnOf(graph, constant, (bound) => {
        drawn.add(constant.name);
        return branches.below(0, nth++, bound);
      }),
    );
  };
  const refuse = (): never => {
    const why = `a check cannot cover so many assignments (the limit is ${MAX_ASSIGNMENTS.toLocaleString("en")})`;
    throw tooManyAssignments(protocol.name, [...drawn], why);
  };
  declaring(protocol, () => {
    try {
      branches.each(() => {
        const columns = columnsNow();
        if (distinct.set(columns.join(";"), columns).size > MAX_ASSIGNMENTS) refuse();
      });
    } catch (error) {
      if (error instanceof TooManyBranches) refuse();
      throw error;
    }
  });
  let assignments = [...distinct.values()];
  const roots = open.filter(
    ({ on, name }, at) => everyRoot && on === "node" && !drawn.has(name) && isRoot(assignments[0][at]),
  );
  if (roots.length > 0) {
    const rootedAt = (columns: Float64Array[], node: number): Float64Array[] =>
      columns.map((column, at) =>
        roots.includes(open[at]) ? column.with(0, column[node]).with(node, column[0]) : column,
      );
    assignments = assignments.flatMap((columns) =>
      Array.from({ length: graph.nodes }, (_, node) => rootedAt(columns, node)),
    );
    for (const { name } of roots) drawn.add(name);
  }
  const attributes = (columns: readonly Float64Array[], on: Open["on"]): Graph["nodeAttributes"] => ({
    ...graph[`${on}Attributes`],
    ...Object.fromEntries(
      open.flatMap((each, at) => (each.on === on && drawn.has(each.name) ? [[each.name, columns[at]]] : [])),
    ),
  });
  const graphs = assignments.map((columns) => ({
    ...graph,
    nodeAttributes: attributes(columns, "node"),
    edgeAttributes: attributes(columns, "edge"),
  }));
  return { drawn: [...drawn], graphs };
}

/** Makes something for each assignment. One that breaks the constants' own limits, as equal ids do, is no system. */
export function eachAssignment<Made>(
  protocol: Declared,
  graph: Graph,
  /** A list of graphs has each shape once, numbered in any way, so that node 0 stands for no place in particular. */
  everyRoot: boolean,
  make: (assigned: Graph, sources: ConstantSources) => Made,
): { made: Made[]; sources: ConstantSources } {
  const { drawn, graphs } = assignmentsOf(protocol, graph, everyRoot);
  const sources = Object.fromEntries(drawn.map((constant) => [constant, "every" as const]));
  const made: Made[] = [];
  let refusal: unknown;
  for (const assigned of graphs) {
    try {
      made.push(make(assigned, sources));
    } catch (error) {
      if (!(error instanceof CoppiceError && error.code === "BAD_GRAPH")) throw error;
      refusal = error;
    }
  }
  if (made.length === 0) throw refusal;
  return { made, sources };
}
