import { inspect } from "node:util";
import { defineProtocol, loadGraph } from "coppice";
import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { copiesViews } from "#internal/model/copies";
import { IllegalStep } from "#internal/model/execution";
import { createMachine, DISABLED } from "#internal/model/machine";
import { ReferenceMachine } from "#internal/model/reference";
import { RuleExecution } from "#internal/model/rule-execution";
import { createSetup } from "#internal/model/setup";
import { fillStart } from "#internal/model/starts";
import { loadProtocol } from "#internal/runtime/definitions";

const GRAPHS = {
  election: "random:9",
  "token-ring": "ring:6",
  herman: "ring:7",
  "shortest-path": "grid:9",
  matching: "clique:5",
  "id-election": "grid:9",
};

function started(protocol, graph, seed) {
  const machine = new ReferenceMachine(protocol, createSetup(protocol, graph, { seed }));
  fillStart(machine.setup, machine.state, "random");
  return machine;
}

test("the compiled machine makes the reference machine's moves, and undo retraces them", async () => {
  for (const [name, spec] of Object.entries(GRAPHS)) {
    const [protocol, graph] = [await loadProtocol(name), await loadGraph(spec, { seed: 1 })];
    assert.not.ok(copiesViews(protocol));
    const agree = (seed, picks) => {
      const execution = new RuleExecution(started(protocol, graph, seed));
      const { setup, state, moveCounts } = execution.machine;
      const compiled = createMachine(protocol, setup, state.slice(), moveCounts.slice());
      const before = [];
      for (const pick of picks) {
        const steps = execution.possible();
        const enabled = [...setup.layout.slots].filter((slot) => compiled.evaluate(slot) !== DISABLED);
        assert.equal(
          steps.map(({ node }) => node),
          enabled,
        );
        if (steps.length === 0) break;
        const step = steps[pick % steps.length];
        before.push(steps);
        execution.apply(step);
        assert.is(protocol.rules[compiled.evaluate(step.node)], step.rule);
        compiled.commit(step.node);
        assert.equal([state, execution.state(step.node)], [compiled.state, step.state]);
      }
      while (execution.undo()) assert.equal(execution.possible(), before.pop());
      assert.equal(before, []);
    };
    fc.assert(fc.property(fc.nat(), fc.array(fc.nat(), { maxLength: 25, size: "max" }), agree), {
      seed: 1,
      numRuns: 25,
    });
  }
});

test("a step that cannot be taken changes nothing", async () => {
  const execution = new RuleExecution(started(await loadProtocol("election"), await loadGraph("path:4"), 1));
  execution.machine.state.fill(0);
  const moves = execution.possible();
  assert.is(execution.describe(moves[0]), 'node "1" moves by raise to {"level":1}');
  const wrong = [
    [{ kind: "move", node: 0 }, /disabled/],
    [{ kind: "move", node: 9 }, /no node number 9/],
    [{ ...moves[0], rule: "lower" }, /its rule gives raise/],
    [{ kind: "together", moves }, /adjacent nodes/],
    [{ kind: "together", moves: [moves[0], moves[0]] }, /two moves at once/],
  ];
  for (const [step, pattern] of wrong)
    assert.throws(
      () => execution.apply(step),
      (error) => error instanceof IllegalStep && pattern.test(error.message),
    );
  assert.equal([execution.possible(), execution.undo(), execution.broken()], [moves, false, undefined]);
});

test("the reference machine refuses a slip in the one state that it is shown", async () => {
  const graph = await loadGraph("path:2");
  let calls = 0;
  const slips = [
    [(_, next) => void Object.assign(next, { x: 7 }), /returned no rule/],
    [(_, next) => void Object.assign(next, { y: 1 }), /next has no field y/],
    [(node) => Object.assign(node, { x: 1 }), /assigned to node/],
    [(node) => Object.assign(node.neighbor(0), { x: 1 }), /assigned to a neighbour/],
    [(node) => Object.assign(node.params, { k: 1 }), /extensible/],
    [(node) => node.neighbor(0).y, /a neighbour has no y/],
    [() => (calls++ % 2 ? "r" : undefined), /two answers/],
    [(node) => (node.random(1000) === 999 ? "r" : undefined), /a draw decided/],
    [() => false, /must return undefined or one of r, not false/],
  ];
  const base = { name: "p", randomized: true, fields: { x: { max: 1 } }, rules: ["r"], legitimate: () => true };
  for (const [move, pattern] of slips)
    assert.throws(() => started(defineProtocol({ ...base, move }), graph, 1).moveOf(0), pattern);
  const machine = started(defineProtocol({ ...base, move() {} }), graph, 1);
  machine.state.fill(1);
  assert.equal(
    [machine.view(0), machine.view(0).neighbor(0)].map((view) => inspect(view)),
    ["{ degree: 1, x: 1 }", "{ x: 1, back: 0 }"],
  );
});

test.run();
