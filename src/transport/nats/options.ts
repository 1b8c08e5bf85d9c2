import { usage } from "../../errors.js";
import { wrongSwitch } from "../../known-options.js";

export interface NatsTlsOptions {
  readonly caFile?: string;
  readonly certFile?: string;
  readonly keyFile?: string;
  readonly ca?: string;
  readonly cert?: string;
  readonly key?: string;
  readonly handshakeFirst?: boolean;
  readonly rejectUnauthorized?: boolean;
}

/** The NATS client's options, as plain data so that they can reach another thread. */
export interface NatsOptions {
  /** Default: `NATS_URL`, or else port 4222 of this machine. */
  readonly servers?: string | readonly string[];
  readonly user?: string;
  readonly pass?: string;
  readonly token?: string;
  /** The path of a credentials file. */
  readonly creds?: string;
  /** The path of a file that holds an NKey seed. */
  readonly nkey?: string;
  readonly tls?: NatsTlsOptions | null;
  readonly name?: string;
  /** How long connecting to each server may take, in milliseconds. */
  readonly timeout?: number;
  readonly inboxPrefix?: string;
  /** The JetStream domain to use, where a leaf node has a JetStream of its own or its hub names one. */
  readonly domain?: string;
  /** Any other option of the client that is not a function. */
  readonly [option: string]: unknown;
}

/** A URL, several of them (in an array or separated by commas), or the client's options. */
export type NatsTarget = string | readonly string[] | NatsOptions;

/** Options whose server list holds no credentials, and so may be shown. */
export interface NatsSettings extends NatsOptions {
  readonly servers: string[];
}

/** A comma, unless it is inside a password. */
const BETWEEN_SERVERS = /,(?=[^@]*$|\s*\w+:\/\/)/;

type Environment = Readonly<Record<string, string | undefined>>;
type Credentials = Pick<NatsOptions, "user" | "pass" | "token" | "creds" | "nkey">;

/** Credentials come from the first of these that has any: the options, a server's URL, the environment. */
export function natsSettings(target: NatsTarget, env: Environment = process.env): NatsSettings {
  const options = (typeof target === "string" || Array.isArray(target) ? { servers: target } : target) as NatsOptions;
  if (typeof options !== "object" || options === null) {
    usage("nats must be a URL, a list of URLs or an object of connection options");
  }
  refuseFunctions(options);
  const problem = wrongSwitch(options.tls ?? {});
  if (problem) usage(`the NATS option tls.${problem}`);
  if (options.domain !== undefined && !/^[^\s.*>]+$/.test(options.domain)) {
    usage("the NATS option domain must be a name without spaces, dots or wildcards");
  }
  const { servers, port, user, pass, token, creds, nkey, ...rest } = options;
  const urls = [servers ?? (port ? `127.0.0.1:${port}` : env.NATS_URL || "127.0.0.1:4222")]
    .flat()
    .flatMap((list) => String(list).split(BETWEEN_SERVERS))
    .filter((url) => url.trim() !== "")
    .map(parseServer);
  if (urls.length === 0) usage("the list of NATS servers is empty");

  const sources: Credentials[] = [
    { user, pass, token, creds, nkey },
    ...urls.map((url) => url.credentials),
    { user: env.NATS_USER, pass: env.NATS_PASSWORD, token: env.NATS_TOKEN, creds: env.NATS_CREDS, nkey: env.NATS_NKEY },
  ];
  const files = { caFile: env.NATS_CA, certFile: env.NATS_CERT, keyFile: env.NATS_KEY };
  const secure = urls.some((url) => url.secure) || hasAny(files);
  return {
    ...rest,
    ...sources.find(hasAny),
    ...(secure && !rest.tls && { tls: files }),
    servers: urls.map((url) => url.address),
  };
}

function hasAny(fields: object): boolean {
  return Object.values(fields).some(Boolean);
}

function refuseFunctions(options: NatsOptions): void {
  const name = Object.keys(options).find((key) => [options[key]].flat().some((value) => typeof value === "function"));
  if (name === undefined) return;
  const advice = name === "authenticator" ? "; give creds, nkey, token, or user and pass instead" : "";
  usage(`the NATS option ${name} is a function, which cannot reach another thread${advice}`);
}

function parseServer(text: string, index: number): { address: string; secure: boolean; credentials: Credentials } {
  try {
    const url = new URL(text.includes("://") ? text.trim() : `nats://${text.trim()}`);
    // Text after the host is the rest of a password with bare punctuation, whose start would be shown as the host.
    const trailing = url.pathname.slice(1) + url.search + url.hash;
    if (["nats:", "tls:"].includes(url.protocol) && url.hostname && !trailing) {
      const [user, pass] = [url.username, url.password].map(decodeURIComponent);
      const address = `${url.protocol}//${url.hostname}:${url.port || 4222}`;
      return { address, secure: url.protocol === "tls:", credentials: pass ? { user, pass } : { token: user } };
    }
  } catch {
    // The parser's error quotes the text, which may hold a password.
  }
  usage(
    `NATS server ${index + 1} is not of the form nats://[USER:PASSWORD@]HOST[:PORT] or tls://…; percent-encode any punctuation in a password`,
  );
}
