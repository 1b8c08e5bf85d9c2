// What the manual promises of a session with the default periods, in virtual time.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { filterOf, mayContain } from "#internal/protocols/acp/live/name-filter";
import { directory } from "#internal/protocols/membership/directory";
import { member, memberConfig } from "#internal/protocols/membership/member";
import { VirtualNetwork } from "#internal/runtime/actors/network";

const LEASE_MS = 15_000;
const DIRECTORY = 0;

/** Member 1 is the controller and the root. Below it are 2 and 3; below 2 are 4 and 5; below 3, 6 and 7. */
function session(size, { delay = 2, ...common } = {}) {
  const events = [];
  const onEvent = (event, id, time) => events.push({ ...event, id, time });
  const sent = [];
  const onSend = (_from, _to, message) => sent.push(message);
  const network = new VirtualNetwork(directory, { size: 1, seed: 1, delay, faults: { drift: 0.01 }, onEvent, onSend });
  const wallMicros = () => Math.floor(1e15 + network.now * 1000);
  let requests = 0;
  const scene = {
    network,
    sent,
    wait: (ms) => network.run({ until: network.now + ms }),
    seen: (type, id) => events.filter((event) => event.type === type && (id === undefined || event.id === id)),
    stored: () => network.stateOf(DIRECTORY).history.authority[0].record,
    losses: () => scene.seen("lost").map(({ id, resource, reason }) => `${id} ${resource} ${reason}`),
    ask(id, resource, terms) {
      const request = ++requests;
      network.input(id, { type: "request", resource, request, ...terms });
      return {
        grant: () => scene.seen("grant", id).find((event) => event.request === request),
        release: () => network.input(id, { type: "release", resource, request }),
      };
    },
    hold(id, resource, terms) {
      const asked = scene.ask(id, resource, terms);
      scene.wait(100);
      assert.ok(asked.grant(), `member ${id} got ${resource}`);
      return asked;
    },
    join(own) {
      const settings = { leaseMs: LEASE_MS, parkMs: 0, process: network.size, wallMicros, ...common, ...own };
      const id = network.spawn(member, memberConfig(DIRECTORY, settings, { degree: 2 }));
      network.input(id, { type: "bind" });
      scene.wait(100);
      return id;
    },
    isolate() {
      for (let from = 0; from < network.size; from++) {
        for (let to = 0; to < network.size; to++) if (from !== to) network.cut(from, to);
      }
    },
  };
  while (size-- > 0) scene.join();
  scene.wait(1000);
  return scene;
}

for (const fault of ["crash", "pause"]) {
  for (const size of [2, 7, 64]) {
    test(`after a ${fault} of the controller of ${size}, holders lose nothing, and only its own names wait`, () => {
      const { network, wait, ask, hold, losses } = session(size);
      hold(1, "used once").release();
      hold(1, "own");
      const kept = hold(size, "kept");
      wait(1000);
      network[fault](1);
      const { now } = network;
      const [free, used, own, next] = ["free", "used once", "own", "kept"].map((name) => ask(2, name));
      wait(4500);
      assert.ok(free.grant() && used.grant() && !next.grant());
      kept.release();
      wait(100);
      assert.ok(next.grant().fence > kept.grant().fence);
      wait(LEASE_MS);
      assert.ok(own.grant().time > now + 0.9 * LEASE_MS && own.grant().time < now + LEASE_MS + 2000);
      assert.equal(losses(), []);
    });
  }
}

test("the names of every member of the controller's process wait, wherever it is in the tree", () => {
  const { network, wait, ask, hold, join } = session(4);
  const mate = join({ process: 1 });
  hold(mate, "theirs");
  for (const id of [1, mate]) network.crash(id);
  const [free, theirs] = [ask(3, "free"), ask(3, "theirs")];
  wait(5000);
  assert.ok(free.grant() && !theirs.grant());
  wait(LEASE_MS);
  assert.ok(theirs.grant());
});

test("a lone process that is killed holds up only its own names for the next", () => {
  const { network, wait, ask, hold, join } = session(1);
  hold(1, "own");
  network.crash(1);
  join();
  const [free, own] = [ask(2, "free"), ask(2, "own")];
  wait(4900);
  assert.ok(free.grant() && !own.grant());
});

test("if another process dies with the controller, every name waits for its lease", () => {
  const { network, wait, ask, hold } = session(4);
  const { deadline } = hold(3, "a").grant();
  for (const id of [1, 3]) network.crash(id);
  const next = ask(2, "a");
  wait(LEASE_MS + 2000);
  assert.ok(next.grant().time > network.timeAt(3, deadline));
});

test("a hop's death costs its own names, though the controller then closes", () => {
  const { network, wait, ask, hold, losses, seen } = session(7);
  hold(2, "its own");
  const [below, apart] = [hold(4, "below"), hold(6, "apart")];
  network.crash(2);
  wait(4000);
  ask(7, "its own", { ifAvailable: true });
  wait(100);
  assert.is(seen("denied", 7)[0].reason, "unavailable");
  network.input(1, { type: "leave", forGood: true });
  below.release();
  apart.release();
  const asked = ["below", "apart", "free", "its own"].map((name) => ask(3, name));
  wait(1000);
  assert.equal(
    asked.map(({ grant }) => Boolean(grant())),
    [true, true, true, false],
  );
  wait(LEASE_MS - 5000);
  assert.ok(asked[3].grant());
  assert.equal(losses(), []);
});

test("readers go on joining a shared hold that a roll call has adopted", () => {
  const { network, wait, hold } = session(7);
  const first = hold(4, "a", { mode: "shared" });
  network.crash(1);
  wait(5000);
  for (const id of [4, 7]) assert.is(hold(id, "a", { mode: "shared" }).grant().fence, first.grant().fence);
});

test("ten seconds without any link, or without the directory, lose nothing", () => {
  for (let offset = 0; offset < 2400; offset += 150) {
    const { network, wait, hold, losses, isolate } = session(7);
    for (const id of [1, 2, 7]) hold(id, `name ${id}`);
    wait(offset);
    hold(6, "taken at the last moment");
    if (offset % 300 === 0) isolate();
    else network.partition([DIRECTORY]);
    wait(10_000);
    network.heal();
    wait(LEASE_MS);
    hold(5, "free");
    assert.equal(losses(), []);
  }
});

test("a member that is paused for ten seconds is taken for dead, and still keeps its holds", () => {
  const { network, wait, hold, losses, seen } = session(7);
  hold(2, "a");
  network.pause(2);
  wait(10_000);
  network.resume(2);
  wait(LEASE_MS);
  assert.equal([seen("bound", 2).length, losses()], [2, []]);
});

test("in a rolling deploy, each close is followed by a new leader within a second", () => {
  const { network, wait, ask, join, seen, losses } = session(5);
  for (const id of [1, 2, 3, 4, 5]) ask(id, "leader");
  for (let oldest = 1; oldest <= 15; oldest++) {
    wait(900);
    network.input(oldest, { type: "leave", forGood: true });
    wait(1000);
    assert.is(seen("left", oldest).length, 1);
    network.crash(oldest);
    assert.ok(seen("grant").at(-1).id > oldest, `after the close of ${oldest}`);
    ask(join(), "leader");
  }
  assert.ok(losses().every((loss) => loss.endsWith("left")));
});

test("a controller that closes while 20,000 names are held costs none, and idle holds cost no messages", () => {
  const { network, wait, ask, seen, losses, stored } = session(3);
  for (let name = 0; name < 20_000; name++) ask(3, `name ${name}`);
  wait(2000);
  assert.is(seen("grant").length, 20_000);
  network.input(1, { type: "leave", forGood: true });
  wait(1000);
  network.crash(1);
  const [last, { messages }] = [ask(2, "name 19999"), { ...network.traffic }];
  wait(2 * LEASE_MS);
  assert.equal([stored().epoch, losses(), last.grant()], [2, [], undefined]);
  assert.ok(network.traffic.messages - messages < 1000);
});

test("once a session is quiet, its heartbeats do not grow with its size", () => {
  const { network, wait, sent } = session(64);
  wait(5000);
  sent.length = 0;
  wait(2000);
  assert.ok(sent.length > 0 && network.stateOf(64).membership.authority.replica.record.lessees.length === 64);
  assert.ok(sent.every((message) => message.type !== "beat" || JSON.stringify(message).length < 400));
  assert.ok(sent.filter(({ type }) => type === "read").length <= 2);
});

test("a token that a link loses is made again at once, and holders below it lose nothing", () => {
  const { network, wait, hold, ask, losses } = session(7);
  hold(4, "kept");
  network.cut(2, 4);
  const asked = ask(4, "lost on the way");
  wait(100);
  network.resetLink(2, 4);
  network.heal();
  wait(200);
  assert.ok(asked.grant());
  assert.equal(losses(), []);
});

test("a lost hold names its cause", () => {
  const faults = {
    paused: ({ network }) => network.pause(3),
    disconnected: ({ network }) => network.partition([3]),
    unanswered: ({ network }) => network.cut(1, 3),
  };
  for (const [reason, strike] of Object.entries(faults)) {
    const scene = session(3);
    scene.hold(3, "a");
    strike(scene);
    scene.wait(LEASE_MS);
    scene.network.resume(3);
    scene.wait(1);
    assert.equal(scene.losses(), [`3 a ${reason}`]);
  }
});

for (const writes of [Infinity, 3]) {
  for (const holder of [1, 2]) {
    test(`after the directory loses ${writes} writes, fences rise, and the rival holder ${holder} is told`, () => {
      const { network, wait, hold, ask, join, losses } = session(2);
      const old = hold(holder, "a");
      for (const id of [1, 2]) network.pause(id);
      network.input(DIRECTORY, { type: "lose", writes });
      const newcomer = ask(join(), "a");
      wait(writes === Infinity ? 2000 : LEASE_MS + 1000);
      assert.ok(newcomer.grant().fence > old.grant().fence);
      for (const id of [1, 2]) network.resume(id);
      wait(1000);
      assert.equal(losses(), [`${holder} a ${writes === Infinity ? "superseded" : "paused"}`]);
      const again = ask(holder, "a");
      wait(5000);
      assert.not(again.grant());
      newcomer.release();
      wait(100);
      assert.ok(again.grant().fence > newcomer.grant().fence);
    });
  }
}

test("each member gets the lease that it asked for, under this controller and the next", () => {
  const { network, wait, hold, ask, join, losses } = session(2, { leaseMs: 3000 });
  const patient = join({ leaseMs: 60_000 });
  hold(patient, "a");
  network.pause(patient);
  const next = ask(2, "a");
  wait(10_000);
  network.crash(1);
  wait(40_000);
  network.resume(patient);
  wait(60_000);
  assert.equal([next.grant(), losses()], [undefined, []]);
});

test("a stolen hold that is never released ends within a lease", () => {
  const { wait, hold, ask, losses } = session(3);
  hold(2, "a");
  const thief = ask(3, "a", { steal: true });
  wait(LEASE_MS);
  assert.ok(thief.grant());
  assert.equal(losses(), ["2 a expired"]);
});

test("a member that no lease can reach is denied, and one that no answer reaches in time is refused", () => {
  const far = session(2, { leaseMs: 600, delay: (from, to) => (from * to === 2 ? 290 : 1) });
  far.ask(2, "a");
  far.wait(10_000);
  assert.is(far.seen("denied", 2)[0].reason, "lease");
  const slow = session(1, { leaseMs: 100, delay: 30 });
  assert.is(slow.seen("too-slow").length, 1);
});

test("a filter has all its names, and up to its full size seldom another", () => {
  for (const size of [1, 16, 1000, 4096]) {
    const names = Array.from({ length: size }, (_, at) => `row ${at}`);
    const filter = filterOf(names);
    assert.ok(names.every((name) => mayContain(filter, name)));
    const others = Array.from({ length: 20_000 }, (_, at) => `row ${size + at}`);
    assert.ok(others.filter((name) => mayContain(filter, name)).length <= 3);
  }
});

test.run();
