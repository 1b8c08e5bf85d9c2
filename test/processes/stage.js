// The servers and processes of one scenario, and its own part of the history.
import { appendFileSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { connectNats } from "#internal/transport/nats/connect";
import { child, until } from "../session/support.js";
import { startCluster } from "../support/nats.js";
import { checkHistory, now, readHistory } from "./history.js";

// Exit handlers end the servers and processes, and a signal alone would skip them.
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => process.exit(1));

const ROUTE_DELAY_MS = 10;
const DEFAULT_LEASE_MS = 15_000;
const script = new URL("./service.js", import.meta.url);

class Stage {
  folder = mkdtempSync(join(tmpdir(), "coppice-history-"));
  processes = [];
  servers = [];
  /** What the scenario saw and the history does not hold. */
  notes = [];
  /** Options of `joinSession`, and of its `nats`. */
  session = { name: "jobs" };
  nats = {};

  constructor(leaseMs) {
    this.session.leaseMs = leaseMs;
    this.leaseMs = leaseMs ?? DEFAULT_LEASE_MS;
  }

  async cluster(options) {
    const { servers, start } = await startCluster({ delayMs: ROUTE_DELAY_MS, ...options });
    this.servers = servers;
    this.startServers = start;
  }

  killServers() {
    return Promise.all(this.servers.map((server) => server.kill()));
  }

  /** A process that has yet to join. */
  spawn() {
    const label = `p${this.processes.length + 1}`;
    const process = Object.assign(child(script, [join(this.folder, label)]), { label });
    this.processes.push(process);
    return process;
  }

  /** Each process starts at another server, and knows them all. */
  join(process = this.spawn()) {
    const urls = this.servers.map(({ url }) => url);
    const first = this.processes.indexOf(process) % urls.length;
    const nats = { servers: [...urls.slice(first), ...urls.slice(0, first)], noRandomize: true, ...this.nats };
    return process.join({ ...this.session, nats, label: process.label });
  }

  /** Three processes, the controller first. Each holds the lock named after it, and all contend for "hot". */
  async busyTrio() {
    const trio = await Promise.all([this.join(), this.join(), this.join()]);
    await Promise.all(trio.map((process) => process.call("hold", process.label)));
    await Promise.all(trio.map((process) => process.call("contend", "hot")));
    await sleep(Math.min(1000, this.leaseMs / 5) * (1 + Math.random()));
    const controller = await this.controller(trio);
    return [controller, ...trio.filter((process) => process !== controller)];
  }

  async controller(processes) {
    let found;
    await until(async () => {
      const { controller } = await processes[0].call("status");
      found = processes.find(({ id }) => id === controller?.id);
      return found;
    });
    return found;
  }

  /** Resolves once the directory has a leader that answers, to that server. */
  async directoryLeader() {
    const { connection, manager } = await connectNats(
      this.servers.map(({ url }) => url),
      { requestMs: 250 },
    );
    let info;
    await until(async () => {
      info = await manager.streams.info(`KV_coppice-session-${this.session.name}`).catch(() => sleep(50));
      return info?.cluster?.leader;
    }).finally(() => connection.close());
    return this.servers[Number(info.cluster.leader.slice(1))];
  }

  record(entry) {
    appendFileSync(join(this.folder, "scenario"), `${JSON.stringify(entry)}\n`);
  }

  due(what, name, withinMs, { since = now(), notTo } = {}) {
    this.record({ type: "due", what, name, since, withinMs, notTo: notTo?.label });
  }

  mayLose({ label }, reasons) {
    this.record({ type: "excuse", process: label, codes: ["LOCK_LOST"], reasons });
  }

  kill(process) {
    this.record({ type: "excuse", process: process.label, codes: [], dies: true });
    return process.kill();
  }

  /** Long enough for a lease that is no longer renewed to end. */
  outlastLease() {
    return sleep(1.1 * this.leaseMs);
  }

  get living() {
    return this.processes.filter(({ runner }) => runner.exitCode === null && runner.signalCode === null);
  }
}

/** Plays a scenario and checks its history, which is kept if it fails. Without `leaseMs`, members use their default. */
export async function play(scenario, { leaseMs, timed = true, limitMs = 180_000, keep = true } = {}) {
  const stage = new Stage(leaseMs);
  const played = scenario(stage).then(() => Promise.all(stage.living.map((process) => process.call("finish"))));
  const stop = new AbortController();
  const overdue = sleep(limitMs, `stuck: the scenario did not end within ${limitMs} ms`, stop);
  const trouble = await Promise.race([
    played.then(
      () => undefined,
      (error) => `stopped: ${error.message}`,
    ),
    overdue,
  ]);
  stop.abort();
  await Promise.all([
    ...stage.living.map((process) => process.kill()),
    ...stage.servers.map((server) => server.stop()),
  ]);
  const result = checkHistory(readHistory(stage.folder), { timed });
  if (trouble) result.violations.unshift(trouble);
  if (result.violations.length === 0 || !keep) rmSync(stage.folder, { recursive: true });
  return { ...result, notes: stage.notes, folder: stage.folder };
}
