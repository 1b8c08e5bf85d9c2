import { createNetwork, defineActor, embed } from "coppice";
import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { Random } from "#internal/random";
import { EventQueue } from "#internal/runtime/actors/event-queue";
import { fails } from "../support/errors.js";

/** An input is a function to run as the handler. Messages and timers are reported. */
const puppet = defineActor({
  name: "puppet",
  init: ({ incarnation }) => ({ incarnation }),
  onInput: (state, act, self) => act(self, state),
  onMessage: (_, message, __, self) => self.emit(message),
  onTimer: (_, timer, self) => self.emit(timer),
  onLinkReset: (_, peer, self) => self.emit(`reset by ${peer}`),
});

async function stage(options, actor = puppet) {
  const log = [];
  const onEvent = (event, id, time) => log.push([time, id, event]);
  return { log, network: await createNetwork(actor, { graph: "path:3", seed: 1, onEvent, ...options }) };
}

test("the event queue is a stable sort by time, however the times are spread", () => {
  const spreads = [
    (random) => random.unit(),
    (random) => random.below(3),
    (random) => (random.below(9) === 0 ? Number.POSITIVE_INFINITY : random.unit()),
    (random) => 2 ** (-60 * random.unit()),
    (random) => (random.below(4) === 0 ? random.unit() * 1e-9 : 1e6 * random.unit()),
  ];
  const check = (seed, spread, size) => {
    const random = new Random(seed, "test");
    const queue = new EventQueue();
    const added = [];
    const taken = [];
    const add = (time) => queue.add(time, 0, 0, 0, added[added.push({ time, nth: added.length }) - 1]);
    for (let nth = 0; nth < size; nth++) add(spread(random));
    while (queue.length > 0) {
      const { nextTime, nextPayload } = queue;
      if (random.below(50) === 0) queue.putBack(queue.take(), nextTime);
      assert.is(taken[taken.push(queue.free(queue.take())) - 1], nextPayload);
      assert.is(nextPayload.time, nextTime);
      if (added.length < 4 * size) add(nextTime + spread(random));
    }
    assert.ok(added.sort((one, other) => one.time - other.time || 0).every((event, at) => event === taken[at]));
  };
  fc.assert(fc.property(fc.nat(), fc.constantFrom(...spreads), fc.nat(5000), check), { seed: 1, numRuns: 60 });
});

test("delays follow their distributions, and the seed fixes them", async () => {
  const sample = async (delay, seed) => {
    const { network, log } = await stage({ graph: "star:4001", delay, seed });
    for (let leaf = 1; leaf <= 4000; leaf++) network.input(leaf, (self) => self.send(0, leaf));
    network.run();
    return log.map(([time]) => time);
  };
  const quartiles = {
    3: [3, 3],
    "uniform:2,6": [3, 5],
    "exponential:2": [0.575, 2.77],
    "lognormal:2,0.5": [1.43, 2.8],
  };
  for (const [delay, [low, high]] of Object.entries(quartiles)) {
    const times = await sample(delay, 1);
    assert.ok(Math.abs(times[1000] / low - 1) < 0.1 && Math.abs(times[3000] / high - 1) < 0.1, delay);
  }
  assert.equal(await sample("exponential:2", 1), await sample({ kind: "exponential", mean: 2 }, 1));
  assert.not.equal(await sample("exponential:2", 1), await sample("exponential:2", 2));
});

test("random delays never reorder a link, between neighbours or strangers", async () => {
  const { network, log } = await stage({ delay: "exponential:5" });
  const numbers = Array.from({ length: 200 }, (_, number) => number);
  for (const to of [0, 1, 2]) for (const number of numbers) network.input(0, (self) => self.send(to, number), number);
  network.run();
  for (const to of [0, 1, 2])
    assert.equal(
      log.flatMap(([, id, number]) => (id === to ? [number] : [])),
      numbers,
    );
});

test("a timer fires once, at its latest setting, and limits end a run where they say", async () => {
  const { network, log } = await stage();
  network.input(0, (self) => {
    for (const [timer, afterMs] of [
      ["moved", 2],
      ["moved", 7],
      ["kept", 5],
      ["cleared", 99],
    ])
      self.setTimer(timer, afterMs);
    self.clearTimer("cleared");
  });
  assert.equal([network.run({ maxEvents: 1 }), network.run({ until: 6 }), network.now], ["limit", "limit", 6]);
  network.at(6.5, () => network.stop());
  assert.equal([network.run(), network.run(), network.now], ["stopped", "idle", 7]);
  assert.equal(log, [
    [5, 0, "kept"],
    [7, 0, "moved"],
  ]);
});

test("clocks drift within their bound, and timers follow them", async () => {
  const { network, log } = await stage({ graph: "path:50", faults: { drift: 0.1 } });
  const due = Array.from({ length: 50 }, (_, id) => network.clockOf(id) + 1000);
  for (let id = 0; id < 50; id++) network.input(id, (self) => self.setTimer("second", 1000));
  network.run();
  assert.ok(log[0][0] >= 1000 / 1.1 && log[0][0] < 950 && log[49][0] > 1050 && log[49][0] <= 1000 / 0.9);
  for (const [time, id] of log) assert.is(time, network.timeAt(id, due[id]));
  assert.is(new Set(due).size, 50);
});

test("a paused actor gets all its mail and timers later, in order", async () => {
  const { network, log } = await stage();
  network.input(1, (self) => self.setTimer("timer", 2));
  network.at(0.5, () => network.pause(1));
  for (const time of [0, 9]) network.input(0, (self) => self.send(1, `sent at ${time}`), time);
  network.at(10, () => network.resume(1));
  network.run();
  assert.equal(log, [
    [10, 1, "sent at 0"],
    [10, 1, "timer"],
    [10, 1, "sent at 9"],
  ]);
});

test("a crash loses state, timers and inputs, and a restart resets the neighbours' links", async () => {
  const { network, log } = await stage({ faults: {} });
  network.input(1, (self, state) => {
    state.note = "lost";
    self.setTimer("lost", 50);
    self.send(0, "hello");
  });
  network.at(20, () => network.crash(1));
  network.input(1, (self) => self.emit("lost"), 25);
  network.at(30, () => network.restart(1));
  network.run();
  assert.equal(log, [
    [3, 0, "hello"],
    [31, 0, "reset by 1"],
  ]);
  assert.equal([network.stateOf(1), network.traffic.missedInputs], [{ incarnation: 1 }, 1]);
});

test("a cut blocks one direction, a spawned actor can be reached, and calm ends every fault", async () => {
  const { network, log } = await stage({ faults: { loss: 0.999999 } });
  const stranger = network.spawn(puppet);
  network.input(0, (self) => self.send(stranger, "first"));
  network.run({ until: 100 });
  assert.is(log.length, 0);
  network.calm();
  network.run();
  network.cut(0, stranger);
  network.input(0, (self) => self.send(stranger, "blocked"));
  network.input(stranger, (self) => self.send(0, "back"));
  network.run();
  assert.equal(
    log.map(([, , event]) => event),
    ["first", "back"],
  );
  assert.ok(network.traffic.blocked > 0);
});

test("an embedded actor has its own state, config and timers, and its events wait for its handler to end", async () => {
  const wiring = (key) => ({
    state: (state) => state[key],
    config: (config) => config[key],
    wrap: (body) => ({ key, body }),
    onEvent: (state, event, self) => self.emit(`${key}: ${event}, ${state[key].phase}`),
  });
  const parts = { left: embed({ ...puppet, name: "left" }, wiring("left")), right: embed(puppet, wiring("right")) };
  const pair = defineActor({
    name: "pair",
    init: (place) => ({ left: parts.left.init(place), right: parts.right.init(place) }),
    onInput: (state, act, self) => Object.values(parts).map((part) => part.onInput(state, act, self)),
    onMessage: (state, { key, body }, from, self) => parts[key].onMessage(state, body, from, self),
    onTimer: (state, timer, self) => Object.values(parts).some((part) => part.onTimer(state, timer, self)),
  });
  const { network, log } = await stage({ config: { left: 2, right: 3 } }, pair);
  network.input(0, (self, state) => {
    self.emit("early");
    self.setTimer("tick", self.config);
    self.send(self.neighbor(0), self.config);
    state.phase = "done";
  });
  network.run();
  assert.equal(
    log.map((entry) => entry.join(" ")),
    [
      "0 0 left: early, done",
      "0 0 right: early, done",
      "1 1 left: 2, undefined",
      "1 1 right: 3, undefined",
      "2 0 left: tick, done",
      "3 0 right: tick, done",
    ],
  );
});

test("mistakes are named", async () => {
  const { network } = await stage({ graph: { edges: [["a", "b"]] } });
  for (const [act, cause] of [
    [(self) => self.send("0", 1), /"puppet" at node "b" failed: there is no actor with the id "0"/],
    [(self) => self.neighbor(1), /no port 1/],
    [(self) => self.setTimer("t"), /finite delay/],
    [(self) => self.setTimer("t", "5"), /not "5"/],
  ]) {
    network.input(1, act);
    assert.instance((await fails(() => network.run(), "ACTOR_FAILED", cause)).cause, RangeError);
  }
  await fails(() => network.crash(0), "USAGE", /needs the link layer/);
  await fails(() => network.at(-1, () => {}), "USAGE", /nothing can be scheduled/);
  for (const delay of [-1, "", "uniform:3,1", "uniform:1", "poisson:2", { kind: "exponential" }]) {
    await fails(() => stage({ delay }), "USAGE", /a delay is MS/);
  }
  await fails(() => stage({ faults: { loss: 1 } }), "USAGE", /loss must be at least 0 and below 1/);
  await fails(
    () => defineActor({ name: "typo", init() {}, onMesage() {} }),
    "BAD_DEFINITION",
    /unknown handler onMesage/,
  );
  await fails(() => defineActor({ name: "late", init() {}, async onTimer() {} }), "BAD_DEFINITION", /cannot be async/);
  await fails(() => defineActor({ name: "empty" }), "BAD_DEFINITION", /needs an init/);
});

test("timers that were replaced or cleared take no memory, and keep no run going", async () => {
  const { network, log } = await stage({ faults: {} });
  network.partition([2]);
  network.input(0, (self) => {
    self.send(2, "out of reach");
    for (let nth = 0; nth < 2000; nth++) self.setTimer(`kept ${nth}`, nth % 7);
    for (let again = 0; again < 50_000; again++) self.setTimer("watchdog", 1e9);
    self.clearTimer("watchdog");
  });
  network.run({ maxEvents: 1 });
  assert.ok(network.host.queue.length < 7000);
  assert.is(network.run({ maxEvents: 10_000 }), "idle");
  const inOrder = Array.from({ length: 2000 }, (_, nth) => nth).sort((one, other) => (one % 7) - (other % 7));
  assert.equal(
    log.map(([, , timer]) => timer),
    inOrder.map((nth) => `kept ${nth}`),
  );
});

test("a crash during a pause counts the inputs that waited, and drops the timers", async () => {
  const { network, log } = await stage({ faults: {} });
  network.input(0, (self) => {
    for (const afterMs of [1, 2]) self.setTimer("due", afterMs);
  });
  network.run({ until: 0 });
  network.pause(0);
  network.input(0, (self) => self.emit("handled"), 3);
  network.run();
  network.crash(0);
  network.input(1, (self) => self.emit("later"), 5);
  assert.is(network.run({ until: 100 }), "idle");
  assert.equal([log.map(([, , event]) => event), network.traffic.missedInputs], [["later"], 1]);
});

test("a long burst over a healthy link arrives whole", async () => {
  const { network, log } = await stage({ faults: {} });
  network.input(0, (self) => {
    for (let number = 0; number < 70_000; number++) self.send(1, number);
  });
  network.run();
  assert.equal([log.length, network.traffic.linkResets], [70_000, 0]);
});

test("datagrams are overtaken, lost and repeated, and reach the next incarnation, which keeps what is durable", async () => {
  const actor = { ...puppet, links: "datagram", durable: ["kept"], init: () => ({ kept: 0, lost: 0 }) };
  const heard = async (options) => {
    const { network, log } = await stage({ delay: "uniform:1,10", ...options }, actor);
    for (let number = 0; number < 200; number++) network.input(0, (self) => self.send(1, number));
    network.run();
    assert.is(network.traffic.resends + network.traffic.control, 0);
    return log.map(([, , number]) => number);
  };
  const plain = await heard({});
  assert.ok(plain.length === 200 && plain.some((number, at) => number < plain[at - 1]));
  const faulty = await heard({ faults: { loss: 0.3, duplication: 0.3 } });
  assert.ok(new Set(faulty).size < 170 && new Set(faulty).size < faulty.length);

  const { network, log } = await stage({ faults: {} }, actor);
  network.input(1, (_, state) => Object.assign(state, { kept: 1, lost: 1 }));
  network.input(0, (self) => self.send(1, "old"));
  network.at(0.5, () => network.restart(1));
  network.run();
  assert.equal([log, network.stateOf(1)], [[[1, 1, "old"]], { kept: 1, lost: 0 }]);
});

test("an actor spawns another, which starts with its own config and can stop for good", async () => {
  const child = defineActor({
    name: "child",
    init: ({ config }) => ({ config }),
    onStart: (_, self) => self.setTimer("never", 50),
    onMessage({ config }, message, from, self) {
      self.send(from, `${config} ${message}`);
      self.stop();
    },
  });
  for (const faults of [undefined, {}]) {
    const { network, log } = await stage({ faults });
    network.input(0, (self) => {
      const id = self.spawn(child, "got");
      for (const message of ["one", "two"]) self.send(id, message);
    });
    assert.is(network.run(), "idle");
    if (faults) network.restart(3);
    assert.equal([log.map(([, , event]) => event), network.size, network.isUp(3)], [["got one"], 4, false]);
  }
});

test("a misplaced option is refused, not passed over", async () => {
  await fails(() => stage({ loss: 0.5 }), "USAGE", /createNetwork has no option "loss"/);
  await fails(() => stage({ faults: { drop: 0.5 } }), "USAGE", /faults has no option "drop"; its options are loss/);
  await fails(() => stage({ size: 9 }), "USAGE", /either a graph or a size/);
  await fails(() => createNetwork(puppet), "USAGE", /takes an object of options/);
  const { network } = await stage({ faults: {} });
  for (const limits of [100, { until: Number.NaN }])
    await fails(() => network.run(limits), "USAGE", /until, maxEvents/);
  await fails(() => network.partition(1), "USAGE", /array/);
});

test.run();
