import { randomUUID } from "node:crypto";
import { MessageChannel, postMessageToThread } from "node:worker_threads";
import { CoppiceError, checkInteger } from "../errors.js";
import { MAX_MEMBERS } from "../protocols/membership/records.js";
import { Thread, threadModule } from "../runtime/threads/thread.js";
import { Connection } from "./client/connection.js";
import { SessionMember } from "./client/member.js";
import type { Application, RemoteSettings, Settings } from "./messages.js";
import { natsSettings } from "./nats/options.js";
import type { Invite, Member, MemberOptions, NatsSessionOptions, SessionOptions } from "./types.js";

const ENTRIES_PER_VISIT = 64;
const LEASE_MS = 3000;
const MIN_LEASE_MS = 100;
const MAX_LEASE_MS = 3_600_000;
const MAX_LABEL_LENGTH = 128;
const MAX_REPLICAS = 5;

function usage(message: string): CoppiceError {
  return new CoppiceError("USAGE", message);
}

function optional(name: string, value: unknown, min: number, max?: number): number | undefined {
  return value === undefined ? undefined : checkInteger(name, value, min, max);
}

function checkMember({ label, fenceFloor }: MemberOptions): MemberOptions {
  if (label !== undefined && (typeof label !== "string" || label.length > MAX_LABEL_LENGTH)) {
    throw usage(`label must be a string of up to ${MAX_LABEL_LENGTH} characters`);
  }
  return { label, fenceFloor: optional("fenceFloor", fenceFloor, 0, Number.MAX_SAFE_INTEGER - 1) };
}

function checkRemote({ nats, name, leaseMs = LEASE_MS, replicas }: NatsSessionOptions): RemoteSettings {
  if (typeof name !== "string" || name === "") throw usage("a session over NATS needs a name");
  return {
    nats: natsSettings(nats),
    name,
    leaseMs: checkInteger("leaseMs", leaseMs, MIN_LEASE_MS, MAX_LEASE_MS),
    replicas: optional("replicas", replicas, 1, MAX_REPLICAS),
  };
}

async function open(options: SessionOptions, remote?: RemoteSettings): Promise<Member> {
  const own = checkMember(options);
  const session = randomUUID();
  const settings: Settings = {
    session,
    limits: {
      degree: optional("degree", options.degree, 1, MAX_MEMBERS),
      height: optional("height", options.height, 1, MAX_MEMBERS),
    },
    entriesPerVisit: checkInteger("entriesPerVisit", options.entriesPerVisit ?? ENTRIES_PER_VISIT, 1),
    remote,
  };
  const service = threadModule("./service/main.js", import.meta.url);
  const thread = new Thread();
  const { port1, port2: port } = new MessageChannel();
  try {
    const first: Application = { session, port, options: own };
    const threadId = (await thread.call(service, "serve", [settings, first], [port])) as number;
    const connection = new Connection(port1);
    return new SessionMember(
      connection,
      { session, pid: process.pid, threadId, inviter: await connection.joined },
      own.label,
    );
  } catch (error) {
    await thread.terminate();
    throw error;
  }
}

/** Node calls this function experimental, and would say so once in every thread. Nothing else can pass a port. */
function apply(threadId: number, application: Application): Promise<void> {
  const { emitWarning } = process;
  process.emitWarning = (): void => {};
  try {
    return postMessageToThread(threadId, application, [application.port]);
  } finally {
    process.emitWarning = emitWarning;
  }
}

async function accept(invite: Invite, options: MemberOptions): Promise<Member> {
  const { session, pid, threadId, inviter } = invite;
  if (pid !== process.pid) throw usage("the invite is from another process; processes share a session through NATS");
  const own = checkMember(options);
  const { port1, port2: port } = new MessageChannel();
  const connection = new Connection(port1);
  apply(threadId, { session, port, options: own, inviter }).catch(() => port1.close());
  return new SessionMember(connection, { session, pid, threadId, inviter: await connection.joined }, own.label);
}

export function openEmbedded(options: SessionOptions): Promise<Member> {
  if (typeof options !== "object" || options === null) throw usage("the options of openSession must be an object");
  if ("nats" in options) throw usage("openSession is for one process; use joinSession({ nats, name }) for several");
  return open(options);
}

export function join(where: Invite | NatsSessionOptions, options: MemberOptions): Promise<Member> {
  if (typeof where === "object" && where !== null) {
    if ("nats" in where) return open(where, checkRemote(where));
    if (typeof where.session === "string" && Number.isInteger(where.threadId)) return accept(where, options);
  }
  throw usage("joinSession takes the result of member.invite(), or { nats, name }");
}
