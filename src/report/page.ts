import { readFileSync } from "node:fs";
import { type Draft, withDraft, writeDraft } from "../draft.js";
import { type Content, html, Markup } from "./html.js";

export interface Page {
  readonly title: string;
  readonly verdict?: { readonly text: string; readonly isGood: boolean };
  /** Names and values for the line under the title. */
  readonly facts: readonly (readonly [string, Content] | false)[];
  readonly body: Content;
  /** Modules of src/report/browser, each after those that it imports. */
  readonly scripts?: readonly string[];
}

export const FONT = 'Inter, "Helvetica Neue", Helvetica, Arial, sans-serif';

const STYLE = `
:root { color-scheme: light; font: 15px/1.5 ${FONT}; color: #1c2430; background: #fff; }
body { max-width: 1120px; margin: 0 auto; padding: 24px 24px 64px; }
h1 { font-size: 1.55rem; margin: 0; overflow-wrap: anywhere; }
h2 { font-size: 1.1rem; margin: 36px 0 2px; }
header { display: flex; flex-wrap: wrap; gap: 4px 16px; align-items: baseline; justify-content: space-between; }
.verdict { margin: 0; padding: 2px 12px; border-radius: 12px; font-weight: 600; overflow-wrap: anywhere; }
.good { color: #12603d; background: #e2f4ea; }
.bad { color: #9c2116; background: #fdeae7; }
dl { display: flex; flex-wrap: wrap; gap: 6px 28px; margin: 12px 0 14px; }
dt { color: #5b6676; font-size: .78rem; }
dd { margin: 0; font-weight: 600; overflow-wrap: anywhere; }
.note { color: #5b6676; margin: 0 0 12px; max-width: 62em; font-size: .92rem; }
.row { display: flex; flex-wrap: wrap; gap: 12px 28px; align-items: flex-start; }
figure { position: relative; width: fit-content; margin: 0; max-width: 100%; break-inside: avoid; }
figure > svg { display: block; max-width: 100%; height: auto; }
.save { position: absolute; top: 6px; right: 6px; font-size: .75rem; opacity: 0; }
figure:hover .save, .save:focus { opacity: 1; }
.table { overflow-x: auto; margin: 8px 0; }
table { border-collapse: collapse; border-block: 1.5px solid; font-size: .88rem; font-variant-numeric: tabular-nums; }
th, td { padding: 3px 12px; text-align: right; white-space: nowrap; }
th { border-bottom: 1px solid; font-weight: 600; }
.text { text-align: left; }
tbody tr:hover { background: #f3f5f8; }
td code { white-space: normal; overflow-wrap: anywhere; font-size: .8rem; }
td p { margin: 0; white-space: normal; }
.mean { padding: 1px 5px; border-radius: 4px; }
.mean.good, .mean.bad { font-weight: 600; }
.margin { display: inline-block; min-width: 4.2em; text-align: left; }
small { color: #5b6676; }
summary { cursor: pointer; color: #5b6676; margin-top: 10px; }
button, select { font: inherit; color: inherit; background: #fff; border: 1px solid #c3cad4; border-radius: 6px; padding: 3px 10px; cursor: pointer; }
button:hover:enabled { background: #eef1f5; }
button:disabled { opacity: .4; cursor: default; }
#stage { width: auto; border: 1px solid #dde2e9; border-radius: 8px; overflow: hidden; }
#stage > svg { width: 100%; user-select: none; }
#controls { display: flex; flex-wrap: wrap; gap: 6px; align-items: center; margin-top: 10px; font-size: .9rem; }
#play { width: 5em; color: #fff; background: #1f5fa8; border-color: #1f5fa8; }
#scrub { flex: 1 1 200px; accent-color: #1f5fa8; }
#caption { margin: 8px 0 0; min-height: 1.5em; white-space: nowrap; overflow: hidden; text-overflow: ellipsis; }
@media print { #controls, .save { display: none; } }
`;

/** The compiled modules, run as one: once they share a scope, their imports have nothing left to do. */
function scriptOf(modules: readonly string[]): Markup {
  const sources = modules.map((name) => readFileSync(new URL(`./browser/${name}.js`, import.meta.url), "utf8"));
  return new Markup(sources.join("").replace(/^import [^;]*;\n/gm, ""));
}

/** A whole page, which fetches nothing. */
export function pageText({ title, verdict, facts, body, scripts = [] }: Page): string {
  const shown = facts.filter((fact) => fact !== false);
  return html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>${title} · Coppice</title>
<style>${new Markup(STYLE)}</style>
</head>
<body>
<header><h1>${title}</h1>${verdict && html`<p class="verdict ${verdict.isGood ? "good" : "bad"}">${verdict.text}</p>`}</header>
<dl>${shown.map(([name, value]) => html`<div><dt>${name}</dt><dd>${value}</dd></div>`)}</dl>
<main>${body}</main>
<script type="module">${scriptOf(["dom", ...scripts, "save-figures"])}</script>
</body>
</html>
`.source;
}

export function writePage(path: string, page: Page): Promise<void> {
  return withDraft(path, (draft) => writeDraft(draft as Draft, [pageText(page)]));
}
