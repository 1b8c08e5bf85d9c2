import { captionOf } from "./caption.js";
import { COLORS } from "./colors.js";
import { TimelineCursor } from "./cursor.js";
import { addSvg, beforeNextPaint, browser, byId, page } from "./dom.js";
import { inspectNodes } from "./inspector.js";
import { Stage } from "./stage.js";
import { CURVE_HEIGHT, CURVE_WIDTH } from "./timeline.js";

/** At its usual speed a run plays for about this long, though a short one goes no slower than the floor. */
const PLAY_SECONDS = 25;
const MIN_FRAMES_PER_SECOND = 2;
/** Playing rests on each fault for this long, and on all together for no longer than it plays. */
const FAULT_SECONDS = 1.5;

const cursor = new TimelineCursor(JSON.parse(byId("timeline").textContent));
const { frames } = cursor.timeline;
const faultFrames = [...frames.keys()].filter((position) => frames[position].fault);
const stage = new Stage(page.querySelector("#stage > svg"), cursor);
const inspect = inspectNodes(stage, cursor);
const playheads = [...page.querySelectorAll("#curves svg > g")].map((plot) =>
  addSvg(plot, "line", { class: "unsaved", y2: CURVE_HEIGHT, stroke: COLORS.ink, "stroke-opacity": 0.5 }),
);
const sequenceRows = [...page.querySelectorAll("#sequence .step")];
/** Set while playing. A loop that finds another token here has been stopped. */
let playing: object | undefined;

const nextFault = (): number | undefined => faultFrames.find((position) => position > cursor.position);
const lastFault = (): number | undefined => faultFrames.findLast((position) => position < cursor.position);

function show(wanted: number): void {
  cursor.seek(Math.max(0, Math.min(cursor.last, wanted)));
  const { position, frame } = cursor;
  stage.draw();
  inspect();
  byId("caption").textContent = captionOf(cursor);
  byId("scrub").value = String(position);
  const disable = (selector: string, isDisabled: boolean): void => {
    for (const button of page.querySelectorAll(selector)) button.disabled = isDisabled;
  };
  disable("#first, #back", position === 0);
  disable("#forward, #last", position === cursor.last);
  disable("#last-fault", lastFault() === undefined);
  disable("#next-fault", nextFault() === undefined);
  const x = (CURVE_WIDTH * frame.x) / Number(byId("curves").getAttribute("data-end"));
  for (const playhead of playheads) playhead.setAttribute("transform", `translate(${x})`);
  for (const [at, row] of sequenceRows.entries()) row.setAttribute("aria-current", String(at + 1 === frame.steps));
}

function setPlaying(token: object | undefined): void {
  playing = token;
  byId("play").textContent = token ? "Pause" : "Play";
}

function goTo(position: number | undefined): void {
  setPlaying(undefined);
  show(position ?? cursor.position);
}

function togglePlay(): void {
  const token = playing ? undefined : {};
  setPlaying(token);
  if (!token) return;
  show(cursor.position === cursor.last ? 0 : cursor.position + 1);
  const restSeconds = Math.min(FAULT_SECONDS, PLAY_SECONDS / faultFrames.length);
  const perSecond = Math.max(MIN_FRAMES_PER_SECOND, cursor.last / PLAY_SECONDS);
  /** The playing time that has not yet been spent on frames. */
  let seconds = 0;
  let thenMs: number | undefined;
  const tick = (nowMs: number): void => {
    if (playing !== token) return;
    // A hidden tab gets no ticks, and should not come back to find the run over.
    seconds += (Math.min(250, nowMs - (thenMs ?? nowMs)) / 1000) * Number(byId("speed").value);
    thenMs = nowMs;
    const rest = cursor.frame.fault ? restSeconds : 0;
    const due = Math.floor((seconds - rest) * perSecond);
    if (due > 0) {
      show(Math.min(cursor.position + due, nextFault() ?? cursor.last));
      seconds -= rest + due / perSecond;
    }
    if (cursor.position === cursor.last) setPlaying(undefined);
    else beforeNextPaint(tick);
  };
  beforeNextPaint(tick);
}

/** Leaves room for the controls and the caption on the first screen, unless the heading takes most of it. */
function layOut(): void {
  const { y, width } = byId("stage").getBoundingClientRect();
  const screen = browser.innerHeight - byId("panel").getBoundingClientRect().height - 8;
  const top = y + browser.scrollY;
  stage.resize(Math.floor(width) - 2, top > screen / 2 ? 0.75 * screen : screen - top);
}

const actions: readonly [id: string, key: string, act: () => void][] = [
  ["first", "Home", () => goTo(0)],
  ["back", "ArrowLeft", () => goTo(cursor.position - 1)],
  ["play", " ", togglePlay],
  ["forward", "ArrowRight", () => goTo(cursor.position + 1)],
  ["last", "End", () => goTo(cursor.last)],
  ["last-fault", "[", () => goTo(lastFault())],
  ["next-fault", "]", () => goTo(nextFault())],
  ["zoom-out", "-", () => stage.viewport.zoomBy(0.5)],
  ["zoom-in", "+", () => stage.viewport.zoomBy(2)],
];

for (const [id, , act] of actions)
  for (const button of page.querySelectorAll(`#${id}`)) button.addEventListener("click", act);
for (const type of ["keydown", "keyup"]) {
  page.addEventListener(type, (event) => {
    const { key, target, ctrlKey, metaKey } = event;
    const isTaken = ctrlKey || metaKey || (event.altKey && key.length > 1) || target.matches("select, #find");
    const action = actions.find(([, shortcut]) => shortcut === key);
    if (isTaken || !action) return;
    // A button that has the focus would take the release of Space for a click.
    event.preventDefault();
    if (type === "keydown") action[2]();
  });
}
for (const mark of page.querySelectorAll(".fault")) mark.addEventListener("click", () => goTo(Number(mark.value)));
for (const [at, row] of sequenceRows.entries()) {
  row.addEventListener("click", () => goTo(frames.findIndex(({ steps }) => steps > at)));
}
byId("scrub").addEventListener("input", ({ target }) => goTo(Number(target.value)));
for (const choice of page.querySelectorAll("#field")) {
  choice.addEventListener("change", () => {
    stage.showField(Number(choice.value));
    layOut();
  });
}
browser.addEventListener("resize", layOut);

// The first field that ever differs is the likeliest to be of interest.
const firstField = Math.max(
  0,
  cursor.timeline.fields.findIndex((_, field) => cursor.valuesOf(field).size > 1),
);
for (const choice of page.querySelectorAll("#field")) choice.value = String(firstField);
cursor.seek(0);
stage.showField(firstField);
layOut();
show(0);
