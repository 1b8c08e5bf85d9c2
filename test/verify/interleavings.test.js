// The packed search, with its remembered handlers and sleep sets, against a naive one on the reference machine.
import { defineActor, explore, loadGraph, replay } from "coppice";
import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { ActorMachine } from "#internal/model/actors/machine";
import { createActorSetup } from "#internal/model/actors/setup";
import { mix } from "#internal/random";
import { scratch } from "../support/cli.js";

/** An actor whose every deed follows from `key`. Its fuel makes it stop, and without any it may echo for ever. */
function arbitraryActor({ key, links, fuel, spawns, echoes }) {
  function act(state, stimulus, self) {
    const roll = (nth, bound) => (mix(mix(mix(mix(key, self.id), state.mood), stimulus), nth) >>> 0) % bound;
    if (state.fuel === 0) {
      if (echoes && stimulus === 10 && roll(0, 3) === 0) self.send(roll(1, self.nodes), 0);
      else state.mood = roll(2, 3);
      return;
    }
    state.fuel--;
    for (let nth = roll(3, 3); nth > 0; nth--) self.send(roll(10 + nth, self.nodes), roll(20 + nth, 2));
    if (roll(4, 4) === 0) self.setTimer("t", 1 + roll(5, 9));
    if (roll(6, 4) === 0) self.clearTimer("t");
    if (spawns && self.id < self.nodes && roll(7, 5) === 0) self.send(self.spawn(child), 1);
    if (spawns && roll(8, 9) === 0) self.stop();
    state.mood = roll(9, 3);
  }
  const handlers = {
    onMessage: (state, message, from, self) => act(state, 10 + message + 2 * from, self),
    onTimer: (state, _, self) => act(state, 1, self),
    onLinkReset: (state, peer, self) => act(state, 2 + peer, self),
  };
  const child = defineActor({ name: "child", init: () => ({ fuel: 1, mood: 0 }), ...handlers });
  const onStart = (state, self) => act(state, 0, self);
  return { name: "any", links, durable: ["fuel"], init: () => ({ fuel, mood: 0 }), onStart, ...handlers };
}

/** All that can matter to a machine's future. */
function keyOf(machine, left) {
  const reliable = machine.actor.links === "reliable";
  const residents = [...machine.mail.residents.values()].map(({ id, status, state, incarnation, inbox, ends }) => {
    const mail = [...inbox].map((entry) => [entry.kind, entry.from, entry.payload, reliable ? entry.incarnation : 0]);
    const beliefs = [...ends].flatMap(([peer, { believed }]) => (believed === undefined ? [] : [[peer, believed]]));
    const byLink = (one, other) => `${one.slice(0, 2)}`.localeCompare(`${other.slice(0, 2)}`);
    return JSON.stringify([id, status, state, incarnation, mail.sort(reliable ? byLink : undefined), beliefs.sort()]);
  });
  return JSON.stringify([residents.sort(), left]);
}

/** Each look of the nodes with the fewest steps to it, the looks at an end, and whether an end is always in reach. */
function naiveSearch(actor, graph, bounds, most) {
  const setup = createActorSetup(actor, graph, { seed: 0 });
  const play = (steps) => {
    const machine = new ActorMachine(actor, setup, { trusting: true });
    while (!machine.begun) machine.apply(machine.possible()[0]);
    for (const { time, ...step } of steps) {
      machine.apply(step);
      // Mail for an actor that has stopped is as good as gone.
      for (const lost of machine.possible()) if (lost.kind === "drop") machine.apply(lost);
    }
    return machine;
  };
  const [depths, ends] = [new Map(), new Set()];
  const first = { steps: [], left: bounds, sources: [] };
  const states = new Map([[keyOf(play([]), bounds), first]]);
  const reaching = new Set();
  for (const state of states.values()) {
    if (states.size > most) return undefined;
    const { steps, left } = state;
    const machine = play(steps);
    const look = JSON.stringify(Array.from({ length: graph.nodes }, (_, node) => machine.state(node)));
    if (!depths.has(look)) depths.set(look, steps.filter(({ kind }) => kind !== "duplicate").length);
    const moves = machine.possible().map((step) => [[step]]);
    if (moves.length === 0) ends.add(look) && reaching.add(state);
    for (const step of actor.links === "datagram" ? machine.possible() : []) {
      if (step.kind !== "deliver") continue;
      moves.push([[{ ...step, kind: "drop" }], "drops"], [[{ ...step, kind: "duplicate" }, step], "duplicates"]);
    }
    for (const node of machine.mail.residents.keys()) {
      if (machine.isUp(node)) moves.push([[{ kind: "restart", node }], "crashes"]);
    }
    for (const [taken, fault] of moves) {
      if (left[fault] === 0) continue;
      const next = {
        steps: [...steps, ...taken],
        left: fault ? { ...left, [fault]: left[fault] - 1 } : left,
        sources: [],
      };
      const key = keyOf(play(next.steps), next.left);
      if (!states.has(key)) states.set(key, next);
      if (!fault) states.get(key).sources.push(state);
    }
  }
  for (const { sources } of reaching) for (const source of sources) reaching.add(source);
  return { depths, ends, livelock: reaching.size < states.size };
}

const systems = fc.record({
  key: fc.integer(),
  links: fc.constantFrom("reliable", "datagram"),
  fuel: fc.integer({ min: 1, max: 3 }),
  spawns: fc.boolean(),
  echoes: fc.boolean(),
  nodes: fc.integer({ min: 2, max: 3 }),
  bounds: fc.record({ drops: fc.nat(1), duplicates: fc.nat(1), crashes: fc.nat(2) }),
});

test("it sees just what the reference machine can do, by as short a way", async () => {
  const met = { reliable: 0, datagram: 0, livelock: 0 };
  const property = fc.asyncProperty(systems, async ({ nodes, bounds, ...traits }) => {
    const [definition, graph] = [arbitraryActor(traits), await loadGraph(`clique:${nodes}`)];
    const naive = naiveSearch(defineActor(definition), graph, bounds, Number(process.env.STATES ?? 200));
    fc.pre(naive !== undefined);
    const lookOf = (system) => JSON.stringify(Array.from({ length: nodes }, (_, node) => system.node(node)));
    const [looks, ends] = [new Set(), new Set()];
    const noting = (seen) => ({ note: (system) => seen.add(lookOf(system)).size > 0 });
    const check = (conditions) => explore({ actor: { ...definition, ...conditions }, graph, ...bounds });
    const { violation } = await check({ always: noting(looks), atEnd: noting(ends) });
    assert.equal([...looks].sort(), [...naive.depths.keys()].sort());
    assert.equal([...ends].sort(), [...naive.ends].sort());
    assert.is(violation?.kind, naive.livelock ? "livelock" : undefined);
    const [deepest, depth] = [...naive.depths].at(-1);
    const actor = { ...definition, always: { elsewhere: (system) => lookOf(system) !== deepest } };
    const trace = scratch("way.ndjson");
    const { steps } = (await explore({ actor, graph, ...bounds, trace })).violation;
    assert.is((await replay(trace, { protocol: actor })).broken.name, "elsewhere");
    assert.is(steps.filter(({ kind }) => kind !== "duplicate").length, depth);
    met[traits.links]++;
    met.livelock += Number(naive.livelock);
  });
  await fc.assert(property, { seed: 1, numRuns: Number(process.env.RUNS ?? 60) });
  assert.ok(met.reliable > 10 && met.datagram > 10 && met.livelock > 0, JSON.stringify(met));
});

test.run();
