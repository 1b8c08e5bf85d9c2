import { fork } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import * as assert from "uvu/assert";

const agentUrl = new URL("./agent.js", import.meta.url);
const PATIENCE_MS = 45_000;

export const forever = () => new Promise(() => {});

export const aborted = (signal) => (signal.aborted ? Promise.resolve() : once(signal, "abort"));

export async function until(condition) {
  const giveUp = performance.now() + PATIENCE_MS;
  while (!(await condition())) {
    assert.ok(performance.now() < giveUp, `gave up waiting for ${condition}`);
    await sleep(5);
  }
}

export async function rejection(promise) {
  let error;
  const settled = await promise.then(
    () => "fulfilled",
    (thrown) => {
      error = thrown;
    },
  );
  assert.is(settled, undefined);
  return error;
}

/** Takes a lock or a floor, and resolves while it is held. `done` is the request's promise. */
export function hold(manager, name, options = {}) {
  return new Promise((resolve, reject) => {
    const done = manager.request(name, options, (lock) => {
      return new Promise((finish) => {
        const release = () => {
          finish();
          return done;
        };
        resolve({ lock, done, release });
      });
    });
    done.catch(reject);
  });
}

let connections = 0;

/** Options that give a member a service thread and a connection of its own, as if it were another process. */
export const apart = (where) => ({ ...where, nats: { servers: where.nats, name: `connection ${++connections}` } });

/** Finds `count` short names that have the same `key`. */
export function namesThatAgree(count, key) {
  const groups = new Map();
  for (let index = 0; ; index++) {
    const name = String.fromCharCode(0x100 + (index % 0xd000), Math.imul(index, 0x9e3779b1) >>> 17);
    const group = [...(groups.get(key(name)) ?? []), name];
    if (group.length === count) return group;
    groups.set(key(name), group);
  }
}

export const isFree = (member, name, mode) => member.locks.request(name, { ifAvailable: true, mode }, Boolean);

export const pendingCount = async (member) => (await member.locks.query()).pending.length;

/** A member in another thread or process. `agent.call("hold", name)` runs that function of agent.js there. */
class Agent extends EventEmitter {
  #calls = new Map();
  #count = 0;
  /** Answers the agent's own calls. */
  store;

  constructor(runner, send) {
    super();
    this.runner = runner;
    this.send = send;
    this.exited = once(runner, "exit");
    runner.on("message", ({ event, call, ask, value, error }) => {
      if (event) this.emit(event, value);
      else if (ask) send({ answer: this.store[ask](...value) });
      else this.#calls.get(call)[error ? "reject" : "resolve"](error ? Object.assign(new Error(), error) : value);
    });
  }

  call(name, ...args) {
    return new Promise((resolve, reject) => {
      this.#calls.set(++this.#count, { resolve, reject });
      this.send({ call: this.#count, name, args });
    });
  }

  async join(where) {
    this.id = await this.call("join", where);
    return this;
  }

  async close() {
    await this.call("close");
    return (await this.exited)[0];
  }

  async kill() {
    if (this.runner instanceof Worker) await this.runner.terminate();
    else this.runner.kill("SIGKILL");
    await this.exited;
  }
}

export function thread() {
  const worker = new Worker(agentUrl);
  return new Agent(worker, (message) => worker.postMessage(message));
}

const children = new Set();
process.on("exit", () => {
  for (const child of children) child.kill("SIGKILL");
});

export function child(script = agentUrl, args = [], env = {}) {
  const runner = fork(script, args, { env: { ...process.env, ...env } });
  children.add(runner);
  return new Agent(runner, (message) => runner.send(message, () => {}));
}

/** A counter that refuses any fence lower than the highest it has seen, as a database row would. */
export class FencedCounter {
  value = 0;
  fence = 0;
  accepted = 0;
  refused = 0;

  read(fence) {
    return this.#admits(fence) ? this.value : null;
  }

  write(fence, value) {
    if (!this.#admits(fence)) return false;
    this.value = value;
    this.accepted++;
    return true;
  }

  /** Resolves once there have been more updates, none of which was lost. */
  async advances() {
    const goal = this.accepted + 20;
    await until(() => this.accepted >= goal);
    assert.is(this.value, this.accepted);
  }

  #admits(fence) {
    if (fence < this.fence) this.refused++;
    this.fence = Math.max(this.fence, fence);
    return fence === this.fence;
  }
}

/** Returns a way to declare tests that mostly wait, and so all start when the first of them is due. */
export function sideBySide(test) {
  const bodies = [];
  let runs;
  return (title, body) => {
    const index = bodies.push(body) - 1;
    test(title, () => {
      runs ??= bodies.map((each) => each());
      // Each failure is reported by its own test, in turn.
      for (const run of runs) run.catch(() => {});
      return runs[index];
    });
  };
}

let exitTimer;

/** A test that fails leaves members open, which would keep its process alive. */
export function exitWhenDone(test) {
  test.before(() => clearTimeout(exitTimer));
  test.after(() => {
    exitTimer = setTimeout(() => process.exit(1), 20_000).unref();
  });
}
