import type { PageElement, PageEvent } from "./dom.js";
import type { Point } from "./timeline.js";

/** The room around a drawing, in pixels. */
const MARGIN = 34;
const MAX_FIT_SCALE = 1.3;
const MAX_SCALE = 32;
/** A press that moves less than this many pixels is a tap. */
const TAP_SLACK = 6;

/** Which part of a drawing the stage shows. The stage's units are pixels, so its text keeps its size. */
export class Viewport {
  width = 0;
  height = 0;
  private zoom = 1;
  /** The point of the drawing that is in the middle of the stage. */
  private centre: Point = [0, 0];
  private readonly middle: Point;
  private readonly extent: Point;

  constructor(
    points: readonly Point[],
    private readonly onChange: () => void,
  ) {
    const [xs, ys] = [0, 1].map((axis) => Float64Array.from(points, (point) => point[axis]).sort());
    const last = points.length - 1;
    this.extent = [xs[last] - xs[0], ys[last] - ys[0]];
    this.middle = [(xs[last] + xs[0]) / 2, (ys[last] + ys[0]) / 2];
    this.centre = this.middle;
  }

  get scale(): number {
    return this.fitScale(this.height) * this.zoom;
  }

  get isZoomed(): boolean {
    return this.zoom > 1;
  }

  /** Takes this width, and as much height within the bounds as the drawing can use. */
  resize(width: number, minHeight: number, maxHeight: number): void {
    this.width = width;
    this.height = Math.round(Math.max(minHeight, this.extent[1] * this.fitScale(maxHeight) + 2 * MARGIN));
    this.moveTo(this.centre);
  }

  toScreen([x, y]: Point): Point {
    const { scale, centre } = this;
    return [this.width / 2 + (x - centre[0]) * scale, this.height / 2 + (y - centre[1]) * scale];
  }

  /** Keeps the point under `about`, which is in pixels, where it is. */
  zoomBy(factor: number, about: Point = [this.width / 2, this.height / 2]): void {
    const before = this.scale;
    this.zoom = Math.max(1, Math.min(this.zoom * factor, MAX_SCALE / this.fitScale(this.height)));
    const shift = 1 / before - 1 / this.scale;
    const [x, y] = this.centre;
    this.moveTo([x + (about[0] - this.width / 2) * shift, y + (about[1] - this.height / 2) * shift]);
  }

  panBy(dx: number, dy: number): void {
    this.moveTo([this.centre[0] - dx / this.scale, this.centre[1] - dy / this.scale]);
  }

  /** Zooms in to at least this scale, and brings a point as near the middle as the drawing's edges allow. */
  focusOn(point: Point, scale: number): void {
    this.zoomBy(Math.max(1, scale / this.scale));
    this.moveTo(point);
  }

  private fitScale(height: number): number {
    const [across, down] = this.extent;
    return Math.min(MAX_FIT_SCALE, (this.width - 2 * MARGIN) / across, (height - 2 * MARGIN) / down);
  }

  private moveTo(point: Point): void {
    const [x, y] = [this.width, this.height].map((size, axis) => {
      // A zoomed drawing has a wider margin, for the names of the nodes at its edge.
      const slack = Math.max(0, this.extent[axis] / 2 - (size / 2 - MARGIN * (this.isZoomed ? 2 : 1)) / this.scale);
      return Math.max(this.middle[axis] - slack, Math.min(this.middle[axis] + slack, point[axis]));
    });
    this.centre = [x, y];
    this.onChange();
  }
}

/** Zooms with a double click, a pinch or Ctrl and the wheel, and pans with a drag. The bare wheel scrolls the page. */
export function followGestures(svg: PageElement, viewport: Viewport, onTap: (at: Point) => void): void {
  const pressed = new Map<number, Point>();
  let travelled = 0;
  const placeOf = ({ clientX, clientY }: PageEvent): Point => {
    const corner = svg.getBoundingClientRect();
    return [clientX - corner.x, clientY - corner.y];
  };
  const apart = (one: Point, other: Point): number => Math.hypot(one[0] - other[0], one[1] - other[1]);
  svg.addEventListener("dblclick", (event) => viewport.zoomBy(2, placeOf(event)));
  svg.addEventListener("wheel", (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    viewport.zoomBy(Math.exp(-event.deltaY / 200), placeOf(event));
  });
  svg.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    if (pressed.size === 0) travelled = 0;
    pressed.set(event.pointerId, placeOf(event));
    svg.setPointerCapture(event.pointerId);
  });
  svg.addEventListener("pointermove", (event) => {
    const [before, now] = [pressed.get(event.pointerId), placeOf(event)];
    if (!before) return;
    const other = [...pressed.values()].find((place) => place !== before);
    pressed.set(event.pointerId, now);
    travelled += apart(before, now);
    if (other) viewport.zoomBy(apart(now, other) / Math.max(1, apart(before, other)), other);
    else viewport.panBy(now[0] - before[0], now[1] - before[1]);
  });
  svg.addEventListener("pointercancel", (event) => pressed.delete(event.pointerId));
  svg.addEventListener("pointerup", (event) => {
    if (pressed.delete(event.pointerId) && travelled < TAP_SLACK) onTap(placeOf(event));
  });
}
