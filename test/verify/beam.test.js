import { verify } from "coppice";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { createSetup } from "#internal/model/setup";
import { Random } from "#internal/random";
import { loadGraphFor } from "#internal/runtime/problem";
import { describe } from "#internal/study/verify/execution";
import { Beam } from "#internal/study/verify/search/beam";
import { tourOf } from "#internal/study/verify/search/tour";
import { madeUp } from "../fixtures/verify/naive-measures.js";

test("alone, the backward search finds the worst case of made-up protocols, or a real cycle", async () => {
  const outcomes = new Set();
  for (let seed = 0; seed < 40; seed++) {
    const model = madeUp(seed, { nodes: 4, values: 3, randomized: false, chooses: seed % 2 === 0, noise: 0.05 });
    const { protocol, optionsOf } = model;
    const setup = createSetup(protocol, await loadGraphFor(protocol, { graph: "path:4" }, seed), { seed });
    const beam = new Beam(protocol, setup, tourOf(setup.layout), new Random(seed, "test"));
    beam.addEnd({ start: new Int32Array(4), slots: [] });
    beam.advance(200_000, 50);
    const { worstSteps, convergence } = await verify({ protocol, graph: "path:4" });
    if (convergence) assert.is(beam.best.length, worstSteps, `seed ${seed}`);

    const { start, steps } = describe(protocol, setup, beam.best.execution);
    const first = start.map(({ state }) => state.value);
    const values = [...first];
    for (const [{ node, state }] of steps) {
      assert.ok(values.some(Boolean) && optionsOf(values, Number(node)).some(([[value]]) => value === state.value));
      values[node] = state.value;
    }
    assert.equal(values, beam.best.failure ? first : [0, 0, 0, 0], `seed ${seed}`);
    outcomes.add(beam.best.failure);
  }
  assert.equal(outcomes, new Set([undefined, "livelock"]));
});

test.run();
