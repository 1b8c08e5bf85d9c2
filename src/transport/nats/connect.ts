import { readFile } from "node:fs/promises";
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
  readonly kv: typeof import("@nats-io/kv");
}

/** The client would give up after ten tries, two seconds apart, and take minutes to notice a silent server. */
const DEFAULTS: NodeConnectionOptions = {
  name: "coppice",
  timeout: 5000,
  maxReconnectAttempts: -1,
  reconnectTimeWait: 250,
  pingInterval: 5000,
};

/** Connects to servers that run JetStream. Once connected, the client reconnects for as long as it takes. */
export async function connectNats(target: NatsTarget, defaults: NodeConnectionOptions = {}): Promise<Nats> {
  const settings = natsSettings(target);
  const where = settings.servers.join(", ");
  const [core, jetstream, kv] = await loadPackages();
  const { creds, nkey, ...options } = settings;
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
  if (connection.info?.jetstream) return { connection, where, core, jetstream, kv };
  await connection.close();
  throw new CoppiceError("UNREACHABLE", `NATS at ${where} runs without JetStream: start it with nats-server -js`);
}

async function loadPackages(): Promise<[Nats["core"], Nats["jetstream"], Nats["kv"]]> {
  try {
    // A bundler tolerates a missing package only where its import is awaited directly inside a try.
    return [await import("@nats-io/transport-node"), await import("@nats-io/jetstream"), await import("@nats-io/kv")];
  } catch (cause) {
    if (!String((cause as NodeJS.ErrnoException).code).endsWith("MODULE_NOT_FOUND")) throw cause;
    throw new CoppiceError(
      "NOT_INSTALLED",
      "NATS needs its client: npm install @nats-io/transport-node@3.4 @nats-io/jetstream@3.4 @nats-io/kv@3.4",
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
