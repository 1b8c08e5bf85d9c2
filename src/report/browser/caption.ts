import { LOOK } from "./film.js";
import type { Reel } from "./reel.js";

const NAMED_ACTORS = 5;

const grouped = (count: number): string => count.toLocaleString("en");

/** What happened in the current frame, and where that leaves the system. */
export function captionOf(reel: Reel): string {
  const { frame, film, looks, position } = reel;
  const enabled = looks.filter((look) => look[LOOK.enabled] === 1).length;
  const outputs = Object.entries(frame.outputs ?? {}).map(([name, value]) => `, ${name} ${value ?? "none"}`);
  const parts = [happening(reel), `${grouped(enabled)} enabled`];
  if (frame.outputs) parts.push(`legitimate${outputs.join("")}`);
  if (film.cycleStart === position) parts.push("the cycle begins here");
  else if (film.cycleStart !== undefined && position === reel.last) parts.push("back where the cycle began");
  return parts.join(" · ");
}

function happening(reel: Reel): string {
  const { frame, film, actors, scene, position } = reel;
  const names = [...actors.keys()].map((node) => scene.names[node]);
  const who = names.length > NAMED_ACTORS ? `${grouped(names.length)} nodes` : names.join(", ");
  if (frame.event === "start") return "Start";
  if (frame.event === "corrupt") return `Fault: ${who} corrupted`;
  if (frame.event) return `Fault: ${frame.event.replace("-", " a ")}`;
  const first = film.frames[position - 1].moves + 1;
  const total = grouped(film.frames[reel.last].moves);
  const moves = first === frame.moves ? `Move ${grouped(first)}` : `Moves ${grouped(first)}–${grouped(frame.moves)}`;
  const when =
    film.frames[reel.last].steps === film.frames[reel.last].moves
      ? `${moves} of ${total}`
      : `Step ${grouped(frame.steps)}, ${moves.toLowerCase()} of ${total}`;
  if (first < frame.moves) return `${when}: ${who} moved`;
  const [[node, rule]] = actors;
  return `${when}: ${film.rules[rule]} at node ${who} → ${reel.describe(node)}`;
}
