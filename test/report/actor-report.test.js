import { statSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { createStepper, simulateActors, writeRunReport } from "coppice";
import { test } from "uvu";
import * as assert from "uvu/assert";
import tally from "../fixtures/actors/tally.js";
import { coppice, scratch } from "../support/cli.js";
import { HOSTILE, inChromium } from "./browser.js";

const pageTest = inChromium(test, "The report of actors");
const [trace, report] = [scratch("actors.ndjson"), scratch("actors.html")];
/** A condition reads every node after every step, which is most of the cost of a large run. */
const unchecked = { ...tally, always: {} };
const numbers = async (page) => (await page.locator(".node text").allTextContents()).map(Number);
const counts = (page, ...selectors) => Promise.all(selectors.map((selector) => page.locator(selector).count()));

pageTest("each frame shows the stepper's states, messages and faults", async (open) => {
  const protocol = { ...tally, marks: { greeted: ({ heard }) => heard > 0 } };
  const stepper = await createStepper({ protocol, graph: { edges: [HOSTILE, "c"].map((leaf) => ["a", leaf]) } });
  const delivery = () => stepper.possible().find(({ kind }) => kind === "deliver");
  const script = [
    [() => stepper.possible()[0], [2, 0, 0, 0]],
    [() => ({ ...delivery(), kind: "duplicate" }), [3, 0, 0, 0]],
    [delivery, [2, 1, 0, 0]],
    [() => ({ ...delivery(), kind: "drop" }), [1, 0, 1, 0]],
    [() => ({ kind: "crash", node: 2 }), [1, 0, 0, 1]],
    [() => ({ kind: "partition", nodes: [0] }), [1, 0, 0, 1]],
  ];
  const frames = script.map(([choose, drawn]) => {
    const step = choose();
    const words = stepper.describe(step);
    stepper.step(step);
    return { words, drawn, heard: stepper.names.map((name) => stepper.state(name).heard) };
  });
  await stepper.writeTrace(trace);
  await writeRunReport(trace, report, { protocol });
  const page = await open(report);
  for (const [at, { words, drawn, heard }] of frames.entries()) {
    await page.locator(".step").nth(at).click();
    assert.ok((await page.textContent("#caption")).includes(words), words);
    assert.equal(await counts(page, ".message", ".arrived", ".lost", ".down"), drawn, words);
    assert.equal(await numbers(page), heard);
  }
  assert.equal(await counts(page, ".arrow", ".fault", ".mark"), [3, 4, 1]);
  assert.is((await page.getAttribute(".cut", "d")).split("M").length - 1, 2);
  assert.is(await page.evaluate(() => window.ran), undefined);
});

pageTest("the command's page has the metrics, and names a broken condition", async (open) => {
  const module = fileURLToPath(new URL("../fixtures/actors/tally.js", import.meta.url));
  assert.is(coppice("run", module, "--graph", "ring:4", "--param", "most=3", "--report", report).status, 1);
  const page = await open(report);
  assert.match(await page.textContent(".verdict.bad"), "broke its condition modest");
  assert.equal(await page.locator("#curves .role-title-text").allTextContents(), ["heard", "Messages so far"]);
});

pageTest("a long run under churn makes a small page that ends in the run's state", async (open) => {
  const faults = { loss: 0.1, churn: 20, edgeChurn: 5, downtime: 2, calmAfter: 900 };
  const actor = { ...unchecked, links: "reliable" };
  const { outputs } = await simulateActors({
    actor,
    graph: "ring:110",
    params: { rounds: 60 },
    ...faults,
    seed: 1,
    trace,
  });
  await writeRunReport(trace, report, { protocol: actor });
  assert.ok(statSync(report).size < 6e6);
  const page = await open(report);
  await page.keyboard.press("End");
  assert.is(
    (await numbers(page)).reduce((sum, heard) => sum + heard),
    outputs.total,
  );
  assert.equal(await counts(page, "#sequence", ".message", ".down"), [0, 0, 0]);
});

pageTest("too many nodes leave the curves, and an actor that throws is named", async (open) => {
  await simulateActors({ actor: unchecked, graph: "empty:2001", params: { rounds: 1 }, trace });
  await writeRunReport(trace, report, { protocol: unchecked });
  assert.equal(await counts(await open(report), "#stage", "#curves figure"), [0, 2]);
  await writeRunReport(trace, report, { protocol: { ...tally, onStart: () => null.field } });
  assert.match(await (await open(report)).textContent(".verdict.bad"), "threw");
});

test.run();
