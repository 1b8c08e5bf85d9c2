import fc from "fast-check";
import * as assert from "uvu/assert";
import { loadGraph } from "#internal/graph/load";
import { nodeName } from "#internal/graph/names";
import { scratch } from "../support/cli.js";
import { fails } from "../support/errors.js";

export const namesOf = (graph) => Array.from({ length: graph.nodes }, (_, node) => nodeName(graph, node));

export const neighboursOf = ({ offsets, targets }, node) => [...targets.subarray(offsets[node], offsets[node + 1])];

/** Each edge once, in node order, as `a-b`, or as `a-b=3` if it has the attribute. */
export function edgesOf(graph, attribute = "weight") {
  const names = namesOf(graph);
  return names.flatMap((name, node) =>
    neighboursOf(graph, node).flatMap((other, port) => {
      const value = graph.edgeAttributes[attribute]?.[graph.offsets[node] + port] ?? Number.NaN;
      return other < node ? [] : [`${name}-${names[other]}${Number.isNaN(value) ? "" : `=${value}`}`];
    }),
  );
}

export const read = (name, content, options) => loadGraph(scratch(name, content), { seed: 1, ...options });

export const weighted = { edgeAttributes: ["weight"], nodeAttributes: ["root"] };

/** Makes tests from tables: of a file's content and its edges, or its content and the refusal. */
export const reading = (test) => ({
  reads: (title, name, cases, options = weighted) =>
    test(title, async () => {
      for (const [content, edges] of cases)
        assert.is(edgesOf(await read(name, content, options)).join(" "), edges, `${content}`);
    }),
  refuses: (title, name, cases, options = weighted) =>
    test(title, async () => {
      for (const [content, pattern, code = "BAD_FILE"] of cases)
        await fails(() => read(name, content, options), code, pattern);
    }),
});

export const check = (...parts) => fc.assert(fc.asyncProperty(...parts), { seed: 7, numRuns: 150 });

/** Names made of all that formats give a meaning to. */
export const awkwardName = fc
  .array(fc.constantFrom(..."ab017 é樹🌳\"'\\,;:\t\n<>&#%=-+@(){}[]/.", "node", "&amp;", "--"), {
    minLength: 1,
    maxLength: 5,
  })
  .map((parts) => parts.join(""));

/** Plain data for a tree with these names, weighted by small integers. */
export function trees(name) {
  const node = fc.record({ id: name, pick: fc.nat(), weight: fc.integer({ min: -9, max: 99 }) });
  return fc.uniqueArray(node, { selector: ({ id }) => id, minLength: 3, maxLength: 25 }).map((nodes) => ({
    nodes: nodes.map(({ id }) => id),
    edges: nodes.slice(1).map(({ id, pick, weight }, at) => [nodes[pick % (at + 1)].id, id, { weight }]),
  }));
}
