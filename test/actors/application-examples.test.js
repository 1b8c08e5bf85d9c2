import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { fuzz, startActors } from "coppice";
import { test } from "uvu";
import * as assert from "uvu/assert";

const example = (name) => fileURLToPath(new URL(`../../examples/${name}`, import.meta.url));

test("the chat server keeps its rooms apart, and answers a listener when someone speaks", async () => {
  const server = spawn(process.execPath, [example("chat-server.js")], { stdio: ["ignore", "pipe", "inherit"] });
  try {
    const [origin] = String(await once(server.stdout, "data")).match(/http:\S+/);
    const call = async (path, body) => (await fetch(origin + path, { method: body ? "POST" : "GET", body })).json();
    const listening = call("/garden?after=0");
    for (let nth = 0; nth < 8; nth++) await call(`/room${nth}?who=b`, `in ${nth}`);
    await call("/garden?who=a", "hello");
    assert.equal(await listening, [{ number: 1, who: "a", text: "hello" }]);
    await call("/room7?who=c", "again");
    assert.equal(await call("/room7?after=1"), [{ number: 2, who: "c", text: "again" }]);
  } finally {
    server.kill();
  }
});

test("a deserted room stops, and the lobby forgets it", async () => {
  const run = await startActors(example("chat-rooms.ts"), { params: { desertedMs: 5 } });
  const first = await run.ask(0, "garden");
  assert.is((await run.stateOf(0)).rooms.size, 0);
  assert.is.not(await run.ask(0, "garden"), first);
  await run.close();
});

test("the crawler fetches each page of its site once, tries again after an error, and keeps to its rate", () => {
  const output = execFileSync(process.execPath, [example("crawl-site.js")], { encoding: "utf8" });
  const [, ms] =
    output.match(/^fetched 12 pages; dead links: \/12\n14 requests in (\d+) ms/) ?? assert.unreachable(output);
  assert.ok(Number(ms) >= 13 * 25);
});

test("fuzzed with its stand-in, the crawler holds, and one that finishes too soon is caught", async () => {
  const options = { actor: example("crawler.ts"), graph: "empty:1", runs: 200, seed: 1 };
  assert.ok((await fuzz(options)).holds);
  const { holds, violation } = await fuzz({ ...options, params: { bug: "hasty" } });
  assert.equal([holds, violation.name], [false, "finishedMeansDone"]);
});

test.run();
