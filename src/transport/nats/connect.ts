import { readFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import type { JetStreamManager } from "@nats-io/jetstream";
import type { Authenticator, NatsConnection, NodeConnectionOptions } from "@nats-io/transport-node";
import { CoppiceError, messageOf } from "../../errors.js";
import { type NatsSettings, type NatsTarget, natsSettings } from "./options.js";

/** A connection, with the optional packages that work on it. Keep this type out of public declarations. */
export interface Nats {
  readonly connection: NatsConnection;
  /** The servers without their credentials, for messages. */
  readonly where: string;
  readonly core: typeof import("@nats-io/transport-node");
  readonly jetstream: typeof import("@nats-io/jetstream");
  /** JetStream, in the domain that the options name. */
  readonly manager: JetStreamManager;
  readonly domain: string | undefined;
}

/** The client would give up after ten tries, two seconds apart, and take minutes to notice a silent server. */
const DEFAULTS: NodeConnectionOptions = {
  name: "coppice",
  timeout: 5000,
  maxReconnectAttempts: -1,
  reconnectTimeWait: 250,
  pingInterval: 5000,
};

/** For those who hold leases: a server that has gone silent is left for another after three pings. */
export const IMPATIENT = { pingInterval: 1000, requestMs: 2000 };

/** A leaf node or a new server of a cluster takes clients a moment before it has found its JetStream. */
const LINK_UP_MS = 2000;
const RETRY_MS = 100;

/**
 * Connects to servers that reach JetStream. Once connected, the client reconnects for as long as it takes. `requestMs`
 * limits each request to JetStream.
 */
export async function connectNats(
  target: NatsTarget,
  { requestMs = 5000, ...defaults }: NodeConnectionOptions & { readonly requestMs?: number } = {},
): Promise<Nats> {
  const settings = natsSettings(target);
  const where = settings.servers.join(", ");
  const [core, jetstream] = await loadPackages();
  const { creds, nkey, domain, ...options } = settings;
  const authenticator = await authenticators(core, settings);
  let connection: NatsConnection;
  try {
    connection = await core.connect({ ...DEFAULTS, ...defaults, ...options, authenticator });
  } catch (error) {
    const problem =
      error instanceof core.AuthorizationError
        ? `NATS at ${where} refused the credentials, or needs some`
        : `cannot reach NATS at ${where}: ${messageOf(error) || "no connection"}`;
    throw new CoppiceError("UNREACHABLE", problem);
  }
  const manager = await jetstream.jetstreamManager(connection, { checkAPI: false, domain, timeout: requestMs });
  const nats = { connection, where, core, jetstream, manager, domain };
  if ((connection.info?.jetstream && domain === undefined) || (await reachesJetStream(nats))) return nats;
  await connection.close();
  const problem = domain
    ? `reaches no JetStream in the domain ${domain}`
    : "runs without JetStream: start it with nats-server -js, or on a leaf node give the hub's domain";
  throw new CoppiceError("UNREACHABLE", `NATS at ${where} ${problem}`);
}

/** A server says only whether it runs JetStream itself. Any trouble but its absence is left for the caller to meet. */
async function reachesJetStream({ manager, jetstream }: Nats): Promise<boolean> {
  const isAbsence = (error: unknown): boolean =>
    (error as Error).name === "JetStreamNotEnabled" ||
    (error instanceof jetstream.JetStreamApiError &&
      error.code === jetstream.JetStreamApiCodes.JetStreamNotEnabledForAccount);
  for (const giveUp = performance.now() + LINK_UP_MS; performance.now() < giveUp; await sleep(RETRY_MS)) {
    if (!(await manager.getAccountInfo().then(() => false, isAbsence))) return true;
  }
  return false;
}

async function loadPackages(): Promise<[Nats["core"], Nats["jetstream"]]> {
  try {
    // A bundler tolerates a missing package only where its import is awaited directly inside a try.
    return [await import("@nats-io/transport-node"), await import("@nats-io/jetstream")];
  } catch (cause) {
    if (!String((cause as NodeJS.ErrnoException).code).endsWith("MODULE_NOT_FOUND")) throw cause;
    throw new CoppiceError(
      "NOT_INSTALLED",
      "NATS needs its client: npm install @nats-io/transport-node@3.4 @nats-io/jetstream@3.4",
      { cause },
    );
  }
}

async function authenticators(core: Nats["core"], { creds, nkey }: NatsSettings): Promise<Authenticator[]> {
  const found: Authenticator[] = [];
  if (creds)
    found.push(await fromFile("credentials", creds, (text) => core.credsAuthenticator(Buffer.from(`${text}\n`))));
  if (nkey) found.push(await fromFile("NKey", nkey, (text) => core.nkeyAuthenticator(Buffer.from(text))));
  return found;
}

/** Errors never quote `path`: a secret is sometimes given in its place. */
async function fromFile(kind: string, path: string, make: (text: string) => Authenticator): Promise<Authenticator> {
  const text = await readFile(path, "utf8").catch(({ code }: NodeJS.ErrnoException) => {
    throw new CoppiceError("BAD_FILE", `cannot read the NATS ${kind} file (${code})`);
  });
  try {
    const authenticator = make(text.replaceAll("\r\n", "\n").trim());
    authenticator("trial");
    return authenticator;
  } catch {
    throw new CoppiceError("BAD_FILE", `the NATS ${kind} file is malformed`);
  }
}

/** Tells when the connection is lost and found, and when it is of no more use. */
export async function watchConnection(
  { connection, core, where }: Nats,
  onChange: (connected: boolean) => void,
  onFailure: (error: CoppiceError) => void,
): Promise<void> {
  const fail = (what: string): void =>
    onFailure(new CoppiceError("UNREACHABLE", `the connection to NATS at ${where} ${what}`));
  connection.closed().then((error) => fail(`was closed${error ? `: ${messageOf(error)}` : ""}`));
  for await (const status of connection.status()) {
    if (status.type === "disconnect" || status.type === "reconnect") onChange(status.type === "reconnect");
    else if (status.type === "error" && status.error instanceof core.PermissionViolationError) {
      // A server that forbids a subject says so only here, and the client would wait for ever.
      fail(`lacks a permission: ${status.error.message}`);
    }
  }
}
