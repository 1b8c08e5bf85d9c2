// One process of a scenario. It uses locks as a service would, and records what it sees in the file that it is given.
import { appendFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { isMainThread, parentPort, Worker, workerData } from "node:worker_threads";
import { joinSession } from "coppice";
import { now } from "./history.js";

const LOOK_MS = 100;
const unwritten = [];
const running = new Set();
const finishing = new AbortController();
const finished = new Promise((resolve) => finishing.signal.addEventListener("abort", resolve));
let requests = 0;
let member;

function flush() {
  appendFileSync(process.argv[2], unwritten.splice(0).join(""));
}

function record(entry) {
  if (unwritten.push(`${JSON.stringify(entry)}\n`) === 1) setImmediate(flush);
}

/** Makes a request through `ask`, and runs `work(look)` inside it. `look` records the hold, if it still stands. */
function recorded(name, ask, work) {
  const request = ++requests;
  record({ type: "ask", request, name });
  const inside = async (lock) => {
    if (!lock) return;
    const from = now();
    // The clock is read before the signal, so that a pause between the two cannot stretch the hold.
    const look = (to = now()) => {
      if (lock.signal.aborted) return false;
      record({ type: "held", request, name, fence: lock.fence, from, to });
      return true;
    };
    if (look()) await work(look);
    look();
  };
  const done = ask(inside)
    .catch(({ code, reason, message }) => {
      if (code === "CLOSED" && finishing.signal.aborted) return;
      record({ type: "failed", name, code, reason, message });
    })
    .then(() => {
      record({ type: "settled", request });
      running.delete(done);
    });
  running.add(done);
  return done;
}

const withLock = (name, work, options = {}) =>
  recorded(name, (inside) => member.locks.request(name, options, inside), work);

async function stay(look) {
  while (!finishing.signal.aborted && look()) await sleep(LOOK_MS);
}

async function repeat(step) {
  while (!finishing.signal.aborted) await step();
}

const namesOf = (prefix, count) => Array.from({ length: count }, (_, at) => `${prefix}${at}`);

const actions = {
  async join(where) {
    member = await joinSession(where);
    return member.id;
  },
  status: () => member.status(),
  touch: (name, { forMs, ...options } = {}) => withLock(name, () => forMs && sleep(forMs), options),
  /** Resolves once the name is held, which it is until the end. */
  hold: (name) => new Promise((resolve) => withLock(name, (look) => resolve() ?? stay(look)).then(resolve)),
  /** Takes the name again and again, each time for a few milliseconds. */
  contend: (name) => void repeat(() => withLock(name, () => sleep(20)).then(() => sleep(5))),
  /** Stands for leader whenever it is not. */
  stand: (name) => void repeat(() => recorded(name, (inside) => member.lead(name, inside), stay)),
  leader: (name) => member.leader(name),
  async touchMany(prefix, count) {
    await Promise.all(namesOf(prefix, count).map((name) => actions.touch(name)));
  },
  async holdMany(prefix, count) {
    const hold = (name) => new Promise((resolve) => withLock(name, () => resolve() ?? finished).then(resolve));
    await Promise.all(namesOf(prefix, count).map(hold));
  },
  /** Resolves once a thread of this process holds the name, and has stopped for good. */
  hang(name) {
    const worker = new Worker(import.meta.filename, { workerData: { invite: member.invite(), name } });
    return new Promise((resolve) => worker.once("message", resolve));
  },
  send: (bytes) => member.floors.send({ member: member.id }, new Uint8Array(bytes)),
  /** Stops asking, releases all, and waits for the answers that are still owed. */
  async finish() {
    finishing.abort();
    await Promise.all(running);
  },
  async close() {
    finishing.abort();
    await member.close();
    await Promise.all(running);
  },
  exit: () => void setImmediate(() => process.exit()),
};

if (isMainThread) {
  process.on("disconnect", () => process.exit());
  process.on("message", async ({ call, name, args }) => {
    try {
      const value = await actions[name](...args);
      flush();
      process.send({ call, value });
    } catch ({ code, message }) {
      process.send({ call, error: { code, message } });
    }
  });
} else {
  const hung = await joinSession(workerData.invite);
  await hung.locks.request(workerData.name, () => {
    parentPort.postMessage(null);
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
  });
}
