// Sessions and sweeps on the ways that NATS is deployed.
import { setTimeout as sleep } from "node:timers/promises";
import * as jetstream from "@nats-io/jetstream";
import * as core from "@nats-io/transport-node";
import { joinSession, sweep, sweepWorker } from "coppice";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { Bucket } from "#internal/transport/nats/bucket";
import { connectNats } from "#internal/transport/nats/connect";
import { ensureStream, persevere } from "#internal/transport/nats/streams";
import { scratch } from "../support/cli.js";
import { fails } from "../support/errors.js";
import { hubAndLeaf, startCluster, startNats } from "../support/nats.js";
import { requireProgram } from "../support/programs.js";
import { exitWhenDone, hold, isFree, sideBySide, until } from "./support.js";

requireProgram("nats-server", "the topologies suite");
const waitingTest = sideBySide(test);
exitWhenDone(test);

let connections = 0;
const join = (servers, options) =>
  joinSession({ nats: { servers, name: `connection ${++connections}`, ...options }, name: "jobs" });

/** Members that join at once, one through each address, exclude each other. */
async function shareLocks(urls, options) {
  const members = await Promise.all(urls.map((url) => join(url, options)));
  const held = await hold(members[0].locks, "a");
  for (const member of members) assert.not(await isFree(member, "a"));
  await held.release();
  for (const member of members) assert.ok((await member.locks.request("a", ({ fence }) => fence)) > held.lock.fence);
  await Promise.all(members.map((member) => member.close()));
}

async function runsSweep(nats) {
  const stop = new AbortController();
  const worker = sweepWorker({ nats, workers: 1, signal: stop.signal });
  const out = scratch(`sweep ${++connections}`);
  await sweep({ protocol: "election", graphs: "path:5", trials: 4, out, report: false, nats }).finally(() =>
    stop.abort(),
  );
  assert.ok((await worker).trials >= 4);
}

async function bucketConfig(url) {
  const { connection, manager } = await connectNats(url);
  return manager.streams
    .info("KV_coppice-session-jobs")
    .then(({ config }) => config)
    .finally(() => connection.close());
}

waitingTest(
  "on a slow cluster that does not advertise, there are three replicas and each write has one winner",
  async () => {
    const cluster = await startCluster({ delayMs: 10, advertise: false });
    await shareLocks(cluster.urls);
    assert.is((await bucketConfig(cluster.urls[0])).num_replicas, 3);

    const clients = await Promise.all(cluster.urls.map((url) => connectNats(url)));
    const buckets = clients.map((nats) => new Bucket(nats, "race", "turns"));
    await buckets[0].open();
    const race = async (key) => {
      for (let round = 0, revision = 0; round < 10; round++) {
        const results = await Promise.all(
          buckets.map((bucket, at) => bucket.compareAndSet(key, revision, `${round} ${at}`)),
        );
        const winners = results.filter((result) => typeof result === "number");
        assert.is(winners.length, 1);
        [revision] = winners;
        for (const result of results) {
          if (result !== revision) assert.equal(result, { revision, text: `${round} ${results.indexOf(revision)}` });
        }
      }
    };
    // Writes to one key must not count as conflicts on the other.
    await Promise.all([race("one"), race("other")]);

    // The server that leads the stream is the nearest to it, and its client writes without a break.
    const { cluster: placement } = await clients[0].manager.streams.info("KV_race");
    const near = Number(placement.leader.slice(1));
    let done = false;
    const hog = (async () => {
      for (let revision = 0; !done; ) revision = await buckets[near].compareAndSet("busy", revision, "");
    })();
    for (let round = 0, revision = 0; round < 3; round++) {
      await sleep(100);
      revision = await buckets[(near + 1) % 3].compareAndSet("rare", revision, "");
      assert.type(revision, "number");
    }
    done = true;
    await hog;
    await Promise.all(clients.map(({ connection }) => connection.close()));
    await cluster.stop();
  },
);

waitingTest("a mixed cluster works through its servers without JetStream", async () => {
  const cluster = await startCluster({ jetstream: [true, true, false] });
  await shareLocks([cluster.urls[2], cluster.urls[2], cluster.urls[0]]);
  assert.is((await bucketConfig(cluster.urls[2])).num_replicas, 1);
  await runsSweep(cluster.urls[2]);
  await cluster.stop();
});

waitingTest(
  "a stream gets one replica where the cluster is small, but waits for a server that is only down",
  async () => {
    const open = (refusal, { downMs = Number.POSITIVE_INFINITY, patienceMs } = {}) => {
      const back = performance.now() + downMs;
      const streams = {
        info: () => Promise.reject(new jetstream.JetStreamApiError({ err_code: 10059 })),
        async add(config) {
          if (config.num_replicas === 1 || performance.now() > back) return config.num_replicas;
          throw new jetstream.JetStreamApiError({ err_code: 10005, description: refusal });
        },
      };
      const nats = { jetstream, core, manager: { streams }, connection: { isClosed: () => false }, where: "here" };
      const attempt = () => ensureStream(nats, { name: "s", num_replicas: 3 }, { exactReplicas: false, bytes: 1 });
      return persevere(nats, "open it", attempt, patienceMs);
    };
    // What NATS 2.9 says. Current servers place a replica on the server that is down.
    const [small, down] = ["no suitable peers for placement", "no suitable peers for placement, peer offline"];
    const [one, three] = await Promise.all([
      open(small),
      open(down, { downMs: 2500 }),
      fails(() => open(down, { patienceMs: 0 }), "UNREACHABLE", /a server is down.*replicas: 1/),
    ]);
    assert.equal([one, three], [1, 3]);
  },
);

waitingTest("a leaf node uses its hub's JetStream", async () => {
  const [hub, leaf] = await hubAndLeaf("hub");
  await shareLocks([leaf.url, leaf.url, hub.url], { domain: "hub" });
  await runsSweep({ servers: leaf.url, domain: "hub" });
  await Promise.all([hub.stop(), leaf.stop()]);
});

waitingTest("a leaf node that maps the account to its hub's domain needs no option", async () => {
  const [hub, leaf] = await hubAndLeaf("hub", undefined, 'default_js_domain { "$G": hub }');
  await shareLocks([leaf.url, leaf.url, hub.url]);
  await runsSweep(leaf.url);
  await Promise.all([hub.stop(), leaf.stop()]);
});

waitingTest("so does one that passes JetStream's subjects to a hub with no domain", async () => {
  const pass = 'default_js_domain { "$G": "" }';
  const [hub, leaf] = await hubAndLeaf(undefined, undefined, pass, pass);
  await shareLocks([leaf.url, leaf.url, hub.url]);
  await Promise.all([hub.stop(), leaf.stop()]);
});

waitingTest("a leaf node with a JetStream of its own is refused, until it names the session's domain", async () => {
  const [hub, leaf] = await hubAndLeaf("hub", "edge");
  const first = await join(hub.url);
  await fails(() => join(leaf.url), "MISMATCH", /domain "edge".*"hub"/);
  await fails(() => join(leaf.url, { domain: "other" }), "UNREACHABLE", /domain other/);
  await shareLocks([leaf.url, hub.url], { domain: "hub" });
  await runsSweep({ servers: leaf.url, domain: "hub" });
  await first.close();
  await Promise.all([hub.stop(), leaf.stop()]);
});

waitingTest("an account that requires max_bytes gets a size within its limits", async () => {
  const limits = "max_bytes_required: true, max_file: 3MB, disk_max_stream_bytes: 1MB";
  const server = await startNats({
    config: `accounts { A { jetstream { ${limits} }, users: [{ user: me, password: pw }] } }`,
  });
  const url = `me:pw@127.0.0.1:${server.port}`;
  await shareLocks([url, url]);
  assert.is((await bucketConfig(url)).max_bytes, 2 ** 20);
  await runsSweep(url);
  await server.stop();
});

waitingTest("a small max_payload limits what is sent, and nothing else", async () => {
  const server = await startNats({ config: "max_payload: 2048" });
  const [one, other] = [await join(server.url), await join(server.url)];
  const names = Array.from({ length: 100 }, (_, at) => String(at).padEnd(1000, "x"));
  const holds = await Promise.all(names.map((name) => hold(other.locks, name)));
  assert.is((await one.locks.query()).held.length, 100);
  const got = [];
  one.floors.on("message", ({ value }) => got.push(value.length));
  await fails(() => other.floors.send({ member: one.id }, new Uint8Array(2049)), "LIMIT", /max_payload is 2048/);
  other.floors.send({ member: one.id }, new Uint8Array(2030));
  await until(() => got.length === 1);
  await Promise.all(holds.map(({ release }) => release()));
  await Promise.all([one.close(), other.close()]);
  await server.stop();
});

waitingTest(
  "nor do many names, or many members that have left, make the directory's records too long for it",
  async () => {
    const server = await startNats({ config: "max_payload: 1024" });
    const member = await join(server.url);
    const errors = [];
    member.on("directory", ({ directory }) => errors.push(directory.error));
    const holds = await Promise.all(Array.from({ length: 300 }, (_, at) => hold(member.locks, `name ${at}`)));
    await Promise.all(holds.map(({ release }) => release()));
    for (let count = 0; count < 70; count++) await (await joinSession(member.invite())).close();
    await until(async () => (await member.status()).members.length === 1);
    assert.not.match(errors.join(), /max_payload/);
    await member.close();
    await server.stop();
  },
);

test.run();
