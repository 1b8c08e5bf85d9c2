import { CoppiceError, loadGraph } from "coppice";
import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { dotText } from "#internal/graph/dot-text";
import { awkwardName, check, edgesOf, namesOf, read, trees } from "./support.js";

const options = { edgeAttributes: ["weight"] };
const word = fc.oneof(fc.stringMatching(/^[a-dé][\w#.|]{0,6}$/), fc.nat(30).map(String), fc.nat().map(String));
const oneLine = awkwardName.filter((name) => !/[\t\n]/.test(name));
const entities = (name) => name.replace(/[^\w ]/gu, (character) => `&#${character.codePointAt(0)};`);
const lines = (items, line) => items.map((item, at) => `${line(item, at)}\n`).join("");

function newick({ nodes, edges }, node = nodes[0]) {
  const children = edges.filter(([parent]) => parent === node);
  const inside = children.map(([, child, { weight }]) => `${newick({ nodes, edges }, child)}:${weight}`).join(",\n");
  return `${inside && `(${inside})`}'${node.replaceAll("'", "''")}'`;
}

/** For each format: the names that it can hold, and a writer that shares nothing with the reader. */
const formats = {
  edgelist: [
    word,
    ({ edges }) => lines(edges, ([a, b, { weight }], at) => `${a} ${b} ${at % 2 ? weight : `{'weight': ${weight}}`}`),
  ],
  csv: [
    awkwardName.filter((name) => name === name.trim() && !name.startsWith("# ")),
    ({ edges }) =>
      `source,target,weight\n${lines(edges, ([a, b, { weight }]) => [...[a, b].map((name) => `"${name.replaceAll('"', '""')}"`), weight].join())}`,
  ],
  dot: [awkwardName, async (data) => [...dotText(await loadGraph(data, options), () => ({ label: "x\ny" }))].join("")],
  graphml: [
    awkwardName,
    ({ nodes, edges }) => `<graphml><key id="w" attr.name="weight"/><graph>
      ${lines(nodes, (name) => `<node id="${entities(name)}"/>`)}
      ${lines(edges, ([a, b, { weight }]) => `<edge source="${entities(a)}" target="${entities(b)}"><data key="w">${weight}</data></edge>`)}
      </graph></graphml>`,
  ],
  gml: [
    awkwardName,
    ({ nodes, edges }) => `graph [
      ${lines(nodes, (name, at) => `node [ id ${at} label "${entities(name)}" ]`)}
      ${lines(edges, ([a, b, { weight }]) => `edge [ source ${nodes.indexOf(a)} target ${nodes.indexOf(b)} weight ${weight} ]`)} ]`,
  ],
  newick: [oneLine, (data) => `${newick(data)};`],
  json: [
    awkwardName,
    ({ nodes, edges }) =>
      JSON.stringify(
        {
          nodes: nodes.map((id) => ({ id })),
          links: edges.map(([source, target, rest]) => ({ source, target, ...rest })),
        },
        null,
        1,
      ),
  ],
};

for (const [format, [name, write]] of Object.entries(formats)) {
  test(`${format} reads back what was written, with or without its extension`, () =>
    check(trees(name), fc.constantFrom(`tree.${format}`, "tree"), async (data, file) => {
      const graph = await read(file, await write(data), options);
      const nodes = format === "newick" ? namesOf(graph) : data.nodes;
      assert.equal(namesOf(graph), nodes);
      assert.equal(edgesOf(graph), edgesOf(await loadGraph({ nodes, edges: data.edges }, options)));
    }));

  test(`damaged ${format} is read or refused, and never crashes`, async () => {
    let refusals = 0;
    await check(trees(name), fc.nat(), fc.nat(40), awkwardName, async (data, place, lost, noise) => {
      const text = await write(data);
      const at = place % text.length;
      await read(`damaged.${format}`, text.slice(0, at) + noise + text.slice(at + lost), options).catch((error) => {
        if (!(error instanceof CoppiceError)) throw error;
        assert.match(error.message, /line \d|in (nodes|links)\[|disagree|no nodes|needs an array/);
        refusals++;
      });
    });
    assert.ok(refusals > 20, `only ${refusals} were refused`);
  });
}

test("DOT keeps a ring's direction, and an attribute called label", async () => {
  const wanted = { nodeAttributes: ["label"] };
  const ring = await read("ring.dot", "digraph { node [label=7]; a; b; c; a -> c -> b -> a }", wanted);
  const again = await read("again.dot", [...dotText(ring, () => ({ label: "shown" }))].join(""), wanted);
  assert.equal([again.arrows, edgesOf(again), [...again.nodeAttributes.label]], ["backward", edgesOf(ring), [7, 7, 7]]);
});

test("an adjacency list reads back, across batches of names", () =>
  check(fc.array(fc.array(word, { minLength: 1 }), { minLength: 1, maxLength: 120, size: "max" }), async (rows) => {
    const expected = await loadGraph({
      nodes: rows.flat(),
      edges: rows.flatMap((row) => row.map((name) => [row[0], name])),
    });
    const graph = await read(
      "rows.adjlist",
      lines(rows, (row) => row.join(" ")),
    );
    assert.equal([namesOf(graph), edgesOf(graph)], [namesOf(expected), edgesOf(expected)]);
  }));

test("weights stay with their edges across batches", async () => {
  const graph = await read(
    "long.txt",
    lines([...Array(1000).keys()], (at) => `n${at} n${at + 1} ${at}`),
    options,
  );
  assert.equal(
    edgesOf(graph),
    [...Array(1000).keys()].map((at) => `n${at}-n${at + 1}=${at}`),
  );
});

test.run();
