// Real processes, through kill -9.
import { fileURLToPath } from "node:url";
import { loadGraph } from "coppice";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { createMachine } from "#internal/model/machine";
import { createSetup } from "#internal/model/setup";
import { MachineSystem } from "#internal/model/system";
import { election } from "#internal/protocols/election";
import { fails } from "../support/errors.js";
import { startNats } from "../support/nats.js";
import { findProgram } from "../support/programs.js";
import { closeAll, clusterOf, fixture, until } from "./support.js";

if (!findProgram("nats-server", "actors across processes")) process.exit();
const server = await startNats();
const forkAll = (cluster, ...indices) => Promise.all(indices.map(cluster.fork));
test.after.each(closeAll);

test("the election over three processes has one leader again after each kill", async () => {
  const graph = await loadGraph("random:30", { seed: 1 });
  const machine = createMachine(election, createSetup(election, graph, { seed: 1 }));
  const cluster = clusterOf(server, fixture("election"), 3, { graph: "random:30", seed: 1 });
  const members = await forkAll(cluster, 0, 1, 2);
  const isElected = async () => {
    const shares = await Promise.all(members.map((member) => member.call("states")));
    const states = Array.from({ length: 30 }, (_, id) => shares.find((share) => share[id])[id]);
    for (const [id, { fields }] of states.entries()) machine.state[machine.setup.layout.slots[id]] = fields[0];
    const system = new MachineSystem(machine);
    return states.every(({ unmet }) => unmet === 0) && election.legitimate(system) && election.property(system);
  };
  await until(isElected);
  // The second time, the nodes greet as they did before, and only a reset tells their neighbours that they are new.
  for (const incarnation of [1, 2]) {
    await members[1].kill();
    members[1] = await cluster.fork(1);
    assert.is(members[1].incarnation, incarnation);
    await until(isElected);
  }
});

test("Paxos over three processes keeps its choice when all who made it are killed", async () => {
  const module = fileURLToPath(new URL("../../examples/paxos.ts", import.meta.url));
  const cluster = clusterOf(server, module, 3, { graph: "clique:3", params: { proposers: 3, tries: 10_000 } });
  const choiceOf = async (member, index) => {
    const chosen = async () => (await member.call("peek", index)).chosen;
    await until(async () => (await chosen()) !== null);
    return chosen();
  };
  const first = await forkAll(cluster, 0, 1);
  const choice = await choiceOf(first[0], 0);
  await Promise.all(first.map((member) => member.kill()));
  // Node 2 has heard nothing, and node 1 is the only witness that it can reach.
  const [one, two] = await forkAll(cluster, 1, 2);
  assert.equal([await choiceOf(one, 1), await choiceOf(two, 2)], [choice, choice]);
  assert.is((await (await cluster.fork(0)).call("peek", 0)).chosen, choice);
});

test("no count that was seen outside a process is lost with it", async () => {
  const cluster = clusterOf(server, fixture("counter"), 2);
  const witness = await cluster.start(1);
  let counter = await cluster.fork(0);
  for (let round = 0, count = 0; round < 2; round++) {
    await counter.call("send", 0, { tell: 1, forever: true });
    await until(async () => (await witness.peek(1)).heard > count + 50);
    await counter.kill();
    const { events } = counter;
    counter = await cluster.fork(0);
    ({ count } = await counter.call("peek", 0));
    const seen = Math.max((await witness.peek(1)).heard, events.at(-1) ?? 0);
    assert.ok(count >= seen, `${seen} was seen, and ${count} came back`);
  }
});

test("no incarnation that was seen outside a process comes again after it is killed", async () => {
  const cluster = clusterOf(server, fixture("agent"), 1, { supervision: "restart" });
  const seen = [];
  for (const failures of [3, 1, 0]) {
    const member = await cluster.fork(0);
    seen.push(await member.call("ask", 0, ["incarnation"]));
    for (let count = 0; count < failures; count++) {
      await member.call("send", 0, ["fail"]);
      seen.push(await member.call("ask", 0, ["incarnation"]));
    }
    await member.kill();
  }
  assert.equal(seen, [0, 1, 2, 3, 4, 5, 6]);
});

test("a restart resets links, fails asks, ends watches of spawned actors, and gets no old mail", async () => {
  const cluster = clusterOf(server, fixture("agent"), 2);
  const [here, there] = await Promise.all([cluster.start(0), cluster.fork(1)]);
  const child = await here.ask(1, ["spawn"]);
  for (const input of [
    ["watch", child],
    ["ask", 1, ["defer"]],
    ["stream", 1],
  ])
    await here.send(0, input);
  const refused = fails(() => here.ask(1, ["defer"]), "STOPPED", /link to process 1 was reset/);
  await until(async () => (await here.peek(1)).log.length > 5);
  await there.kill();
  await cluster.fork(1);
  await refused;
  await until(async () => (await here.peek(0)).log.length === 4);
  const expected = [
    ["end", child],
    ["reply", 1, "STOPPED"],
    ["reset", 1],
    ["reset", child],
  ];
  assert.equal((await here.peek(0)).log.sort(), expected);
  await until(async () => (await here.peek(1)).log.length > 5);
  assert.ok((await here.peek(1)).log.every(([, , number], at) => number === at));
  const next = await here.ask(1, ["spawn"]);
  assert.ok(next > 2 ** 32 && next !== child);
  await here.send(0, ["ask", next, ["echo", "up"]]);
  await here.send(next, ["send", 0, "down"]);
  await until(async () => (await here.peek(0)).log.length === 6);
  assert.equal((await here.peek(0)).log.slice(4).sort(), [
    ["message", next, "down"],
    ["reply", next, "up"],
  ]);
});

test("a process that was frozen while another took its index ends, and stores nothing more", async () => {
  const cluster = clusterOf(server, fixture("counter"), 1);
  const frozen = await cluster.fork(0);
  await frozen.call("ask", 0, {});
  frozen.signal("SIGSTOP");
  const successor = await cluster.start(0);
  const late = fails(() => frozen.call("ask", 0, { luggage: "stale" }), "LOCK_LOST", /has lost its index/);
  frozen.signal("SIGCONT");
  await late;
  await successor.close();
  const { count, luggage } = await (await cluster.start(0)).peek(0);
  assert.equal([count, luggage, frozen.events], [1, null, [1]]);
});

test.run();
