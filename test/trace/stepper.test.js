import { createStepper, replay } from "coppice";
import { test } from "uvu";
import * as assert from "uvu/assert";
import tally from "../fixtures/actors/tally.js";
import { scratch } from "../support/cli.js";
import { fails } from "../support/errors.js";

const trace = scratch("stepped.ndjson");
const view = (stepper) => [stepper.names.map((name) => stepper.state(name)), stepper.possible()];

for (const [protocol, graph] of [
  ["election", "random:8"],
  ["herman", "ring:5"],
  [tally, "path:3"],
]) {
  test(`${protocol.name ?? protocol}: undo retraces every step, and the steps replay`, async () => {
    const stepper = await createStepper({ protocol, graph, seed: 4 });
    const views = [];
    while (views.length < 40 && stepper.possible().length > 0) {
      const possible = stepper.possible();
      views.push(view(stepper));
      stepper.step(possible[views.length % possible.length]);
    }
    assert.ok(views.length > 5);
    await stepper.writeTrace(trace);
    const { valid, outputs } = await replay(trace, { protocol });
    assert.equal([valid, outputs], [true, stepper.outputs()]);
    while (stepper.undo()) assert.equal(view(stepper), views.pop());
    assert.equal([views, stepper.steps], [[], []]);
  });
}

test("faults are steps, and a condition shows when it breaks", async () => {
  const stepper = await createStepper({ protocol: tally, graph: "path:2", params: { most: 1 } });
  stepper.step(stepper.possible()[0]);
  const delivery = stepper.possible().find(({ kind }) => kind === "deliver");
  assert.is(stepper.describe(delivery), `"1" gets { kind: 'hello', round: 0 } from "0"`);
  stepper.step({ ...delivery, kind: "duplicate" });
  stepper.step(delivery);
  stepper.step({ kind: "restart", node: 1 });
  assert.equal([stepper.state(1).heard, stepper.broken()], [1, undefined]);
  stepper.step(delivery);
  assert.equal(stepper.broken(), { kind: "always", name: "modest" });
  await fails(async () => stepper.step(delivery), "USAGE", /no such message/);
  await stepper.writeTrace(trace);
  assert.is((await replay(trace, { protocol: tally })).broken.name, "modest");
});

test("a step that is refused, or that throws, changes nothing", async () => {
  const onTimer = (state) => state.heard++ + null.field;
  const actors = await createStepper({ protocol: { ...tally, onTimer }, graph: "path:2" });
  const init = { 0: { level: 1 }, 1: { level: 1 }, 2: { level: 1 } };
  const rules = await createStepper({ protocol: "election", graph: "path:3", init });
  const before = [actors, rules].map(view);
  await fails(async () => actors.step(actors.possible()[0]), "ACTOR_FAILED", /null/);
  await fails(async () => rules.step({ kind: "together", moves: rules.possible() }), "USAGE", /may not move together/);
  await fails(async () => rules.step(undefined), "USAGE", /a step is an object/);
  await fails(async () => rules.state("z"), "USAGE", /no node "z"/);
  await fails(() => createStepper({ protocol: tally, graph: "path:2", init: "zero" }), "USAGE", /no option "init"/);
  assert.equal([actors, rules].map(view), before);
});

test.run();
