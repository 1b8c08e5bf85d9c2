// Scripted sessions in virtual time. The fault simulation covers the unscripted ones.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { directory } from "#internal/protocols/membership/directory";
import { member, memberConfig } from "#internal/protocols/membership/member";
import { VirtualNetwork } from "#internal/runtime/actors/network";

const LEASE_MS = 600;

function session(size, limits = { degree: 2 }, settings = {}) {
  const events = [];
  const onEvent = (event, id, time) => events.push({ ...event, id, time });
  const network = new VirtualNetwork(directory, { size: 1, seed: 1, faults: { drift: 0.01 }, onEvent });
  const config = memberConfig(0, { leaseMs: LEASE_MS, parkMs: 0, ...settings }, limits);
  let requests = 0;
  const scene = {
    network,
    wait: (leases) => network.run({ until: network.now + leases * LEASE_MS }),
    seen: (type, id) => events.filter((event) => event.type === type && (id === undefined || event.id === id)),
    stored: (key) => network.stateOf(0).history[key][0].record,
    members: () => scene.stored("tree").seats.map(({ id }) => id),
    request: (id, resource) => network.input(id, { type: "request", resource, request: ++requests }),
    join(options) {
      const id = network.spawn(member, config);
      network.input(id, { type: "bind", ...options });
      scene.wait(0.1);
      return id;
    },
  };
  while (size-- > 0) scene.join();
  scene.wait(1);
  return scene;
}

test("the first to come controls the session, and joins do not unseat it", () => {
  const { stored, members, seen } = session(9);
  assert.equal(members(), [1, 2, 3, 4, 5, 6, 7, 8, 9]);
  assert.equal([stored("authority").controller, stored("authority").epoch], [1, 1]);
  assert.is(seen("bound").length, 9);
});

test("members that bind all at once all get seats", () => {
  const { network, members, wait, stored } = session(0);
  for (let count = 0; count < 40; count++) {
    network.input(network.spawn(member, memberConfig(0, { leaseMs: LEASE_MS })), { type: "bind" });
  }
  wait(3);
  assert.is(members().length, 40);
  assert.is(stored("authority").epoch, 1);
});

test("a healthy session uses the directory for the controller's renewals alone", () => {
  const { network, wait } = session(7);
  const tickets = () => [2, 3, 4, 5, 6, 7].map((id) => network.stateOf(id).membership.authority.replica.tickets);
  const before = tickets();
  wait(10);
  assert.equal(tickets(), before);
});

test("a member whose request was lost in an outage asks again, and so learns that the directory is back", () => {
  const { network, wait } = session(3);
  const isCutOff = () => network.stateOf(2).membership.cutOff;
  network.partition([2]);
  wait(0.4);
  network.resetLink(2, 0);
  network.heal();
  wait(3);
  assert.not(isCutOff());
});

test("when the controller dies, rule R's leader claims, no sooner than the old authority ends", () => {
  const { network, wait, stored, seen, members } = session(10);
  network.crash(1);
  wait(2);
  const level = (id) => network.stateOf(id).membership.election.fields[0];
  const [leader, second] = members().sort((one, other) => level(other) - level(one));
  assert.ok(level(leader) > level(second));
  assert.equal([stored("authority").controller, stored("authority").epoch], [leader, 2]);
  assert.ok(seen("authority", leader)[0].time >= network.timeAt(1, seen("authority", 1).at(-1).until));
  assert.ok(stored("authority").fenceStart >= seen("authority", 1).at(-1).record.fenceCeiling);
});

test("a newcomer to a session of dead members, even a full one, clears them in one repair", () => {
  const { network, wait, members, join, seen } = session(7, { degree: 2, height: 2 });
  for (const id of members()) network.crash(id);
  const id = join();
  wait(1.5);
  assert.equal(members(), [id]);
  assert.ok(seen("authority", id).length > 0);
});

test("a session full of live members refuses one more", () => {
  const { wait, members, join, seen } = session(3, { members: 3 });
  const id = join();
  wait(1);
  assert.is(seen("full", id).length, 1);
  assert.equal(members(), [1, 2, 3]);
});

test("a paused member is removed, and binds again when it wakes", () => {
  const { network, wait, members } = session(5);
  network.pause(2);
  wait(2);
  assert.equal(members(), [1, 3, 4, 5]);
  network.resume(2);
  wait(1);
  assert.equal(members(), [1, 3, 4, 5, 2]);
});

for (const size of [2, 5]) {
  test(`a controller that reaches the directory, but none of the other ${size - 1}, yields`, () => {
    const { network, wait, seen, request } = session(size);
    for (let id = 2; id <= size; id++) {
      network.cut(1, id);
      network.cut(id, 1);
    }
    request(2, "a");
    wait(5);
    assert.is(seen("yielded", 1).length, 1);
    assert.is(seen("grant", 2).length, 1);
  });
}

test("only the side that reaches the directory continues", () => {
  const { network, wait, seen, request } = session(5);
  network.partition([1, 2]);
  wait(1);
  request(2, "a");
  request(5, "a");
  wait(2);
  assert.equal(
    seen("grant").map(({ id }) => id),
    [5],
  );
});

test("a nominee that cannot reach the directory does not hold the others up for ever", () => {
  const { network, wait, stored } = session(5, { degree: 4 });
  network.cut(1, 0);
  wait(4);
  assert.is.not(stored("authority").controller, 1);
});

for (const holder of [2, 3, 4, 7]) {
  test(`a controller that leaves is replaced at once, and member ${holder} keeps its floor`, () => {
    const { network, wait, seen, request, members } = session(7);
    request(holder, "held");
    wait(1);
    network.input(1, { type: "leave", forGood: true });
    request(5, "held");
    wait(0.1);
    request(6, "free");
    wait(0.3);
    assert.is(seen("left", 1).length, 1);
    assert.is(seen("grant", 6).length, 1);
    network.crash(1);
    wait(4);
    assert.equal([seen("lost"), seen("grant", 5)], [[], []]);
    network.input(holder, { type: "release", resource: "held", request: 1 });
    wait(1.1);
    assert.ok(seen("grant", 5)[0].fence > seen("grant", holder)[0].fence);
    assert.is(members().length, 6);
  });
}

test("fences start at the wall clock, and a later member's floor raises them", () => {
  const { wait, seen, request, join } = session(0, {}, { wallMicros: () => 1e15 });
  request(join(), "a");
  request(join({ fenceFloor: 2e15 }), "b");
  wait(1);
  assert.equal(
    seen("grant").map(({ fence }) => Math.floor(fence / 1e15)),
    [1, 2],
  );
});

test("the members restore a directory that has lost its storage", () => {
  const { network, wait, members, stored, join } = session(4);
  network.crash(0);
  network.restart(0);
  wait(2);
  assert.is(stored("authority").controller, 1);
  join();
  assert.equal(members(), [1, 2, 3, 4, 5]);
});

test.run();
