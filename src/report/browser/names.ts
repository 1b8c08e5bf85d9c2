import { COLORS } from "./colors.js";
import { addSvg, type PageElement } from "./dom.js";
import type { Point, Scene } from "./timeline.js";
import type { Viewport } from "./viewport.js";

const NAME_SIZE = 11;
const NAME_CHARACTER_WIDTH = 6.3;
const MAX_NAME_CHARACTERS = 24;
/** Names appear once this share of the nodes in view have room for theirs. */
const NAMED_SHARE = 0.7;
const CELL = 3;
/** Where a name may go, best first. One that an edge crosses comes last. */
const SIDES: readonly Point[] = [
  [0, 1],
  [1, 1],
  [-1, 1],
  [1, 0],
  [-1, 0],
  [0, -1],
];

type Box = readonly [left: number, top: number, width: number, height: number];

/** Which parts of the stage are taken, in small cells. */
class Occupancy {
  private readonly cells: Uint8Array;

  constructor(
    private readonly width: number,
    private readonly height: number,
  ) {
    this.cells = new Uint8Array(Math.ceil(width / CELL) * Math.ceil(height / CELL));
  }

  isFree(box: Box): boolean {
    const [left, top, width, height] = box;
    const isWithin = left >= 0 && top >= 0 && left + width < this.width && top + height < this.height;
    return isWithin && this.rowsOf(box).every((row) => !row.includes(1));
  }

  take(box: Box): void {
    for (const row of this.rowsOf(box)) row.fill(1);
  }

  private rowsOf([left, top, width, height]: Box): Uint8Array[] {
    const columns = Math.ceil(this.width / CELL);
    const [first, end] = [left, left + width].map((x) => Math.max(0, Math.min(columns, Math.round(x / CELL))));
    const rows: Uint8Array[] = [];
    for (let row = Math.max(0, Math.round(top / CELL)); row < Math.round((top + height) / CELL); row++) {
      rows.push(this.cells.subarray(row * columns + first, row * columns + end));
    }
    return rows;
  }
}

/** Writes the names that have room at this zoom, and those of the `featured` nodes in any case. */
export function drawNames(
  parent: PageElement,
  scene: Scene,
  viewport: Viewport,
  featured: readonly number[],
  isMarked: boolean,
): void {
  const { width, height, scale } = viewport;
  const taken = new Occupancy(width, height);
  const places = scene.points.map((point) => viewport.toScreen(point));
  const inView = [...places.keys()].filter((node) => {
    const [x, y] = places[node];
    return x > 0 && x < width && y > 0 && y < height;
  });
  // A mark's diamond reaches past its node.
  const reachOf = (node: number): number => scene.radii[node] * scale * (isMarked ? 1.8 : 1) + 1;
  for (const node of inView) {
    const reach = reachOf(node);
    taken.take([places[node][0] - reach, places[node][1] - reach, 2 * reach, 2 * reach]);
  }
  const neighbors = places.map((): number[] => []);
  for (const [one, other] of scene.edges) {
    neighbors[one].push(other);
    neighbors[other].push(one);
  }
  const isCrossed = (node: number, [dx, dy]: Point): boolean =>
    neighbors[node].some((other) => {
      const [toX, toY] = [places[other][0] - places[node][0], places[other][1] - places[node][1]];
      return toX * dx + toY * dy > 0.9 * Math.hypot(toX, toY) * Math.hypot(dx, dy);
    });
  const order = new Set([...featured.filter((node) => inView.includes(node)), ...inView]);
  const labels = [...order].flatMap((node) => {
    const characters = [...scene.names[node]];
    const text =
      characters.length > MAX_NAME_CHARACTERS
        ? `${characters.slice(0, MAX_NAME_CHARACTERS - 1).join("")}…`
        : scene.names[node];
    const [[x, y], reach] = [places[node], reachOf(node) + 2];
    const span = Math.min(characters.length, MAX_NAME_CHARACTERS) * NAME_CHARACTER_WIDTH + 4;
    const boxes = SIDES.toSorted((one, other) => Number(isCrossed(node, one)) - Number(isCrossed(node, other))).map(
      ([dx, dy]): Box => {
        const gap = dx !== 0 && dy !== 0 ? 0.75 * reach : reach;
        return [x + dx * gap + ((dx - 1) * span) / 2, y + dy * gap + ((dy - 1) * NAME_SIZE) / 2, span, NAME_SIZE];
      },
    );
    const isFeatured = featured.includes(node);
    const box = boxes.find((each) => taken.isFree(each)) ?? (isFeatured ? boxes[0] : undefined);
    if (box) taken.take(box);
    return box ? [{ text, box, isFeatured }] : [];
  });
  const outline = { stroke: COLORS.paper, "stroke-width": 3, "stroke-linejoin": "round", "paint-order": "stroke" };
  parent.replaceChildren();
  const group = addSvg(parent, "g", {
    "font-size": NAME_SIZE,
    fill: COLORS.muted,
    "pointer-events": "none",
    ...outline,
  });
  for (const { text, box, isFeatured } of labels) {
    if (!isFeatured && labels.length < NAMED_SHARE * inView.length) continue;
    const emphasis = isFeatured ? { fill: COLORS.ink, "font-weight": 700 } : undefined;
    addSvg(group, "text", { class: "name", x: box[0] + box[2] / 2, y: box[1] + 9.5, ...emphasis }, text);
  }
}
