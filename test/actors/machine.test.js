import { createNetwork, defineActor, explore, loadGraph, simulateActors } from "coppice";
import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { ActorMachine } from "#internal/model/actors/machine";
import { createActorSetup } from "#internal/model/actors/setup";
import { Topology } from "#internal/model/actors/topology";
import { Host } from "#internal/session/service/host";
import { fails } from "../support/errors.js";

/** An input lists messages to send, as pairs. All that it hears goes into `heard`, which a restart keeps. */
const diarist = {
  name: "diarist",
  durable: ["heard"],
  init: () => ({ heard: [], inputs: 0 }),
  onInput(state, sends, self) {
    state.inputs++;
    for (const [to, message] of sends) self.send(to, message);
  },
  onMessage: (state, message) => state.heard.push(message),
  onLinkReset: (state, peer) => state.heard.push(`reset ${peer}`),
  onLinkUp: (state, peer, self) => state.heard.push(`up ${peer} of ${self.degree}`),
  onLinkDown: (state, peer, self) => state.heard.push(`down ${peer} of ${self.degree}`),
};

async function begun(definition, spec = "path:3") {
  const actor = defineActor(definition);
  const machine = new ActorMachine(actor, createActorSetup(actor, await loadGraph(spec), { seed: 1 }));
  while (!machine.begun) machine.apply(machine.possible()[0]);
  const send = (node, to, ...messages) =>
    machine.apply({ kind: "input", node, input: messages.map((message) => [to, message]) });
  const finish = () => {
    while (machine.ready.length > 0) machine.apply(machine.possible()[0]);
  };
  return { machine, send, finish, heard: (node) => machine.state(node).heard };
}

const simulate = (actor, options) =>
  simulateActors({ actor: { name: "a", ...actor }, graph: "path:2", seed: 1, ...options });

test("a reliable link offers only its oldest message, and refuses to lose or reorder any", async () => {
  const { machine, send, finish, heard } = await begun(diarist);
  send(0, 1, "a", "b");
  assert.equal(machine.possible(), [{ kind: "deliver", node: 1, from: 0, number: 0, time: 1 }]);
  assert.throws(() => machine.apply({ kind: "deliver", node: 1, from: 0, number: 1 }), /earlier message/);
  assert.throws(() => machine.apply({ kind: "drop", node: 1, from: 0, number: 0 }), /neither drop/);
  assert.throws(() => machine.apply({ kind: "reset", node: 0, peer: 1, incarnation: 1 }), /no reset is owed/);
  machine.apply({ kind: "partition", nodes: [0] });
  assert.equal(machine.possible(), []);
  machine.apply({ kind: "heal" });
  finish();
  assert.equal(heard(1), ["a", "b"]);
});

test("on reliable links no mail reaches a later incarnation, and its sender is told", async () => {
  const { machine, send, finish, heard } = await begun(diarist);
  send(0, 1, "before the crash");
  machine.apply({ kind: "crash", node: 1 });
  send(2, 1, "while it is down");
  machine.apply({ kind: "restart", node: 1 });
  send(0, 1, "before the reset");
  send(1, 0, "from the new one");
  finish();
  send(0, 1, "after the reset");
  finish();
  assert.equal([0, 1, 2].map(heard), [["reset 1", "from the new one"], ["after the reset"], ["reset 1"]]);
});

test("a datagram can be overtaken, repeated, lost, or reach the next incarnation", async () => {
  const { machine, send, finish } = await begun({ ...diarist, links: "datagram" });
  const message = (kind, number) => machine.apply({ kind, node: 1, from: 0, number });
  send(0, 1, "a", "b", "c");
  send(1, 1);
  message("duplicate", 2);
  message("deliver", 2);
  message("drop", 1);
  assert.throws(() => message("deliver", 1), /no such message/);
  machine.apply({ kind: "restart", node: 1 });
  finish();
  assert.equal(machine.state(1), { heard: ["c", "a", "c"], inputs: 0 });
  machine.apply({ kind: "crash", node: 1 });
  send(0, 1, "d");
  assert.is(machine.possible()[0].kind, "drop");
});

test("nodes and edges come and go, and neighbours hear of it", async () => {
  const { machine, send, finish, heard } = await begun(diarist);
  send(0, 1, "forgotten");
  finish();
  machine.apply({ kind: "leave", node: 1 });
  machine.apply({ kind: "add-edge", node: 0, peer: 2 });
  machine.apply({ kind: "remove-edge", node: 1, peer: 2 });
  machine.apply({ kind: "join", node: 1 });
  assert.equal([0, 1, 2].map(heard), [["down 1 of 0", "up 2 of 1", "up 1 of 2"], [], ["down 1 of 0", "up 0 of 1"]]);
});

test("a node's neighbours are the present ends of its present edges, after any faults", async () => {
  const graph = await loadGraph("star:70");
  const node = fc.nat(3);
  const fault = fc.record({ kind: fc.constantFrom("leave", "join", "add-edge", "remove-edge"), node, peer: node });
  const property = fc.property(fc.array(fault, { maxLength: 30, size: "max" }), (faults) => {
    const topology = new Topology({ graph });
    const ids = Array.from({ length: 70 }, (_, id) => id);
    const edges = new Set(ids.slice(1).flatMap((leaf) => [`0 ${leaf}`, `${leaf} 0`]));
    const absent = new Set();
    for (const { kind, node, peer } of faults.filter(({ node, peer }) => node !== peer)) {
      topology.apply({ kind, node, peer });
      if (kind === "leave" || kind === "join") absent[kind === "leave" ? "add" : "delete"](node);
      else
        for (const edge of [`${node} ${peer}`, `${peer} ${node}`]) edges[kind === "add-edge" ? "add" : "delete"](edge);
      for (const id of [peer, 0, 1, 2, 3, 4, peer]) {
        const expected = ids.filter((end) => edges.has(`${id} ${end}`) && !absent.has(id) && !absent.has(end));
        assert.is(topology.neighborsOf(id).join(), expected.join());
      }
    }
  });
  fc.assert(property, { seed: 1, numRuns: 60 });
});

test("a timer never fires early, and Infinity means never", async () => {
  const onStart = (_, self) => {
    for (const afterMs of [5, Number.POSITIVE_INFINITY]) self.setTimer("never", afterMs);
    self.setTimer("soon", 3);
  };
  const { machine } = await begun({ ...diarist, onStart }, "path:1");
  assert.equal(machine.possible(), [{ kind: "timer", node: 0, timer: "soon", time: 3 }]);
  assert.throws(() => machine.apply({ kind: "timer", node: 0, timer: "soon", time: 2 }), /not due/);
});

test("spawned actors get ids by family, and a stopped one hears nothing more", async () => {
  const child = defineActor({
    name: "child",
    init: ({ config }) => ({ config }),
    onMessage(state, _, from, self) {
      self.send(from, `${self.id} ${state.config}`);
      self.stop();
    },
  });
  const onStart = (_, self) => {
    for (const id of ["x", "y"].map((config) => self.spawn(child, config))) for (const n of [1, 2]) self.send(id, n);
  };
  const { finish, heard } = await begun({ ...diarist, onStart }, "path:2");
  finish();
  assert.equal([0, 1].map(heard), [
    ["2 x", "4 y"],
    ["3 x", "5 y"],
  ]);
});

test("the reference machine names each slip", async () => {
  let calls = 0;
  const init = () => ({ list: [2, 1] });
  const slips = [
    [{ init: () => ({ at: calls++ }) }, /two results for one state/],
    [{ init: () => ({ at: new Date(0), act() {} }) }, /plain data/],
    [{ init, durable: ["lsit"] }, /durable names lsit/],
    [
      { init, onStart: (state, self) => self.send(0, state.list), onMessage: (state) => state.list.push(3) },
      /changed a message/,
    ],
  ];
  for (const [actor, cause] of slips) {
    const attempt = async () => (await begun({ name: "slip", ...actor })).finish();
    await fails(attempt, "ACTOR_FAILED", cause);
  }
  for (const [sorted, cause] of [
    [(system) => system.node(0).list.sort()[0] === 1, /condition sorted .* changes a state/],
    [(system) => system.states().map(() => true), /not a list/],
    [async () => true, /not a promise/],
    [(system) => system.every(async () => false), /not a promise/],
  ]) {
    await fails(() => simulate({ init, always: { sorted } }), "PROTOCOL_FAULT", cause);
  }
  await fails(() => defineActor({ name: "a", init, allways: {} }), "BAD_DEFINITION", /no key allways/);
  await fails(() => defineActor({ name: "a", init, always: () => true }), "BAD_DEFINITION", /named functions/);
});

test("a long run watches its conditions for changes ever more rarely, and to its end", async () => {
  const ticking = {
    init: () => ({ ticks: 0, list: [2, 1] }),
    onStart: (_, self) => void (self.id === 0 && self.setTimer("tick", 1)),
    onTimer: (state, _, self) => void (++state.ticks < 1100 && self.setTimer("tick", 1)),
  };
  const sortsFrom = (ticks) => (system) => system.node(0).ticks < ticks || system.node(1).list.sort().length === 2;
  for (const policy of ["time", "random"]) {
    for (const conditions of [{ always: { sorts: sortsFrom(700) } }, { atEnd: { sorts: sortsFrom(0) } }]) {
      const actor = defineActor({ name: "ticking", ...ticking, ...conditions });
      await fails(() => simulateActors({ actor, graph: "path:1000", policy }), "PROTOCOL_FAULT", /changes a state/);
    }
  }
});

test("self is refused once its handler has returned", async () => {
  const late = { init() {}, onStart: (_, self) => void Promise.resolve().then(() => self.send(0, "late")) };
  await fails(() => simulate(late), "BAD_DEFINITION", /self.send after its handler had returned/);
  let kept;
  const network = await createNetwork({ name: "a", init() {}, onStart: (_, self) => (kept = self) }, { size: 1 });
  network.run();
  await fails(() => kept.emit(1), "BAD_DEFINITION", /self.emit after/);
  await fails(() => network.run(), "BAD_DEFINITION", /self.emit after/);
  new Host({ onBusy() {}, onIdle() {} }).add(
    1,
    defineActor({ name: "a", init() {}, onStart: (_, self) => (kept = self) }),
  );
  await fails(() => kept.id, "BAD_DEFINITION", /self.id after/);
});

test("parameters, names and constants reach an actor and its outputs", async () => {
  const actor = {
    params: { scale: { default: 1 } },
    edgeConstants: { weight: { default: 1 } },
    nodeConstants: { height: { default: 0 } },
    init: (place) => `${place.name} ${place.params.scale * place.edgeConstant("weight", 0) + place.constant("height")}`,
    outputs: { all: (system) => system.states().join() },
  };
  const graph = {
    nodes: [
      { id: "a", height: 1 },
      { id: "b", height: 2 },
    ],
    edges: [["a", "b", { weight: 7 }]],
  };
  assert.is((await simulate(actor, { graph, params: { scale: 10 } })).outputs.all, "a 71,b 72");
});

test("faults strike at their rates and times, and metrics are sampled between them", async () => {
  const actor = { init() {}, metrics: { up: (system) => system.count(() => true) }, sampleMs: 10 };
  const scripted = await simulate(actor, { faults: ["crash:0,1@10", "restart:1@25"] });
  assert.equal(
    [scripted.samples.map(({ values }) => values.up), scripted.faults],
    [[2, 2, 0], { crash: 2, restart: 1 }],
  );
  // A node is down for 0.1 s after being up for 1 s on average.
  const churned = await simulate(actor, { graph: "empty:1100", churn: 1, downtime: 100, until: 2000, sampleMs: 500 });
  for (const { values } of churned.samples.slice(1)) assert.ok(Math.abs(values.up - 1000) < 40, String(values.up));
  await fails(() => simulate(actor, { churn: 1 }), "USAGE", /give until or calmAfter/);
  await fails(() => simulate(actor, { faults: ["crash:z@1"] }), "USAGE", /no node "z"/);
});

test("a search tries each draw", async () => {
  const coin = { name: "coin", init: (place) => place.random(2) };
  assert.is((await explore({ actor: coin, graph: "path:2" })).endStates, 4);
});

test.run();
