import { readFileSync, writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import {
  createNetwork,
  createStepper,
  defineProtocol,
  election,
  measureFloor,
  openSession,
  run,
  scale,
  verify,
  WorkerPool,
  writeRunReport,
} from "coppice";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { scratch } from "../support/cli.js";
import { fails } from "../support/errors.js";

const protocol = "election";
const graph = scratch("tree.txt");
writeFileSync(graph, "a b\nb c\n");

test("a trace never takes the place of the graph", async () => {
  const stepper = await createStepper({ protocol, graph });
  await fails(() => measureFloor({ graph, trace: graph }), "USAGE", /named twice/);
  await fails(() => stepper.writeTrace(graph), "USAGE", /named twice/);
  assert.is(readFileSync(graph, "utf8"), "a b\nb c\n");
});

test("a file to write is refused unless it is a path", async () => {
  const stepper = await createStepper({ protocol, graph });
  const calls = [
    () => run({ protocol, graph, trace: 1 }),
    () => verify({ protocol, graph, trace: pathToFileURL(scratch("trace.ndjson")) }),
    () => stepper.writeTrace(),
    () => writeRunReport(graph),
  ];
  for (const call of calls) await fails(call, "USAGE", /needs its path as text/);
});

test("scale refuses a definition, which its workers could not load", async () => {
  await fails(() => scale({ protocol: election, graph }), "USAGE", /module's path/);
});

test("a bare function in place of a protocol's outputs is refused", async () => {
  await fails(() => defineProtocol({ ...election, outputs: () => 1 }), "BAD_DEFINITION", /outputs must hold named/);
});

test("an option of the wrong kind is refused by name", async () => {
  await fails(() => run({ protocol, graph, signal: new AbortController() }), "USAGE", /signal must be an AbortSignal/);
  await fails(() => run({ protocol, graph, pool: 2 }), "USAGE", /pool must be a WorkerPool/);
  await fails(() => verify({ protocol, graph, onProgress: true }), "USAGE", /onProgress must be a function/);
  await fails(() => run({ protocol, graph, params: 9 }), "USAGE", /params must be an object/);
  await fails(() => measureFloor({ graph, controllers: "a" }), "USAGE", /controllers must be a list/);
});

test("a misspelt limit is refused, where it would have set none", async () => {
  const network = await createNetwork({ name: "idle", init() {} }, { size: 1 });
  const member = await openSession();
  await fails(() => network.run({ untill: 5 }), "USAGE", /no option "untill"/);
  await fails(() => network.run({ until: "5" }), "USAGE", /each a number/);
  await fails(() => new WorkerPool({ heapMB: 100 }), "USAGE", /no option "heapMB"/);
  await fails(() => member.floors.request("stage", { turnms: 5 }, () => {}), "USAGE", /no option "turnms"/);
  await member.close();
});

test("a network checks the definition that it spawns", async () => {
  const network = await createNetwork({ name: "idle", init() {} }, { size: 1 });
  await fails(() => network.spawn({ name: "no-init" }), "BAD_DEFINITION", /init/);
  assert.is(network.stateOf(network.spawn({ name: "plain", init: () => 7 })), 7);
});

test.run();
