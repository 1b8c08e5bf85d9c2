import { readFileSync } from "node:fs";
import { writeWhole } from "../draft.js";
import { type Content, html, Markup } from "./html.js";
import { STYLE } from "./style.js";

export interface Page {
  readonly title: string;
  readonly verdict?: { readonly text: string; readonly isGood: boolean };
  /** Names and values for the line under the title. */
  readonly facts: readonly (readonly [string, Content] | false)[];
  readonly body: Content;
  /** Modules of src/report/browser, each after those that it imports. */
  readonly scripts?: readonly string[];
}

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
  return writeWhole(path, pageText(page));
}
