import { createNetwork, createStepper, simulateActors, startActors } from "coppice";
import { test } from "uvu";
import * as assert from "uvu/assert";

const gambler = new URL("../fixtures/actors/gambler.js", import.meta.url);
const problem = { graph: "random:5", seed: 7 };
const effects = { roll: async () => 0 };
const drawsOf = (states) => states.map(({ drawn }) => drawn);

test("one seed gives a node the same draws in every host, whatever stand-ins draw", async () => {
  const run = await startActors(gambler, { ...problem, effects, workers: 2 });
  const expected = drawsOf(await run.states());
  await run.close();
  assert.is(new Set(expected.map(String)).size, 5);

  const network = await createNetwork(gambler, problem);
  network.run();
  assert.equal(drawsOf(expected.map((_, id) => network.stateOf(id))), expected);

  const stepper = await createStepper({ protocol: gambler, ...problem });
  stepper.step(stepper.possible()[0]);
  stepper.undo();
  while (stepper.possible().length > 0) stepper.step(stepper.possible().at(-1));
  const states = JSON.parse(stepper.outputs().states);
  assert.equal(drawsOf(states), expected);
  for (const { rolls } of states) assert.ok(new Set(rolls).size > 1);

  for (const workers of [1, 2]) {
    const { outputs } = await simulateActors({ actor: gambler, ...problem, workers });
    assert.equal(JSON.parse(outputs.states), states);
  }
});

test("on threads, a spawned actor's draws do not depend on which others have stopped", async () => {
  const drawsWhen = async (stopping) => {
    const run = await startActors(gambler, { ...problem, effects, workers: 1 });
    const drawn = new Map();
    while (drawn.size < 8) {
      const id = await run.spawn("mayfly");
      drawn.set(id, await run.ask(id));
      if (stopping) await run.stop(id);
    }
    await run.close();
    return [...drawn];
  };
  assert.equal(await drawsWhen(true), await drawsWhen(false));
});

test.run();
