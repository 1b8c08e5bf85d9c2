import { loadGraph } from "coppice";
import { parse } from "csv-parse/sync";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { Malformed } from "#internal/graph/malformed";
import { nodeTableText, readNodeTable } from "#internal/graph/node-table";
import { scratch } from "../support/cli.js";
import { fails } from "../support/errors.js";
import { awkwardName, check, trees } from "./support.js";

const small = await loadGraph({
  edges: [
    ["a", "é"],
    ["é", "c d"],
  ],
});

async function levels(content, graph = small) {
  const found = [];
  await readNodeTable(scratch("start.csv", content), graph, ["level"], (node, [level]) => {
    if (level === "bad") throw new Malformed("a bad level");
    found[node] = Number(level);
  });
  return found;
}

test("any names survive the trip, and no cell is a formula", () =>
  check(trees(awkwardName), async (data) => {
    const graph = await loadGraph(data);
    const text = [...nodeTableText(graph, ["level", "parent"], (node) => [-1 - node, data.nodes.at(-node)])].join("");
    assert.equal(
      await levels(text, graph),
      data.nodes.map((_, node) => -1 - node),
    );
    for (const cell of parse(text).flat()) assert.ok(!/^[=+\-@\t]/.test(cell) || Number(cell) <= 0, cell);
  }));

test("a table reads the same however it was saved", async () => {
  for (const content of [
    "node,level\na,1\né,2\nc d,3",
    "\ufeffsep=;\r\nMy start;\r\n\r\nLevel ;note;NODE\r\n3,0;;c\u00a0d\r\n;;\r\n 1 ;x;a\r\n2;;e\u0301\r\n",
    Buffer.from('\ufeff"node"\t"level"\r"a"\t1\r"é"\t2\r"c d"\t3\r', "utf16le"),
  ]) {
    assert.equal(await levels(content), [1, 2, 3]);
  }
});

test("a cell that points at a node comes back as that node's name", () =>
  check(trees(awkwardName), async (data) => {
    const graph = await loadGraph(data);
    const text = [...nodeTableText(graph, ["parent"], (node) => [data.nodes.at(-node)])].join("");
    await readNodeTable(scratch("start.csv", text), graph, ["parent"], (node, [parent]) =>
      assert.is(parent, data.nodes.at(-node)),
    );
  }));

test("integers and numbered nodes may be written as pandas and numpy write them", async () => {
  const rows = [];
  const content = "node,level,parent\n0.0,1.200e+01,\n1,3.000,0.0\n2.000e+00,2.5e0,1.0\n";
  await readNodeTable(scratch("start.csv", content), await loadGraph("path:3"), ["level", "parent"], (node, cells) =>
    rows.push([node, ...cells].join()),
  );
  assert.equal(rows, ["0,12,", "1,3.000,0", "2,2.5e0,1"]);
});

test("faults name the line or the node", async () => {
  for (const [content, pattern] of [
    ["a,1\né,2", /start.csv, line 1: it must begin with the header node,level/],
    ["node,height\na,1", /line 1: the header has no column "level"/],
    ["node,level,level\na,1,2", /line 1: the header has two columns "level"/],
    ["node,level\n\nx,1", /line 3: the graph has no node "x"/],
    ["node,level\na,1\na,2", /line 3: node "a" already has a row, on line 2/],
    ["node,level\na,1", /no row for node "é", nor for 1 more/],
    ["node,level\na,1,200", /line 2: it has 3 cells/],
    ["node;level\na;1.200", /line 2: 1.200 could be a fraction or thousands/],
    ["node,level\na,1\né,bad", /line 3: a bad level/],
  ]) {
    await fails(() => levels(content), "BAD_FILE", pattern);
  }
});

test.run();
