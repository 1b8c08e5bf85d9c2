import { existsSync, statSync } from "node:fs";
import { readSweep, scale, sweep, writeSweepReport } from "coppice";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { scratch } from "../support/cli.js";
import { HOSTILE, inChromium } from "./browser.js";

const pageTest = inChromium(test, "The sweep report");
const grid = { protocol: "election", graphs: ["random", "path"], sizes: [10, 20, 40], policies: ["fifo", "random"] };
const sectionOf = (page, title) => page.locator("section", { has: page.getByRole("heading", { name: title }) });
const figureIn = (text) => Number(text.match(/[\d,.]+/)[0].replaceAll(",", ""));

async function swept(name, options) {
  const result = await sweep({ trials: 6, seed: 1, workers: 1, out: scratch(name), ...options });
  return { result, report: scratch(`${name}/report.html`) };
}

pageTest("the ranking, the boxes and the growth fits are the sweep's", async (open) => {
  const { result, report } = await swept("rules", grid);
  const page = await open(report);
  for (const [at, { graph, cells }] of result.scenarios.entries()) {
    const row = sectionOf(page, "Ranking").locator("tbody tr").nth(at).locator("td");
    assert.is(await row.first().textContent(), graph);
    const best = await row
      .nth(1 + grid.policies.indexOf(cells[0].contender))
      .locator(".good")
      .textContent();
    assert.ok(Math.abs(figureIn(best) / cells[0].metrics.moves.mean - 1) < 0.01);
  }
  const boxesAndMedians = sectionOf(page, "Distributions").locator(".mark-rect.role-mark path");
  assert.is(await boxesAndMedians.count(), 2 * 12);
  const growth = sectionOf(page, "Growth");
  assert.is(await growth.locator(".mark-symbol.role-mark path").count(), 12);
  const legends = result.growth.map(({ contender, exponent }) => `${contender}: ${exponent.value.toFixed(2)}`);
  assert.equal((await growth.locator(".role-legend-label").allTextContents()).sort(), legends.sort());
});

pageTest("failures are shown, even when nothing succeeded", async (open) => {
  for (const maxMoves of [100, 1]) {
    const { result, report } = await swept(`budget-${maxMoves}`, { ...grid, maxMoves });
    const page = await open(report);
    assert.is(await page.textContent(".verdict"), `${result.trials - result.succeeded} trials failed`);
    assert.match(await page.innerText("dl"), new RegExp(`--max-moves ${maxMoves}\\b`));
    assert.match(await sectionOf(page, "Ranking").innerText(), "6 failed");
    assert.match(await sectionOf(page, "Failures").innerText(), /6 max-moves\s+coppice run election/);
  }
});

pageTest("a single trial makes a page", async (open) => {
  const { report } = await swept("single", { protocol: "token-ring", graphs: "ring:5", trials: 1 });
  assert.is(await (await open(report)).locator("figure").count(), 1);
});

pageTest("a floor sweep has cost against load, in order, and Figure 3", async (open) => {
  const options = { protocol: "floor", graphs: "kary:13,3", loads: ["saturated", 0.5, "light"], grants: 60, trials: 2 };
  const page = await open((await swept("floor", options)).report);
  const labels = await sectionOf(page, "Cost against load").locator(".role-axis-label text").allTextContents();
  assert.match(labels.join(), "light,0.5,saturated");
  assert.is(await sectionOf(page, "Figure 3").locator(".mark-line.role-mark path").count(), 6);
  assert.match(await sectionOf(page, "Figure 3").locator("svg").textContent(), "aggregated, G + K");
});

pageTest("names stay text, and a grid of ten thousand cells stays small", async (open) => {
  await swept("model", { ...grid, report: false });
  assert.not.ok(existsSync(scratch("model/report.html")));
  const renamed = JSON.stringify(await readSweep(scratch("model"))).replaceAll(
    /"(fifo|path:N|path:10)"/g,
    JSON.stringify(HOSTILE),
  );
  const summary = JSON.parse(renamed);
  const copies = (items) =>
    Array.from({ length: 840 }, (_, C) => items.map((item) => ({ ...item, params: { C: `${C}` } }))).flat();
  await writeSweepReport(
    { ...summary, scenarios: copies(summary.scenarios), growth: copies(summary.growth) },
    scratch("huge.html"),
  );
  assert.ok(statSync(scratch("huge.html")).size < 3e6);
  const page = await open(scratch("huge.html"));
  assert.is(await page.locator("th").nth(1).textContent(), HOSTILE);
  assert.match(await page.locator("svg").first().textContent(), HOSTILE.slice(0, 20));
  assert.match(await sectionOf(page, "Ranking").innerText(), "750 of 5,040 are shown");
});

pageTest("a speed-up study plots each worker count at each move cost", async (open) => {
  const options = { graph: "random:200", workers: [1, 2], moveCostsUs: [0, 2], repeats: 2, warmups: 0 };
  const { rows } = await scale({ protocol: "election", ...options, out: scratch("scale") });
  const page = await open(scratch("scale/report.html"));
  assert.is(await sectionOf(page, "Time to converge").locator(".mark-symbol.role-mark path").count(), 8);
  const shown = await page.locator("tbody td:nth-child(4)").allTextContents();
  assert.ok(rows.every(({ speedUp }, at) => Math.abs(figureIn(shown[at]) / speedUp.value - 1) < 0.01));
});

test.run();
