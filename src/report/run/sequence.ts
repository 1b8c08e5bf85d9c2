import type { ActorStep } from "../../model/actors/steps.js";
import { COLORS } from "../browser/colors.js";
import type { Flight } from "../browser/timeline.js";
import { type Content, html, type Markup, numeral, section } from "../html.js";
import { FONT } from "../style.js";
import { NEVER } from "./flights.js";
import { shortened } from "./values.js";

export const MAX_ROWS = 300;
const MAX_LANES = 16;
const ROW_HEIGHT = 26;
const TOP = 46;
const GUTTER = 84;
const CHARACTER_WIDTH = 6.3;
const LABEL_CHARACTERS = 110;

export interface Row {
  readonly step: ActorStep;
  readonly words: string;
  readonly isFault: boolean;
  readonly threw: boolean;
}

/** The first row is the nodes' starts. */
function yOf(row: number): number {
  return TOP + row * ROW_HEIGHT;
}

function arrow([from, to, sent, ended, isLost]: Flight, xOf: (id: number) => number, lastRow: number): Markup {
  const isOpen = ended === NEVER;
  const [x, y] = [xOf(from), yOf(sent)];
  // A message that never arrives stops short of its receiver.
  const toX = x + (xOf(to) - x) * (isOpen || isLost ? 0.8 : 1);
  const toY = isOpen ? yOf(lastRow + 0.7) : yOf(ended === sent ? ended + 0.4 : ended);
  const bend = from === to ? `Q${x - 40},${(y + toY) / 2} ` : "L";
  const stroke = isLost ? COLORS.fault : isOpen ? COLORS.edge : COLORS.pointer;
  const end = isOpen ? html`stroke-dasharray="3 3"` : html`marker-end="url(#${isLost ? "lost" : "head"})"`;
  return html`<path class="arrow" d="M${x},${y}${bend}${toX},${toY}" stroke="${stroke}" ${end}/>`;
}

/** A lane for each actor that takes part and a row for each step, or nothing if there are too many of either. */
export function sequenceSection(
  rows: readonly Row[],
  flights: readonly Flight[],
  nameOf: (id: number) => string,
): Content {
  const acting = rows.flatMap(({ step }) => ("node" in step ? [step.node] : []));
  const lanes = [...new Set([...acting, ...flights.flatMap((flight) => [flight[0], flight[1]])])].sort(
    (one, other) => one - other,
  );
  if (rows.length === 0 || rows.length > MAX_ROWS || lanes.length > MAX_LANES) return undefined;
  const pitch = Math.max(44, Math.min(110, Math.floor(480 / lanes.length)));
  const xOf = (id: number): number => GUTTER + 40 + lanes.indexOf(id) * pitch;
  const labels = rows.map(({ words, threw }) => shortened(words, LABEL_CHARACTERS) + (threw ? ", and throws" : ""));
  const left = GUTTER + 80 + Math.max(0, lanes.length - 1) * pitch;
  const width = Math.ceil(left + CHARACTER_WIDTH * Math.max(...labels.map((label) => label.length)));
  const height = yOf(rows.length + 1);
  const heads = lanes.map(
    (id) =>
      html`<text x="${xOf(id)}" y="20" text-anchor="middle" font-weight="600" font-size="13">${shortened(nameOf(id), Math.floor(pitch / 7.5))}</text>
<path d="M${xOf(id)},30V${height}" stroke="${COLORS.edge}"/>`,
  );
  const steps = rows.map(({ step, words, isFault, threw }, at) => {
    const [y, ink] = [yOf(at + 1), isFault || threw || step.kind === "drop" ? COLORS.fault : COLORS.ink];
    const dot =
      "node" in step && step.kind !== "drop" && html`<circle cx="${xOf(step.node)}" cy="${y}" r="3.5" fill="${ink}"/>`;
    return html`<g class="step" data-step="${at + 1}"><title>${words}</title>
<rect y="${y - ROW_HEIGHT / 2}" width="${width}" height="${ROW_HEIGHT}" fill="transparent"/>
<text x="22" y="${y + 4}" text-anchor="end" fill="${COLORS.muted}">${at + 1}</text>
<text x="${GUTTER}" y="${y + 4}" text-anchor="end" fill="${COLORS.muted}">${numeral(step.time)} ms</text>
${dot}<text x="${left}" y="${y + 4}" fill="${ink}">${labels[at]}</text></g>`;
  });
  const markers = html`<marker id="head" viewBox="-12 -4 12 8" markerWidth="12" markerHeight="8" markerUnits="userSpaceOnUse" orient="auto">
<path d="M-3,0L-12,3.5V-3.5Z" fill="${COLORS.pointer}"/></marker>
<marker id="lost" viewBox="-5 -5 10 10" markerWidth="10" markerHeight="10" markerUnits="userSpaceOnUse">
<path d="M-4,-4L4,4M-4,4L4,-4" stroke="${COLORS.fault}" stroke-width="2"/></marker>`;
  return section(
    "Sequence",
    "Time runs down. An arrow is a message, a cross is a loss, and a dashed line is still in flight at the end. Choose a row to see it in the drawing.",
    html`<figure id="sequence" role="group" aria-label="Sequence">
<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" font-family="${FONT}" font-size="11.5" fill="${COLORS.ink}">
<defs>${markers}</defs><rect width="100%" height="100%" fill="#fff"/>${heads}
<text x="${GUTTER}" y="${TOP + 4}" text-anchor="end" fill="${COLORS.muted}">start</text>
<g fill="none" stroke-width="1.2">${flights.map((flight) => arrow(flight, xOf, rows.length))}</g>${steps}</svg></figure>`,
  );
}
