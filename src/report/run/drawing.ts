import { degreeOf, edgeCount, type Graph } from "../../graph/graph.js";
import { breadthFirstParents, distancesFrom } from "../../graph/search.js";
import { quantile } from "../../study/statistics/quantile.js";
import type { Drawing, Point } from "../browser/timeline.js";
import { inView } from "../chart.js";
import { stressLayout } from "./stress-layout.js";

/** Layouts are made for a stage of this size, and the page scales them to the one that it has. */
const STAGE_WIDTH = 1120;
const MAX_HEIGHT = 560;
const MARGIN = 40;
const MAX_RADIUS = 14;
const LEGIBLE_RADIUS = 7;
/** This share of the nodes may have less room than the size chosen for all. */
const CROWDED_SHARE = 0.05;
/** The most room that a node is given, so that a small graph is not stretched over the whole stage. */
const MAX_PITCH = 110;
const SHORT_NAME_WIDTH = 22;

type Fitted = Drawing & { readonly fitsNames: boolean };

/** Chooses a layout for the graph's shape. A tree hangs from `root`, if there is one, and otherwise from its centre. */
export async function drawingOf(graph: Graph, root: number | undefined): Promise<Drawing> {
  const degrees = Array.from({ length: graph.nodes }, (_, node) => degreeOf(graph, node));
  const isConnected = !breadthFirstParents(graph).includes(-1);
  if (isConnected && degrees.every((degree) => degree === 2)) return fitted(ring(walk(graph, 0)), "alike");
  if (!isConnected || edgeCount(graph) >= graph.nodes) return fitted(stressLayout(graph), "alike");

  const spine = longestPath(graph, longestPath(graph, 0)[0]);
  const fromEnd = await tidy(graph, spine[0]);
  if (degrees.every((degree) => degree <= 2)) return fitted(folded(fromEnd), "apart");
  const layers = await tidy(graph, root ?? spine[spine.length >> 1]);
  // Layers are the easiest to read, so each other shape has a handicap.
  const candidates: [Fitted, number][] = [
    [fitted(layers, "apart"), 1],
    [
      fitted(
        layers.map(([x, y]) => [y, x]),
        "apart",
      ),
      1.1,
    ],
    [fitted(radial(layers), "alike"), 1.3],
    [fitted(folded(fromEnd), "apart"), 1.6],
  ];
  const merits = candidates.map(([{ radius, fitsNames }, handicap]) => (radius * (fitsNames ? 1.15 : 1)) / handicap);
  return candidates[merits.indexOf(Math.max(...merits))][0];
}

/** Nodes in depth-first order, which goes round a ring. */
function walk({ offsets, targets }: Graph, start: number): number[] {
  const seen = new Set<number>();
  for (const stack = [start]; stack.length > 0; ) {
    const node = stack.pop() as number;
    if (!seen.has(node)) stack.push(...targets.slice(offsets[node], offsets[node + 1]).reverse());
    seen.add(node);
  }
  return [...seen];
}

function ring(order: number[]): Point[] {
  const points: Point[] = [];
  const radius = order.length / (2 * Math.PI);
  for (const [place, node] of order.entries())
    points[node] = [radius * Math.sin(place / radius), -radius * Math.cos(place / radius)];
  return points;
}

/** The nodes of a longest path from `start`, from its far end back. */
function longestPath(graph: Graph, start: number): number[] {
  const parents = breadthFirstParents(graph, start);
  const depths = distancesFrom(graph, [start]);
  const path = [depths.indexOf(Math.max(...depths))];
  while (path[path.length - 1] !== start) path.push(parents[path[path.length - 1]]);
  return path;
}

/** Reingold and Tilford's layout, with unit gaps: x runs along a layer, and y is the depth. */
function tidy(graph: Graph, root: number): Promise<Point[]> {
  const values = [...breadthFirstParents(graph, root)].map((parent, id) => ({
    id: `n${id}`,
    parent: id === root ? null : `n${parent}`,
  }));
  const transform = [
    { type: "stratify" as const, key: "id", parentKey: "parent" },
    { type: "tree" as const, nodeSize: [1, 1] as [number, number], separation: false },
  ];
  return inView({ data: [{ name: "tree", values, transform }] }, (view) =>
    view.data("tree").map(({ x, y }): Point => [x, y]),
  );
}

/** For a bushy tree: the layers become circles. */
function radial(layers: Point[]): Point[] {
  const [left, right] = extent(layers.map(([x]) => x));
  const depth = Math.max(...layers.map(([, y]) => y));
  const unit = Math.max(1, (right - left + 1) / (2 * Math.PI * depth));
  return layers.map(([x, y]) => {
    const angle = (2 * Math.PI * (x - left)) / (right - left + 1);
    return [unit * y * Math.sin(angle), -unit * y * Math.cos(angle)];
  });
}

/** For a long thin tree: depth runs across the stage and back, as an ox ploughs. */
function folded(layers: Point[]): Point[] {
  const byDepth: number[][] = [];
  for (const [x, y] of layers) byDepth[y] = [...(byDepth[y] ?? []), x];
  const lefts = byDepth.map((xs) => Math.min(...xs));
  const breadth = Math.max(...byDepth.map((xs, depth) => Math.max(...xs) - lefts[depth])) + 1;
  const columns = Math.max(20, Math.ceil(Math.sqrt((byDepth.length * breadth * STAGE_WIDTH) / MAX_HEIGHT)));
  return layers.map(([x, y]) => {
    const band = Math.floor(y / columns);
    return [band % 2 === 0 ? y % columns : columns - 1 - (y % columns), band * (breadth + 0.3) + x - lefts[y]];
  });
}

/** Scales a layout onto the stage, its axes alike or apart, and sizes the nodes by the room that most of them have. */
function fitted(layout: Point[], axes: "alike" | "apart"): Fitted {
  const [[left, right], [top, bottom]] = [0, 1].map((axis) => extent(layout.map((point) => point[axis])));
  let across = Math.min(MAX_PITCH, (STAGE_WIDTH - 2 * MARGIN) / (right - left));
  let down = Math.min(axes === "apart" ? 72 : MAX_PITCH, (MAX_HEIGHT - 2 * MARGIN) / (bottom - top));
  if (axes === "alike") across = down = Math.min(across, down);
  const rounded = (value: number): number => Math.round(value * 10) / 10;
  const points = layout.map(
    ([x, y]): Point => [
      rounded(STAGE_WIDTH / 2 + (x - (left + right) / 2) * across),
      rounded(MARGIN + (y - top) * down),
    ],
  );
  const roomOfEach = (gapOf: (dx: number, dy: number) => number): number[] =>
    points.map((point) =>
      points.reduce(
        (least, other) => (other === point ? least : Math.min(least, gapOf(other[0] - point[0], other[1] - point[1]))),
        STAGE_WIDTH,
      ),
    );
  const fits = roomOfEach((dx, dy) => 0.36 * Math.sqrt(dx * dx + dy * dy));
  const radius = rounded(Math.max(0.5, Math.min(MAX_RADIUS, roomOfMost(fits))));
  // Where crowded leaves make that too small to read, the nodes with more room take it.
  const radii = fits.map((fit) => Math.max(radius, rounded(Math.min(LEGIBLE_RADIUS, fit))));
  // A name goes under its node, so only the nodes in that strip and beside it are in its way.
  const nameWidths = roomOfEach((dx, dy) =>
    Math.abs(dy) < 8 ? Math.abs(dx) : dy > 0 && dy < 2 * radius + 19 ? 2 * (Math.abs(dx) - radius) : STAGE_WIDTH,
  );
  return { points, radius, radii, fitsNames: roomOfMost(nameWidths) >= SHORT_NAME_WIDTH };
}

function extent(values: readonly number[]): [least: number, most: number] {
  return [Math.min(...values), Math.max(...values)];
}

/** The room that all but the crowded nodes have. */
function roomOfMost(rooms: readonly number[]): number {
  const sorted = Float64Array.from(rooms).sort();
  return quantile(CROWDED_SHARE, sorted.length, (rank) => sorted[rank]);
}
