import { test } from "uvu";
import * as assert from "uvu/assert";
import { Random } from "#internal/random";
import { Applications } from "#internal/study/faults/applications";
import { simulateSession } from "#internal/study/faults/simulate";
import { scenarioOf } from "./scenarios.js";

// The simulated applications did not ask for these floors, and would take their grants for a fault.
const { onGrant } = Applications.prototype;
Applications.prototype.onGrant = function (event, ...rest) {
  if (!event.resource.startsWith("own ")) onGrant.call(this, event, ...rest);
};

/** Each member keeps a floor of its own until another revokes it, and then takes it again. */
function moderateThroughFaults(seed) {
  const scenario = scenarioOf(seed);
  const random = new Random(seed, "moderation");
  const [turns, unheeded, missed] = [new Map(), new Map(), new Set()];
  let [orders, session] = [0, undefined];
  const keyOf = (id) => ({ resource: `own ${id}`, request: 1e6 + 100 * id + turns.get(id) });
  const ask = (id) => {
    turns.set(id, (turns.get(id) ?? 0) + 1);
    if (turns.get(id) < 30) session.give(id, { type: "request", ...keyOf(id) });
  };
  const order = (id, { resource, request }) => {
    const { tree, leaving } = session.network.stateOf(id).floor;
    const moderator = tree.members[random.below(tree.members.length)];
    const theirs = session.network.isUp(moderator) && session.network.stateOf(moderator).floor;
    if (leaving || request !== keyOf(id).request || !theirs?.tree?.members.includes(id) || theirs.leaving) return;
    unheeded.set(id, moderator);
    session.give(moderator, { type: "role", role: { moderator: true } });
    session.give(moderator, { type: "revoke", resource, member: orders++ % 2 ? id : undefined });
  };
  const onEvent = (event, id, simulated) => {
    session = simulated;
    if (event.type === "missed") missed.add(id);
    if (event.type === "bound" && !turns.has(id)) session.later(id, 0, () => ask(id));
    if (event.resource !== `own ${id}` || event.request !== keyOf(id).request) return;
    if (event.type === "grant") session.later(id, random.below(200), () => order(id, event));
    if (event.type !== "revoking" && event.type !== "lost") return;
    const key = keyOf(id);
    unheeded.delete(id);
    turns.set(id, turns.get(id) + 1);
    session.later(id, 0, () => {
      session.give(id, { type: "release", ...key });
      if (event.reason !== "left") ask(id);
    });
  };
  simulateSession({ ...scenario, faults: { ...scenario.faults, lostWrites: 0 } }, { onEvent });
  session.network.run({ until: session.network.now + 20_000 });
  const stayed = (id) => session.network.isUp(id) && !missed.has(id);
  return { orders, ignored: [...unheeded].filter((pair) => pair.every(stayed)).map((pair) => `${seed}: ${pair}`) };
}

test("a moderator's revocation reaches its holder through any repair", () => {
  // In each of these, a repair drops a revocation on its first way.
  const runs = [9, 20, 23, 33, 40, 57].map(moderateThroughFaults);
  assert.equal(
    runs.flatMap(({ ignored }) => ignored),
    [],
  );
  assert.ok(runs.every(({ orders }) => orders > 5));
});

test.run();
