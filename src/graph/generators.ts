import { CoppiceError, checkInteger } from "../errors.js";
import { grown } from "../grown.js";
import { Random } from "../random.js";
import { scratch } from "../shared-memory.js";
import { buildGraph, checkSize, type EdgeArrays } from "./build.js";
import type { Graph } from "./graph.js";
import { regularNeighbours } from "./regular.js";
import { Components, vouchConnected } from "./shape.js";

interface Generator {
  /** The arguments after the colon; those in brackets are optional. */
  readonly usage: string;
  readonly disconnected?: true;
  edges(seed: number, nodes: number, argument?: number): EdgeArrays;
}

const CONNECTION_ATTEMPTS = 200;
/** After a draw in this many pieces, a connected one is too rare to wait for. */
const HOPELESS_COMPONENTS = 30;

const generators: Readonly<Record<string, Generator>> = {
  random: { usage: "N", edges: (seed, nodes) => uniformTree(nodes, new Random(seed, "graph")) },
  path: { usage: "N", edges: (_, nodes) => tree(nodes, (node) => node - 1) },
  star: { usage: "N", edges: (_, nodes) => tree(nodes, () => 0) },
  kary: {
    usage: "N[,K]",
    edges(_, nodes, k = 2) {
      checkInteger("K", k, 1);
      return tree(nodes, (node) => Math.floor((node - 1) / k));
    },
  },
  caterpillar: {
    usage: "N[,LEGS]",
    edges(_, nodes, legs = 1) {
      const spine = Math.ceil(nodes / (checkInteger("LEGS", legs, 0) + 1));
      return tree(nodes, (node) => (node < spine ? node - 1 : Math.floor((node - spine) / legs)));
    },
  },
  broom: {
    usage: "N[,HANDLE]",
    edges(_, nodes, handle = Math.ceil(nodes / 2)) {
      checkInteger("HANDLE", handle, 1, nodes);
      return tree(nodes, (node) => Math.min(node, handle) - 1);
    },
  },
  spider: {
    usage: "N[,LEGS]",
    edges(_, nodes, legs = 3) {
      checkInteger("LEGS", legs, 1);
      return tree(nodes, (node) => Math.max(0, node - legs));
    },
  },
  preferential: { usage: "N", edges: (seed, nodes) => preferentialTree(nodes, new Random(seed, "graph")) },
  ring: {
    usage: "N",
    edges(_, nodes) {
      checkInteger("N", nodes, 3);
      return listed(nodes, nodes, (join) => {
        for (let node = 0; node < nodes; node++) join(node, (node + 1) % nodes);
      });
    },
  },
  grid: {
    usage: "N[,COLUMNS]",
    edges: (_, first, columns) =>
      columns === undefined
        ? grid(first, Math.ceil(Math.sqrt(first)))
        : grid(first * checkInteger("COLUMNS", columns, 1), columns),
  },
  clique: { usage: "N", edges: (seed, nodes) => erdosRenyi(nodes, 1, new Random(seed, "graph")) },
  empty: { usage: "N", disconnected: true, edges: (_, nodes) => ({ nodes, from: [], to: [] }) },
  regular: {
    usage: "N,K",
    edges(seed, nodes, k = 0) {
      checkInteger("K", k, Math.min(2, nodes - 1), nodes - 1);
      if ((nodes * k) % 2 === 1) throw new CoppiceError("USAGE", "N or K must be even, since an edge has two ends");
      checkSize(nodes, (nodes * k) / 2);
      return firstConnected(seed, "K", (random) => regular(nodes, k, random));
    },
  },
  "erdos-renyi": {
    usage: "N[,P]",
    edges(seed, nodes, p = Math.min(1, (Math.log(nodes) + 3) / nodes)) {
      if (!(p > 0 && p <= 1)) throw new CoppiceError("USAGE", `P must be above 0 and at most 1, not ${p}`);
      return firstConnected(seed, "P", (random) => erdosRenyi(nodes, p, random));
    },
  },
  "unit-disk": {
    usage: "N[,RADIUS]",
    edges(seed, nodes, radius = Math.sqrt((1.25 * Math.log(nodes) + 4) / (Math.PI * nodes))) {
      if (!(radius > 0)) throw new CoppiceError("USAGE", `RADIUS must be above 0, not ${radius}`);
      return firstConnected(seed, "RADIUS", (random) => unitDisk(nodes, radius, random));
    },
  },
};

export function generatorUsages(): string[] {
  return Object.entries(generators).map(([name, { usage }]) => `${name}:${usage}`);
}

export function isGeneratorSpec(text: string): boolean {
  return text.includes(":") && Object.hasOwn(generators, text.slice(0, text.indexOf(":")).toLowerCase());
}

/** The graph that a spec such as `kary:1000,3` stands for. The seed fixes it. */
export function generateGraph(spec: string, seed: number): Graph {
  if (!isGeneratorSpec(spec)) {
    throw new CoppiceError("USAGE", `${spec} is not a generator; they are ${generatorUsages().join(", ")}`);
  }
  const name = spec.slice(0, spec.indexOf(":")).toLowerCase();
  const { usage, edges, disconnected } = generators[name];
  const words = spec.slice(name.length + 1).split(/[,x]/);
  const numbers = words.map((word) => (word.trim() === "" ? Number.NaN : Number(word.replaceAll("_", ""))));
  try {
    const [least, most] = [usage.split("[")[0], usage].map((part) => part.split(",").length);
    if (numbers.length < least || numbers.length > most || !numbers.every(Number.isFinite)) {
      throw new CoppiceError("USAGE", `write it as ${name}:${usage}`);
    }
    checkSize(checkInteger("N", numbers[0], 1), 0);
    const graph = buildGraph(edges(seed, numbers[0], numbers[1]));
    return disconnected ? graph : vouchConnected(graph);
  } catch (error) {
    throw error instanceof CoppiceError ? new CoppiceError(error.code, `${spec}: ${error.message}`) : error;
  }
}

function tree(nodes: number, parentOf: (node: number, parents: Int32Array) => number): EdgeArrays {
  const from = scratch(Int32Array, nodes - 1);
  const to = scratch(Int32Array, nodes - 1);
  for (let node = 1; node < nodes; node++) {
    from[node - 1] = node;
    to[node - 1] = parentOf(node, to);
  }
  return { nodes, from, to };
}

/** Each end of an earlier edge is as likely as any other, so a node is chosen in proportion to its degree. */
function preferentialTree(nodes: number, random: Random): EdgeArrays {
  return tree(nodes, (node, parents) => {
    if (node === 1) return 0;
    const end = random.below(2 * (node - 1));
    return end & 1 ? (end >> 1) + 1 : parents[end >> 1];
  });
}

/** Decodes a uniform Prüfer sequence in linear time. Labelled trees and sequences correspond one to one. */
function uniformTree(nodes: number, random: Random): EdgeArrays {
  const from = scratch(Int32Array, nodes - 1);
  const to = scratch(Int32Array, nodes - 1).fill(nodes - 1);
  drawAll(to.subarray(0, nodes - 2), nodes, random);
  // One bit for each node stays in the cache, where a count of its children would not.
  const hasChildren = new Int32Array((nodes >> 5) + 1);
  markLastChildren(from, to, hasChildren);
  takeLeaves(from, to, hasChildren);
  return { nodes, from, to };
}

function drawAll(into: Int32Array, bound: number, random: Random): void {
  for (let at = 0; at < into.length; at++) into[at] = random.below(bound);
}

function markLastChildren(isLast: Int32Array, parents: Int32Array, hasChildren: Int32Array): void {
  for (let edge = parents.length - 1; edge >= 0; edge--) {
    const parent = parents[edge];
    isLast[edge] = (~hasChildren[parent >> 5] >> parent) & 1;
    hasChildren[parent >> 5] |= 1 << parent;
  }
}

/** Replaces each edge's mark with the least leaf that is left. */
function takeLeaves(from: Int32Array, parents: Int32Array, hasChildren: Int32Array): void {
  for (let edge = 0, scanned = -1, leaf = -1; edge < parents.length; edge++) {
    if (leaf < 0) {
      do scanned++;
      while ((hasChildren[scanned >> 5] >> scanned) & 1);
      leaf = scanned;
    }
    const parent = parents[edge];
    const isLast = from[edge];
    from[edge] = leaf;
    hasChildren[parent >> 5] ^= isLast << parent;
    leaf = (isLast & ((parent - scanned) >>> 31)) === 1 ? parent : -1;
  }
}

function listed(
  nodes: number,
  expected: number,
  list: (join: (one: number, other: number) => void) => void,
): EdgeArrays {
  checkSize(nodes, expected);
  let from = new Int32Array(Math.ceil(expected) + 16);
  let to = new Int32Array(from.length);
  let count = 0;
  list((one, other) => {
    if (count === from.length) [from, to] = [grown(from, 0), grown(to, 0)];
    from[count] = one;
    to[count++] = other;
  });
  return { nodes, from: from.subarray(0, count), to: to.subarray(0, count) };
}

function grid(nodes: number, columns: number): EdgeArrays {
  return listed(nodes, 2 * nodes, (join) => {
    for (let node = 1; node < nodes; node++) {
      if (node >= columns) join(node - columns, node);
      if (node % columns > 0) join(node - 1, node);
    }
  });
}

function regular(nodes: number, degree: number, random: Random): EdgeArrays {
  return listed(nodes, (nodes * degree) / 2, (join) => {
    if (degree === 2) {
      // Only a single cycle is connected, and few draws would be one.
      const order = random.permutation(nodes);
      for (let at = 0; at < nodes; at++) join(order[at], order[(at + 1) % nodes]);
      return;
    }
    // A dense graph is drawn as the edges that it lacks.
    const drawn = Math.min(degree, nodes - 1 - degree);
    const neighbours = regularNeighbours(nodes, drawn, random);
    const apartFrom = new Int32Array(drawn < degree ? nodes : 0).fill(-1);
    for (let node = 0; node < nodes; node++) {
      for (let end = node * drawn; end < (node + 1) * drawn; end++) {
        if (drawn < degree) apartFrom[neighbours[end]] = node;
        else if (neighbours[end] > node) join(node, neighbours[end]);
      }
      for (let other = node + 1; other < apartFrom.length; other++) if (apartFrom[other] !== node) join(node, other);
    }
  });
}

/** Jumps over absent pairs by geometric draws, so the time follows the edges and not the pairs. */
function erdosRenyi(nodes: number, p: number, random: Random): EdgeArrays {
  return listed(nodes, (p * nodes * (nodes - 1)) / 2, (join) => {
    const logAbsent = Math.log1p(-p);
    for (let node = 1, earlier = -1; ; ) {
      earlier += 1 + Math.floor(Math.log1p(-random.unit()) / logAbsent);
      while (earlier >= node && node < nodes) earlier -= node++;
      if (node >= nodes) return;
      join(earlier, node);
    }
  });
}

/** Points in the unit square, binned into cells no narrower than the radius, so that only nine cells can be near. */
function unitDisk(nodes: number, radius: number, random: Random): EdgeArrays {
  const side = Math.max(1, Math.floor(Math.min(1 / radius, Math.sqrt(nodes))));
  return listed(nodes, (Math.min(1, Math.PI * radius ** 2) * nodes * (nodes - 1)) / 2, (join) => {
    const [xs, ys] = [new Float64Array(nodes), new Float64Array(nodes)];
    const latestIn = new Int32Array(side * side).fill(-1);
    const previous = new Int32Array(nodes);
    for (let node = 0; node < nodes; node++) {
      xs[node] = random.unit();
      ys[node] = random.unit();
      const column = Math.floor(xs[node] * side);
      const row = Math.floor(ys[node] * side);
      for (let y = Math.max(0, row - 1); y <= Math.min(side - 1, row + 1); y++) {
        for (let x = Math.max(0, column - 1); x <= Math.min(side - 1, column + 1); x++) {
          for (let other = latestIn[y * side + x]; other >= 0; other = previous[other]) {
            if ((xs[node] - xs[other]) ** 2 + (ys[node] - ys[other]) ** 2 <= radius * radius) join(other, node);
          }
        }
      }
      previous[node] = latestIn[row * side + column];
      latestIn[row * side + column] = node;
    }
  });
}

/** Draws afresh until the graph is connected. Patching one with extra edges would change the distribution. */
function firstConnected(seed: number, knob: string, draw: (random: Random) => EdgeArrays): EdgeArrays {
  const random = new Random(seed, "graph");
  for (let attempt = 0; attempt < CONNECTION_ATTEMPTS; attempt++) {
    const edges = draw(random);
    const components = new Components(edges.nodes);
    for (let edge = 0; edge < edges.from.length; edge++) components.join(edges.from[edge], edges.to[edge]);
    if (components.count === 1) return edges;
    if (components.count > HOPELESS_COMPONENTS) break;
  }
  throw new CoppiceError("BAD_GRAPH", `its draws are not connected; raise ${knob}, or leave it out for a safe default`);
}
