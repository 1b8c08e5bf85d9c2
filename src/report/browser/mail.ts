import { COLORS } from "./colors.js";
import type { TimelineCursor } from "./cursor.js";
import { type Attributes, addSvg, type PageElement } from "./dom.js";
import type { Viewport } from "./viewport.js";

const MAX_DRAWN_FLIGHTS = 1500;

/** Each message is an arrowhead on the way from its sender, as far along as its flight has gone. It keeps to the right. */
export function drawMail(parent: PageElement, cursor: TimelineCursor, viewport: Viewport): void {
  const { scene, frame, timeline, flights } = cursor;
  const size = Math.max(3, Math.min(6, scene.radius * viewport.scale * 0.5));
  const lastStep = timeline.frames[cursor.last].steps;
  parent.replaceChildren();
  for (const [from, to, sent, ended, isLost, label] of flights.slice(-MAX_DRAWN_FLIGHTS)) {
    const [[x, y], [toX, toY]] = [from, to].map((node) => viewport.toScreen(scene.points[node]));
    const clearance = (node: number): number => scene.radii[node] * viewport.scale + size + 1;
    const [near, far] = [clearance(from), Math.max(clearance(from), Math.hypot(toX - x, toY - y) - clearance(to))];
    const hasEnded = frame.steps === ended;
    const share = hasEnded && isLost ? 0.7 : (frame.steps - sent) / Math.max(1, Math.min(ended, lastStep + 1) - sent);
    const degrees = (Math.atan2(toY - y, toX - x) * 180) / Math.PI;
    const transform = `translate(${x} ${y}) rotate(${degrees}) translate(${near + (far - near) * share} ${size * 0.8}) scale(${size})`;
    const shape: Attributes =
      hasEnded && isLost
        ? { class: "lost", d: "M-1,-1L1,1M-1,1L1,-1", stroke: COLORS.fault, "stroke-width": 0.4 }
        : { class: hasEnded ? "arrived" : "message", d: "M1.2,0L-1,0.8V-0.8Z", fill: COLORS.message };
    const element = addSvg(parent, "path", { ...shape, transform });
    addSvg(element, "title", {}, `${scene.names[from]} → ${scene.names[to]}${label ? `: ${label}` : ""}`);
  }
}
