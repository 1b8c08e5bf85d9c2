import { test } from "uvu";
import * as assert from "uvu/assert";
import { edgesOf, read, reading } from "./support.js";

const { reads, refuses } = reading(test);
/** A slash between spaces stands for a line break. */
const lines = (cases) => cases.map(([text, ...rest]) => [`${text.replaceAll(" / ", "\n")}\n`, ...rest]);
const unweighted = {};

reads(
  "tables with row labels, or with their ends in other columns",
  "g.csv",
  lines([
    ['"","V1","V2" / "1",2,1 / "2",3,1 / "3",4,1', "2-1 1-3 1-4"],
    ['"";"V1";"V2" / "1";"b";"a" / "2";"c";"a"', "b-a a-c"],
    [",0,1 / 0,5,6 / 1,6,7 / 2,7,8", "5-6 6-7 7-8"],
    ["Unnamed: 0,left,right,weight / 0,5,6,2 / 1,6,7,3", "5-6=2 6-7=3"],
    ['"","X","V1","V2" / "1",1,2,1 / "2",2,3,1', "2-1 1-3"],
    ["edge,u,v,weight / 1,5,6,2 / 2,6,7,3", "5-6=2 6-7=3"],
    ["node1,relation,node2 / a,pp,b / b,pp,c", "a-b b-c"],
    ["source,from,to / atlas,a,b / atlas,b,c", "a-b b-c"],
    ["city,near,km / Paris,Lyon,460 / Lyon,Nice,470", "Paris-Lyon Lyon-Nice"],
    ["left,right,cost / 1,2,5 / 2,3,6", "1-2 2-3"],
    ["left,right,kind / 1,2,road / 2,3,rail", "1-2 2-3"],
    ["0,1 / 1,2 / 2,3", "0-1 1-2 2-3"],
    ["0,1 / 2,3", "0-1 2-3"],
    ["id,x / x,y / y,z", "id-x x-y y-z"],
    ["a;b;1,5 / b;c;2,5", "a-b=1.5 b-c=2.5"],
    ["source,target / NA,EU / EU,none", "NA-EU EU-none"],
  ]),
);

reads(
  "the ways to say that the root has no parent",
  "g.csv",
  lines([
    ...["\\N", "NULL", "-", "#N/A", "<NA>", "nil", "-1.0", "(null)", "1"].map((mark) => [
      `id,parent / 1,${mark} / 2,1 / 3,1`,
      "1-2 1-3",
    ]),
    ["id,parent / 1,0 / 2,0", "1-0 0-2"],
    ["child,parent / 1,0 / 2,1", "1-0 1-2"],
    ["id,parent / 1,0 / 0,", "1-0"],
    ["id,parent / 1,top / 2,1 / 3,1 / top,", "1-top 1-2 1-3"],
  ]),
);

reads(
  "ordinary edge lists, under any name",
  "out.network",
  lines([
    ["# Nodes: 3 Edges: 2 / # FromNodeId\tToNodeId / 0\t1 / 1\t2", "0-1 1-2"],
    ["% sym posweighted / % 2 3 3 / 3 2 1 1700000000 / 1 2 4 1700000001", "3-2=1 2-1=4"],
    ["% bip unweighted / % 3 2 2 / 1 1 / 1 2 / 2 2", "L1-R1 L1-R2 R2-L2"],
    ["0 1 5 / 1 2 3 / 2 0 4", "0-1=5 0-2=4 1-2=3"],
    ["0 1 2 / 1 2 3 / 2 3 4", "0-1=2 1-2=3 2-3=4"],
    ["1 2 1 / 2 3 1 / 3 4 1", "1-2=1 2-3=1 3-4=1"],
    ["1 2 5 2020-01-01T10:00Z / 2 3 6 2020-01-02T10:00Z", "1-2=5 2-3=6"],
    ["1 2 1700000000 / 1 3 1700000020 / 2 3 1700000040", "1-2=1700000000 1-3=1700000020 2-3=1700000040"],
    ["10 20 30 / 20 30 10 / 30 40 20", "10-20=30 20-30=10 30-40=20"],
    ["100 11 5 / 101 12 3 / 102 11 4", "100-11=5 11-102=4 101-12=3"],
    ["0 2 / 0 1 / 2 3", "0-2 0-1 2-3"],
    ["1 -> 2 / 2 -> 3", "1-2 2-3"],
    ["4 2 / 0 1 / 1 2 / 1 3", "4-2 2-1 0-1 1-3"],
    ["0 1 / # / 1 2", "0-1 1-2"],
    ["-1 0 / -2 -1", "-1-0 -1--2"],
  ]),
);

const doubtful = [
  ["a pp b / b pp c / c pp d", /line 1: "b" follows two nodes/],
  ["1 pp 2 / 2 pp 3", /line 1: "pp" stands between two numbers/],
  ["a <-> b / b <-> c", /line 1: "b" follows/],
  ["0 1 1 / 1 0 0 / 1 0 0", /line 1: it looks like an adjacency matrix/],
  ["0 2.5 0 0 / 2.5 0 1 0 / 0 1 0 7 / 0 0 7 0", /adjacency matrix/],
  ["1 -1 0 / -1 2 -1 / 0 -1 1", /adjacency matrix/],
  ["1 0 0 / 1 1 0 / 0 1 1 / 0 0 1", /adjacency matrix/],
  ["a b c / 0 1 1 / 1 0 0 / 1 0 0", /adjacency matrix/],
  ["0 1 2 / 0 1 1 / 1 0 0 / 1 0 0", /adjacency matrix/],
  ["id a b c / a 0 1 1 / b 1 0 0 / c 1 0 0", /adjacency matrix/],
  ["a 0 1 1 / b 1 0 0 / c 1 0 0", /adjacency matrix/],
  ["1 2 3 4 5 / 2 1 3 4 5", /line 1: it has 5 columns and no header/],
  ["4 3 / 0 1 / 1 2 / 1 3", /line 1: "4 3" is ambiguous/],
  ["20 1 2 / 40 2 3 / 60 1 3", /line 1: "20 1 2" is ambiguous.*a time and two nodes/],
  ["140 1157 1232 / 160 1157 1191 / 500 1191 1232", /a time and two nodes/],
  ["1 1 2 / 2 2 3 / 3 1 3", /a time and two nodes/],
  ["1 10 11 / 2 11 12 / 3 10 12", /a time and two nodes/],
  [
    Array.from({ length: 300 }, (_, at) => `${at + 1} ${at % 7} ${(at + 1 + (at % 5)) % 7}`).join(" / "),
    /a time and two nodes/,
  ],
  ["3 2 / a b / b c", /line 1: "3 2" is ambiguous/],
  ["3 2 / 1 2 / 2 1 / 2 3 / 3 2", /ambiguous/],
  ["3 3 2 / 1 2 0.5 / 2 3 1.5", /ambiguous/],
  ["3 2 / 1 2 0.5 / 2 3 1.5", /ambiguous/],
  ["0 1 2 / 1 3 4 / 2 5", /line 3: it has 2 columns, and line 1 has 3/],
  ["e 1 2 / e 2 3", /as in DIMACS/],
  ["0: 1 / 1: 2", /a colon/],
  ["[0 1] / [1 2]", /in brackets/],
  ['"1" 2 1 / "2" 3 1 / "3" 4 1', /row numbers/],
  ["1 \\N / 2 1 / 3 1", /line 1: "\\\\N" may mean no node/],
  ["1 0 / 0 -1 / 2 0", /line 2: "-1" may mean no node/],
  ["source target / 1 2 / 3 NA", /line 3: "NA" may mean no node/],
  ["1 2.0 / 2 3.0", /line 1: 2.0 and 2 may be one node/],
  ["person friend / alice bob / bob carol", /line 1: "person friend" may be a header/],
  ["source target / Bern Basel / BERN Sion", /line 3: "BERN" and "Bern" may be one node/],
  ["id parent / 1 - / 2 1 / 3 1 / Total 2", /line 5: "Total" is the only node that is no number/],
  ["edge left right / 1 5 6 / 2 6 7", /line 1: it is not clear which columns/],
  ["left kind right / 1 pp 2 / 2 pp 3", /"pp" stands between/],
  ["node neighbours / 1 2 / 2 3", /each row seems to be a node/],
  ["host neighbours / 1 2 / 2 3", /"neighbours" is no heading/],
  ["Id Label / 1 Ann / 2 Bob / 3 Cy", /line 1: under "Id" and "Label", each row seems to be a node/],
  ["id x y / 1 0.5 0.7 / 2 0.1 0.9", /each row seems to be a node/],
  ["id parent / 1 0 / 2 1 / 3 1", /line 2: the parent "0" has no row/],
  ["id parent / 1 top / 2 1 / 3 1", /line 2: the parent "top" has no row/],
];

for (const [name, separator] of [
  ["g.txt", " "],
  ["g.csv", ","],
  ["g.tsv", "\t"],
]) {
  const cases = lines(doubtful).map(([text, cause]) => [text.replaceAll(" ", separator), cause]);
  refuses(`what only resembles an edge list, in ${name}`, name, cases, unweighted);
  refuses(
    `each names a line and --format, in ${name}`,
    name,
    cases.map(([text]) => [text, /line \d.*--format edgelist/]),
    unweighted,
  );
  test(`--format edgelist settles each doubt, in ${name}`, async () => {
    for (const [text] of cases) assert.ok(edgesOf(await read(name, text, { format: "edgelist" })).length > 0, text);
  });
}

refuses(
  "other tables",
  "g.txt",
  lines([
    ["1 a / 2 b / 3 c / # / 1 2 / 2 3", /line 4: .*TGF.*--format/],
    [",a,b / a,0,1 / b,1,0", /adjacency matrix/],
    [",0,1,2 / 0,0,1,1 / 1,1,0,0 / 2,1,0,0", /adjacency matrix/],
    [",a,b,c / a,,1,1 / b,1,, / c,1,,", /adjacency matrix/],
    ["\t0\t1 / 0\t5\t6 / 1\t6\t7 / 2\t7\t8", /line 2: it has 3 columns/],
    ["0,1 / a,b / b,c / c,d", /line 1: "0 1" may number the columns.*--format edgelist/],
    ["0,1,2 / 5,6,1 / 6,7,1 / 7,8,1", /"0 1 2" may number the columns/],
    ['"V1" "V2" / "1" 2 1 / "2" 3 1', /line 2: .*row.names = FALSE/],
    ["% sym dynamic / 1 2 1 5 / 1 2 -1 6", /come and go/],
    ["name,parent / World, / NA,World / US,NA", /line 4: "NA" names a node, and also means no parent/],
    [`${"1 2 3 / ".repeat(500)}2 pp c`, /line 501: "c" follows/],
    ["[[0, 1, 1], [1, 0, 0], [1, 0, 0]]", /adjacency matrix/],
    ['[["a", "pp", "b"]]', /"b" follows two nodes/],
    ["[[0, 1, 2, 3]]", /up to 3 parts/],
  ]),
  unweighted,
);

refuses("SIF", "g.sif", [["a pp b\n", /SIF files are not read; --format/]]);
refuses("TGF", "g.tgf", [["1 a\n2 b\n#\n1 2\n", /TGF files are not read/]]);
refuses("punctuated adjacency lists", "g.adjlist", [
  ["0: 1 2", /remove colons/],
  ["0 : 1 2;", /remove/],
  ["0 1, 2", /remove/],
]);

refuses("a matrix for an adjacency list", "g.adj", [["0 1 0\n1 0 1\n0 1 0", /line 1: it is an adjacency matrix/]]);
reads("a square adjacency list", "g.adj", [["0 1 2\n1 0 2\n2 0 1", "0-1 0-2 1-2"]]);

test.run();
