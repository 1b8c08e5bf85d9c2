import { briefly, COLORS, markColor, type Shades } from "./colors.js";
import type { TimelineCursor } from "./cursor.js";
import { addSvg, type PageElement, setAttributes } from "./dom.js";
import { CAUSE, type Look, type Point } from "./timeline.js";

/** Smaller text, in pixels, is left out. */
const LEGIBLE_SIZE = 6.5;

const OUTLINES: Readonly<Record<Look[0], readonly [color: string, share: number]>> = {
  "": [COLORS.muted, 0.08],
  enabled: [COLORS.enabled, 0.26],
  down: [COLORS.fault, 0.14],
  paused: [COLORS.muted, 0.14],
};

/** The groups that the parts of nodes go in, from the bottom up. */
export interface NodeLayers {
  readonly halos: PageElement;
  readonly marks: PageElement;
  readonly arrows: PageElement;
  readonly nodes: PageElement;
}

/** The elements that show one node. */
export class NodeShape {
  private readonly group: PageElement;
  private readonly halo: PageElement;
  private readonly tooltip: PageElement;
  private readonly disc: PageElement;
  private readonly value: PageElement;
  private readonly arrows: readonly PageElement[];
  private readonly marks: readonly PageElement[];
  private shown: readonly unknown[] = [];

  constructor(
    layers: NodeLayers,
    private readonly cursor: TimelineCursor,
    private readonly node: number,
  ) {
    const [x, y] = cursor.scene.points[node];
    this.group = addSvg(layers.nodes, "g", { transform: `translate(${x} ${y})` });
    this.halo = addSvg(layers.halos, "circle", { cx: x, cy: y });
    this.tooltip = addSvg(this.group, "title");
    this.disc = addSvg(this.group, "circle", { r: cursor.scene.radii[node] });
    this.value = addSvg(this.group, "text", { dy: "0.36em" });
    this.arrows = cursor.timeline.pointers.map(() => addSvg(layers.arrows, "path"));
    this.marks = cursor.timeline.marks.map(() => addSvg(layers.marks, "path"));
  }

  draw(field: number, shades: Shades, scale: number): void {
    const { cursor, node } = this;
    const [look, cause] = [cursor.looks[node], cursor.causes.get(node)];
    const showing = [look, cause, shades, scale];
    if (showing.every((part, at) => part === this.shown[at])) return;
    this.shown = showing;
    const [status, values, targets] = look;
    const { points, radii } = cursor.scene;
    const [radius, value = null] = [radii[node], values[field]];
    const [stroke, share] = OUTLINES[status];
    const isAway = status === "down" || status === "paused";
    const isStruck = cause === CAUSE.struck;
    this.group.setAttribute("class", `node ${status}`.trim());
    setAttributes(this.halo, {
      r: Math.max(radius * 1.5, radius + (isStruck ? 8 : 3) / scale),
      fill: cause === undefined ? "none" : isStruck ? COLORS.struck : COLORS.moved,
    });
    setAttributes(this.disc, {
      fill: status === "down" ? COLORS.paper : shades.fillOf(value),
      stroke,
      "stroke-width": radius * share,
      "stroke-dasharray": isAway ? `${radius / 3} ${radius / 5}` : "none",
    });
    const text = values.length > 0 ? briefly(value, 5) : "";
    const size = radius * Math.min(1.05, 2.9 / Math.max(1, text.length));
    const fill = status === "down" ? COLORS.muted : shades.inkOn(value);
    this.value.textContent = text;
    setAttributes(this.value, { fill, "font-size": size, display: size * scale < LEGIBLE_SIZE ? "none" : "inline" });
    this.tooltip.textContent = cursor.summary(node);
    for (const [at, arrow] of this.arrows.entries()) {
      arrow.setAttribute("d", targets[at] < 0 ? "" : arrowPath(points[node], points[targets[at]], radius));
    }
    for (const [at, mark] of this.marks.entries()) {
      const target = targets[this.arrows.length + at];
      const [[x, y], reach] = [points[node], Math.max(radius * (1.9 + 0.3 * (this.marks.length - 1 - at)), 6 / scale)];
      const diamond = `M${x},${y - reach}L${x + reach},${y}L${x},${y + reach}L${x - reach},${y}Z`;
      const d = target < 0 ? "" : target === node ? diamond : `M${x},${y}L${points[target]}`;
      const width = target === node ? 0 : Math.max(radius * 0.7, 3 / scale);
      setAttributes(mark, { class: d && "mark", d, fill: markColor(at), stroke: markColor(at), "stroke-width": width });
    }
  }
}

/** An arrow that ends a little past the middle of its edge, so that two that oppose each other meet. */
function arrowPath([x, y]: Point, [toX, toY]: Point, radius: number): string {
  const length = Math.hypot(toX - x, toY - y) || 1;
  const [dx, dy] = [(toX - x) / length, (toY - y) / length];
  const head = Math.min(6, radius / 2);
  const reach = Math.min(length - radius, length / 2 + head);
  const at = (along: number, aside: number): Point => [x + dx * along - dy * aside, y + dy * along + dx * aside];
  return `M${x},${y}L${at(reach - head, 0)}M${at(reach - 1, 0)}L${at(reach - head, head / 2.8)}L${at(reach - head, -head / 2.8)}Z`;
}
