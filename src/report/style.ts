import { COLORS, SHARD_TINTS } from "./browser/colors.js";

export const FONT = 'Inter, "Helvetica Neue", Helvetica, Arial, sans-serif';

/** A figure's colours are attributes, so a saved one is light in either theme. The dark theme overrides these. */
const DARK_COLORS: Readonly<Record<string, string>> = {
  [COLORS.paper]: "var(--paper)",
  [COLORS.ink]: "var(--ink)",
  [COLORS.muted]: "var(--muted)",
  [COLORS.edge]: "#66717f",
  [COLORS.pointer]: "#7db0e8",
  [COLORS.moved]: "#1f9d77",
  [COLORS.fault]: "#ff7aa8",
  [COLORS.message]: "#c09cf2",
  ...Object.fromEntries(SHARD_TINTS.map((tint) => [tint, `color-mix(in srgb, ${tint} 24%, var(--paper))`])),
  // The charts' own.
  white: "var(--paper)",
  black: "var(--ink)",
  "#000": "var(--ink)",
  "#333333": "#d5dae1",
  "#0072b2": "#3d9fdb",
  "#e9ecf0": "var(--line)",
};

const DARK_FIGURES = Object.entries(DARK_COLORS)
  .flatMap(([light, dark]) =>
    ["fill", "stroke"].map((paint) => `svg[${paint}="${light}"], svg [${paint}="${light}"] { ${paint}: ${dark}; }`),
  )
  .join("\n  ");

export const STYLE = `
:root {
  --paper: #fff; --ink: #1c2430; --muted: #5b6676; --line: #dde2e9; --hover: #eef1f5; --accent: #1f5fa8;
  --good: #12603d; --good-tint: #e2f4ea; --bad: #9c2116; --bad-tint: #fdeae7;
  color-scheme: light; font: 15px/1.5 ${FONT}; color: var(--ink); background: var(--paper);
}
@media screen and (prefers-color-scheme: dark) {
  :root {
    --paper: #14181f; --ink: #e4e8ee; --muted: #9fa9b8; --line: #303845; --hover: #232a35; --accent: #3677c2;
    --good: #8fe0b5; --good-tint: #173527; --bad: #ffa79d; --bad-tint: #43201c;
    color-scheme: dark;
  }
  ${DARK_FIGURES}
}
body { max-width: 1120px; margin: 0 auto; padding: 16px 24px 64px; }
h1 { font-size: 1.45rem; margin: 0; overflow-wrap: anywhere; }
h2 { font-size: 1.1rem; margin: 36px 0 2px; }
header { display: flex; flex-wrap: wrap; gap: 4px 16px; align-items: baseline; justify-content: space-between; }
.verdict { margin: 0; padding: 2px 12px; border-radius: 12px; font-weight: 600; overflow-wrap: anywhere; }
.good { color: var(--good); background: var(--good-tint); }
.bad { color: var(--bad); background: var(--bad-tint); }
dl { display: flex; flex-wrap: wrap; gap: 6px 28px; margin: 8px 0 10px; }
dt { color: var(--muted); font-size: .78rem; }
dd { margin: 0; font-weight: 600; overflow-wrap: anywhere; }
.note { color: var(--muted); margin: 0 0 12px; max-width: 62em; font-size: .92rem; }
.row { display: flex; flex-wrap: wrap; gap: 12px 28px; align-items: flex-start; }
figure { position: relative; width: fit-content; margin: 0; max-width: 100%; overflow-x: auto; break-inside: avoid; }
figure > svg { display: block; max-width: 100%; min-width: var(--legible-width); height: auto; }
.save { position: absolute; top: 6px; right: 6px; font-size: .75rem; opacity: 0; }
figure:hover .save, .save:focus { opacity: 1; }
.table { overflow-x: auto; max-width: 100%; margin: 8px 0; }
table { border-collapse: collapse; border-block: 1.5px solid; font-size: .88rem; font-variant-numeric: tabular-nums; }
th, td { padding: 3px 12px; text-align: right; white-space: nowrap; }
th { border-bottom: 1px solid; font-weight: 600; }
.text { text-align: left; }
tbody tr:hover { background: var(--hover); }
td code { white-space: normal; overflow-wrap: anywhere; font-size: .8rem; }
td p { margin: 0; white-space: normal; }
.mean { padding: 1px 5px; border-radius: 4px; }
.mean.good, .mean.bad { font-weight: 600; }
.margin { display: inline-block; min-width: 4.2em; text-align: left; }
small { color: var(--muted); }
summary { cursor: pointer; color: var(--muted); margin-top: 10px; }
button, select, #find { font: inherit; color: inherit; background: var(--paper); border: 1px solid var(--line); border-radius: 6px; padding: 3px 10px; }
button, select { cursor: pointer; }
button:hover:enabled { background: var(--hover); }
button:disabled { opacity: .4; cursor: default; }
#stage { width: auto; border: 1px solid var(--line); border-radius: 8px; overflow: hidden; }
#stage > svg { user-select: none; touch-action: pan-y; }
#stage > svg.zoomed { touch-action: none; cursor: grab; }
#inspector { position: absolute; top: 6px; left: 6px; max-width: min(34em, 100% - 120px); margin: 0; padding: 3px 10px; font-size: .85rem; overflow-wrap: anywhere; pointer-events: none; background: var(--paper); border: 1px solid var(--line); border-radius: 6px; }
#panel { position: sticky; bottom: 0; padding: 8px 0 4px; background: var(--paper); }
#controls { display: flex; flex-wrap: wrap; gap: 6px; align-items: center; font-size: .9rem; }
#controls #play { width: 4.6em; color: #fff; background: var(--accent); border-color: var(--accent); }
#track { position: relative; flex: 1 1 160px; }
#scrub { display: block; width: 100%; margin: 8px 0; accent-color: var(--accent); }
#faults { position: absolute; inset: -3px 8px auto; }
#faults .fault { position: absolute; width: 12px; height: 13px; margin-left: -6px; padding: 0; border: 0; border-radius: 0; background: ${COLORS.fault}; clip-path: polygon(0 0, 100% 0, 50% 100%); }
#field { max-width: 9em; }
#find { width: 9.5em; }
#caption { margin: 6px 0 0; min-height: 1.5em; overflow-wrap: anywhere; }
#sequence { max-height: 80vh; overflow: auto; }
#sequence > svg { max-width: none; }
.step { cursor: pointer; }
.step:hover rect, .step[aria-current="true"] rect { fill: var(--accent); fill-opacity: .14; }
@media (max-width: 640px) {
  body { padding-inline: 12px; }
  h1 { font-size: 1.2rem; }
  dl { gap: 4px 18px; font-size: .9rem; }
  th, td { padding-inline: 6px; }
  td.text:nth-child(-n + 2) { white-space: normal; overflow-wrap: anywhere; min-width: 7em; }
  /* Columns would put the winner out of sight, so each graph's figures wrap, each under its own heading. */
  .ranking thead { display: none; }
  .ranking table { width: 100%; }
  .ranking tr { display: flex; flex-wrap: wrap; padding-block: 4px; }
  .ranking td { text-align: left; white-space: normal; overflow-wrap: anywhere; }
  .ranking td.text { flex-basis: 100%; font-weight: 600; }
  .heading::before { content: attr(data-text); display: block; color: var(--muted); }
  /* A phone hides its scrollbars, and with them the fact that there is more to see. */
  :is(figure, .table)::-webkit-scrollbar { width: 6px; height: 6px; background: var(--hover); }
  :is(figure, .table)::-webkit-scrollbar-thumb { background: var(--muted); border-radius: 3px; }
  #track { order: -1; flex-basis: 100%; }
  #caption { min-height: 3em; font-size: .9rem; }
}
@media print { #controls, .save { display: none; } #sequence { max-height: none; } figure > svg { min-width: 0; } }
`;
