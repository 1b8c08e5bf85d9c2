// Locks with default settings. `node build/bench/locks.bench.js [threads|processes|names|idle]...` runs some parts only.
import { setTimeout as sleep } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { joinSession, type Locks, type Member, openSession } from "coppice";
import { processRacer, race, threadRacer } from "./locks/race.js";
import type { Job } from "./locks/racer.js";
import { compare, type Sample, target } from "./support/compare.js";

interface Server {
  readonly url: string;
  stop(): Promise<void>;
}

const METHOD = { unit: "grants", repeats: 5, warmups: 2 };
const HOT: Job = { names: "one hot name", callback: "empty" };
const JOBS: Job[] = (["names used once", "1,000 random names", "one hot name"] as const).flatMap((names) =>
  (["empty", "awaiting"] as const).map((callback) => ({ names, callback })),
);
const ROUND_MS = 200;
const STALL_MS = 2000;
const NAMES = 100_000;
const IDLE_MS = 4000;
const peerLocks = (globalThis as { navigator?: { locks?: Locks } }).navigator?.locks;

async function startNats(): Promise<Server> {
  return (await import(new URL("../../test/support/nats.js", import.meta.url).href)).startNats();
}

function describeFairness(members: number, shares: readonly number[]): void {
  const least = Math.min(...shares.slice(-METHOD.repeats));
  console.log(
    `  overtaking bound: ${64 * (members - 1)} grants; the least served got ${(100 * least).toFixed(0)}% of an even share`,
  );
}

/**
 * With several threads on one name, the peer's can wake each other for seconds without a grant. Such a job is given up,
 * since any speed would beat it, and its figure is undefined.
 */
async function peerRate(count: number, job: Job): Promise<number | undefined> {
  const racers = Array.from({ length: count }, threadRacer);
  const stalled = new Error("stalled");
  const round = (): Promise<Sample> =>
    Promise.race([
      race(racers, "navigator", job, ROUND_MS),
      sleep(STALL_MS, undefined, { ref: false }).then(() => Promise.reject(stalled)),
    ]);
  try {
    return (await compare("  against", { "navigator.locks": round }, METHOD))["navigator.locks"].rate;
  } catch (error) {
    if (error !== stalled) throw error;
    console.log("  navigator.locks stalled, so its figure for the job before stands in");
    return undefined;
  } finally {
    await Promise.all(racers.map((racer) => racer.stop()));
  }
}

async function threads(): Promise<void> {
  if (!peerLocks) console.log("navigator.locks needs Node 24.5 or later: run this there for the comparison.");
  let peer = Number.NaN;
  for (const count of [1, 4, 2, 8]) {
    const opener = await openSession();
    const racers = Array.from({ length: count }, threadRacer);
    await Promise.all(racers.map((racer) => racer.obey({ join: opener.invite() })));
    for (const job of count === 1 || count === 4 ? JOBS : [HOT]) {
      const shares: number[] = [];
      const title = `${count} thread${count > 1 ? "s" : ""}, ${job.names}, ${job.callback} callback`;
      const { coppice } = await compare(
        title,
        { coppice: () => race(racers, "coppice", job, ROUND_MS, shares) },
        METHOD,
      );
      if (count > 1 && job.names === HOT.names) describeFairness(count, shares);
      if (!peerLocks) continue;
      peer = (await peerRate(count, job)) ?? peer;
      target("x navigator.locks", coppice.rate / peer, "at least", 2);
    }
    await Promise.all([...racers.map((racer) => racer.stop()), opener.close()]);
  }
}

async function processes(): Promise<void> {
  const server = await startNats();
  const racers = Array.from({ length: 8 }, processRacer);
  for (const racer of racers) await racer.obey({ join: { nats: server.url, name: "bench" } });
  const shares: number[] = [];
  const { coppice, ...plain } = await compare(
    "One name, 8 processes",
    {
      coppice: () => race(racers, "coppice", HOT, 500, shares),
      "KV lock, retrying at once": () => race(racers, "kv", HOT, 500),
      "KV lock, 10 ms back-off": () => race(racers, "kv with back-off", HOT, 500),
    },
    METHOD,
  );
  describeFairness(racers.length, shares);
  target(
    "x the faster KV lock",
    coppice.rate / Math.max(...Object.values(plain).map(({ rate }) => rate)),
    "at least",
    2,
  );
  await Promise.all([...racers.map((racer) => racer.stop()), server.stop()]);
}

async function names(): Promise<void> {
  setFlagsFromString("--expose-gc");
  const collect: () => void = runInNewContext("gc");
  const opener = await openSession();
  const member = await joinSession(opener.invite());
  let round = 0;
  const take = (locks: Locks, index: number): Promise<void> =>
    locks.request(`${round}/${index}`, async (): Promise<void> => {});
  const oneByOne = async (locks: Locks): Promise<Sample> => {
    round++;
    for (let index = 0; index < NAMES; index++) await take(locks, index);
    return { work: NAMES };
  };
  const allAtOnce = async (): Promise<Sample> => {
    round++;
    await Promise.all(Array.from({ length: NAMES }, (_, index) => take(member.locks, index)));
    return { work: NAMES };
  };
  const heapAfter = async (): Promise<number> => {
    // Unused tokens go home at the second sweep. Each query waits for the service thread to finish the one before.
    for (let sweeps = 0; sweeps < 3; sweeps++) await sleep(100).then(() => member.locks.query());
    collect();
    return process.memoryUsage().heapUsed;
  };
  const before = await heapAfter();
  const once = { unit: "grants", repeats: 1, warmups: 0 };
  const ours = await compare(
    `${NAMES} distinct names`,
    { "one by one": () => oneByOne(member.locks), "all at once": allAtOnce },
    once,
  );
  target("bytes left on the caller's heap for each name", ((await heapAfter()) - before) / (round * NAMES), "under", 8);
  if (peerLocks) {
    const { peer } = await compare("navigator.locks, one by one", { peer: () => oneByOne(peerLocks) }, once);
    target("x navigator.locks", ours["one by one"].rate / peer.rate, "at least", 2);
  }
  await Promise.all([member.close(), opener.close()]);
}

async function idle(): Promise<void> {
  const measure = async (what: string, members: Member[]): Promise<void> => {
    await members[0].locks.request("name", (): void => {});
    await sleep(1000);
    const before = process.cpuUsage();
    await sleep(IDLE_MS);
    const { user, system } = process.cpuUsage(before);
    target(`% of a core, ${what}`, (user + system) / 10 / IDLE_MS, "under", 1);
    await Promise.all(members.map((member) => member.close()));
  };
  console.log("\nAn idle session");
  const opener = await openSession();
  await measure("8 embedded members", [
    opener,
    ...(await Promise.all(Array.from({ length: 7 }, () => joinSession(opener.invite())))),
  ]);
  const server = await startNats();
  const where = { nats: server.url, name: "bench" };
  const controller = await joinSession(where);
  const racers = Array.from({ length: 7 }, processRacer);
  for (const racer of racers) await racer.obey({ join: where });
  await measure("the controller of 8 processes", [controller]);
  await Promise.all([...racers.map((racer) => racer.stop()), server.stop()]);
}

const asked = process.argv.slice(2);
for (const part of [threads, processes, names, idle]) if (asked.length === 0 || asked.includes(part.name)) await part();
