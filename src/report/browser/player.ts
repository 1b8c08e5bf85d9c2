import { captionOf } from "./caption.js";
import { COLORS } from "./colors.js";
import { addSvg, beforeNextPaint, type PageElement, page } from "./dom.js";
import { CURVE_HEIGHT, CURVE_WIDTH } from "./film.js";
import { Reel } from "./reel.js";
import { Stage } from "./stage.js";
import { makeZoomable } from "./zoom.js";

/** At its usual speed a film lasts about this long, though a short one goes no slower than the floor. */
const PLAY_SECONDS = 25;
const MIN_FRAMES_PER_SECOND = 2;

const byId = (id: string): PageElement => page.querySelector(`#${id}`);
const reel = new Reel(JSON.parse(byId("film").textContent));
const stageSvg = page.querySelector("#stage > svg");
const stage = new Stage(stageSvg, reel);
const zoomBy = makeZoomable(stageSvg, stage.world);
const playheads = [...page.querySelectorAll("#curves svg > g")].map((plot) =>
  addSvg(plot, "line", { y2: CURVE_HEIGHT, stroke: COLORS.ink, "stroke-opacity": 0.5 }),
);
/** Set while playing. A loop that finds another token here has been stopped. */
let playing: object | undefined;

function show(position: number): void {
  reel.seek(Math.max(0, Math.min(reel.last, position)));
  stage.draw();
  byId("caption").textContent = captionOf(reel);
  byId("scrub").value = String(reel.position);
  for (const id of ["first", "back"]) byId(id).disabled = reel.position === 0;
  for (const id of ["forward", "last"]) byId(id).disabled = reel.position === reel.last;
  const x = (CURVE_WIDTH * reel.frame.moves) / Math.max(1, reel.film.frames[reel.last].moves);
  for (const playhead of playheads) playhead.setAttribute("transform", `translate(${x})`);
}

function setPlaying(token: object | undefined): void {
  playing = token;
  byId("play").textContent = token ? "Pause" : "Play";
}

function goTo(position: number): void {
  setPlaying(undefined);
  show(position);
}

function togglePlay(): void {
  const token = playing ? undefined : {};
  setPlaying(token);
  if (!token) return;
  show(reel.position === reel.last ? 0 : reel.position + 1);
  let due = reel.position;
  let thenMs: number | undefined;
  const tick = (nowMs: number): void => {
    if (playing !== token) return;
    const perSecond = Math.max(MIN_FRAMES_PER_SECOND, reel.last / PLAY_SECONDS) * Number(byId("speed").value);
    // A hidden tab gets no ticks, and should not come back to find the film over.
    due += (Math.min(250, nowMs - (thenMs ?? nowMs)) / 1000) * perSecond;
    thenMs = nowMs;
    if (Math.floor(due) > reel.position) show(Math.floor(due));
    if (reel.position === reel.last) setPlaying(undefined);
    else beforeNextPaint(tick);
  };
  beforeNextPaint(tick);
}

const actions: readonly [id: string, key: string, act: () => void][] = [
  ["first", "Home", () => goTo(0)],
  ["back", "ArrowLeft", () => goTo(reel.position - 1)],
  ["play", " ", togglePlay],
  ["forward", "ArrowRight", () => goTo(reel.position + 1)],
  ["last", "End", () => goTo(reel.last)],
  ["zoom-out", "-", () => zoomBy(0.5)],
  ["zoom-in", "+", () => zoomBy(2)],
];

for (const [id, , act] of actions) byId(id).addEventListener("click", act);
page.addEventListener("keydown", (event) => {
  const { key, target, ctrlKey, metaKey, altKey } = event;
  const isTaken =
    ctrlKey || metaKey || altKey || target.tagName === "SELECT" || (target.tagName === "BUTTON" && key === " ");
  const action = actions.find(([, shortcut]) => shortcut === key);
  if (isTaken || !action) return;
  event.preventDefault();
  action[2]();
});
byId("scrub").addEventListener("input", ({ target }) => goTo(Number(target.value)));
for (const choice of page.querySelectorAll("#field")) {
  choice.addEventListener("change", () => {
    stage.showField(Number(choice.value));
    stage.draw();
  });
}

stage.showField(0);
show(0);
