import { existsSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { defineProtocol, run, verify, writeRunReport } from "coppice";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { withRunReport } from "#internal/report/run/write";
import { hopsText } from "../fixtures/rules/hops.js";
import { coppice, scratch } from "../support/cli.js";
import { fails } from "../support/errors.js";
import { HOSTILE, inChromium } from "./browser.js";

const pageTest = inChromium(test, "The run report");
const [trace, report] = [scratch("run.ndjson"), scratch("run.html")];

async function reported(options) {
  const result = await withRunReport(report, { trace }, () =>
    run({ protocol: "election", seed: 3, ...options, trace }),
  );
  const [header, ...lines] = readFileSync(trace, "utf8").trim().split("\n").map(JSON.parse);
  return { result, header, lines: lines.slice(0, -1) };
}

const numbers = async (page) => (await page.locator(".node text").allTextContents()).map(Number);
const caption = (page) => page.locator("#caption").textContent();
const scrub = (page, frame) => page.locator("#scrub").fill(String(frame));
const levelsAfter = ({ graph, state }, moves) => {
  const levels = new Map(graph.nodes.map((name, node) => [name, state.level[node]]));
  for (const move of moves) levels.set(move.node, move.state.level);
  return [...levels.values()];
};

pageTest("stepping and scrubbing, both ways, show the trace's levels", async (open) => {
  const { result, header, lines } = await reported({ graph: "random:30", workers: 3 });
  const page = await open(report);
  assert.is(await page.textContent(".verdict"), "Converged");
  assert.equal(await numbers(page), header.state.level);
  await page.click("#forward");
  assert.match(await caption(page), `Move 1 of ${lines.length}: ${lines[0].rule} at node ${lines[0].node} →`);
  for (const frame of [40, 7, lines.length - 1]) {
    await scrub(page, frame);
    assert.equal(await numbers(page), levelsAfter(header, lines.slice(0, frame)));
    const mover = header.graph.nodes.indexOf(lines[frame].node);
    assert.is(await page.locator(".node").nth(mover).getAttribute("class"), "node enabled");
  }
  assert.not.ok(await page.locator(".leader").isVisible());
  await page.keyboard.press("ArrowRight");
  assert.match(await caption(page), `0 enabled · legitimate, leader ${result.outputs.leader}`);
  assert.is(await page.locator(".enabled").count(), 0);
  const places = [page.locator(".leader"), page.locator(".node").nth(Number(result.outputs.leader))];
  const [star, leader] = await Promise.all(places.map((place) => place.getAttribute("transform")));
  assert.ok(star.replace(",", " ").startsWith(leader));
  assert.ok(await page.locator(".leader").isVisible());
  assert.is(await page.locator(".shard").count(), 3);

  // Space plays whatever has the focus, and going back leaves the scrubber true.
  await scrub(page, 0);
  await page.selectOption("#speed", "0.1");
  await page.click("#forward");
  await page.keyboard.press("Space");
  assert.is(await page.textContent("#play"), "Pause");
  await scrub(page, 20);
  await page.goto("about:blank");
  await page.goBack();
  const frame = await page.inputValue("#scrub");
  assert.match(await caption(page), frame === "0" ? /^Start/ : `Move ${frame} of`);
});

pageTest("it plays to the end, pauses, zooms and saves", async (open) => {
  await reported({ graph: "path:4", init: "zero" });
  const page = await open(report);
  await page.selectOption("#speed", "0.1");
  await page.click("#play");
  assert.is(await page.textContent("#play"), "Pause");
  await page.click("#play");
  assert.is(await page.textContent("#play"), "Play");
  await page.selectOption("#speed", "4");
  await page.click("#play");
  await page.locator("#caption", { hasText: "leader" }).waitFor();
  const width = async () => (await page.locator(".node circle").first().boundingBox()).width;
  const before = await width();
  await page.click("#zoom-in");
  assert.ok((await width()) > 1.9 * before);
  const [download] = await Promise.all([page.waitForEvent("download"), page.locator("#stage .save").click()]);
  assert.match(readFileSync(await download.path(), "utf8"), /^<svg xmlns="http:\/\/www.w3.org\/2000\/svg".*>enabled</s);
  const [curve] = await Promise.all([page.waitForEvent("download"), page.locator("#curves .save").first().click()]);
  assert.not.match(readFileSync(await curve.path(), "utf8"), "unsaved");
  assert.is(curve.suggestedFilename(), "election-on-path-4-4-nodes-enabled-nodes.svg");
  assert.match(download.suggestedFilename(), /the-graph-frame-\d+\.svg$/);
});

pageTest("names stay text", async (open) => {
  await reported({ graph: { edges: ["a", "<!--", "$&"].map((leaf) => [HOSTILE, leaf]) } });
  const page = await open(report);
  assert.is(await page.locator("dd").first().textContent(), HOSTILE);
  await page.click("#last");
  assert.match(await caption(page), `leader ${HOSTILE}`);
  assert.is(await page.evaluate(() => window.ran), undefined);
});

pageTest("a livelock shows its steps and its cycle", async (open) => {
  const init = scratch("start.csv", "node,level\n0,0\n1,1\n2,1\n3,0\n");
  const { result } = await reported({ graph: "path:4", init, policy: "synchronous", allowAdjacent: true });
  const page = await open(report);
  assert.is(await page.textContent(".verdict"), `Livelock: a cycle of ${result.cycleLength} steps`);
  await scrub(page, result.steps - result.cycleLength);
  assert.match(await caption(page), "the cycle begins here");
  const levels = await numbers(page);
  await page.click("#last");
  assert.match(await caption(page), /^Step \d+, moves .*: 1, 2 moved.*back where the cycle began/);
  assert.equal(await numbers(page), levels);
});

pageTest("faults are frames, and an edit redraws the graph", async (open) => {
  const faults = [
    { kind: "corrupt", states: { 4: { level: 9 } } },
    { kind: "add-leaf", parent: "8", name: "new" },
    { kind: "move-subtree", node: "7", parent: "2" },
    { kind: "remove-leaf", node: "5" },
  ];
  const { lines } = await reported({ graph: "kary:9,2", faults });
  const page = await open(report);
  const [corruption, edit] = ["corrupt", "add-leaf"].map((kind) => lines.findIndex(({ fault }) => fault === kind) + 1);
  await scrub(page, edit);
  assert.match(await caption(page), "Fault: leaf new added to 8");
  assert.is((await numbers(page)).length, 10);
  await scrub(page, corruption);
  assert.match(await caption(page), "Fault: 4 corrupted");
  assert.equal([(await numbers(page)).length, (await numbers(page))[4]], [9, 9]);
  const captions = [];
  while (await page.isEnabled("#next-fault")) {
    await page.click("#next-fault");
    captions.push((await caption(page)).split(" · ")[0]);
  }
  assert.equal(captions.slice(1), [
    "Fault: a subtree moved, from the edge 3 – 7 to 2 – 7",
    "Fault: leaf 5 removed from 2",
  ]);
  await page.locator(".fault").first().dispatchEvent("click");
  assert.match(await caption(page), "Fault: 4 corrupted");
});

pageTest("in a large run, playing rests on a fault, and a node can be found, zoomed to and tapped", async (open) => {
  await reported({ graph: "random:1000", faults: [{ kind: "corrupt", states: { 250: { level: 77 } } }] });
  const page = await open(report);
  const names = () => page.locator(".name").allTextContents();
  assert.equal(await names(), []);
  await scrub(page, (await page.getAttribute(".fault", "value")) - 100);
  await page.evaluate(() => {
    const caption = document.querySelector("#caption");
    const pause = () =>
      caption.textContent.startsWith("Fault") && document.querySelector("#scrub").dispatchEvent(new Event("input"));
    new MutationObserver((_, observer) => pause() && observer.disconnect()).observe(caption, { childList: true });
  });
  await page.keyboard.press("Space");
  await page.locator("#caption", { hasText: "Fault: 250 corrupted" }).waitFor();
  assert.ok((await names()).includes("250"));
  await page.fill("#find", "250");
  assert.match(await page.textContent("#inspector"), /^250: level 77/);
  assert.ok((await names()).length > 5);
  await page.fill("#find", "nobody");
  assert.match(await page.textContent("#inspector"), "no node called nobody");
  await page.locator(".node circle").nth(250).click({ force: true });
  assert.match(await page.textContent("#inspector"), /^250: level 77/);
});

pageTest("it fits a phone and a low screen, pans by touch, and has a dark theme", async (open) => {
  await reported({ graph: "random:300" });
  const page = await open(report);
  const box = (selector) => page.locator(selector).first().boundingBox();
  for (const [width, height] of [
    [1366, 650],
    [400, 700],
  ]) {
    await page.setViewportSize({ width, height });
    await page.reload();
    await page.keyboard.press("End");
    const [words, stage, controls] = await Promise.all(["#caption", "#stage", "#controls"].map(box));
    assert.ok(words.y + words.height <= height && stage.y + stage.height <= controls.y);
    assert.ok(
      await page.evaluate(() =>
        [document.documentElement, document.querySelector("#caption")].every(
          (part) => part.scrollWidth <= part.clientWidth,
        ),
      ),
    );
    for (const text of ["#legend text", "#curves text"]) assert.ok((await box(text)).height >= 10);
  }
  for (let times = 0; times < 3; times++) await page.keyboard.press("+");
  const [before, { y }] = [await box(".node"), await box("#stage")];
  const touch = await page.context().newCDPSession(page);
  for (const [at, type] of ["Start", "Move", "Move", "Move", "Move", "End"].entries()) {
    const touchPoints = type === "End" ? [] : [{ x: 200 + 20 * at, y: y + 50 + 20 * at }];
    await touch.send("Input.dispatchTouchEvent", { type: `touch${type}`, touchPoints });
  }
  const after = await box(".node");
  assert.equal([after.x - before.x, after.y - before.y].map(Math.round), [80, 80]);
  await page.emulateMedia({ colorScheme: "dark" });
  const fills = await page.$$eval("figure > svg > rect", (rects) => rects.map((rect) => getComputedStyle(rect).fill));
  assert.equal([...new Set(fills)], ["rgb(20, 24, 31)"]);
  await page.emulateMedia({ colorScheme: "light" });
  await page.setViewportSize({ width: 1200, height: 900 });
});

pageTest(
  "rings, general graphs and every shape of tree are drawn with their nodes apart, and their marks",
  async (open) => {
    const marks = { "token-ring": ["token", 1], matching: ["pair", 2] };
    const runs = {
      "token-ring": ["ring:9"],
      herman: ["ring:7"],
      matching: ["grid:4,5", "path:2"],
      "id-election": ["clique:6"],
      election: ["star:80", "caterpillar:150", "random:200"],
    };
    for (const [protocol, graphs] of Object.entries(runs)) {
      for (const graph of graphs) {
        const { result } = await reported({ protocol, graph });
        const page = await open(report);
        await page.keyboard.press("End");
        assert.match(await caption(page), "legitimate");
        const boxes = await page.$$eval(".node circle", (discs) =>
          discs.map((disc) => disc.getBoundingClientRect().toJSON()),
        );
        assert.is(boxes.length, result.nodes);
        const overlap = (one, other) => one !== other && Math.hypot(one.x - other.x, one.y - other.y) < one.width;
        assert.not.ok(
          boxes.some((one) => boxes.some((other) => overlap(one, other))),
          graph,
        );
        if (!marks[protocol]) continue;
        const [mark, each] = marks[protocol];
        assert.is(await page.locator(".mark").count(), each * result.outputs[`${mark}s`]);
        assert.ok((await page.locator("#legend text").allTextContents()).includes(mark));
      }
    }
  },
);

pageTest("a long run is thinned to a small page whose frames are still true", async (open) => {
  const { header, lines } = await reported({ graph: "path:800" });
  assert.ok(lines.length > 100_000 && statSync(report).size < 5e6);
  const page = await open(report);
  for (const frame of [1, 50, 100, await page.getAttribute("#scrub", "max")]) {
    await scrub(page, frame);
    const moves = Number((await caption(page)).match(/^Moves? (?:[\d,]+–)?([\d,]+)/)[1].replaceAll(",", ""));
    assert.equal(await numbers(page), levelsAfter(header, lines.slice(0, moves)));
  }
  assert.match(await caption(page), "legitimate");
});

pageTest("a graph too large to draw gets curves", async (open) => {
  const { result } = await reported({ graph: "random:5000" });
  const page = await open(report);
  assert.is(await page.locator("#stage").count(), 0);
  assert.equal(await page.locator("#curves .role-title-text").allTextContents(), [
    "Enabled nodes",
    "Each node's level",
    "Moves by rule",
  ]);
  assert.match(await page.locator("table").innerText(), result.rules.raise.toLocaleString("en"));
  assert.ok(statSync(report).size < 200_000);
});

pageTest("a forged trace plays as far as it is valid, and says so", async (open) => {
  await reported({ graph: "path:9" });
  const lines = readFileSync(trace, "utf8").split("\n");
  lines[4] = lines[4].replace(/"rule":"\w+"/, `"rule":${JSON.stringify(HOSTILE)}`);
  assert.is((await writeRunReport(scratch("forged.ndjson", lines.join("\n")), report)).valid, false);
  const page = await open(report);
  assert.match(await page.textContent(".verdict"), "Not valid at line 5");
  assert.is(await page.getAttribute("#scrub", "max"), "3");
});

pageTest("a check's page has its verdict, for a witness and a counterexample too", async (open) => {
  const pageOf = async (protocol, graph, options) => {
    rmSync(report, { force: true });
    await withRunReport(report, { protocol }, (trace) => verify({ protocol, graph, workers: 1, ...options, trace }));
    return open(report);
  };
  assert.is(await (await pageOf("election", "path:4")).textContent(".verdict"), "Holds");
  const together = { policy: "synchronous", allowAdjacent: true };
  assert.match(await (await pageOf("election", "path:4", together)).textContent(".verdict"), "Livelock");
  const idle = defineProtocol({
    name: "idle",
    fields: { bit: { max: 1 } },
    rules: ["never"],
    move() {},
    legitimate: () => true,
    property: () => false,
  });
  assert.match(await (await pageOf(idle, "path:2")).textContent(".verdict.bad"), "lacks the protocol's property");
});

pageTest("each command's page says what the terminal does, and names its graph", async (open) => {
  const pageOf = async (status, ...args) => {
    rmSync(report, { force: true });
    assert.is(coppice(...args, "--report", report).status, status);
    return (await open(report)).innerText("body");
  };
  const herman = await pageOf(0, "verify", "herman", "--graph", "ring:7", "--workers", 1);
  for (const part of ["herman on ring:7", "Holds with probability 1", "bad luck", "synchronous", "shared state"])
    assert.match(herman, part);
  assert.not.match(herman, "Not converged");
  assert.match(
    await pageOf(0, "worst", "election", "--graph", "path:6", "--runs", 50, "--workers", 1),
    /At least \d+ moves: a lower bound/,
  );
  assert.match(
    await pageOf(0, "run", "id-election", "--graph", "star:4", "--delay", 2, "--trace", trace),
    /star:4.*drawn from the seed.*delay=2/s,
  );
  await writeRunReport(trace, report);
  assert.match(readFileSync(report, "utf8"), />Converged</);
  const leaky = scratch("leaky.js", hopsText({ more: "legitimate: (system) => system.enabled <= 1," }));
  const closure = "No closure: this step leads from a legitimate state to one that is not";
  assert.match(await pageOf(1, "verify", leaky, "--graph", "path:5", "--workers", 1, "--trace", trace), closure);
  assert.match(await pageOf(0, "replay", trace, "--protocol", leaky), closure);
});

test("a failure costs neither the trace nor an earlier report, and leaves nothing behind", async () => {
  await reported({ graph: "path:5" });
  const before = [trace, report].map((path) => readFileSync(path, "utf8"));
  await fails(() => writeRunReport(trace, trace), "USAGE", /named twice/);
  await fails(() => writeRunReport(scratch("cut.ndjson", before[0].split("\n")[0]), report), "BAD_FILE", /cut short/);
  let temporary;
  const refused = (path) => {
    temporary = path;
    return run({ protocol: "election", graph: "ring:5", trace: path });
  };
  await fails(() => withRunReport(report, {}, refused), "BAD_GRAPH", /not a tree/);
  assert.is(await withRunReport(report, { trace }, async () => "no witness"), "no witness");
  assert.equal(
    [trace, report].map((path) => readFileSync(path, "utf8")),
    before,
  );
  assert.not.ok(existsSync(dirname(temporary)) || readdirSync(scratch("")).some((name) => name.endsWith(".part")));
});

test.run();
