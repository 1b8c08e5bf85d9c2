import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { generateGraph } from "#internal/graph/generators";
import { acp } from "#internal/protocols/acp/actor";
import { fixedTreeConfig } from "#internal/protocols/acp/config";
import { labelMembers, labelOf, nextHop } from "#internal/protocols/acp/labels";
import { VirtualNetwork } from "#internal/runtime/actors/network";

test("routing follows the prefixes of labels, compared by component", () => {
  const trees = fc.array(fc.oneof(fc.constant(0), fc.nat()), { minLength: 1, size: "medium" });
  fc.assert(
    fc.property(trees, (draws) => {
      const idOf = (at) => 2 ** 40 + 7 * at;
      const parents = [[idOf(0), -1], ...draws.map((draw, at) => [idOf(at + 1), idOf(draw % (at + 1))])];
      const labels = labelMembers(parents);
      const written = new Map(parents.map(([member]) => [member, labelOf(labels, member)]));
      assert.is(new Set([...written.values()].map(String)).size, parents.length);
      for (const [from, own] of written) {
        for (const [target, goal] of written) {
          if (from === target) continue;
          const isPrefix = own.every((index, depth) => index === goal[depth]);
          const next = isPrefix ? goal.slice(0, own.length + 1) : own.slice(0, -1);
          assert.is(String(written.get(nextHop(labels, from, target))), String(next));
        }
      }
    }),
    { seed: 1, numRuns: 30 },
  );
});

/** Every grant is released at once, and asked for again while `again` says so. */
function busyNetwork(spec, options, again = () => false) {
  const graph = generateGraph(spec, 1);
  const counts = { grants: new Uint32Array(graph.nodes), total: 0, atController: 0 };
  const network = new VirtualNetwork(acp, {
    graph,
    config: fixedTreeConfig(graph, options),
    seed: 1,
    onSend: (from, to) => {
      if (from === 0 || to === 0) counts.atController++;
    },
    onEvent: ({ resource, request }, id) => {
      counts.grants[id]++;
      counts.total++;
      network.input(id, { type: "release", resource, request, next: again(counts) ? request + 1 : undefined }, 1);
    },
  });
  return [network, counts];
}

test("a saturated ternary tree costs two messages a grant, and almost none at the controller", () => {
  const [network, counts] = busyNetwork("kary:1000,3", {}, ({ total }) => total < 50_000);
  for (let id = 0; id < 1000; id++) network.input(id, { type: "request", resource: "r", request: 1 });
  network.run();
  assert.ok(network.traffic.messages / counts.total <= 2.05);
  assert.ok(counts.atController / counts.total <= 0.05);
  assert.ok(Math.max(...counts.grants) - Math.min(...counts.grants) <= 2);
});

test("the far end of a 100,000-node path is served", () => {
  const [network, counts] = busyNetwork("path:100000");
  network.input(99_999, { type: "request", resource: "r", request: 1 });
  network.run();
  assert.equal([counts.total, network.traffic.messages], [1, 3 * 99_999]);
});

test("100,000 released names leave nothing behind", () => {
  const [network, counts] = busyNetwork("path:3", { leaseMs: 1000, parkMs: 10 });
  for (let name = 0; name < 100_000; name++) network.input(2, { type: "request", resource: `n${name}`, request: 1 });
  assert.is(network.run(), "idle");
  assert.is(counts.total, 100_000);
  for (let id = 0; id < 3; id++) assert.is(network.stateOf(id).entries.size, 0);
});

test("a million idle actors fit in 1 GB", () => {
  const program = `
    import { generateGraph } from "#internal/graph/generators";
    import { acp } from "#internal/protocols/acp/actor";
    import { fixedTreeConfig } from "#internal/protocols/acp/config";
    import { VirtualNetwork } from "#internal/runtime/actors/network";
    const graph = generateGraph("path:1000000", 1);
    new VirtualNetwork(acp, { graph, config: fixedTreeConfig(graph), seed: 1 }).run();
    console.log(process.resourceUsage().maxRSS * 1024);`;
  const options = { cwd: import.meta.dirname, encoding: "utf8" };
  assert.ok(Number(execFileSync(process.execPath, ["--input-type=module", "-e", program], options)) < 1e9);
});

test.run();
