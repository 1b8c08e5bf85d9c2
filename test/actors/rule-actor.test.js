import { loadGraph } from "coppice";
import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { createMachine, DISABLED } from "#internal/model/machine";
import { ruleActor } from "#internal/model/rule-actor";
import { changingSite, graphSite } from "#internal/model/rule-sites";
import { createSetup } from "#internal/model/setup";
import { fillStart } from "#internal/model/starts";
import { MachineSystem } from "#internal/model/system";
import { election } from "#internal/protocols/election";
import { matching } from "#internal/protocols/matching";
import { runDelayed } from "#internal/runtime/actors/delayed-run";
import { VirtualNetwork } from "#internal/runtime/actors/network";
import { loadProtocol } from "#internal/runtime/rules/definitions";
import { fails } from "../support/errors.js";

const faults = { loss: 0.2, duplication: 0.2, reordering: 0.2 };

async function randomStart(protocol, spec, seed) {
  const machine = createMachine(protocol, createSetup(protocol, await loadGraph(spec, { seed }), { seed }));
  fillStart(machine.setup, machine.state, "random");
  return machine;
}

/** Fails unless each move is the one that the rule gives on the true global state. */
function auditor({ protocol, setup, state }) {
  const truth = createMachine(protocol, setup, state.slice());
  return ({ slot, rule, values }) => {
    assert.is(truth.evaluate(slot), rule, "a move was made on a stale view");
    assert.equal([...truth.pending], [...values], "a move was made on a stale view");
    truth.commit(slot);
  };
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
  const delays = fc.constantFrom(0, 1, "uniform:0,5", "exponential:2", "lognormal:1,1");
  const check = async (seed, [name, spec], delay, lossy) => {
    const machine = await randomStart(await loadProtocol(name), spec, seed);
    const result = await runDelayed(machine, { delay, faults: lossy ? faults : undefined, onMove: auditor(machine) });
    assert.ok(result.converged && isLegitimate(machine));
    if (!lossy) assert.is(result.traffic.control + result.traffic.resends, 0);
  };
  await fc.assert(fc.asyncProperty(fc.nat(), fc.constantFrom(...jobs), delays, fc.boolean(), check), {
    seed: 1,
    numRuns: 300,
  });
});

test("a randomized protocol draws as it does in any other host, and a move budget ends the run", async () => {
  const machine = await randomStart(await loadProtocol("herman"), "ring:51", 3);
  const { moves, converged } = await runDelayed(machine, { delay: 1, maxMoves: 40, onMove: auditor(machine) });
  assert.equal({ moves, converged }, { moves: 40, converged: false });
});

test("the audit catches an adaptor whose permits carry no state", async () => {
  const machine = await randomStart(election, "random:60", 1);
  const actor = ruleActor("election", graphSite(election, machine.setup, machine.state));
  const stale = {
    ...actor,
    onMessage(state, message, from, self) {
      const { fields } = state.edges[self.portOf(from)];
      actor.onMessage(state, message.type === "permit" ? { ...message, fields } : message, from, self);
    },
  };
  const audit = auditor(machine);
  const onEvent = ({ rule, fields }, slot) => audit({ slot, rule, values: fields });
  const network = new VirtualNetwork(stale, { graph: machine.setup.graph, seed: 1, onEvent });
  await fails(() => network.run(), "ERR_ASSERTION", /stale view/);
});

test("restarted nodes get their permits back, and the tree stabilizes again", async () => {
  for (let seed = 0; seed < 60; seed++) {
    const machine = await randomStart(election, "random:8", seed);
    const actor = ruleActor("election", graphSite(election, machine.setup, machine.state));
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
