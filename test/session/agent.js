// A member in a thread or process of its own, driven by the tests through support.js.
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { parentPort } from "node:worker_threads";
import { joinSession, openSession } from "coppice";

const channel = parentPort ?? process;
const send = (message) => (parentPort ? parentPort.postMessage(message) : process.send(message));
const plain = ({ name, code, message }) => ({ name, code, message });
const holds = new Map();
let member;
let answer;

function ask(name, ...value) {
  send({ ask: name, value });
  return new Promise((resolve) => {
    answer = resolve;
  });
}

const actions = {
  async join(where) {
    member = await (where ? joinSession(where) : openSession());
    return member.id;
  },
  invite: () => member.invite(),
  close: (options) => member.close(options),
  /** Resolves to the fence, once the lock is held. */
  hold(name, options = {}) {
    return new Promise((resolve, reject) => {
      const done = member.locks.request(name, options, ({ fence, signal }) => {
        signal.onabort = () => send({ event: "signal", value: plain(signal.reason) });
        resolve(fence);
        return new Promise((release) => holds.set(name, { release, done }));
      });
      done.catch(reject);
    });
  },
  release(name) {
    holds.get(name).release();
    return holds.get(name).done;
  },
  lead: (name) => new Promise((resolve) => member.lead(name, ({ fence }) => new Promise(() => resolve(fence)))),
  touch: (name) => member.locks.request(name, ({ fence }) => fence),
  /** Blocks the event loop until the word is set. `before` is an action to start first. */
  async block(word, before, wait) {
    const started = before && actions[before[0]](...before.slice(1));
    if (wait) await started;
    send({ event: "blocked" });
    Atomics.wait(word, 0, 0);
    return started;
  },
  /** Joins and takes "a", then stays, closes or exits. It reports through the word, which needs no event loop. */
  async unaided(invite, word, then) {
    process.on("workerMessage", () => {
      throw new Error("a listener of the application's that expects only its own messages");
    });
    await actions.join(invite);
    await actions.hold("a");
    if (then === "close") await actions.release("a").then(actions.close);
    Atomics.store(word, 0, 1);
    Atomics.notify(word, 0);
    if (then === "exit") process.exit();
  },
  /** Blocks inside the lock, for so long, and tells how the request ended. */
  spin(name, forMs) {
    return member.locks.request(name, () => {
      send({ event: "blocked" });
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, forMs);
    });
  },
  /** Increments a shared word without atomics, and logs who did. */
  async race(name, words, log, times) {
    for (let count = 0; count < times; count++) {
      await member.locks.request(name, async ({ fence }) => {
        const at = words[0];
        await null;
        log[2 * at] = member.id;
        log[2 * at + 1] = fence;
        words[0] = at + 1;
      });
    }
  },
  /** Reads and writes a few names at random. `inside` counts each one's holders. Returns how often a rule was broken. */
  async mix(inside, fences, times) {
    const WRITER = 1000;
    let broken = 0;
    let state = member.id;
    const draw = (below) => {
      state = (state * 48271) % 0x7fffffff;
      return state % below;
    };
    for (let count = 0; count < times; count++) {
      const [at, writes, ifAvailable] = [draw(inside.length), draw(3) > 0, draw(10) === 0];
      await member.locks.request(`row ${at}`, { mode: writes ? "exclusive" : "shared", ifAvailable }, async (lock) => {
        if (!lock) return;
        if (Atomics.add(inside, at, writes ? WRITER : 1) >= (writes ? 1 : WRITER) || lock.fence <= fences[at]) broken++;
        if (writes) fences[at] = lock.fence;
        await (draw(8) === 0 ? new Promise(setImmediate) : null);
        Atomics.sub(inside, at, writes ? WRITER : 1);
      });
    }
    return broken;
  },
  /** Blocks while it holds or leads, until the word is set or for so long, and tells what its signal says on waking. */
  doze(how, name, word, forMs) {
    return new Promise((resolve) => {
      const task = ({ signal }) => {
        send({ event: "blocked" });
        Atomics.wait(word ?? new Int32Array(new SharedArrayBuffer(4)), 0, 0, forMs);
        resolve(signal.aborted && plain(signal.reason));
      };
      (how === "lead" ? member.lead(name, task) : member.locks.request(name, task)).catch(() => {});
    });
  },
  /** Leads with a task that is slow to stop, stands again once the term is lost, and tells what happened in order. */
  async standTwice(name) {
    const log = [];
    const slow = async ({ signal }) => {
      send({ event: "leading" });
      await once(signal, "abort");
      await member.locks.request("a sign of being back in the session", () => sleep(300));
      log.push("first ended");
    };
    await member.lead(name, slow).catch(({ code }) => log.push(code));
    await member.lead(name, () => log.push("second began"));
    return log;
  },
  exit: () => process.exit(),
  /** Increments the test's fenced counter until the member closes. */
  async count(name = "counter") {
    while (!member.signal.aborted) {
      let update;
      const increment = async ({ fence }) => {
        const value = await ask("read", fence);
        if (value !== null) await ask("write", fence, value + 1);
      };
      await member.locks
        .request(name, (lock) => {
          update = increment(lock);
          return update;
        })
        .catch(({ code }) => send({ event: "failed", value: code }));
      await update;
    }
  },
};

channel.on("message", async ({ call, name, args, answer: value }) => {
  if (!call) return answer(value);
  try {
    send({ call, value: await actions[name](...args) });
  } catch (error) {
    send({ call, error: plain(error) });
  }
  // Nothing but the member may keep this thread or process alive now.
  if (name === "close") (parentPort ?? process.channel).unref();
});
if (!parentPort) process.on("disconnect", () => process.exit());
