import { COLORS, shardTint } from "./colors.js";
import { addSvg, type PageElement } from "./dom.js";
import type { Edge, Scene, Situation } from "./timeline.js";

function pathThrough({ points }: Scene, edges: readonly Edge[]): string {
  return edges.map(([one, other]) => `M${points[one]}L${points[other]}`).join("");
}

/** A shard is a pale band under its nodes and the edges between them. */
export function drawShards(parent: PageElement, scene: Scene): void {
  const { shards, edges, points, radius } = scene;
  const within: Edge[][] = [];
  for (const edge of shards ? [...points.map((_, node): Edge => [node, node]), ...edges] : []) {
    const [shard, other] = edge.map((node) => shards?.[node] as number);
    within[shard] ??= [];
    if (shard === other) within[shard].push(edge);
  }
  const bands = addSvg(parent, "g", { "stroke-width": radius * 3 + 4, "stroke-linecap": "round", fill: "none" });
  for (const [shard, own] of within.entries()) {
    if (own) addSvg(bands, "path", { class: "shard", d: pathThrough(scene, own), stroke: shardTint(shard) });
  }
}

export function drawEdges(
  parent: PageElement,
  scene: Scene,
  { cut, added }: NonNullable<Situation["links"]> = { cut: [], added: [] },
): void {
  const { shards, radius } = scene;
  const width = Math.min(1.4, 0.25 + radius / 6);
  const isCut = new Set(cut.map(String));
  const whole = [...scene.edges, ...added].filter((edge) => !isCut.has(String(edge)));
  const crosses = ([one, other]: Edge): boolean => shards?.[one] !== shards?.[other];
  const dashed = { "stroke-width": width, "stroke-dasharray": `${3 * width} ${2 * width}` };
  parent.replaceChildren();
  addSvg(parent, "path", {
    d: pathThrough(
      scene,
      whole.filter((edge) => !crosses(edge)),
    ),
    stroke: COLORS.edge,
    "stroke-width": width,
  });
  addSvg(parent, "path", { d: pathThrough(scene, whole.filter(crosses)), stroke: COLORS.ink, ...dashed });
  addSvg(parent, "path", { class: "cut", d: pathThrough(scene, cut), stroke: COLORS.fault, ...dashed });
}
