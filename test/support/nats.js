// NATS servers on free loopback ports. Each is killed, and its storage removed, when the process exits.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { requireProgram } from "./programs.js";

const servers = new Set();
process.on("exit", () => {
  for (const server of servers) server.discard();
});

export async function freePorts(count) {
  const listeners = Array.from({ length: count }, () => createServer().listen(0, "127.0.0.1"));
  await Promise.all(listeners.map((listener) => once(listener, "listening")));
  const ports = listeners.map((listener) => listener.address().port);
  await Promise.all(listeners.map((listener) => once(listener.close(), "close")));
  return ports;
}

class Server {
  #program = requireProgram("nats-server", "this suite");
  #folder = mkdtempSync(join(tmpdir(), "coppice-nats-"));
  #child;
  #log = "";

  constructor(port, { jetstream = true, config = "" }) {
    this.port = port;
    this.url = `nats://127.0.0.1:${port}`;
    const storage = jetstream ? `jetstream { store_dir: ${JSON.stringify(this.#folder)} }` : "";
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
      await new Promise((resolve) => setTimeout(resolve, 10));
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

/** Three servers, once they have elected their JetStream leader. */
export async function startCluster() {
  const ports = await freePorts(6);
  const routes = JSON.stringify(ports.slice(3).map((port) => `nats://127.0.0.1:${port}`));
  const members = await Promise.all(
    [0, 1, 2].map((index) => {
      const cluster = `cluster { name: test, listen: 127.0.0.1:${ports[3 + index]}, routes: ${routes} }`;
      return new Server(ports[index], { config: `server_name: s${index}\n${cluster}` }).start();
    }),
  );
  await Promise.all(members.map((server) => server.logs(/JetStream cluster (new )?metadata leader/)));
  return {
    servers: members,
    urls: members.map((server) => server.url),
    stop: () => Promise.all(members.map((server) => server.stop())),
  };
}
