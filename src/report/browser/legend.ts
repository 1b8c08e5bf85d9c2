import { briefly, COLORS, markColor, type Shades, shardTint } from "./colors.js";
import { type Attributes, addSvg, type PageElement } from "./dom.js";
import type { Scene, Timeline } from "./timeline.js";

/** The leader's star, for a node of radius 1. */
export const STAR = `M${Array.from({ length: 10 }, (_, tip) => {
  const reach = tip % 2 === 0 ? 2.1 : 1.2;
  return [reach * Math.sin((tip * Math.PI) / 5), -reach * Math.cos((tip * Math.PI) / 5)].map((part) => part.toFixed(2));
}).join("L")}Z`;

const LINE_HEIGHT = 24;
const PADDING = 12;
const LISTED_SHARDS = 4;

type Entry = readonly [text: string, tag: string, attributes: Attributes];

function lineEntry(text: string, stroke: string, width: number, dashes: string = "none"): Entry {
  return [text, "path", { d: "M-9,0H9", stroke, "stroke-width": width, "stroke-dasharray": dashes }];
}

/** The entries for what the run has in it. */
export function legendEntries({ kind, frames, pointers, marks, flights = [] }: Timeline): Entry[] {
  const changes = frames.flatMap((frame) => frame.changes);
  const has = (status: string): boolean => changes.some((change) => change[2] === status);
  const marked = marks.flatMap((name, at): (Entry | false)[] => {
    const named = changes.filter((change) => change[4][pointers.length + at] >= 0);
    const onNodes = named.filter((change) => change[4][pointers.length + at] === change[0]).length;
    return [
      onNodes > 0 && [name, "path", { d: "M0,-8L8,0L0,8L-8,0Z", fill: markColor(at) }],
      onNodes < named.length && lineEntry(name, markColor(at), 6),
    ];
  });
  const entries: (Entry | false)[] = [
    has("enabled") && ["enabled", "circle", { r: 6, fill: "none", stroke: COLORS.enabled, "stroke-width": 2.5 }],
    [kind === "rules" ? "just moved" : "just acted", "circle", { r: 8, fill: COLORS.moved }],
    frames.some(({ fault }) => fault) && ["hit by a fault", "circle", { r: 8, fill: COLORS.struck }],
    has("down") && [
      "down",
      "circle",
      { r: 7, fill: "none", stroke: COLORS.fault, "stroke-width": 1.5, "stroke-dasharray": "3 2" },
    ],
    has("paused") && [
      "paused",
      "circle",
      { r: 7, fill: "none", stroke: COLORS.muted, "stroke-width": 1.5, "stroke-dasharray": "3 2" },
    ],
    frames.some(({ outputs }) => typeof outputs?.leader === "string") && [
      "leader",
      "path",
      { d: STAR, fill: COLORS.leader, transform: "scale(4.6)" },
    ],
    ...marked,
    pointers.length > 0 && [pointers.join(", "), "path", { d: "M7,0L-3,4.5V1H-9V-1H-3V-4.5Z", fill: COLORS.pointer }],
    flights.length > 0 && ["message", "path", { d: "M6,0L-5,5V-5Z", fill: COLORS.message }],
    flights.some((flight) => flight[4]) && [
      "lost",
      "path",
      { d: "M-5,-5L5,5M-5,5L5,-5", stroke: COLORS.fault, "stroke-width": 2 },
    ],
    frames.some(({ links }) => links?.cut.length) && lineEntry("cut", COLORS.fault, 1.5, "4 3"),
  ];
  return entries.filter((entry) => entry !== false);
}

/** The key to the drawing, wrapped to a width. It is part of the SVG, so that a saved figure explains itself. Returns its height. */
export function drawLegend(
  parent: PageElement,
  width: number,
  entries: readonly Entry[],
  { shards }: Scene,
  field: string | undefined,
  shades: Shades,
): number {
  let [x, y] = [PADDING, LINE_HEIGHT / 2 + 4];
  /** `draw` fills a group from its origin rightward. */
  const place = (draw: (group: PageElement) => void): void => {
    const group = addSvg(parent, "g", { "font-size": 12.5, fill: COLORS.muted });
    draw(group);
    const needed = group.getBBox().width;
    if (x > PADDING && x + needed > width - PADDING) [x, y] = [PADDING, y + LINE_HEIGHT];
    group.setAttribute("transform", `translate(${x} ${y})`);
    x += needed + 20;
  };
  const words = (group: PageElement, at: number, text: string, more: Attributes = {}): PageElement =>
    addSvg(group, "text", { x: at, dy: "0.35em", ...more }, text);
  const symbol = ([text, tag, attributes]: Entry): void =>
    place((group) => {
      addSvg(addSvg(group, "g", { transform: "translate(9)" }), tag, attributes);
      words(group, 23, text);
    });
  parent.replaceChildren();
  if (field !== undefined) {
    place((group) => {
      let at = words(group, 0, `inside: ${field}`).getBBox().width + 6;
      for (const value of shades.samples()) {
        const text = briefly(value, 10);
        const span = Math.max(22, text.length * 7 + 8);
        const outline = { stroke: COLORS.edge, "stroke-width": 0.5 };
        addSvg(group, "rect", { x: at, y: -9, width: span, height: 18, fill: shades.fillOf(value), ...outline });
        words(group, at + span / 2, text, { "font-size": 11, "text-anchor": "middle", fill: shades.inkOn(value) });
        at += span;
      }
    });
  }
  place((group) => words(group, 0, "beside: name"));
  for (const entry of entries) symbol(entry);
  if (shards) {
    const count = Math.max(...shards) + 1;
    const listed = Math.min(count, LISTED_SHARDS);
    place((group) => {
      for (let shard = 0; shard < listed; shard++) {
        addSvg(group, "rect", { x: 21 * shard, y: -8, width: 18, height: 16, rx: 5, fill: shardTint(shard) });
      }
      words(group, 21 * listed + 2, `${count} shards`);
    });
    symbol(lineEntry("between shards", COLORS.ink, 1.5, "4 3"));
  }
  return y + LINE_HEIGHT / 2 + 4;
}
