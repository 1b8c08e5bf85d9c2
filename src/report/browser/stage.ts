import { COLORS, Shades } from "./colors.js";
import type { TimelineCursor } from "./cursor.js";
import { addSvg, type PageElement, setAttributes } from "./dom.js";
import { drawLegend, legendEntries, STAR } from "./legend.js";
import { drawEdges, drawShards } from "./links.js";
import { drawMail } from "./mail.js";
import { drawNames } from "./names.js";
import { NodeShape } from "./nodes.js";
import { CAUSE, type Point, type Scene, type Situation } from "./timeline.js";
import { Viewport } from "./viewport.js";

const MIN_STAGE_HEIGHT = 220;
/** A larger graph is there to be zoomed, so it gets this height even where its drawing is flat. */
const SMALL_GRAPH = 30;
const ZOOMABLE_HEIGHT = 360;
const MAX_STAGE_HEIGHT = 640;
const FEATURED_NODES = 20;
/** In pixels: how near a tap must be, and how large a node that has been found is made. */
const TAP_REACH = 16;
const FOUND_RADIUS = 10;

/** Draws the cursor's frame. Styles are attributes, so that the SVG stands alone when it is saved. */
export class Stage {
  readonly viewport: Viewport;
  /** The name of the node that the reader has chosen. */
  selected: string | undefined;
  private readonly window: PageElement;
  /** The part that pans and zooms. What follows it keeps its size. */
  private readonly canvas: PageElement;
  private readonly mail: PageElement;
  private readonly ring: PageElement;
  private readonly names: PageElement;
  private readonly legend: PageElement;
  private readonly entries: ReturnType<typeof legendEntries>;
  private scene: Scene | undefined;
  private links: Situation["links"];
  private edges!: PageElement;
  private star!: PageElement;
  private shapes: NodeShape[] = [];
  private field = 0;
  private shades = new Shades(new Set());
  /** What the names were last placed for. */
  private named = "";

  constructor(
    private readonly svg: PageElement,
    private readonly cursor: TimelineCursor,
  ) {
    addSvg(svg, "rect", { width: "100%", height: "100%", fill: COLORS.paper });
    this.window = addSvg(svg, "svg", { "text-anchor": "middle" });
    this.canvas = addSvg(this.window, "g");
    this.mail = addSvg(this.window, "g");
    this.ring = addSvg(this.window, "circle", {
      class: "unsaved",
      fill: "none",
      stroke: COLORS.ink,
      "stroke-width": 2,
    });
    this.names = addSvg(this.window, "g");
    this.legend = addSvg(svg, "g", { id: "legend" });
    this.entries = legendEntries(cursor.timeline);
    this.viewport = new Viewport(
      cursor.timeline.scenes.flatMap((scene) => scene.points),
      () => this.draw(),
    );
  }

  /** Chooses the field that nodes show and are shaded by. Call `resize` next, since the legend changes. */
  showField(field: number): void {
    this.field = field;
    this.shades = new Shades(this.cursor.valuesOf(field));
  }

  /** Fills this width and, if the drawing can use it, this height. */
  resize(width: number, room: number): void {
    const { cursor, viewport } = this;
    const below = drawLegend(
      this.legend,
      width,
      this.entries,
      cursor.scene,
      cursor.timeline.fields[this.field],
      this.shades,
    );
    const most = Math.max(MIN_STAGE_HEIGHT, Math.min(MAX_STAGE_HEIGHT, room - below));
    viewport.resize(
      width,
      Math.min(most, cursor.scene.names.length > SMALL_GRAPH ? ZOOMABLE_HEIGHT : MIN_STAGE_HEIGHT),
      most,
    );
    const height = viewport.height + below;
    setAttributes(this.svg, { width, height, viewBox: `0 0 ${width} ${height}` });
    setAttributes(this.window, { width, height: viewport.height });
    this.legend.setAttribute("transform", `translate(0 ${viewport.height})`);
  }

  /** The name of the node at a place on the stage. */
  nameAt([x, y]: Point): string | undefined {
    const { points, radii, names } = this.cursor.scene;
    const gaps = points.map((point, node) => {
      const [atX, atY] = this.viewport.toScreen(point);
      return Math.hypot(atX - x, atY - y) - radii[node] * this.viewport.scale;
    });
    const least = Math.min(...gaps);
    return least < TAP_REACH ? names[gaps.indexOf(least)] : undefined;
  }

  bringIntoView(node: number): void {
    const { points, radii } = this.cursor.scene;
    this.viewport.focusOn(points[node], FOUND_RADIUS / radii[node]);
  }

  draw(): void {
    const { cursor, viewport } = this;
    const { scene, frame, links, causes } = cursor;
    const { scale } = viewport;
    const isNew = scene !== this.scene;
    if (isNew) this.build(scene);
    if (isNew || links !== this.links) drawEdges(this.edges, scene, links);
    this.links = links;
    const transform = `translate(${viewport.toScreen([0, 0])}) scale(${scale})`;
    this.canvas.setAttribute("transform", transform);
    this.svg.setAttribute("class", viewport.isZoomed ? "zoomed" : "");
    for (const shape of this.shapes) shape.draw(this.field, this.shades, scale);
    drawMail(this.mail, cursor, viewport);

    const [leader, selected] = [frame.outputs?.leader, this.selected].map((name) =>
      scene.names.indexOf(name as string),
    );
    const starScale = Math.max(5 / scale, scene.radii[Math.max(0, leader)] * 0.92);
    const place = `translate(${scene.points[Math.max(0, leader)]}) scale(${starScale})`;
    setAttributes(this.star, { transform: place, visibility: leader < 0 ? "hidden" : "visible" });
    const [cx, cy] = viewport.toScreen(scene.points[Math.max(0, selected)]);
    setAttributes(this.ring, { cx, cy, r: selected < 0 ? 0 : scene.radii[selected] * scale + 3 });

    const struck = [...causes.keys()].filter((node) => causes.get(node) === CAUSE.struck);
    const featured = [selected, leader, ...(struck.length > FEATURED_NODES ? [] : struck)].filter((node) => node >= 0);
    if (isNew || this.named !== `${transform} ${featured}`)
      drawNames(this.names, scene, viewport, featured, this.cursor.timeline.marks.length > 0);
    this.named = `${transform} ${featured}`;
  }

  private build(scene: Scene): void {
    const { canvas } = this;
    this.scene = scene;
    canvas.replaceChildren();
    drawShards(canvas, scene);
    const marks = addSvg(canvas, "g");
    const halos = addSvg(canvas, "g");
    this.edges = addSvg(canvas, "g");
    const width = Math.min(1.8, 0.25 + scene.radius / 5);
    const arrows = addSvg(canvas, "g", { fill: COLORS.pointer, stroke: COLORS.pointer, "stroke-width": width });
    this.star = addSvg(canvas, "path", {
      class: "leader",
      d: STAR,
      fill: COLORS.leader,
      stroke: "#8a6700",
      "stroke-width": 0.06,
    });
    const layers = { halos, marks, arrows, nodes: addSvg(canvas, "g") };
    this.shapes = scene.points.map((_, node) => new NodeShape(layers, this.cursor, node));
  }
}
