/** Markup that is safe to put in a page. All else that `html` is given is text, and is escaped. */
export class Markup {
  constructor(readonly source: string) {}
}

export type Content = Markup | string | number | false | null | undefined | readonly Content[];

function sourceOf(content: Content): string {
  if (content instanceof Markup) return content.source;
  if (Array.isArray(content)) return content.map(sourceOf).join("");
  if (content === false || content === null || content === undefined) return "";
  return String(content).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

export function html(parts: TemplateStringsArray, ...contents: Content[]): Markup {
  return new Markup(parts.reduce((source, part, at) => source + sourceOf(contents[at - 1]) + part));
}

/** Data for a page's script. With no `<` in it, no name can end the element. */
export function jsonElement(id: string, data: unknown): Markup {
  const json = new Markup(JSON.stringify(data).replaceAll("<", "\\u003c"));
  return html`<script type="application/json" id="${id}">${json}</script>`;
}

const WHOLE = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const [THREE_FIGURES, FOUR_FIGURES] = [3, 4].map(
  (digits) => new Intl.NumberFormat("en", { minimumSignificantDigits: digits, maximumSignificantDigits: digits }),
);

/** Whole numbers in full, and others to three or four figures. */
export function numeral(value: number | null | undefined): string {
  if (value === null || value === undefined || !Number.isFinite(value)) return "–";
  if (Number.isInteger(value) || Math.abs(value) >= 1000) return WHOLE.format(value);
  return (Math.abs(value) >= 100 ? FOUR_FIGURES : THREE_FIGURES).format(value);
}

export interface Column<Row> {
  readonly title: string;
  readonly cell: (row: Row) => Content;
  /** Columns hold figures unless they say that they hold words. */
  readonly isText?: boolean;
}

export function table<Row>(rows: readonly Row[], columns: readonly (Column<Row> | false)[]): Markup {
  const shown = columns.filter((column) => column !== false);
  const kind = (column: Column<Row>): Content => column.isText && html` class="text"`;
  const head = shown.map((column) => html`<th${kind(column)}>${column.title}</th>`);
  const body = rows.map(
    (row) => html`<tr>${shown.map((column) => html`<td${kind(column)}>${column.cell(row)}</td>`)}</tr>\n`,
  );
  return html`<div class="table"><table><thead><tr>${head}</tr></thead><tbody>${body}</tbody></table></div>`;
}

export function section(title: string, note: Content, ...contents: Content[]): Markup {
  return html`<section><h2>${title}</h2>${note && html`<p class="note">${note}</p>`}${contents}</section>\n`;
}
