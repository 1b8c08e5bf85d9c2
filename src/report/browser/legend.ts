import { COLORS, type Shades, shardTint } from "./colors.js";
import { type Attributes, addSvg, type PageElement } from "./dom.js";
import type { Film, Scene } from "./film.js";

export const LEGEND_HEIGHT = 38;
/** The leader's star, for a node of radius 1. */
export const STAR = `M${Array.from({ length: 10 }, (_, tip) => {
  const reach = tip % 2 === 0 ? 2.1 : 1.2;
  return [reach * Math.sin((tip * Math.PI) / 5), -reach * Math.cos((tip * Math.PI) / 5)].map((part) => part.toFixed(2));
}).join("L")}Z`;

const CHARACTER_WIDTH = 7;
const LISTED_SHARDS = 4;

/** The key to the drawing. It is part of the SVG, so that a saved figure explains itself. */
export function drawLegend(
  parent: PageElement,
  film: Film,
  scene: Scene,
  field: string | undefined,
  shades: Shades,
): void {
  let x = 16;
  const words = (text: string, gap: number = 22): void => {
    addSvg(parent, "text", { x, dy: "0.35em", "font-size": 12.5, fill: COLORS.muted }, text);
    x += text.length * CHARACTER_WIDTH + gap;
  };
  const symbol = (tag: string, attributes: Attributes, scale: number = 1): void => {
    addSvg(parent, tag, { ...attributes, transform: `translate(${x + 8}) scale(${scale})` });
    x += 21;
  };
  if (field !== undefined) {
    words(field, 4);
    for (const value of shades.samples()) {
      const width = Math.max(22, String(value).length * CHARACTER_WIDTH + 8);
      addSvg(parent, "rect", {
        x,
        y: -9,
        width,
        height: 18,
        fill: shades.fillOf(value),
        stroke: COLORS.edge,
        "stroke-width": 0.5,
      });
      addSvg(
        parent,
        "text",
        { x: x + width / 2, dy: "0.35em", "font-size": 11, "text-anchor": "middle", fill: shades.inkOn(value) },
        String(value),
      );
      x += width;
    }
    x += 24;
  }
  const entry = (text: string, ...mark: Parameters<typeof symbol>): void => {
    symbol(...mark);
    words(text);
  };
  entry("enabled", "circle", { r: 6, fill: "#fff", stroke: COLORS.enabled, "stroke-width": 2.5 });
  entry("just moved", "circle", { r: 8, fill: COLORS.moved });
  if (film.frames.some(({ event }) => event === "corrupt"))
    entry("corrupted", "circle", { r: 8, fill: COLORS.corrupted });
  if (film.frames.some(({ outputs }) => outputs?.leader))
    entry("leader", "path", { d: STAR, fill: COLORS.leader }, 4.6);
  if (film.pointers.length > 0)
    entry(film.pointers.join(", "), "path", { d: "M7,0L-3,4.5V1H-9V-1H-3V-4.5Z", fill: COLORS.pointer });
  if (!scene.shards) return;
  const shards = Math.max(...scene.shards) + 1;
  for (let shard = 0; shard < Math.min(shards, LISTED_SHARDS); shard++) {
    symbol("rect", { x: -9, y: -8, width: 18, height: 16, rx: 5, fill: shardTint(shard) });
  }
  words(`${shards} shards`);
  entry("between shards", "path", { d: "M-9,0H9", stroke: COLORS.ink, "stroke-width": 1.5, "stroke-dasharray": "4 3" });
}
