import { readFileSync } from "node:fs";
import { defineProtocol, replay, run, simulate, verify, worst } from "coppice";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { scratch } from "../support/cli.js";
import { fails } from "../support/errors.js";
import { fixture, range, readTrace, startOf } from "./support.js";

const protocol = fixture("lazy-counter.js");
const trace = scratch("choices.ndjson");
const brief = { protocol, params: { relapse: false } };
const full = (nodes) => Object.fromEntries(range(nodes).map((node) => [node, { left: 3 }]));

test("a check and a search find the livelock that only a choice allows, and its trace replays", async () => {
  for (const tool of [verify, (job) => worst({ ...job, runs: 200, seed: 1, workers: 1 })]) {
    for (const policy of ["central", "independent"]) {
      const { failure, witness } = await tool({ protocol, graph: "path:2", policy, trace });
      assert.is(failure, "livelock");
      assert.ok(witness.steps.flat().some(({ rule, choices }) => rule === "other" && choices[0] === 1));
      assert.ok((await replay(trace, { protocol })).valid);
    }
  }
  const { holds, worstSteps } = await verify({ ...brief, graph: "path:3" });
  assert.equal([holds, worstSteps], [true, 9]);
});

test("without a hook the seed chooses, in every engine, and a trace records it", async () => {
  for (const engine of [{}, { workers: 2 }, { policy: "maximal", workers: 2 }, { network: {} }]) {
    const result = await run({ protocol, graph: "ring:30", seed: 1, init: full(30), trace, ...engine });
    assert.ok(result.converged && result.rules.other > 5);
    assert.ok(readTrace(trace).moves.every(({ rule, choices }) => choices[0] === (rule === "other" ? 1 : 0)));
    assert.ok((await replay(trace, { protocol })).valid);
  }
  for (const [forged, message] of [
    [1, /its rule gives|no move with the choices/],
    [2, /no move with the choices \[2\]/],
  ]) {
    const text = readFileSync(trace, "utf8").replace('"choices":[0]', `"choices":[${forged}]`);
    assert.match((await replay(scratch("forged.ndjson", text), { protocol })).violation.message, message);
  }
});

const policyFile = (name, definition) =>
  scratch(name, `import { definePolicy } from "coppice"; export default definePolicy({ name: "p", ${definition} });`);

test("a policy of any scope makes the choice", async () => {
  const exact = (scope, choose) =>
    `scope: "${scope}", create: (system) => ({ pick: () => system.candidates.oldest, choose: ${choose} })`;
  const other = `(node, options) => [...Array(options).keys()].find((option) => system.rule(node, option) === "other")`;
  const lazy = `scope: "shard", lazy: true, create(system) {
    const woken = [];
    return { woke: (node) => woken.push(node), pick: () => woken.pop() ?? -1, choose: ${other} };
  }`;
  for (const [at, definition] of [exact("shard", other), exact("graph", other), lazy].entries()) {
    const policy = policyFile(`other${at}.js`, definition);
    const { rules } = await run({ ...brief, graph: "ring:20", init: full(20), policy, workers: 2, trace });
    assert.equal(rules, { tick: 0, other: 20 });
    assert.ok((await replay(trace, { protocol })).valid);
  }
  const greedy = await simulate({ ...brief, graph: "ring:20", init: full(20), policy: "greedy" });
  assert.equal(greedy.rules, { tick: 60, other: 0 });
  const policy = policyFile("wild.js", exact("shard", "() => 2"));
  await fails(
    () => simulate({ ...brief, graph: "path:2", init: full(2), policy }),
    "POLICY_FAULT",
    /options are 0 to 1/,
  );
});

const gamble = (move, more) =>
  defineProtocol({
    name: "gamble",
    randomized: true,
    fields: { level: { max: 2 } },
    rules: ["go"],
    move,
    legitimate: (system) => system.node(0).level === 0,
    ...more,
  });

test("the daemon picks the option and luck the outcome", async () => {
  const among = (options) =>
    gamble((node, next) => {
      if (node.level === 0) return;
      next.level = options[node.choose(2)][node.random(2)];
      return "go";
    });
  const job = { graph: "path:1", trace };
  const lucky = await verify({
    ...job,
    protocol: among([
      [0, 1],
      [0, 2],
    ]),
  });
  assert.equal([lucky.holds, lucky.worstSteps], [true, null]);
  const trapped = among([
    [0, 1],
    [1, 2],
  ]);
  const { failure, witness } = await verify({ ...job, protocol: trapped });
  assert.equal([failure, witness.steps[0][0].choices], ["livelock", [1]]);
  assert.ok((await replay(trace, { protocol: trapped })).valid);
});

test("a choice after a draw, or one that the text hides, is refused", async () => {
  const job = { graph: "path:1", init: startOf([1]) };
  const late = gamble((node) => (node.random(2) + node.choose(2) >= 0 ? "go" : undefined));
  await fails(() => simulate({ ...job, protocol: late }), "PROTOCOL_FAULT", /after a draw/);
  const hidden = (node) => node.choose(1);
  const move = (node, next) => {
    if (node.level === 0) return;
    next.level = hidden(node);
    return "go";
  };
  await fails(() => simulate({ ...job, protocol: gamble(move) }), "PROTOCOL_FAULT", /declare chooses: true/);
  assert.ok((await simulate({ ...job, protocol: gamble(move, { chooses: true }) })).converged);
  const binomial = { choose: () => 0 };
  assert.not.ok(gamble((self) => binomial.choose(self.degree, 2)).chooses);
  assert.ok(gamble((self) => self.choose(2)).chooses);
});

test.run();
