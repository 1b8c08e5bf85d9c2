import type { Graph } from "../../graph/graph.js";
import { distancesFrom } from "../../graph/search.js";
import { Random } from "../../random.js";
import { covariance } from "../../study/statistics/moments.js";
import type { Point } from "../browser/timeline.js";

/** A pass visits every pair, so a large graph gets fewer. */
function passesFor(nodes: number): number {
  return Math.max(8, Math.min(30, Math.floor(3e7 / nodes ** 2)));
}

/** Hops between all pairs. Nodes that no path joins count as a little further apart than any that one does. */
function distancesOf(graph: Graph): Int16Array {
  const { nodes } = graph;
  const distances = new Int16Array(nodes * nodes);
  for (let source = 0; source < nodes; source++) distances.set(distancesFrom(graph, [source]), source * nodes);
  const furthest = distances.reduce((most, hops) => Math.max(most, hops), 1);
  return distances.map((hops) => (hops > 0 ? hops : furthest + 1));
}

/**
 * Places nodes so that distances in the plane follow those in the graph, by stochastic gradient descent on stress
 * (Zheng, Pawar and Goodman). Unlike springs, it unfolds a grid. The longest axis ends up level.
 */
export function stressLayout(graph: Graph): Point[] {
  const { nodes } = graph;
  const distances = distancesOf(graph);
  const random = new Random(0, "drawing");
  const [xs, ys] = [0, 1].map(() => Float64Array.from({ length: nodes }, () => random.unit()));
  const firstRate = distances.reduce((most, hops) => Math.max(most, hops)) ** 2;
  const order = Array.from(xs.keys());
  for (let pass = 0, passes = passesFor(nodes); pass < passes; pass++) {
    const rate = firstRate * (0.05 / firstRate) ** (pass / (passes - 1));
    const ranks = order.map(() => random.unit());
    order.sort((one, other) => ranks[one] - ranks[other]);
    for (let gap = 1; gap <= nodes / 2; gap++) {
      for (let at = 0; at < nodes; at++) {
        const one = order[at];
        const other = order[(at + gap) % nodes];
        const hops = distances[one * nodes + other];
        const dx = xs[one] - xs[other];
        const dy = ys[one] - ys[other];
        const length = Math.sqrt(dx * dx + dy * dy) || 1;
        const pull = (Math.min(1, rate / (hops * hops)) * (length - hops)) / (2 * length);
        xs[one] -= pull * dx;
        ys[one] -= pull * dy;
        xs[other] += pull * dx;
        ys[other] += pull * dy;
      }
    }
  }
  return levelled([...xs], [...ys]);
}

function levelled(xs: number[], ys: number[]): Point[] {
  const turn = Math.atan2(2 * covariance(xs, ys), covariance(xs, xs) - covariance(ys, ys)) / 2;
  const [cos, sin] = [Math.cos(turn), Math.sin(turn)];
  return xs.map((x, node) => [x * cos + ys[node] * sin, ys[node] * cos - x * sin]);
}
