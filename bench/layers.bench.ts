// What the kinds of field, choices, composition and faults cost, each beside the plain way to do the same work.
import { bfsTree, defineProtocol, type Protocol, type SimulateOptions, simulate } from "coppice";
import { type Contender, compare, target } from "./support/compare.js";

function moves(protocol: Protocol | string, graph: string, more: Partial<SimulateOptions> = {}): Contender {
  return async () => {
    const result = await simulate({ protocol, graph, seed: 1, ...more });
    if (!result.converged) throw new Error(`${result.protocol} did not converge`);
    return { seconds: result.seconds.run, work: result.moves };
  };
}

const silent = { topology: "any", rules: ["flip"] } as const;

// The same maximal independent set, three times.
const asInteger = defineProtocol({
  ...silent,
  name: "integer",
  fields: { member: { max: 1 } },
  move(node, next) {
    next.member = 1;
    for (let port = 0; port < node.degree; port++) if (node.neighbor(port).member === 1) next.member = 0;
    return next.member === node.member ? undefined : "flip";
  },
  legitimate: (system) => system.enabled === 0,
});
const asBoolean = defineProtocol({
  ...silent,
  name: "boolean",
  fields: { member: "boolean" },
  move(node, next) {
    next.member = true;
    for (let port = 0; port < node.degree; port++) if (node.neighbor(port).member) next.member = false;
    return next.member === node.member ? undefined : "flip";
  },
  legitimate: (system) => system.enabled === 0,
});
const asChoice = defineProtocol({
  ...silent,
  name: "choice",
  fields: { member: { choices: ["out", "in"] } },
  move(node, next) {
    next.member = "in";
    for (let port = 0; port < node.degree; port++) if (node.neighbor(port).member === "in") next.member = "out";
    return next.member === node.member ? undefined : "flip";
  },
  legitimate: (system) => system.enabled === 0,
});

/** The two ends of each edge come to differ. */
const byPort = defineProtocol({
  ...silent,
  name: "by-port",
  fields: { out: { perPort: "boolean" } },
  move(node, next) {
    for (let port = 0; port < node.degree; port++) next.out[port] = !node.neighbor(port).out;
    return next.out.some((out, port) => out !== node.out[port]) ? "flip" : undefined;
  },
  legitimate: (system) => system.enabled === 0,
});

const method = { unit: "moves", repeats: 5, warmups: 1 };
const GRID = "grid:1000000";

const kinds = await compare(
  "An independent set on a million nodes",
  { integer: moves(asInteger, GRID), boolean: moves(asBoolean, GRID), choice: moves(asChoice, GRID) },
  method,
);
target("a boolean field over an integer, in time", kinds.boolean.seconds / kinds.integer.seconds, "at most", 1.25);
target("a field of choices over an integer, in time", kinds.choice.seconds / kinds.integer.seconds, "at most", 1.5);

const ports = await compare(
  "A value for each port",
  { small: moves(byPort, "random:30000"), large: moves(byPort, "random:300000") },
  method,
);
target("ten times the nodes, in time", ports.large.seconds / ports.small.seconds, "at most", 15);

await compare(
  "The election on a breadth-first tree of 10,000 nodes",
  { "bfs-tree": moves(bfsTree, "grid:10000"), "bfs-election": moves("bfs-election", "grid:10000") },
  method,
);

const churned = (graph: string, edges: number): Contender => {
  return async () => {
    const { recoveries } = await simulate({ protocol: bfsTree, graph, seed: 1, edgeChurn: 0.2 / edges });
    return { work: recoveries.length };
  };
};
await compare(
  "Edge churn",
  { "grid:1000": churned("grid:1000", 2000), "grid:10000": churned("grid:10000", 20_000) },
  { unit: "faults", repeats: 3, warmups: 1 },
);
