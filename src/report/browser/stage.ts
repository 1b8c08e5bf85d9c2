import { COLORS, Shades, shardTint } from "./colors.js";
import { addSvg, type PageElement, setAttributes } from "./dom.js";
import { CAUSE, LOOK, type Point, type Scene, STAGE_WIDTH } from "./film.js";
import { drawLegend, LEGEND_HEIGHT, STAR } from "./legend.js";
import type { Reel } from "./reel.js";

/** The elements that show one node, and what they last showed. */
interface Figurine {
  readonly group: PageElement;
  readonly halo: PageElement;
  readonly disc: PageElement;
  readonly value: PageElement;
  readonly tooltip: PageElement;
  readonly arrows: readonly PageElement[];
  shown: string;
}

/** Draws the reel's current frame. Styles are attributes, so that the SVG stands alone when it is saved. */
export class Stage {
  /** The part that pans and zooms. */
  readonly world: PageElement;
  private readonly legend: PageElement;
  private scene: Scene | undefined;
  private figurines: Figurine[] = [];
  private star: PageElement | undefined;
  private field = 0;
  private shades = new Shades(0, 0);

  constructor(
    svg: PageElement,
    private readonly reel: Reel,
  ) {
    const height = Math.max(...reel.film.scenes.map((scene) => scene.height));
    setAttributes(svg, { viewBox: `0 0 ${STAGE_WIDTH} ${height + LEGEND_HEIGHT}` });
    addSvg(svg, "rect", { width: "100%", height: "100%", fill: "#fff" });
    this.world = addSvg(addSvg(svg, "svg", { width: STAGE_WIDTH, height }), "g", { "text-anchor": "middle" });
    this.legend = addSvg(svg, "g", { transform: `translate(0 ${height + LEGEND_HEIGHT / 2})` });
  }

  /** Chooses the integer field that nodes show and are shaded by. */
  showField(field: number): void {
    const { reel } = this;
    let [low, high] = [Infinity, -Infinity];
    for (const frame of reel.film.frames) {
      reel.eachLook(frame, (_, look) => {
        low = Math.min(low, look[LOOK.values + field]);
        high = Math.max(high, look[LOOK.values + field]);
      });
    }
    this.field = field;
    this.shades = new Shades(low, high);
    this.scene = undefined;
  }

  draw(): void {
    const { scene, looks, actors, frame } = this.reel;
    if (scene !== this.scene) this.build(scene);
    for (const [node, figurine] of this.figurines.entries()) {
      const shown = `${looks[node]} ${actors.get(node)}`;
      if (shown !== figurine.shown) this.dress(node, figurine);
      figurine.shown = shown;
    }
    const leader = scene.names.indexOf(frame.outputs?.leader as string);
    const transform = `translate(${scene.points[Math.max(0, leader)]}) scale(${Math.max(5, scene.radii[Math.max(0, leader)] * 0.92)})`;
    if (this.star) setAttributes(this.star, { transform, visibility: leader < 0 ? "hidden" : "visible" });
  }

  private build(scene: Scene): void {
    const { world, reel } = this;
    const { points, radius, radii } = scene;
    this.scene = scene;
    world.replaceChildren();
    this.legend.replaceChildren();
    drawLegend(this.legend, reel.film, scene, reel.film.integers[this.field], this.shades);
    this.buildShards(scene);
    const halos = addSvg(world, "g");
    this.buildEdges(scene);
    const arrows = addSvg(world, "g", {
      fill: COLORS.pointer,
      stroke: COLORS.pointer,
      "stroke-width": Math.min(1.8, 0.25 + radius / 5),
    });
    this.star = addSvg(world, "path", {
      class: "leader",
      d: STAR,
      fill: COLORS.leader,
      stroke: "#8a6700",
      "stroke-width": 0.06,
    });

    const nodes = addSvg(world, "g");
    this.figurines = points.map(([x, y], node) => {
      const group = addSvg(nodes, "g", { class: "node", transform: `translate(${x} ${y})` });
      return {
        group,
        halo: addSvg(halos, "circle", { cx: x, cy: y, r: Math.max(radii[node] * 1.5, radii[node] + 3) }),
        tooltip: addSvg(group, "title"),
        disc: addSvg(group, "circle", { r: radii[node] }),
        value: addSvg(group, "text", { dy: "0.36em" }),
        arrows: reel.film.pointers.map(() => addSvg(arrows, "path")),
        shown: "",
      };
    });
    if (scene.nameLength > 0) this.buildNames(scene);
  }

  private buildNames({ names, nameLength, edges, points, radii }: Scene): void {
    const outline = { stroke: "#fff", "stroke-width": 2.5, "stroke-linejoin": "round", "paint-order": "stroke" };
    const labels = addSvg(this.world, "g", {
      "font-size": 10,
      fill: COLORS.muted,
      "pointer-events": "none",
      ...outline,
    });
    const upright = edges.filter(([one, other]) => Math.abs(points[one][0] - points[other][0]) < radii[one]);
    const aboveEdges = new Set(upright.map(([one, other]) => (points[one][1] < points[other][1] ? one : other)));
    for (const [node, [x, y]] of points.entries()) {
      const characters = [...names[node]];
      const label = characters.length > nameLength ? `${characters.slice(0, nameLength - 1).join("")}…` : names[node];
      // A short name steps aside for an edge that runs straight down.
      const isAside = aboveEdges.has(node) && 2 * characters.length + 2 <= nameLength;
      const place = isAside ? { x: x + 6, "text-anchor": "start" } : { x, "text-anchor": "middle" };
      addSvg(labels, "text", { ...place, y: y + radii[node] + 11 }, label);
    }
  }

  /** A shard is a pale band under its nodes and the edges between them. */
  private buildShards({ shards, edges, points, radius }: Scene): void {
    if (!shards) return;
    const paths: string[] = [];
    for (const [one, other] of [...points.map((_, node) => [node, node]), ...edges]) {
      if (shards[one] === shards[other])
        paths[shards[one]] = `${paths[shards[one]] ?? ""}M${points[one]}L${points[other]}`;
    }
    const bands = addSvg(this.world, "g", { "stroke-width": radius * 3 + 4, "stroke-linecap": "round", fill: "none" });
    for (const [shard, d] of paths.entries())
      if (d) addSvg(bands, "path", { class: "shard", d, stroke: shardTint(shard) });
  }

  private buildEdges({ shards, edges, points, radius }: Scene): void {
    const width = Math.min(1.4, 0.25 + radius / 6);
    const pathOf = (isCut: boolean): string =>
      edges
        .filter(([one, other]) => (shards?.[one] !== shards?.[other]) === isCut)
        .map(([one, other]) => `M${points[one]}L${points[other]}`)
        .join("");
    addSvg(this.world, "path", { d: pathOf(false), stroke: COLORS.edge, "stroke-width": width });
    addSvg(this.world, "path", {
      d: pathOf(true),
      stroke: COLORS.ink,
      "stroke-width": width,
      "stroke-dasharray": `${3 * width} ${2 * width}`,
    });
  }

  private dress(node: number, { group, halo, disc, value, tooltip, arrows }: Figurine): void {
    const { reel, shades } = this;
    const { radii, points, names, shards } = reel.scene;
    const radius = radii[node];
    const look = reel.looks[node];
    const isEnabled = look[LOOK.enabled] === 1;
    const cause = reel.actors.get(node);
    const number = reel.film.integers.length > 0 ? look[LOOK.values + this.field] : undefined;
    group.setAttribute("class", isEnabled ? "node enabled" : "node");
    halo.setAttribute(
      "fill",
      cause === undefined ? "none" : cause === CAUSE.corrupted ? COLORS.corrupted : COLORS.moved,
    );
    setAttributes(disc, {
      fill: number === undefined ? "#fff" : shades.fillOf(number),
      stroke: isEnabled ? COLORS.enabled : COLORS.muted,
      "stroke-width": radius * (isEnabled ? 0.26 : 0.08),
    });
    if (number !== undefined) {
      value.textContent = String(number);
      setAttributes(value, {
        fill: shades.inkOn(number),
        "font-size": radius * Math.min(1.05, 2.6 / String(number).length),
      });
    }
    tooltip.textContent = `${names[node]}: ${reel.describe(node)}${isEnabled ? ", enabled" : ""}${shards ? `, worker ${shards[node]}` : ""}`;
    for (const [pointer, arrow] of arrows.entries()) {
      const target = points[look[LOOK.values + reel.film.integers.length + pointer]];
      arrow.setAttribute("d", target ? arrowPath(points[node], target, radius) : "");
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
