import { readFileSync, writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { createStepper, defineProtocol, election, measureFloor, run, scale, verify, writeRunReport } from "coppice";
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

test.run();
