import { execFileSync } from "node:child_process";
import { truncateSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { gzipSync } from "node:zlib";
import { loadGraph } from "coppice";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { scratch } from "../support/cli.js";
import { fails } from "../support/errors.js";
import { edgesOf, namesOf, read, reading, weighted } from "./support.js";

const { reads, refuses } = reading(test);

reads("edge lists", "g.edgelist", [
  ["# title\n\n a  b \r\nb\tc # note\rc c\n% other\nb a", "a-b b-c"],
  ["a b {}\nb c {'weight': 2.5, 'name': 'x, y'}\nc d {'weight': np.float64(3.0)}", "a-b b-c=2.5 c-d=3"],
  ["1 2 0.5\n2 3\n3 01 1e3", "1-2=0.5 2-3 3-01=1000"],
  ["1 2 5 1700000000\n2 3 6 1700000001", "1-2=5 2-3=6"],
  ['"New York" C#\nC# (0, 1) {}', "New York-C# C#-(0, 1)"],
  ["1,1 1,2\n1,2 a;b 3", "1,1-1,2 1,2-a;b=3"],
  ["a, b\nb, c", "a-b b-c"],
  ["a -> b\nb -- c 4", "a-b b-c=4"],
  ["weight target source\n3 b a", "a-b=3"],
  ["source target\ntarget x", "source-target target-x"],
  ["root parent\nparent child\nchild leaf", "root-parent parent-child child-leaf"],
  ["a,b,{'weight': 2, 'x': 1}\nb,c,{}", "a-b=2 b-c"],
  ["New York\tSan José\nSan José\tLima", "New York-San José San José-Lima"],
  ["Zu\u0308rich a\nZ\u00fcrich\u00a0b", "Zürich-a Zürich-b"],
]);

refuses("edge lists that could be misread", "g.edgelist", [
  ["a b\n\nc\n", /line 3: an edge needs two nodes/],
  ["0 1\n1 2 3 4\n", /line 2: it has 4 columns, and line 1 has 2.*--format adjlist/],
  ["a b\r\nb c {'weight': 1\r\n", /line 2: a \{ opens/],
  ['a b\n"b c', /line 2: a quote opens/],
  ["a b 1\nb c heavy", /line 2: weight must be a number.*"heavy"/],
  ["a b\n\x1b[32mb c", /line 2: it has the control character/],
  [Buffer.from("a b\nb caf\xe9\n", "latin1"), /line 2: the name .* is not UTF-8/],
  [" \n", /it is empty/],
  ["# nothing\n", /it has no nodes/],
  ["PK\x03\x04\0\0", /it is not text/],
  ["*Vertices 3\n", /Pajek files are not read/],
]);

reads("adjacency lists", "g.adjlist", [["# x\nc\na b c d\nb\nd e", "c-a a-b a-d d-e"]]);
refuses("multiline adjacency lists", "g.adjlist", [["a 1\nb {}\n", /line 2: an adjacency list has no edge data/]]);

reads("tables as spreadsheets save them", "g.CSV", [
  ["a,b\nb,c,2", "a-b b-c=2"],
  ["\ufeffSource ,Target,Type,Weight\r\na, b ,Undirected,2\r\n,,,\r\n\r\nb,c,,\r\n", "a-b=2 b-c"],
  [Buffer.from("\ufefffrom\tto\na\té\n", "utf16le"), "a-é"],
  ["sep=;\nMy network;;\nExported;today\n\nweight;to;from\n1,5;b;Smith, J", "Smith, J-b=1.5"],
  [',source,target\n0,"a ""x""","b,\nc"\n,source,target\n', 'a "x"-b,\nc'],
  ["Left,Right\n1,2\n2,3", "1-2 2-3"],
  ["Router A,Router B\nx,y\ny,z", "x-y y-z"],
  ["u,v\na,b\nb,c", "a-b b-c"],
  ["u,v\nv,w", "u-v v-w"],
  ["a,b\nc,d\nd,e", "a-b c-d d-e"],
  ["node1,node2\nnode3,node4", "node1-node2 node3-node4"],
  ["source,target\nsource,a\na,target", "source-a a-target"],
  ["id,parent_id,weight\n1,,\n2,1.0,7\n3,1.0,8", "1-2=7 1-3=8"],
  ["# by hand\n#1,#2\n#2,#3", "#1-#2 #2-#3"],
  ["a b\nb c", "a-b b-c"],
]);

refuses("tables that could be misread", "g.csv", [
  ['source,target\n"a\nb",c\nTotal,\n', /line 4: an edge needs two nodes, and the "target" cell is empty/],
  ["source,target,weight\na,b,1,5", /line 2: it has 4 cells, and the header has 3/],
  ["source;target;weight\na;b;1.200", /line 2: 1.200 could be a fraction or thousands/],
  ["source,weight\na,1", /line 1: the header has no target column/],
  ['a,b\nb,c\nc,"d\ne,f\n', /line 3: a quote opens here/],
  [`${"a,b\n".repeat(30_000)}c,\n`, /line 30001: an edge needs two/],
]);

reads("DOT", "g.gv", [
  [
    '/* x */ strict DiGraph "t" { // y\n# 1 "z"\n a:p:n -> b:"q" -> -1.5 [weight=2; color=red][x]; rankdir=LR }',
    "a-b=2 b--1.5=2",
  ],
  ["graph { a -- {b; c} -- subgraph s {d -- e [weight=1]} [weight=2] }", "a-b=2 a-c=2 b-d=2 b-e=2 c-d=2 c-e=2 d-e=1"],
  ["graph { subgraph s {a} subgraph s {b} c -- subgraph s {} ; d, e -- c }", "a-c b-c c-d c-e"],
  ["graph { edge [weight=3] a--b { edge [weight=4] b--c } c--d }", "a-b=3 b-c=4 c-d=3"],
  ["graph { subgraph s { edge [weight=5]; a -- b } subgraph s { b -- c } c -- d }", "a-b=5 b-c=5 c-d"],
  ["graph { subgraph s { a -- b } edge [weight=2] subgraph s { b -- c } }", "a-b b-c=2"],
  ["graph { subgraph s { edge [weight=5] a } subgraph t { subgraph s { b -- c } } d -- subgraph s {} }", "a-d b-c"],
  ["strict graph { a -- b [weight=1]; b -- a [weight=2]; edge [weight=9]; a -- b -- c }", "a-b=2 b-c=9"],
  [
    'graph { a [label=<<b>x -- y</b>>] b [label="x"] "a" -- "no" + "de" -- "q\\"\\\nr" -- <b> -- nodes }',
    'a-node b-q"r b-nodes node-q"r',
  ],
]);

test("DOT defaults reach only the nodes that follow, within their subgraph", async () => {
  const graph = await read(
    "g.dot",
    "graph { a; node [root=no]; a -- b; { node [root=true]; c } d; e [root=7] }",
    weighted,
  );
  assert.is(graph.nodeAttributes.root.join(), "NaN,0,1,0,7");
});

refuses("malformed DOT", "g.dot", [
  ["graph {\n a -- ;\n}", /line 2: expected a node, not ";"/],
  ["graph {\n a -- b\n", /line 2: expected a statement or \}, but the file ends/],
  ['graph {\n\n a -- "b\n}', /line 3: a quote opens/],
  ["graph { 1a -- b }", /line 1: expected a statement/],
  ["graph {a}\ngraph {b}", /line 2: a second graph/],
  ["graph {\na -- b [weight=x] }", /line 2: weight must be a number/],
  [`graph ${"{".repeat(100_000)}`, /nest up to 500/, "LIMIT"],
  [
    `graph { ${Array(2)
      .fill(`{${[...Array(20_000).keys()].join(" ")}}`)
      .join("--")} }`,
    /edges/,
    "LIMIT",
  ],
]);

const graphml = (body, keys = "") => `<?xml version="1.0"?>\n<graphml>${keys}<graph>\n${body}\n</graph></graphml>`;

reads("GraphML", "g.graphml", [
  [
    graphml(
      `<edge source="b" target="a&amp;"><data key="w"><![CDATA[2]]></data></edge><node id="a&amp;"/>
       <node id="b"><data key="y"><y:Shape><node id="no"/></y:Shape></data><graph><node id="c"/></graph></node>
       <edge source="b" target="c"/>`,
      '<key id="w" for="edge" attr.name="weight"><default>9</default></key>',
    ),
    "b-a&=2 b-c=9",
  ],
  [
    graphml(
      `<node id="a"><data key="y"><y:graph><y:node id="x"/></y:graph><graph><node id="z"/></graph></data></node>
       <node id="b"/><y:node id="a"/><node xmlns="other" id="b"/><y:edge source="a" target="q"/>
       <edge source="a" target="b"><data key="w"><y:note/>2</data><data key="y"><key id="w"/></data></edge>`,
      '<key id="w" for="edge" attr.name="weight"/>',
    ),
    "a-b=2",
  ],
  [
    Buffer.from(
      graphml('<node id="é"/><node id="b"/><edge source="é" target="b"/>').replace("?>", ' encoding="ISO-8859-1"?>'),
      "latin1",
    ),
    "é-b",
  ],
]);

refuses("malformed GraphML", "g.graphml", [
  [graphml('<node id="a"/>\n<edge source="a" target="b"/>'), /line 4: an edge ends at "b", but no node has that id/],
  [graphml('<node id="a"/>\n<node id="a"/>'), /line 4: two nodes have the id "a"/],
  [graphml('<node id="a">'), /line 4: the XML is malformed/],
  ['<graphml>\n<graph>\n<node id="a"/>', /line 3: the XML is malformed/],
  [graphml("<hyperedge/>"), /line 3: hyperedges/],
  [graphml("</graph><graph>"), /line 3: a second graph/],
  ["<gexf/>", /its root is <gexf>/],
  [graphml("<a>".repeat(100_000)), /nest up to 500/, "LIMIT"],
]);

reads("GML", "g.gml", [
  [
    'Creator "x" # note\ngraph [ node [ id 1 label "a &#233;&amp;" g [ id 9 ] ] node [ id 2 label "b]" ] edge [ weight 2.5 source 2 target 1 ] ]',
    "a é&-b]=2.5",
  ],
  [
    'graph [ node [ id 1 label "M&uuml;nchen" ] node [ id 2 label "&alpha;&x;&amp;lt;" ] edge [ source 1 target 2 ] ]',
    "München-α&x;&lt;",
  ],
  ['graph [ edge [ source 5 target 4 ] node [ id 4 label "x" ] node [ id 5 label "x" ] ]', "5-4"],
  [Buffer.from('graph [ note "caf\xe9" node [ id 1 ] node [ id 2 ] edge [ source 1 target 2 ] ]', "latin1"), "1-2"],
]);

refuses("malformed GML", "g.gml", [
  ["graph [\n node [ id 1 ]\n node [\n id 1 ] ]", /line 3: two nodes have the id "1"/],
  ["graph [\n node [ id 1 ]\n edge [ source 1 target 2 ] ]", /line 3: an edge ends at "2"/],
  ["graph [\n node [ id 1\n node [ id 2 ] ]", /line 2: a \[ opens here/],
  ['graph [\n node [ label "a" ] ]', /line 2: a node needs an id/],
  ["graph [\n node [ id x ] ]", /line 2: expected a number/],
  [`graph [ ${"a [ ".repeat(100_000)}`, /nest up to 500/, "LIMIT"],
]);

reads("Newick", "g.nwk", [
  ["[&R] (a:1,(b_1[note, (x)]:2e-1,'c''s (2)')\n:3)r;", "r-a=1 r-node#1=3 node#1-b_1=0.2 node#1-c's (2)"],
  ["((a,a)90,('a#2',)90);", "node#1-90 node#1-90#2 90-a 90-a#3 90#2-a#2 90#2-node#2"],
  ["top(Homo sapiens,'Pan  \npaniscus')", "top-Homo sapiens top-Pan paniscus"],
]);

test("Newick annotations are node attributes", async () => {
  const graph = await read("g.nhx", "(a:1[&&NHX:S=x:root=yes],b[&range={1,2},root=0]:2);", weighted);
  assert.is(graph.nodeAttributes.root.join(), "NaN,1,0");
});

refuses("malformed Newick", "g.nwk", [
  ["(a,\n(b,c);", /line 2: expected a comma or \)/],
  ["(a,b));", /line 1: expected ; to end/],
  ["(a,b);\n(c,d);", /line 2: more follows the tree/],
  ["(a,\nb:x);", /line 2: expected a branch length/],
  ["(a,\nb[c);", /line 2: a \[ opens/],
]);

reads("node-link JSON", "g.json", [
  ['{"nodes": [{"id": 7}, {"id": [0, 1]}], "links": [{"source": [0, 1], "target": 7, "weight": 2}]}', "7-(0, 1)=2"],
  ['{"nodes": [{"name": "a"}, {"name": "b"}], "links": [{"source": 1, "target": 0}]}', "a-b"],
  ['{"nodes": [{"name": "a"}, {"name": "b"}], "edges": [{"source": "b", "target": "a"}]}', "a-b"],
  ['[["a", "b"], ["b", "c", 3]]', "a-b b-c=3"],
]);

refuses("malformed JSON", "g.json", [
  ['{"links": [\n["a", "b"],\n["b", "c"],\n]\n, "nodes": [], "directed": false}', /line 4: the JSON is malformed/],
  ['{"links": [],\n\n}', /line 3: the JSON is malformed/],
  ['{"links": [\n[1, 2]', /line 2: the JSON is malformed/],
  ['{"nodes": [{"id": "a"}], "links": [{"source": "a", "target": "b"}]}', /in links\[0\], an edge ends at "b"/],
  ['{"links": [[9007199254740993, 1]]}', /not exact/],
  ['{"elements": {}}', /needs an array "links" or "edges"/],
]);

test("deep nesting and long chains overflow nothing", async () => {
  assert.is((await read("deep.nwk", `${"(".repeat(200_000)}a${")".repeat(200_000)};`)).nodes, 200_001);
  assert.is((await read("deep.dot", `graph { ${[...Array(200_000).keys()].join("--")} }`)).nodes, 200_000);
});

test("a file may be zipped, piped, named by URL or given a format", async () => {
  assert.equal(namesOf(await read("g.dot.gz", gzipSync("graph { a -- b }"))), ["a", "b"]);
  assert.equal(namesOf(await loadGraph(pathToFileURL(scratch("a b.txt", "x y")))), ["x", "y"]);
  assert.equal(edgesOf(await read("g.txt", "1 2 3", { format: "adjlist" })), ["1-2", "1-3"]);
  const script = `import { loadGraph } from "coppice"; console.log((await loadGraph("/dev/stdin")).nodes + "")`;
  const options = { input: "(a,b,c);", cwd: import.meta.dirname, encoding: "utf8" };
  assert.is(execFileSync(process.execPath, ["--input-type=module", "-e", script], options), "4\n");
  await fails(() => read("g.txt", "1 2", { format: "gexf" }), "USAGE", /the formats are edgelist/);
  await fails(() => loadGraph(scratch("absent.dot")), "BAD_FILE", /absent.dot: there is no such file/);
  await fails(() => loadGraph(scratch("")), "BAD_FILE", /it is a folder/);
  await fails(() => read("g.gz", gzipSync("a b").subarray(0, 12)), "BAD_FILE", /cannot be read/);
});

test("a file past the limit is refused unread", async () => {
  truncateSync(scratch("huge.txt", ""), 600e6);
  await fails(() => loadGraph(scratch("huge.txt")), "LIMIT", /up to 500 MB/);
});

test("an id that names a node is an attribute only if it is a number", async () => {
  const files = (one, other) => [
    ["g.json", JSON.stringify({ nodes: [{ id: one }, { id: other }], links: [{ source: one, target: other }] })],
    ["g.gml", `graph [ node [ id ${JSON.stringify(one)} ] node [ id ${JSON.stringify(other)} ] ]`],
    ["g.csv", `id,parent\n${one},\n${other},${one}\n`],
  ];
  const idsIn = async (file) => (await read(...file, { nodeAttributes: ["id"] })).nodeAttributes.id;
  for (const file of files("NO", "SE")) assert.is(await idsIn(file), undefined);
  for (const file of files(7, 4)) assert.equal([...(await idsIn(file))], [7, 4]);
});

test.run();
