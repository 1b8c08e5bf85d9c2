// ACP with a lease on each loan, on a fixed tree whose nodes restart, pause and are cut off.
import { generateGraph } from "#internal/graph/generators";
import { acp } from "#internal/protocols/acp/actor";
import { fixedTreeConfig } from "#internal/protocols/acp/config";
import { Random } from "#internal/random";
import { VirtualNetwork } from "#internal/runtime/actors/network";
import { FloorChecker } from "#internal/study/floor/checker";

const NODES = 6;
const STORM_MS = 3000;
const LEASE_MS = 400;
const DRIFT = 0.1;

/** Returns how many grants and losses there were, and throws if anything is wrong. */
export function stormFixedTree(seed) {
  const random = new Random(seed, "test");
  const graph = generateGraph(`random:${NODES}`, seed);
  const options = { leaseMs: LEASE_MS, drift: DRIFT, controllers: { b: 1 }, parkMs: seed % 2 ? 50 : undefined };
  const checker = new FloorChecker();
  const counts = { grant: 0, lost: 0 };
  const released = new Set();
  let requests = 0;
  const ask = (node, resource) => {
    checker.request(node, resource, ++requests, network.now);
    const mode = random.below(3) ? "exclusive" : "shared";
    network.input(node, { type: "request", resource, request: requests, mode });
  };
  const within = (inner, outer, problem) => {
    if (inner > Math.max(outer, network.now) + 1e-6) throw new Error(problem);
  };
  const network = new VirtualNetwork(acp, {
    graph,
    config: fixedTreeConfig(graph, options),
    seed,
    delay: "uniform:1,5",
    faults: { loss: 0.1, duplication: 0.1, reordering: 0.1, drift: DRIFT },
    onSend(from, to, { type, resource, deadline }) {
      if (type !== "grant" && type !== "extend") return;
      const { loan, branches } = network.stateOf(from).entries.get(resource);
      const recorded = branches.get(to).deadline;
      within(recorded, loan.deadline, "a lease outlasts the one that it is made from");
      // A borrower that has restarted has another clock, and its link drops the message.
      if (restarted.has(to)) return;
      within(network.timeAt(to, deadline), network.timeAt(from, recorded), "a lease outlasts its lender's record");
    },
    onEvent({ type, resource, request, fence, mode, deadline }, node, time) {
      if (type in counts) counts[type]++;
      if (type === "lost" || type === "denied") checker.end(node, resource, request);
      if (type !== "grant" && type !== "extended") return;
      const until = network.timeAt(node, deadline);
      if (type === "extended") return released.has(request) || checker.extend(node, resource, request, until);
      checker.grant(node, resource, request, time, { fence, mode, until });
      network.at(time + 900 * random.unit() ** 3, () => {
        network.input(node, { type: "release", resource, request });
        released.add(request);
        checker.end(node, resource, request);
      });
    },
  });
  const restarted = new Set();
  const sometime = (action) => network.at(STORM_MS * random.unit(), () => action(random.below(NODES)));
  const soon = (action) => network.at(network.now + 2 * LEASE_MS * random.unit(), action);
  for (let turn = 0; turn < 40; turn++) sometime((node) => ask(node, random.below(2) ? "a" : "b"));
  for (let turn = 0; turn < 3; turn++) {
    sometime((node) => {
      checker.crash(node);
      network.restart(node);
      restarted.add(node);
    });
    sometime((node) => {
      network.pause(node);
      soon(() => network.resume(node));
    });
    sometime((node) => {
      network.cut(node, random.below(NODES));
      soon(() => network.heal());
    });
  }
  network.at(STORM_MS, () => network.calm());
  const end = network.run({ maxEvents: 1e5 });
  if (end !== "idle" || checker.waiting > 0) throw new Error(`seed ${seed}: requests are still waiting`);
  return counts;
}
