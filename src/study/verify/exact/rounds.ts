// A round ends when every node that was enabled at its start has moved or been disabled. So the worst case in rounds
// is a longest path, in a graph whose vertices pair a vertex of the process with the nodes that the round waits for.
import type { Walk } from "../exhaustive/evidence.js";
import { PairMap } from "../pair-map.js";
import { Column, components, type Digraph, PAUSE_BITS, type Pause, shortestPath } from "./digraph.js";
import { type DecisionProcess, requireRoom, walkAlong } from "./process.js";

/** Its first vertices are the states, each at the start of a round. */
interface RoundGraph extends Digraph {
  /** By vertex: the vertex of the process, whose edges it has in the same order. */
  readonly origins: Int32Array;
  /** By edge: 1 if it ends a round, as the last step of an execution does too. */
  readonly weights: Uint8Array;
}

async function roundGraph(process: DecisionProcess, pause: Pause): Promise<RoundGraph> {
  const { states, enabled, movers } = process;
  const [origins, awaited, offsets, targets] = Array.from({ length: 4 }, () => new Column(new Int32Array(0)));
  const weights = new Column(new Uint8Array(0));
  const vertices = new PairMap();
  const add = (origin: number, nodes: number): number => {
    origins.push(origin);
    awaited.push(nodes);
    return origins.length - 1;
  };
  for (let state = 0; state < states; state++) add(state, enabled[state]);
  offsets.push(0);
  for (let vertex = 0; vertex < origins.length; vertex++) {
    const origin = origins.items[vertex];
    for (let edge = process.offsets[origin]; edge < process.offsets[origin + 1]; edge++) {
      const to = process.targets[edge];
      const nodes = awaited.items[vertex] & (origin < states ? ~movers[edge] : -1) & (to < states ? enabled[to] : -1);
      const known = to < states && (nodes === 0 || nodes === enabled[to]) ? to : vertices.get(to, nodes);
      targets.push(known >= 0 ? known : vertices.add(to, nodes, add(to, nodes)));
      weights.push(to < states && nodes === 0 ? 1 : 0);
    }
    offsets.push(targets.length);
    if ((vertex & PAUSE_BITS) !== 0) continue;
    requireRoom(targets.length + origins.length);
    await pause();
  }
  return { offsets: offsets.finish(), targets: targets.finish(), origins: origins.finish(), weights: weights.finish() };
}

/** The most rounds from any start to a state without actions, and a walk that takes them. Null if there is no most. */
export async function worstRounds(
  process: DecisionProcess,
  isStart: (state: number) => boolean,
  pause: Pause,
): Promise<{ readonly rounds: number; readonly walk: Walk } | null> {
  const graph = await roundGraph(process, pause);
  const { offsets, targets, weights, origins } = graph;
  const { componentOf, order } = await components(graph, pause);
  // An unfair daemon may go round a cycle in which no round ends. All the vertices of such a cycle have one value.
  const longest = new Int32Array(order.length);
  for (const vertex of order) {
    const own = componentOf[vertex];
    for (let edge = offsets[vertex]; edge < offsets[vertex + 1]; edge++) {
      const other = componentOf[targets[edge]];
      if (other === own && weights[edge] > 0) return null;
      longest[own] = Math.max(longest[own], weights[edge] + longest[other]);
    }
  }
  const roundsFrom = (vertex: number): number => longest[componentOf[vertex]];
  let from = -1;
  for (let state = 0; state < process.states; state++) {
    if (isStart(state) && (from < 0 || roundsFrom(state) > roundsFrom(from))) from = state;
  }
  const losesNothing = (edge: number, source: number): boolean =>
    weights[edge] + roundsFrom(targets[edge]) === roundsFrom(source);
  const ends = (edge: number): boolean => roundsFrom(targets[edge]) === 0;
  const path = roundsFrom(from) === 0 ? [] : shortestPath(graph, from, losesNothing, ends);
  const edges = path.map((edge, at) => {
    const source = at === 0 ? from : targets[path[at - 1]];
    return process.offsets[origins[source]] + edge - offsets[source];
  });
  return { rounds: roundsFrom(from), walk: walkAlong(process, from, edges) };
}
