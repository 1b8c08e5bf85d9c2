// Every interleaving of the permit state machine, on its own and inside the actors that run rule protocols.
import { explore, loadGraph } from "coppice";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { createMachine, DISABLED } from "#internal/model/machine";
import * as permits from "#internal/model/permits";
import { ruleActor } from "#internal/model/rule-actor";
import { changingSite } from "#internal/model/rule-sites";
import { createSetup } from "#internal/model/setup";
import { MachineSystem } from "#internal/model/system";
import { election } from "#internal/protocols/election";

/** Nodes that take their permits, stay in a move until told to end it, and count their moves in their state. */
function mover({ initialEnd, holds, want, requested, granted, used }) {
  const apply = (state, port, result, self) => {
    state.ends[port] = result & permits.END;
    if (result & permits.SEND_PERMIT) self.send(self.neighbor(port), { permit: state.version });
    if (result & permits.SEND_REQUEST) self.send(self.neighbor(port), "request");
  };
  const proceed = (state, self) => {
    if (state.phase !== "hungry" || !state.ends.every(holds)) return;
    state.phase = "moving";
    self.emit("begin");
  };
  const hear = (state, message, port, self) => {
    if (message === "request") apply(state, port, requested(state.ends[port], state.phase === "hungry"), self);
    else {
      state.heard[port] = message.permit;
      apply(state, port, granted(state.ends[port]), self);
    }
  };
  return {
    name: "mover",
    init(place) {
      const ends = Array.from({ length: place.degree }, (_, port) => initialEnd(place.id < place.neighbor(port)));
      return { phase: "idle", version: 0, ends, heard: ends.map(() => 0), unread: ends.map(() => []) };
    },
    onMessage(state, message, from, self) {
      // A host reads no mail in the middle of a move.
      if (state.phase === "moving") state.unread[self.portOf(from)].push(message);
      else hear(state, message, self.portOf(from), self);
      proceed(state, self);
    },
    onInput(state, input, self) {
      state.phase = input === "want" ? "hungry" : "idle";
      if (input === "end") state.version++;
      for (const [port, end] of state.ends.entries()) {
        apply(state, port, input === "want" ? want(end) : used(end), self);
        for (const message of state.unread[port].splice(0)) hear(state, message, port, self);
      }
      proceed(state, self);
    },
  };
}

async function exploreMoves(actor, spec, moves) {
  const { nodes, offsets, targets } = await loadGraph(spec);
  const everyEdge = (test) => (world) =>
    world.actors.every((state, id) =>
      targets.subarray(offsets[id], offsets[id + 1]).every((other, port) => test(state, world.actors[other], port)),
    );
  return explore({
    actor,
    graph: spec,
    monitor: Array.from({ length: nodes }, () => ({ left: moves, next: "want" })),
    inputs: (monitor) => monitor.flatMap(({ left, next }, to) => (left > 0 && next ? [{ to, input: next }] : [])),
    onInput(monitor, input, id) {
      monitor[id] = input === "want" ? { ...monitor[id], next: null } : { left: monitor[id].left - 1, next: "want" };
    },
    onEvent(monitor, _, id) {
      monitor[id].next = "end";
    },
    always: {
      exclusion: everyEdge((one, other) => one.phase !== "moving" || other.phase !== "moving"),
      "fresh reads": everyEdge((one, other, port) => one.phase !== "moving" || one.heard[port] === other.version),
    },
    atEnd: { "no deadlock": ({ actors }) => actors.every(({ version }) => version === moves) },
    sometimes: { "all hungry at once": ({ actors }) => actors.every(({ phase }) => phase === "hungry") },
  });
}

test("permits give exclusion and fresh reads without deadlock, on trees and on cycles", async () => {
  for (const [spec, moves] of [
    ["path:3", 3],
    ["ring:3", 2],
    ["star:4", 2],
    ["ring:4", 1],
  ]) {
    const { holds, violation, states } = await exploreMoves(mover(permits), spec, moves);
    assert.ok(holds, `${spec}: ${JSON.stringify(violation)}`);
    assert.ok(states > 1000, `${spec} has only ${states} states`);
  }
});

const seededBugs = {
  "a permit is kept as well as sent": [
    "exclusion",
    { requested: (end, hungry) => permits.requested(end, hungry) | (end & permits.initialEnd(true)) },
  ],
  "a request for a clean permit is forgotten": [
    "no deadlock",
    {
      requested: (end, hungry) =>
        permits.requested(end, hungry) & permits.SEND_PERMIT ? permits.requested(end, hungry) : end,
    },
  ],
  "a hungry node does not ask for a permit back": [
    "no deadlock",
    { requested: (end) => permits.requested(end, false) },
  ],
  "a hungry node keeps even a dirty permit": [
    "no deadlock",
    { requested: (end, hungry) => permits.requested(hungry ? permits.granted(end) : end, hungry) },
  ],
};

for (const [bug, [condition, changes]] of Object.entries(seededBugs)) {
  test(`it is caught if ${bug}`, async () => {
    const actor = mover({ ...permits, ...changes });
    const { violation } = await exploreMoves(actor, "ring:3", 2);
    assert.is(violation?.name, condition);
  });
}

/** Runs the election as actors, and compares each move with what its rule gives on the true global state. */
async function exploreElection(spec, start, wrap = (actor) => actor) {
  const graph = await loadGraph(spec);
  const setup = createSetup(election, graph, { seed: 0 });
  const truth = createMachine(election, setup);
  const holder = ({ edges }, id) => edges.some((edge) => edge.id === id && permits.holds(edge.end));
  const actor = ruleActor("election", changingSite(election, setup.params));
  const init = (place) => ({ ...actor.init(place), fields: [start[place.id]] });
  // Each move of the election changes its node's level, and a handler makes at most one.
  const telling =
    (handler) =>
    (state, ...rest) => {
      const [before] = state.fields;
      handler(state, ...rest);
      if (state.fields[0] !== before) rest.at(-1).emit(state.fields[0]);
    };
  const handlers = ["onStart", "onMessage", "onTimer"].map((name) => [name, telling(actor[name])]);
  return explore({
    actor: wrap({ ...actor, init, ...Object.fromEntries(handlers) }),
    graph,
    monitor: { levels: start, stale: false },
    onEvent(monitor, level, id) {
      truth.state.set(monitor.levels);
      monitor.stale ||= truth.evaluate(id) === DISABLED || truth.pending[0] !== level;
      monitor.levels[id] = level;
    },
    always: {
      "one permit an edge": ({ actors }) =>
        actors.every((state, id) => actors.every((other, peer) => !(holder(state, peer) && holder(other, id)))),
      "fresh reads": ({ monitor }) => !monitor.stale,
    },
    atEnd: {
      converged({ monitor }) {
        truth.state.set(monitor.levels);
        return election.legitimate(new MachineSystem(truth)) && start.every((_, id) => truth.evaluate(id) === DISABLED);
      },
    },
  });
}

test("the election as actors converges on fresh reads under every delay", async () => {
  for (let code = 0; code < 64; code++) {
    const { holds, violation } = await exploreElection("path:3", [code & 3, (code >> 2) & 3, code >> 4]);
    assert.ok(holds, JSON.stringify(violation));
  }
  const { holds, endStates } = await exploreElection("path:4", [4, 0, 0, 4]);
  assert.ok(holds);
  assert.ok(endStates > 1);
});

test("it is caught if a permit carries no state, or if a node that moves tells nobody", async () => {
  const hearing = (change) => (actor) => ({
    ...actor,
    onMessage(state, message, from, self) {
      const changed = change(message, state.edges[self.portOf(from)]);
      if (changed) actor.onMessage(state, changed, from, self);
    },
  });
  const empty = hearing((message, { fields }) => (message.type === "permit" ? { ...message, fields } : message));
  assert.is((await exploreElection("path:4", [4, 0, 0, 4], empty)).violation.name, "fresh reads");
  const deaf = hearing((message) => message.type !== "state" && message);
  assert.is((await exploreElection("path:4", [4, 0, 0, 4], deaf)).violation.name, "converged");
});

test.run();
