import { test } from "uvu";
import * as assert from "uvu/assert";
import { acp } from "#internal/protocols/acp/actor";
import { central } from "#internal/protocols/floor/central";
import { VirtualNetwork } from "#internal/runtime/actors/network";
import { FloorChecker } from "#internal/study/floor/checker";
import { measureFloor } from "#internal/study/floor/measure";
import { prepareTrial } from "#internal/study/floor/trial";
import { fails } from "../support/errors.js";

/** The algorithm, with `tamper` between it and its context. */
function tampered(actor, tamper) {
  const wrap = (self) =>
    new Proxy(self, {
      get: (_, key) => tamper(self)[key] ?? (typeof self[key] === "function" ? self[key].bind(self) : self[key]),
    });
  return {
    ...actor,
    onMessage: (state, message, from, self) => actor.onMessage(state, message, from, wrap(self)),
    onInput: (state, input, self) => actor.onInput(state, input, wrap(self)),
  };
}

async function violationOf(algorithm, options) {
  return (await measureFloor({ graph: "kary:13,3", grants: 200, seed: 1, algorithm, ...options })).violation;
}

test("an algorithm that is left alone passes", async () => {
  assert.is(await violationOf(tampered(acp, () => ({}))), null);
});

test("a controller that does not wait for the release is caught", async () => {
  const hasty = {
    ...central,
    onMessage(state, message, from, self) {
      for (const desk of state.desks?.values() ?? []) desk.held = false;
      central.onMessage(state, message, from, self);
    },
  };
  assert.match(await violationOf(hasty), /granted "r" while node "\d+" held it/);

  // With no checker to end the run, the holders' shared counter shows it too.
  const { graph, actor, params, config } = await prepareTrial({ graph: "star:9", grants: 200, algorithm: hasty });
  new VirtualNetwork({ ...actor, always: {}, atEnd: {} }, { graph, params, config }).run();
  assert.ok(config.meter.counters[0] > 0 && config.meter.counters[0] < 200);
});

test("a second grant for one request is caught", async () => {
  const twice = tampered(acp, (self) => ({ emit: (grant) => [grant, grant].map((each) => self.emit(each)) }));
  assert.match(await violationOf(twice), /request 1 was not waiting/);
});

test("a fence that does not rise is caught", async () => {
  const flat = tampered(acp, (self) => ({ emit: (grant) => self.emit({ ...grant, fence: Math.min(grant.fence, 9) }) }));
  assert.match(await violationOf(flat), /with the fence 9, after 9/);
});

test("a sweep that lingers past its entries is caught", async () => {
  const greedy = tampered(acp, (self) => ({ config: { ...self.config, entriesPerVisit: 2 } }));
  assert.match(await violationOf(greedy), /2 times while node "\d+" waited, and the bound is 1/);
});

test("a request that is never served is caught, whether or not the others go on", async () => {
  const deaf = tampered(central, (self) => ({ send: (to, message) => self.id !== 7 && self.send(to, message) }));
  assert.match(await violationOf(deaf), /while node "7" waited/);
  assert.match(await violationOf(deaf, { load: "light" }), /stalled/);
});

test("readers share, a lapsed or crashed hold frees the floor, and a lapsed hold cannot be extended", async () => {
  const checker = new FloorChecker();
  for (let node = 0; node < 5; node++) checker.request(node, "r", 1, 0);
  checker.grant(0, "r", 1, 1, { fence: 1, mode: "shared", until: 5 });
  checker.grant(1, "r", 1, 1, { fence: 1, mode: "shared", until: 5 });
  checker.extend(1, "r", 1, 8);
  await fails(() => checker.grant(2, "r", 1, 6, { fence: 2 }), "VIOLATION", /while node 1 held it/);
  assert.is(checker.grant(2, "r", 1, 8, { fence: 2 }), 8);
  await fails(() => checker.extend(0, "r", 1, 20), "VIOLATION", /after it had ended/);
  await fails(() => checker.grant(3, "r", 1, 9, { fence: 3, mode: "shared" }), "VIOLATION", /while node 2 held it/);
  checker.crash(2);
  await fails(() => checker.grant(3, "r", 1, 9, { fence: 2, mode: "shared" }), "VIOLATION", /fence 2/);
  checker.end(4, "r", 1);
  await fails(() => checker.grant(4, "r", 1, 9, { fence: 3 }), "VIOLATION", /not waiting/);
  assert.is(checker.waiting, 1);
});

test.run();
