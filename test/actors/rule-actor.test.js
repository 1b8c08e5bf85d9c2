import { loadGraph, replay, run } from "coppice";
import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { createMachine, DISABLED } from "#internal/model/machine";
import { ruleActor } from "#internal/model/rule-actor";
import { changingSite } from "#internal/model/rule-sites";
import { createSetup } from "#internal/model/setup";
import { fillStart } from "#internal/model/starts";
import { MachineSystem } from "#internal/model/system";
import { election } from "#internal/protocols/election";
import { matching } from "#internal/protocols/matching";
import { VirtualNetwork } from "#internal/runtime/actors/network";
import { scratch } from "../support/cli.js";
import { fails } from "../support/errors.js";

const faults = { loss: 0.2, duplication: 0.2, reordering: 0.2 };

async function randomStart(protocol, spec, seed) {
  const machine = createMachine(protocol, createSetup(protocol, await loadGraph(spec, { seed }), { seed }));
  fillStart(machine.setup, machine.state, "random");
  return machine;
}

const isLegitimate = (machine) => machine.protocol.legitimate(new MachineSystem(machine));

test("every protocol converges under delay and faults, by moves that a central daemon could have made", async () => {
  const jobs = [
    ["election", "random:25"],
    ["election", "star:9"],
    ["matching", "grid:16"],
    ["shortest-path", "clique:6"],
    ["id-election", "ring:8"],
    ["token-ring", "ring:7"],
  ];
  const delays = fc.constantFrom(0, 1, "uniform:0,5", "uniform:1,2", "exponential:2", "lognormal:1,1");
  const check = async (seed, [protocol, graph], delay, lossy) => {
    const options = { protocol, graph, seed, network: { delay, ...(lossy && faults) } };
    const traced = await run({ ...options, trace: scratch("delayed.jsonl") }).result;
    const audit = await replay(scratch("delayed.jsonl"));
    assert.equal([traced.converged, audit.converged, audit.violation], [true, true, undefined]);
    assert.is(traced.network.resends > 0, lossy && traced.network.lost > 0);
    for (const workers of [1, 3]) {
      const { moves, network, states } = await run({ ...options, workers }).result;
      assert.equal([moves, network, states()], [traced.moves, traced.network, traced.states()]);
    }
  };
  await fc.assert(fc.asyncProperty(fc.nat(), fc.constantFrom(...jobs), delays, fc.boolean(), check), {
    seed: 1,
    numRuns: 80,
  });
});

test("a run over a network uses its workers, or says why not, and a move budget ends it", async () => {
  const options = { protocol: "election", graph: "random:500", seed: 1, network: { delay: "uniform:1,3" }, workers: 2 };
  const shared = await run(options).result;
  assert.equal([shared.workers.map(({ nodes, moves }) => moves > 0 && nodes), shared.serial], [[250, 250], undefined]);
  const { moves, converged, serial } = await run({ ...options, maxMoves: 40 }).result;
  assert.equal(
    { moves, converged, serial },
    { moves: 40, converged: false, serial: "a move limit needs all moves in one order" },
  );
  const trace = scratch("herman.jsonl");
  const herman = await run({ ...options, protocol: "herman", graph: "ring:51", maxMoves: 40, trace }).result;
  assert.equal([herman.moves, (await replay(trace)).violation], [40, undefined]);
});

test("under delay it recovers from every kind of fault, on any number of workers, and the trace replays", async () => {
  const plans = [
    { corruptFraction: 0.3 },
    { faults: ["remove-edge:0,1", "leave:7", "join:7", "add-edge:0,1"] },
    { faults: ["crash:3", { kind: "corrupt", fraction: 0.5 }, "restart:3"] },
    { faults: [{ kind: "corrupt", fraction: 0.2, afterMoves: 9 }, "pause:2@3", "resume:2@8"], timed: true },
    { churn: 4, edgeChurn: 2, downtime: 20, calmAfter: 200, timed: true },
    { byzantine: 1, calmAfter: 300, maxMoves: 2000, timed: true },
  ];
  for (const [seed, { timed, ...plan }] of plans.entries()) {
    const options = {
      protocol: "matching",
      graph: "grid:36",
      seed,
      network: { delay: "uniform:1,3", ...faults },
      ...plan,
    };
    const traced = await run({ ...options, trace: scratch("faulty.jsonl") }).result;
    const audit = await replay(scratch("faulty.jsonl"));
    assert.equal(
      [audit.violation, audit.moves, traced.converged || "byzantine" in plan],
      [undefined, traced.moves, true],
    );
    assert.ok(
      traced.recoveries.some(({ moves, nodesMoved, network }) => moves > 0 && nodesMoved > 0 && network.timeMs > 0),
    );
    assert.ok(traced.network.messages > traced.recoveries.reduce((sum, { network }) => sum + network.messages, 0));
    const { moves, network, states, serial } = await run({ ...options, workers: 3 }).result;
    assert.equal(
      [moves, network, states(), Boolean(serial)],
      [traced.moves, traced.network, traced.states(), Boolean(timed)],
    );
  }
});

test("a fault that is injected under delay stops every worker, and does not wait for convergence", async () => {
  for (const workers of [1, 2]) {
    const running = run({ protocol: "election", graph: "path:1500", seed: 1, network: { delay: 1 }, workers });
    const recovery = await running.inject({ kind: "corrupt", fraction: 0.01 });
    const { converged, moves } = await running.result;
    assert.ok(converged && recovery.converged && recovery.moves > moves / 2);
  }
});

test("restarted nodes get their permits back, and the tree stabilizes again", async () => {
  for (let seed = 0; seed < 60; seed++) {
    const machine = await randomStart(election, "random:8", seed);
    const actor = ruleActor("election", changingSite(election, { C: 8 }));
    const network = new VirtualNetwork(actor, { graph: machine.setup.graph, seed, delay: "uniform:0,4", faults });
    for (let nth = 0; nth < 12; nth++) network.at(nth * (seed % 17), () => network.restart((seed + 3 * nth) % 8));
    assert.is(network.run({ maxEvents: 1e6 }), "idle");
    machine.state.set(Array.from({ length: 8 }, (_, id) => network.stateOf(id).fields[0]));
    assert.ok(isLegitimate(machine));
    assert.ok(network.traffic.linkResets > 0);
  }
});

test("on a tree that changes, with each node told at its own time, one leader emerges", async () => {
  const size = 7;
  const trees = await Promise.all([1, 2, 3, 4].map((seed) => loadGraph(`random:${size}`, { seed })));
  const lags = fc.array(fc.nat(15), { minLength: size, maxLength: size });
  const changes = fc.array(fc.tuple(fc.constantFrom(...trees), lags), { minLength: 1, maxLength: 6 });
  const check = (seed, steps) => {
    const actor = ruleActor("election", changingSite(election, { C: size }));
    const network = new VirtualNetwork(actor, { size, seed, delay: "exponential:2" });
    const told = new Array(size).fill(0);
    for (const [{ offsets, targets }, lag] of steps) {
      for (let id = 0; id < size; id++) {
        told[id] += lag[id];
        network.input(id, { type: "neighbours", ids: [...targets.subarray(offsets[id], offsets[id + 1])] }, told[id]);
      }
    }
    assert.is(network.run({ maxEvents: 1e6 }), "idle");
    const machine = createMachine(election, createSetup(election, steps.at(-1)[0], { seed }));
    machine.state.set(told.map((_, id) => network.stateOf(id).fields[0]));
    assert.ok(isLegitimate(machine) && told.every((_, id) => machine.evaluate(id) === DISABLED));
  };
  fc.assert(fc.property(fc.nat(), changes, check), { seed: 1, numRuns: 500 });
  await fails(() => changingSite(matching, {}), "BAD_DEFINITION", /pointers or constants/);
});

test.run();
