import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import fc from "fast-check";

export const fixture = (name) => fileURLToPath(new URL(`../fixtures/rules/${name}`, import.meta.url));
export const example = (name) => fileURLToPath(new URL(`../../examples/${name}`, import.meta.url));
export const range = (length) => Array.from({ length }, (_, index) => index);
export const seeds = fc.nat(1_000_000);

/** Trees as `{ nodes, edges }`, numbered at random so that node order is not the order of any traversal. */
export function trees(min, max) {
  return fc.integer({ min, max }).chain((n) =>
    fc
      .tuple(fc.tuple(...range(n - 1).map((node) => fc.nat(node))), fc.shuffledSubarray(range(n), { minLength: n }))
      .map(([parents, names]) => ({
        nodes: range(n),
        edges: parents.map((parent, at) => [names[parent], names[at + 1]]),
      })),
  );
}

/** Connected graphs: a tree and some more edges. */
export function graphs(min, max) {
  return fc
    .tuple(trees(min, max), fc.array(fc.tuple(fc.nat(), fc.nat()), { maxLength: max }))
    .map(([{ nodes, edges }, extra]) => {
      const all = [...edges, ...extra.map((ends) => ends.map((end) => end % nodes.length))].filter(
        ([one, other]) => one !== other,
      );
      return { nodes, edges: [...new Map(all.map((edge) => [String(edge.toSorted()), edge])).values()] };
    });
}

export function neighborsOf({ nodes, edges }) {
  const neighbors = nodes.map(() => []);
  for (const [one, other] of edges) {
    neighbors[one].push(other);
    neighbors[other].push(one);
  }
  return neighbors.map((list) => list.sort((one, other) => one - other));
}

/** Rule R in the paper's own sets, written apart from the protocol. Returns `[rule, level]` for a privileged node. */
export function ruleR(neighbors, L, i, C) {
  const around = neighbors[i].map((j) => L[j]);
  if (around.length === 1) return L[i] === 0 ? undefined : ["reset", 0];
  const [NL, NE, NG] = [-1, 0, 1].map((sign) => around.filter((level) => Math.sign(level - L[i]) === sign));
  const m = Math.max(...NL);
  const psi = NL.length > 0 && L[i] > m + 1;
  if (psi && NG.length + NE.length <= 1) return ["lower", m + 1];
  if (L[i] < C && (NG.length + NE.length >= 2 || (NG.length === 0 && NE.length === 1 && !psi))) {
    return ["raise", Math.min(Math.max(...NE, ...NG) + 1, C)];
  }
  return undefined;
}

export const startOf = (levels) => Object.fromEntries(levels.map((level, node) => [node, { level }]));
export const valuesOf = (result, field) => range(result.nodes).map((node) => result.state(node)[field]);

export function readTrace(path) {
  const [header, ...lines] = readFileSync(path, "utf8")
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
  return { header, lines, moves: lines.filter((line) => "start" in line), footer: lines.at(-1) };
}

/** Calls `visit(levels, moves)` before each step of an election's trace, and returns the last levels. */
export function walkTrace({ header, moves }, visit) {
  const levels = [...header.state.level];
  for (let at = 0; at < moves.length; ) {
    const step = [moves[at++]];
    while (step[0].step !== undefined && moves[at]?.step === step[0].step) step.push(moves[at++]);
    visit(levels, step);
    for (const { node, state } of step) levels[node] = state.level;
  }
  return levels;
}
