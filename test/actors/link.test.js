import { defineActor, loadGraph } from "coppice";
import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { LinkLayer } from "#internal/model/link";
import { VirtualNetwork } from "#internal/runtime/actors/network";

/** Numbers its messages afresh after each reset, so a receiver can tell any gap, repeat or stale message. */
const counter = defineActor({
  name: "counter",
  init: () => ({ sent: 0, received: 0, total: 0, resets: 0 }),
  onInput(state, count, self) {
    for (let sent = 0; sent < count; sent++) self.send(1 - self.id, ++state.sent);
  },
  onMessage(state, number) {
    assert.is(number, ++state.received);
    state.total++;
  },
  onLinkReset(state) {
    Object.assign(state, { sent: 0, received: 0, resets: state.resets + 1 });
  },
});

const graph = await loadGraph("path:2");
const harsh = { loss: 0.3, duplication: 0.3, reordering: 0.3, drift: 0.05 };

test("messages arrive once each and in order, whatever happens to frames", () => {
  const network = new VirtualNetwork(counter, { graph, seed: 1, delay: "exponential:2", faults: harsh });
  network.input(0, 3000);
  for (let time = 0; time < 200; time++) network.input(1, 1, time);
  assert.is(network.run(), "idle");
  assert.equal([network.stateOf(1).total, network.stateOf(0).total], [3000, 200]);
  const { messages, lost, duplicated, reordered, resends, control, linkResets } = network.traffic;
  assert.is(messages, 3200);
  assert.is(linkResets, 0);
  assert.ok(Math.min(lost, duplicated, reordered, resends, control) > 0);
});

test("across restarts, resets, pauses and partitions, each stream is a prefix of what was sent, and the last is whole", () => {
  const moves = ["send", "send", "send", "restart", "pause", "resume", "partition", "heal", "resetLink"];
  const step = fc.tuple(fc.constantFrom(...moves), fc.nat(1), fc.nat(12));
  let resets = 0;
  const property = fc.property(fc.nat(), fc.array(step, { maxLength: 40, size: "max" }), (seed, steps) => {
    const network = new VirtualNetwork(counter, { graph, seed, delay: "uniform:0,3", faults: harsh });
    for (const [move, id, wait] of steps) {
      if (move === "send") network.input(id, 3);
      else network[move](move === "partition" ? [id] : id, 1 - id);
      network.run({ until: network.now + wait });
    }
    network.heal();
    for (const id of [0, 1]) network.resume(id);
    assert.is(network.run(), "idle");
    for (const id of [0, 1]) assert.is(network.stateOf(id).received, network.stateOf(1 - id).sent);
    resets += network.traffic.linkResets;
  });
  fc.assert(property, { seed: 7, numRuns: 500 });
  assert.ok(resets > 200);
});

test("a run ends while a peer is out of reach, and resending takes up again once it is back", () => {
  const network = new VirtualNetwork(counter, { graph, seed: 1, faults: {} });
  network.partition([1]);
  network.input(0, 5);
  assert.is(network.run(), "idle");
  assert.is(network.stateOf(1).total, 0);
  network.heal();
  network.run();
  assert.is(network.stateOf(1).total, 5);
});

test("resending to a peer that stays silent backs off, and ends its wait once the peer is heard", () => {
  for (const greeted of [false, true]) {
    const network = new VirtualNetwork(counter, { graph, seed: 1, faults: {} });
    if (greeted) network.input(0, 1);
    network.at(50, () => network.partition([1]));
    network.input(0, 1, 60);
    network.run({ until: 3_600_000 });
    assert.ok(network.traffic.resends < 400, `${network.traffic.resends} resends`);
    network.heal();
    network.input(1, 1);
    network.run({ until: network.now + 50 });
    assert.is(network.stateOf(1).total, greeted ? 2 : 1);
  }
});

test("mail sent before a restart never reaches the next incarnation, and its sender is told", () => {
  const fresh = { sent: 0, received: 0, total: 0, resets: 0 };
  for (const place of [{ graph }, { size: 2 }]) {
    for (const crashAt of [0, 0.5, 1.5, 2.5]) {
      const network = new VirtualNetwork(counter, { ...place, seed: 1, faults: {} });
      network.at(crashAt, () => network.crash(1));
      network.input(0, 3);
      network.at(100, () => network.restart(1));
      network.run();
      assert.equal([network.stateOf(1), network.stateOf(0).resets], [fresh, 1]);
    }
  }
});

test("a backlog past its bound resets the link at both ends, as does forgetting a peer", () => {
  const log = [];
  const pending = [];
  const options = { incarnation: 0, resendMs: 10, maxResendMs: 10, ackDelayMs: 1, maxBacklog: 2 };
  const layers = [0, 1].map(
    (id) =>
      new LinkLayer(
        {
          transmit: (peer, frame) => pending.push(() => layers[peer].receive(id, frame, 0)),
          deliver: (_, message) => log.push(message),
          reset: () => log.push(`reset at ${id}`),
          wakeAt: (peer, at) => pending.push(() => layers[id].wake(peer, at, at)),
        },
        options,
      ),
  );
  const exchange = (...messages) => {
    for (const message of messages) layers[0].send(1, message, 0);
    while (pending.length > 0) pending.shift()();
    return log.splice(0);
  };
  assert.equal(exchange("a"), ["a"]);
  assert.equal(exchange("b", "c", "d").sort(), ["b", "c", "reset at 0", "reset at 1"]);
  assert.equal(exchange("e"), ["e"]);
  layers[0].forget(1);
  assert.equal(exchange("f"), ["reset at 1", "f"]);
  assert.is(layers[0].backlog(1), 0);
});

test.run();
