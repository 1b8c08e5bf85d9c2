/** A tree by each node's parent, where node 0 is the root and a parent comes before its children. */
export interface Tree {
  readonly parents: Int32Array;
  readonly nameOf: (node: number) => string;
}

function* joined({ parents, nameOf }: Tree, edge: (parent: string, child: string) => string): Iterable<string> {
  for (let node = 1; node < parents.length; node++) yield edge(nameOf(parents[node]), nameOf(node));
}

function* listed({ parents, nameOf }: Tree, line: (name: string, node: number) => string): Iterable<string> {
  for (let node = 0; node < parents.length; node++) yield line(nameOf(node), node);
}

function childrenOf({ parents }: Tree): number[][] {
  const children = Array.from(parents, (): number[] => []);
  for (let node = 1; node < parents.length; node++) children[parents[node]].push(node);
  return children;
}

export const writers: Readonly<Record<string, (tree: Tree) => Iterable<string>>> = {
  edgelist: (tree) => joined(tree, (parent, child) => `${parent} ${child} {}\n`),
  adjlist(tree) {
    const children = childrenOf(tree);
    return listed(tree, (name, node) => `${[name, ...children[node].map(tree.nameOf)].join(" ")}\n`);
  },
  *csv(tree) {
    yield "source,target\n";
    yield* joined(tree, (parent, child) => `${parent},${child}\n`);
  },
  *dot(tree) {
    yield "graph {\n";
    yield* joined(tree, (parent, child) => `  ${parent} -- ${child};\n`);
    yield "}\n";
  },
  *gml(tree) {
    yield "graph [\n";
    yield* listed(tree, (name, node) => `  node [\n    id ${node}\n    label "${name}"\n  ]\n`);
    yield* joined(
      { ...tree, nameOf: String },
      (parent, child) => `  edge [\n    source ${parent}\n    target ${child}\n  ]\n`,
    );
    yield "]\n";
  },
  *graphml(tree) {
    yield '<?xml version="1.0"?>\n<graphml><graph edgedefault="undirected">\n';
    yield* listed(tree, (name) => `  <node id="${name}" />\n`);
    yield* joined(tree, (parent, child) => `  <edge source="${parent}" target="${child}" />\n`);
    yield "</graph></graphml>\n";
  },
  *json(tree) {
    yield '{"nodes": [';
    yield* listed(tree, (name, node) => `${node > 0 ? "," : ""}{"id": "${name}"}`);
    yield '], "links": [';
    let links = 0;
    yield* joined(tree, (parent, child) => `${links++ > 0 ? "," : ""}{"source": "${parent}", "target": "${child}"}`);
    yield "]}\n";
  },
  *newick(tree) {
    const children = childrenOf(tree);
    for (const work: (number | string)[] = [";\n", 0]; work.length > 0; ) {
      const next = work.pop() as number | string;
      if (typeof next === "string") yield next;
      else if (children[next].length === 0) yield `${tree.nameOf(next)}:0.5`;
      else work.push(`)${tree.nameOf(next)}:0.5`, ...children[next].flatMap((child) => [",", child]).slice(1), "(");
    }
  },
};
