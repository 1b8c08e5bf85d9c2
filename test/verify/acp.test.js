// Every interleaving of ACP on four nodes.
import { explore, loadGraph } from "coppice";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { acp } from "#internal/protocols/acp/actor";
import { fixedTreeConfig } from "#internal/protocols/acp/config";

const resource = "floor";

/**
 * `wishes` gives each node the modes that it asks for, in turn. It may ask and release at any moment, and the
 * controller may hand off to each of `heirs` at any moment.
 */
async function exploreFloor({ spec, wishes, heirs = [], options, actor = acp, sometimes }) {
  const graph = await loadGraph(spec);
  const moderated = {
    ...actor,
    onStart: (state, self) => self.id === 0 && actor.onInput(state, { type: "role", role: { moderator: true } }, self),
  };
  const holders = ({ members }) => members.filter(({ phase }) => phase === "holding").map(({ modes }) => modes[0]);
  return explore({
    actor: moderated,
    graph,
    // Only parking reads the clock, so a token that parks here stays until it is recalled.
    stoppedClock: true,
    config: fixedTreeConfig(graph, options),
    monitor: { members: wishes.map((modes) => ({ modes, phase: "idle" })), heirs, fence: 0, fault: null },
    *inputs({ members, heirs }) {
      for (const [to, { modes, phase }] of members.entries()) {
        const key = { resource, request: modes.length };
        if (phase === "holding") yield { to, input: { type: "release", ...key } };
        if (phase === "idle" && modes.length > 0) yield { to, input: { type: "request", mode: modes[0], ...key } };
      }
      if (heirs.length > 0) yield { to: 0, input: { type: "hand-off", resource, member: heirs[0] } };
    },
    onInput(monitor, { type }, id) {
      const { modes } = monitor.members[id];
      if (type === "hand-off") monitor.heirs = monitor.heirs.slice(1);
      else
        monitor.members[id] =
          type === "request" ? { modes, phase: "waiting" } : { modes: modes.slice(1), phase: "idle" };
    },
    onEvent(monitor, event, id) {
      if (event.type === "controller") return;
      const member = monitor.members[id];
      if (event.type !== "grant" || member.phase !== "waiting") monitor.fault = `unasked ${event.type}`;
      else if (event.mode === "exclusive" && event.fence <= monitor.fence) monitor.fault = "fence";
      monitor.fence = Math.max(monitor.fence, event.fence ?? 0);
      member.phase = "holding";
    },
    always: {
      exclusion: ({ monitor }) => holders(monitor).length < 2 || !holders(monitor).includes("exclusive"),
      "one grant a request": ({ monitor }) => !monitor.fault?.startsWith("unasked"),
      "rising fences": ({ monitor }) => monitor.fault !== "fence",
    },
    atEnd: {
      "every request is served": ({ monitor }) => monitor.members.every(({ modes }) => modes.length === 0),
      // Hand-offs that overlap may take effect in either order.
      "all agree that an heir is in control"({ actors }) {
        const [first, ...others] = actors.map(({ delegations }) => delegations?.get(resource)?.controller ?? 0);
        return heirs.length === 0 || (heirs.includes(first) && others.every((other) => other === first));
      },
    },
    sometimes,
  });
}

async function assertHolds(scenario) {
  const { holds, violation, states } = await exploreFloor(scenario);
  assert.ok(holds, JSON.stringify(violation));
  assert.ok(states > 1000, `only ${states} states`);
}

const writer = () => ["exclusive"];
const twice = () => ["exclusive", "exclusive"];
const everyone = () => [writer(), writer(), writer(), writer()];
const waiting = ({ members }) => members.filter(({ phase }) => phase === "waiting").length;

test("on both trees of four nodes, holders exclude each other and every request is served", async () => {
  const sometimes = { "three wait at once": ({ monitor }) => waiting(monitor) === 3 };
  await assertHolds({ spec: "path:4", wishes: [writer(), twice(), writer(), twice()], sometimes });
  await assertHolds({ spec: "star:4", wishes: [writer(), twice(), writer(), writer()], sometimes });
  await assertHolds({ spec: "path:4", wishes: everyone(), options: { controller: 1 }, sometimes });
  await assertHolds({ spec: "star:4", wishes: everyone(), options: { controller: 1 }, sometimes });
});

test("readers hold together, and never beside a writer", async () => {
  const sometimes = {
    "two read": ({ monitor }) => monitor.members.filter(({ phase }) => phase === "holding").length > 1,
  };
  await assertHolds({ spec: "path:4", wishes: [[], ["shared"], writer(), ["shared"]], sometimes });
});

test("a parked token is recalled for whoever asks next", async () => {
  await assertHolds({ spec: "path:4", wishes: everyone(), options: { parkMs: Infinity } });
});

const handOff = { spec: "path:4", wishes: [[], writer(), [], writer()], heirs: [2] };

test("control is handed off during requests, and none is lost", async () => {
  const sometimes = {
    "control moves while two wait": ({ actors, monitor }) =>
      waiting(monitor) === 2 && actors.some(({ delegations }) => delegations?.has(resource)),
  };
  await assertHolds({ ...handOff, wishes: everyone(), sometimes });
  await assertHolds({ spec: "star:4", wishes: everyone(), heirs: [3], sometimes });
  await assertHolds({ ...handOff, heirs: [3, 0] });
  await assertHolds({ ...handOff, heirs: [3, 2] });
});

/** ACP, with each message replaced by those that `change` gives. */
function hearing(change) {
  return {
    ...acp,
    onMessage(state, message, from, self) {
      for (const changed of change(message, state)) acp.onMessage(state, changed, from, self);
    },
  };
}

const seededBugs = {
  "distant nodes take an exclusive request for a shared one": [
    "exclusion",
    {
      ...acp,
      onInput(state, input, self) {
        acp.onInput(state, input.type === "request" && self.id > 1 ? { ...input, mode: "shared" } : input, self);
      },
    },
  ],
  "demand that comes back with the token is ignored": [
    "every request is served",
    hearing((message) => [message.type === "return" ? { ...message, modes: 0 } : message]),
  ],
  "a request is dropped while the token is lent on": [
    "every request is served",
    hearing((message, { entries }) => (message.type === "request" && entries.get(resource)?.loan ? [] : [message])),
  ],
  "the fences that a borrower used are forgotten": [
    "rising fences",
    hearing((message) => [message.type === "grant" ? { ...message, fence: 0 } : message]),
  ],
};

for (const [bug, [condition, actor]] of Object.entries(seededBugs)) {
  test(`it is caught if ${bug}`, async () => {
    const { violation } = await exploreFloor({ spec: "path:4", wishes: everyone(), actor });
    assert.is(violation?.name, condition);
  });
}

test("it is caught if a node misses the news of a hand-off", async () => {
  const actor = hearing((message, { entries }) =>
    message.body?.type === "delegation" && entries.has(resource) ? [] : [message],
  );
  const { violation } = await exploreFloor({ ...handOff, actor });
  assert.is(violation?.kind, "atEnd");
});

test.run();
