import type { OutputValue } from "../../model/protocol.js";
import type { Timeline } from "../browser/timeline.js";
import { html, jsonElement, type Markup, numeral } from "../html.js";
import type { Page } from "../page.js";
import { FONT } from "../style.js";
import { plural } from "../wording.js";

/** The browser modules that bring this markup to life. */
export const PLAYER_SCRIPTS =
  "timeline cursor colors legend viewport links mail names nodes stage caption inspector player".split(" ");

const SPEEDS = [0.1, 0.25, 0.5, 1, 2, 4];

export function titleOf(protocol: string, graph: string | undefined, nodes: number): string {
  return `${protocol} on ${graph === undefined ? "" : `${graph}, `}${plural(nodes, "node")}`;
}

export function outputFacts(outputs: Readonly<Record<string, OutputValue>>): Page["facts"] {
  const textOf = (value: OutputValue): string =>
    typeof value !== "number"
      ? String(value ?? "none")
      : value !== 0 && Math.abs(value) < 1e-4
        ? value.toExponential(2)
        : numeral(value);
  return Object.entries(outputs).map(([name, value]) => [name, textOf(value)]);
}

export function playerMarkup(timeline: Timeline): Markup {
  const { frames } = timeline;
  const last = frames.length - 1;
  const button = (id: string, label: string, key: string, face: string): Markup =>
    html`<button id="${id}" aria-label="${label}" title="${label} (${key})">${face}</button>`;
  const fields = timeline.fields.map((name, field) => html`<option value="${field}">${name}</option>`);
  const speeds = SPEEDS.map((speed) => html`<option value="${speed}"${speed === 1 && " selected"}>${speed}×</option>`);
  const faults = frames.flatMap(({ fault }, frame) =>
    fault
      ? html`<button class="fault" tabindex="-1" value="${frame}" title="${fault}" style="left: ${((100 * frame) / last).toFixed(3)}%"></button>`
      : [],
  );
  // Without autocomplete="off", going back to the page restores these controls but not the drawing.
  return html`
<div id="player">
<figure id="stage" role="group" aria-label="The graph"><svg font-family="${FONT}"></svg><p id="inspector" role="status" hidden></p></figure>
<div id="panel">
<div id="controls">
  <button id="play" title="Play or pause (Space)">Play</button>
  ${button("first", "Go to the start", "Home", "«")}
  ${button("back", "Step back", "←", "‹")}
  ${button("forward", "Step forward", "→", "›")}
  ${button("last", "Go to the end", "End", "»")}
  ${faults.length > 0 && [button("last-fault", "Go to the fault before", "[", "‹ Fault"), button("next-fault", "Go to the next fault", "]", "Fault ›")]}
  <div id="track"><div id="faults">${faults}</div><input id="scrub" type="range" autocomplete="off" aria-label="Scrub through the run" min="0" max="${last}" value="0"></div>
  <select id="speed" autocomplete="off" aria-label="Speed">${speeds}</select>
  ${fields.length > 1 && html`<select id="field" autocomplete="off" aria-label="The field that nodes show">${fields}</select>`}
  <input id="find" type="search" autocomplete="off" list="names" placeholder="Find a node" aria-label="Find a node by name"><datalist id="names"></datalist>
  ${button("zoom-out", "Zoom out", "-", "−")}
  ${button("zoom-in", "Zoom in", "+", "+")}
</div>
<p id="caption" role="status"></p>
</div>
</div>
<noscript>The drawing needs JavaScript.</noscript>
${jsonElement("timeline", timeline)}`;
}
