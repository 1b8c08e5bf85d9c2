import type { TimelineCursor } from "./cursor.js";

const NAMED_MOVERS = 5;

const grouped = (count: number): string => count.toLocaleString("en");

/** What happened in the current frame, and where that leaves the system. */
export function captionOf(cursor: TimelineCursor): string {
  const { frame, timeline, looks, position } = cursor;
  const outputs = Object.entries(frame.outputs ?? {}).map(([name, value]) => `${name} ${value ?? "none"}`);
  const parts = [happening(cursor)];
  if (timeline.kind === "actors") {
    parts.push(`${grouped(frame.timeMs ?? 0)} ms`);
    if (outputs.length > 0) parts.push(outputs.join(", "));
  } else {
    parts.push(`${grouped(looks.filter(([status]) => status === "enabled").length)} enabled`);
    if (frame.outputs) parts.push(["legitimate", ...outputs].join(", "));
  }
  if (timeline.cycleStart === position) parts.push("the cycle begins here");
  else if (timeline.cycleStart !== undefined && position === cursor.last) parts.push("back where the cycle began");
  return parts.join(" · ");
}

function happening(cursor: TimelineCursor): string {
  const { frame, timeline, causes, scene, position } = cursor;
  if (position === 0) return "Start";
  if (frame.fault) return `Fault: ${frame.fault}`;
  const [noun, verb] = timeline.kind === "rules" ? ["Move", "moved"] : ["Step", "acted"];
  const end = timeline.frames[cursor.last];
  const first = timeline.frames[position - 1].moves + 1;
  const moves =
    first === frame.moves ? `${noun} ${grouped(first)}` : `${noun}s ${grouped(first)}–${grouped(frame.moves)}`;
  const when = `${end.steps === end.moves ? moves : `Step ${grouped(frame.steps)}, ${moves.toLowerCase()}`} of ${grouped(end.moves)}`;
  if (first === frame.moves && frame.words) return `${when}: ${frame.words}`;
  if (first === frame.moves && timeline.kind === "rules") {
    const [[node, rule]] = causes;
    return `${when}: ${timeline.rules[rule]} at node ${scene.names[node]} → ${cursor.describe(node)}`;
  }
  const names = [...causes.keys()].map((node) => scene.names[node]);
  return `${when}: ${names.length > NAMED_MOVERS ? `${grouped(names.length)} nodes` : names.join(", ") || "no node"} ${verb}`;
}
