import { buildGraph } from "../../graph/build.js";
import type { Graph } from "../../graph/graph.js";
import { GROUP_SIZE, type PaperCosts, paperCosts } from "./formulas.js";
import { type FloorResult, measureFloor } from "./measure.js";
import { type FloorAlgorithm, floorAlgorithms } from "./options.js";

export interface Figure3Row extends PaperCosts {
  readonly nodes: number;
  readonly groups: number;
  /** One round in which every node asks once, and is served. */
  readonly measured: Readonly<
    Record<FloorAlgorithm, Pick<FloorResult, "messages" | "controllerMessages" | "violation">>
  >;
}

const SIZES = [100, 200, 300, 400, 500, 600, 700, 800, 900, 1000];

/** Each group hangs from its first node, and those hang from the controller, which heads the first group. */
function groupedTree(nodes: number): Graph {
  const to = new Int32Array(nodes - 1).map((_, edge) => edge + 1);
  return buildGraph({ nodes, from: to.map((node) => (node % GROUP_SIZE === 0 ? 0 : node - (node % GROUP_SIZE))), to });
}

/** The paper's Figure 3 as its formulas give it, beside what each algorithm sends on a tree of those groups. */
export async function figure3(): Promise<Figure3Row[]> {
  const rows: Figure3Row[] = [];
  for (const nodes of SIZES) {
    const graph = groupedTree(nodes);
    const measured = {} as Record<FloorAlgorithm, Figure3Row["measured"][FloorAlgorithm]>;
    for (const algorithm of floorAlgorithms) {
      const { messages, controllerMessages, violation } = await measureFloor({
        graph,
        algorithm,
        load: "burst",
        seed: 0,
      });
      measured[algorithm] = { messages, controllerMessages, violation };
    }
    rows.push({ nodes, groups: nodes / GROUP_SIZE, ...paperCosts(nodes), measured });
  }
  return rows;
}
