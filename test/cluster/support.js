import { fork } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { startActors } from "coppice";

export const fixture = (name) => fileURLToPath(new URL(`../fixtures/cluster/${name}.js`, import.meta.url));
const running = new Set();
let names = 0;

export async function until(holds) {
  for (const giveUp = performance.now() + 60_000; !(await holds()); await sleep(10)) {
    if (performance.now() > giveUp) throw new Error(`never came true: ${holds}`);
  }
}

/** Whether a promise is still pending a little later. */
export function isPending(promise, forMs = 300) {
  const no = () => false;
  return Promise.race([promise.then(no, no), sleep(forMs, true)]);
}

export async function closeAll() {
  await Promise.allSettled([...running].map((run) => run.close()));
  running.clear();
}

async function startProcess(module, options, env) {
  const child = fork(new URL("./process.js", import.meta.url), [JSON.stringify([module, options])], {
    serialization: "advanced",
    env: { ...process.env, ...env },
  });
  const exited = once(child, "exit");
  const waiting = [];
  const answer = () => new Promise((resolve, reject) => waiting.push({ resolve, reject }));
  const events = [];
  child.on("message", ({ event, number, value, error }) => {
    if (number === undefined) events.push(event);
    else if (error) waiting[number].reject(Object.assign(new Error(error.message), error));
    else waiting[number].resolve(value);
  });
  const handle = {
    events,
    call: (method, ...args) => child.send({ number: waiting.length, method, args }) && answer(),
    signal: (signal) => child.kill(signal),
    kill: () => child.kill("SIGKILL") && exited,
  };
  running.add({ close: handle.kill });
  return { ...handle, incarnation: await answer() };
}

/** A new cluster, whose members start in this process or in one of their own. */
export function clusterOf(server, module, count, { cluster, ...shared } = {}) {
  const name = `test ${names++}`;
  const optionsOf = (index, changes = {}) => ({
    graph: `empty:${count}`,
    workers: 1,
    ...shared,
    ...changes,
    cluster: { nats: server.url, name, index, count, leaseMs: 1000, ...cluster, ...changes.cluster },
  });
  return {
    name,
    fork: (index, env) => startProcess(module, optionsOf(index), env),
    async start(index, { module: other = module, ...changes } = {}) {
      const run = await startActors(other, optionsOf(index, changes));
      running.add(run);
      return run;
    },
  };
}
