// What can happen to a session of processes, and what each event may cost. Any loss that is not excused is a violation.
import { setTimeout as sleep } from "node:timers/promises";
import * as assert from "uvu/assert";
import { fails } from "../support/errors.js";
import { hubAndLeaf, startNats } from "../support/nats.js";
import { now } from "./history.js";

const TAKEOVER_MS = 5000;
const OUTAGE_MS = 10_000;
const HAND_OVER_MS = 1000;
const DEPLOY_STEP_MS = 2000;
const MANY = 100_000;

const pause = (process) => process.runner.kill("SIGSTOP");
const resume = (process) => process.runner.kill("SIGCONT");

/** Others get the victim's lock after a lease, and every other name at once or after a takeover. */
async function outlive(stage, victim, [one, other], strike) {
  await one.call("touch", "used before");
  await strike();
  stage.due("a new name", "new", TAKEOVER_MS);
  stage.due("a name used before", "used before", TAKEOVER_MS);
  stage.due("the victim's lock", victim.label, stage.leaseMs + TAKEOVER_MS, { notTo: victim });
  const requests = [one.call("touch", "new"), other.call("touch", "used before"), other.call("hold", victim.label)];
  await Promise.all([...requests, stage.outlastLease()]);
}

function killed(index) {
  return async (stage) => {
    await stage.cluster();
    const trio = await stage.busyTrio();
    const [victim] = trio.splice(index, 1);
    await outlive(stage, victim, trio, () => stage.kill(victim));
  };
}

function paused(index) {
  return async (stage) => {
    await stage.cluster();
    const trio = await stage.busyTrio();
    const [victim] = trio.splice(index, 1);
    stage.mayLose(victim, ["paused"]);
    await outlive(stage, victim, trio, () => pause(victim));
    resume(victim);
    stage.due("a grant after the pause", "after", TAKEOVER_MS);
    await victim.call("touch", "after");
  };
}

/** How long servers take to elect a leader is not up to the session, so losses count only if that was quick enough. */
async function rideOut(stage, trio, outage) {
  const began = now();
  await outage();
  const lastedMs = Math.round(now() - began);
  const tooLong = lastedMs > OUTAGE_MS;
  stage.notes.push(`the directory was away for ${lastedMs} ms${tooLong ? ", which excuses losses" : ""}`);
  if (tooLong) for (const process of trio) stage.mayLose(process);
  stage.due("a grant after the outage", "after", stage.leaseMs + TAKEOVER_MS);
  await Promise.all([trio[1].call("touch", "after"), stage.outlastLease()]);
}

/** The only member is paused while the servers lose its writes, and a newcomer takes the lock that it holds. */
function lostWrites(prepare) {
  return async (stage) => {
    await stage.cluster();
    const loseWrites = await prepare(stage);
    const old = await stage.join();
    await old.call("hold", "prize");
    await old.call("touch", "counter");
    stage.mayLose(old);
    pause(old);
    await stage.killServers();
    loseWrites();
    await stage.startServers();
    const newcomer = await stage.join();
    stage.mayLose(newcomer);
    await newcomer.call("hold", "prize");
    await newcomer.call("touch", "counter");
    resume(old);
    // Either may be the one that is told.
    const until = now() + TAKEOVER_MS;
    for (const { label } of [old, newcomer]) stage.record({ type: "rival", process: label, until });
    for (const process of [old, newcomer, old]) await process.call("touch", "counter");
    await sleep(Math.max(0, until - now()));
    for (const process of [old, newcomer]) await process.call("contend", "counter");
    await sleep(2000);
  };
}

function deployed(start) {
  return async (stage) => {
    await start(stage);
    const [controller, other] = await stage.busyTrio();
    await controller.call("close");
    stage.due("a grant after the controller closed", controller.label, TAKEOVER_MS);
    await other.call("touch", controller.label);
  };
}

export const scenarios = {
  async "start-together"(stage, rounds = 9) {
    await stage.cluster();
    const trio = [stage.spawn(), stage.spawn(), stage.spawn()];
    for (let round = 0; round < rounds; round++) {
      stage.session.name = `round-${round}`;
      const race = async (process) => {
        await stage.join(process);
        await process.call("touch", `prize ${round}`, { forMs: 200 });
      };
      await Promise.all(trio.map(race));
    }
  },

  "member-killed": killed(1),
  "member-paused": paused(1),
  "controller-killed": killed(0),
  "controller-paused": paused(0),

  /** One server needs no election, so this outage has just the length that must be borne. */
  async "server-away"(stage) {
    const server = await startNats();
    stage.servers = [server];
    const trio = await stage.busyTrio();
    await server.kill();
    await sleep(OUTAGE_MS);
    await server.start();
    stage.due("a grant after the outage", "after", TAKEOVER_MS);
    await Promise.all([trio[1].call("touch", "after"), stage.outlastLease()]);
  },

  async "cluster-restarts"(stage) {
    await stage.cluster();
    await rideOut(stage, await stage.busyTrio(), async () => {
      await stage.killServers();
      await stage.startServers();
      await stage.directoryLeader();
    });
  },

  async "leader-elected"(stage) {
    await stage.cluster();
    const trio = await stage.busyTrio();
    const leader = await stage.directoryLeader();
    await rideOut(stage, trio, async () => {
      await leader.kill();
      while ((await stage.directoryLeader()) === leader) await sleep(50);
    });
  },

  async "rolling-deploy"(stage) {
    await stage.cluster();
    const fleet = [];
    const start = async () => {
      const process = await stage.join();
      await process.call("stand", "leader");
      await process.call("hold", process.label);
      fleet.push(process);
    };
    while (fleet.length < 3) await start();
    for (let step = 0; step < 12; step++) {
      const oldest = fleet.shift();
      const leader = await oldest.call("leader", "leader");
      if (!leader || leader.id === oldest.id) stage.due("a new leader", "leader", HAND_OVER_MS, { notTo: oldest });
      await Promise.all([oldest.call("close").then(() => stage.kill(oldest)), start(), sleep(DEPLOY_STEP_MS)]);
    }
  },

  async "controller-closes"(stage) {
    await stage.cluster();
    const [controller, holder, other] = await stage.busyTrio();
    await holder.call("holdMany", "row ", MANY);
    await controller.call("close");
    stage.due("a new name", "new", TAKEOVER_MS);
    await other.call("touch", "new");
    await stage.outlastLease();
    for (let at = 0; at < MANY; at += MANY / 100) await other.call("touch", `row ${at}`, { ifAvailable: true });
  },

  async "exit-without-close"(stage) {
    await stage.cluster();
    const jobs = [stage.spawn(), stage.spawn(), stage.spawn(), stage.spawn()];
    for (const job of jobs) {
      if (job !== jobs[0]) stage.due("the next job, with its joining", "job", 2 * HAND_OVER_MS);
      await stage.join(job);
      if (job !== jobs[0]) stage.due("the next job, once it has joined", "job", HAND_OVER_MS);
      await job.call("touch", "job");
      await job.call("exit");
      await job.exited;
    }
  },

  async "many-requests"(stage) {
    await stage.cluster();
    const [controller, other] = await stage.busyTrio();
    for (const process of [other, controller]) {
      const began = now();
      await process.call("touchMany", `${process.label} row `, MANY);
      stage.notes.push(`${MANY} requests took ${Math.round(now() - began)} ms`);
    }
  },

  async "steal-from-hung"(stage) {
    await stage.cluster();
    const [, hung, thief] = await stage.busyTrio();
    await hung.call("hang", "loot");
    stage.due("the steal", "loot", stage.leaseMs);
    await thief.call("touch", "loot", { steal: true });
  },

  "leaf-node": deployed(async (stage) => {
    stage.servers = await hubAndLeaf("hub");
    stage.nats = { domain: "hub" };
  }),
  "mixed-cluster": deployed((stage) => stage.cluster({ jetstream: [true, true, false] })),
  "max-bytes": deployed((stage) => {
    const account = "A { jetstream { max_bytes_required: true }, users: [{ user: me, password: pw }] }";
    stage.nats = { user: "me", pass: "pw" };
    return stage.cluster({ config: `accounts { ${account} }\nno_auth_user: me` });
  }),

  async "max-payload"(stage) {
    await stage.cluster({ config: "max_payload: 65536" });
    const [, sender] = await stage.busyTrio();
    await fails(() => sender.call("send", 70_000), "LIMIT", /max_payload/);
    await sender.call("touch", "after");
    assert.is((await sender.call("status")).counters.reconnects, 0);
  },

  "store-emptied": lostWrites((stage) => () => {
    for (const server of stage.servers) server.wipe();
  }),

  "store-rewound": lostWrites(async (stage) => {
    const founder = await stage.join();
    await founder.call("touch", "counter");
    await founder.call("close");
    await stage.killServers();
    const restores = stage.servers.map((server) => server.backUp());
    await stage.startServers();
    await stage.directoryLeader();
    return () => {
      for (const restore of restores) restore();
    };
  }),
};
