import { acpOnTree, createNetwork, loadGraph } from "coppice";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { Random } from "#internal/random";
import { FloorChecker } from "#internal/study/floor/checker";

const NODES = 6;
const STORM_MS = 3000;

/** Returns how many grants and losses there were. The checker throws if anything is wrong. */
async function restartAtRandom(seed) {
  const random = new Random(seed, "test");
  const graph = await loadGraph(`random:${NODES}`, { seed });
  const { actor, config } = await acpOnTree(graph, {
    leaseMs: 400,
    drift: 0.05,
    controllers: { b: 1 },
    parkMs: seed % 2 ? 50 : undefined,
  });
  const checker = new FloorChecker();
  const counts = { grant: 0, lost: 0 };
  let requests = 0;
  const ask = (node, resource) => {
    checker.request(node, resource, ++requests, network.now);
    network.input(node, {
      type: "request",
      resource,
      request: requests,
      mode: random.below(3) ? "exclusive" : "shared",
    });
  };
  const network = await createNetwork(actor, {
    graph,
    config,
    seed,
    delay: "uniform:1,5",
    faults: { loss: 0.1, duplication: 0.1, reordering: 0.1, drift: 0.05 },
    onEvent({ type, resource, request, fence, mode, deadline }, node, time) {
      if (type in counts) counts[type]++;
      if (type === "lost") checker.end(node, resource, request);
      if (type !== "grant" && type !== "extended") return;
      const until = network.timeAt(node, deadline);
      if (type === "extended") return checker.extend(node, resource, request, until);
      checker.grant(node, resource, request, time, { fence, mode, until });
      network.at(time + 300 * random.unit() ** 3, () => {
        checker.end(node, resource, request);
        network.input(node, { type: "release", resource, request });
      });
    },
  });
  const sometime = (action) => network.at(STORM_MS * random.unit(), () => action(random.below(NODES)));
  for (let turn = 0; turn < 40; turn++) sometime((node) => ask(node, random.below(2) ? "a" : "b"));
  for (let turn = 0; turn < 5; turn++) {
    sometime((node) => {
      checker.crash(node);
      network.restart(node);
    });
  }
  network.at(STORM_MS, () => network.calm());
  assert.is(network.run({ maxEvents: 1e6 }), "idle");
  assert.is(checker.waiting, 0, `seed ${seed}`);
  return counts;
}

test("a fixed tree with leases stays safe and live while any of its nodes restart", async () => {
  let lost = 0;
  for (let seed = 0; seed < 200; seed++) lost += (await restartAtRandom(seed)).lost;
  assert.ok(lost > 10);
});

test.run();
