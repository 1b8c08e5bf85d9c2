// NATS servers on free loopback ports. Each is killed, and its storage removed, when the process exits.
import { spawn } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { cpSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { jetstreamManager } from "@nats-io/jetstream";
import { connect as connectClient } from "@nats-io/transport-node";
import { requireProgram } from "./programs.js";

const servers = new Set();
process.on("exit", () => {
  for (const server of servers) server.discard();
});

/** Below the ports that the system hands out, any of which could be taken before a server starts or while it is down. */
let nextPort = randomInt(10_000, 30_000);

export async function freePorts(count) {
  const ports = [];
  while (ports.length < count) {
    const port = nextPort++;
    const listener = createServer().listen(port, "127.0.0.1");
    if (await once(listener, "listening").catch(() => false)) ports.push(port);
    await once(listener.close(), "close");
  }
  return ports;
}

class Server {
  #program = requireProgram("nats-server", "this suite");
  #folder = mkdtempSync(join(tmpdir(), "coppice-nats-"));
  #child;
  #log = "";

  constructor(port, { jetstream = true, domain, config = "" }) {
    this.port = port;
    this.url = `nats://127.0.0.1:${port}`;
    const storage = jetstream
      ? `jetstream { store_dir: ${JSON.stringify(this.#folder)}${domain ? `, domain: ${domain}` : ""} }`
      : "";
    writeFileSync(join(this.#folder, "server.conf"), `listen: 127.0.0.1:${port}\n${storage}\n${config}\n`);
    servers.add(this);
  }

  /** Starts the server on its port, with whatever it had stored. */
  async start() {
    this.#log = "";
    this.#child = spawn(this.#program, ["-c", join(this.#folder, "server.conf")], {
      stdio: ["ignore", "ignore", "pipe"],
    });
    this.#child.stderr.on("data", (text) => {
      this.#log += text;
    });
    this.#child.unref();
    this.#child.stderr.unref();
    await this.logs(/Server is ready/);
    return this;
  }

  async logs(pattern) {
    while (!pattern.test(this.#log)) {
      if (!this.#running) throw new Error(`nats-server stopped:\n${this.#log}`);
      await sleep(10);
    }
  }

  /** As a crash would. */
  async kill() {
    if (!this.#running) return;
    this.#child.ref();
    this.#child.kill("SIGKILL");
    await once(this.#child, "exit");
  }

  async restart() {
    await this.kill();
    await this.start();
  }

  /** For a server that is down: loses all that it had stored. */
  wipe() {
    rmSync(join(this.#folder, "jetstream"), { recursive: true });
  }

  /** For a server that is down: copies its storage. Returns a function that puts the copy back. */
  backUp() {
    const [store, copy] = [join(this.#folder, "jetstream"), join(this.#folder, "backup")];
    cpSync(store, copy, { recursive: true });
    return () => {
      this.wipe();
      cpSync(copy, store, { recursive: true });
    };
  }

  /** Kills the server and removes its storage. */
  async stop() {
    await this.kill();
    this.discard();
  }

  discard() {
    this.#child?.kill("SIGKILL");
    servers.delete(this);
    rmSync(this.#folder, { recursive: true, force: true, maxRetries: 3 });
  }

  get #running() {
    return this.#child.exitCode === null && this.#child.signalCode === null;
  }
}

/** `config` is added to the server's configuration file. A running server does not keep the process alive. */
export async function startNats(options = {}) {
  const [port] = await freePorts(1);
  return new Server(port, options).start();
}

/** A loopback proxy that holds all bytes for `delayMs` each way. It does not keep the process alive. */
export async function delayedPort(port, delayMs) {
  const relay = (from, to) => {
    from.on("data", (bytes) => setTimeout(() => to.write(bytes), delayMs).unref());
    from.on("close", () => setTimeout(() => to.destroy(), delayMs).unref());
    from
      .on("error", () => {})
      .setNoDelay()
      .unref();
  };
  const proxy = createServer((near) => {
    const far = connect(port, "127.0.0.1");
    relay(near, far);
    relay(far, near);
  });
  await once(proxy.listen(0, "127.0.0.1").unref(), "listening");
  return proxy.address().port;
}

/** A server that comes late logs no leader, so the sign that all have met is that they can share a stream. */
async function awaitVoters(voters) {
  const connection = await connectClient({ servers: voters[0].url });
  const { streams } = await jetstreamManager(connection, { checkAPI: false, timeout: 500 });
  for (let tries = 1; ; tries++) {
    try {
      await streams.add({ name: "probe", num_replicas: voters.length, max_bytes: 1024 });
      return await connection.close();
    } catch (error) {
      if (tries === 200) throw error;
      await sleep(100);
    }
  }
}

/**
 * Servers that have elected their JetStream leader. `jetstream` has one flag for each server, `delayMs` is the delay
 * between any two, and `advertise` says whether clients are told of the others.
 */
export async function startCluster({
  jetstream = [true, true, true],
  delayMs = 0,
  advertise = true,
  config = "",
} = {}) {
  const ports = await freePorts(2 * jetstream.length);
  const own = ports.slice(jetstream.length);
  const reached = delayMs > 0 ? await Promise.all(own.map((port) => delayedPort(port, delayMs))) : own;
  // The servers count their routes to learn how many must vote, so only those with JetStream are listed.
  const routes = JSON.stringify(
    reached.filter((_, index) => jetstream[index]).map((port) => `nats://127.0.0.1:${port}`),
  );
  const members = jetstream.map((enabled, index) => {
    const addresses = `listen: 127.0.0.1:${own[index]}, advertise: "127.0.0.1:${reached[index]}"`;
    const cluster = `cluster { name: test, ${addresses}, no_advertise: ${!advertise}, routes: ${routes} }`;
    return new Server(ports[index], { jetstream: enabled, config: `server_name: s${index}\n${cluster}\n${config}` });
  });
  // Two servers that dial each other at once each drop the other's route as a duplicate, again and again.
  const start = async () => {
    for (const server of members) await server.start().then(() => sleep(15 * delayMs));
  };
  await start();
  const voters = members.filter((_, index) => jetstream[index]);
  await awaitVoters(voters);
  return {
    servers: members,
    start,
    urls: members.map((server) => server.url),
    stop: () => Promise.all(members.map((server) => server.stop())),
  };
}

/** A hub and its leaf node, which has a JetStream of its own if it has a domain. */
export async function hubAndLeaf(hubDomain, leafDomain, leafConfig = "", hubConfig = "") {
  const [port] = await freePorts(1);
  const hub = await startNats({ domain: hubDomain, config: `leafnodes { listen: 127.0.0.1:${port} }\n${hubConfig}` });
  const config = `leafnodes { remotes: [{ url: "nats://127.0.0.1:${port}" }] }\n${leafConfig}`;
  const leaf = await startNats({ jetstream: leafDomain !== undefined, domain: leafDomain, config });
  await leaf.logs(/Leafnode connection created/);
  return [hub, leaf];
}
