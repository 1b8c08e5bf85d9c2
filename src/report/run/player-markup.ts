import type { Film } from "../browser/film.js";
import { html, jsonElement, type Markup } from "../html.js";
import { FONT } from "../page.js";

/** The browser modules that bring this markup to life. */
export const PLAYER_SCRIPTS = ["film", "reel", "colors", "legend", "stage", "zoom", "caption", "player"];

const SPEEDS = [0.1, 0.25, 0.5, 1, 2, 4];

export function playerMarkup(film: Film): Markup {
  const button = (id: string, label: string, key: string, face: string): Markup =>
    html`<button id="${id}" aria-label="${label}" title="${label} (${key})">${face}</button>`;
  const fields = film.integers.map((name, field) => html`<option value="${field}">${name}</option>`);
  const speeds = SPEEDS.map((speed) => html`<option value="${speed}"${speed === 1 && " selected"}>${speed}×</option>`);
  return html`
<figure id="stage" role="group" aria-label="The graph"><svg font-family="${FONT}"></svg></figure>
<div id="controls">
  <button id="play" title="Play or pause (Space)">Play</button>
  ${button("first", "Go to the start", "Home", "«")}
  ${button("back", "Step back", "←", "‹ Back")}
  ${button("forward", "Step forward", "→", "Step ›")}
  ${button("last", "Go to the end", "End", "»")}
  <input id="scrub" type="range" aria-label="Scrub through the moves" min="0" max="${film.frames.length - 1}" value="0">
  <select id="speed" aria-label="Speed">${speeds}</select>
  ${fields.length > 1 && html`<select id="field" aria-label="The field that nodes show">${fields}</select>`}
  ${button("zoom-out", "Zoom out", "-", "−")}
  ${button("zoom-in", "Zoom in", "+", "+")}
</div>
<p id="caption" role="status"></p>
<noscript>The drawing needs JavaScript.</noscript>
${jsonElement("film", film)}`;
}
