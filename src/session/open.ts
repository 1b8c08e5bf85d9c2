import { createHash, randomUUID } from "node:crypto";
import { getEnvironmentData, MessageChannel, setEnvironmentData } from "node:worker_threads";
import { type CoppiceError, checkInteger, usage } from "../errors.js";
import { checkKnown } from "../known-options.js";
import { ownModule } from "../own-files.js";
import { checkPolicyName } from "../protocols/acp/policies.js";
import { MAX_MEMBERS } from "../protocols/membership/records.js";
import { Thread } from "../runtime/threads/thread.js";
import { weigh } from "../shared-memory.js";
import { natsSettings } from "../transport/nats/options.js";
import { apply, awaitMember } from "./client/apply.js";
import { noticeOfExit } from "./exit.js";
import type { Member } from "./member-types.js";
import type { MemberRoute, RemoteSettings, Settings } from "./messages.js";
import { Route } from "./route.js";
import type { Invite, MemberOptions, NatsSessionOptions, SessionOptions } from "./types.js";

const ENTRIES_PER_VISIT = 64;
const LEASE_MS = 15_000;
const MIN_LEASE_MS = 100;
const MAX_LEASE_MS = 3_600_000;
const MAX_LABEL_LENGTH = 128;
const MAX_REPLICAS = 5;
/** What a name table counts for with the garbage collector. Any less, and the allocator would touch the pages. */
const TABLE_WEIGHT_BYTES = 33 << 20;
const MEMBER_OPTIONS = ["label", "fenceFloor"] as const;
const SESSION_OPTIONS = [...MEMBER_OPTIONS, "entriesPerVisit", "degree", "height", "policy"] as const;

/** The service threads that this thread is starting now. */
const starting = new Map<string, Promise<unknown>>();

function optional(name: string, value: unknown, min: number, max?: number): number | undefined {
  return value === undefined ? undefined : checkInteger(name, value, min, max);
}

function checkMember({ label, fenceFloor }: MemberOptions): MemberOptions {
  if (label !== undefined && (typeof label !== "string" || label.length > MAX_LABEL_LENGTH))
    usage(`label must be a string of up to ${MAX_LABEL_LENGTH} characters`);
  return { label, fenceFloor: optional("fenceFloor", fenceFloor, 0, Number.MAX_SAFE_INTEGER - 1) };
}

function checkRemote({ nats, name, leaseMs = LEASE_MS, replicas }: NatsSessionOptions): RemoteSettings {
  if (typeof name !== "string" || name === "") usage("a session over NATS needs a name");
  return {
    nats: natsSettings(nats),
    name,
    leaseMs: checkInteger("leaseMs", leaseMs, MIN_LEASE_MS, MAX_LEASE_MS),
    replicas: optional("replicas", replicas, 1, MAX_REPLICAS),
  };
}

function checkSettings(
  { degree, height, entriesPerVisit, policy = "cursor" }: SessionOptions,
  remote?: RemoteSettings,
): Settings {
  return {
    limits: { degree: optional("degree", degree, 1, MAX_MEMBERS), height: optional("height", height, 1, MAX_MEMBERS) },
    entriesPerVisit: checkInteger("entriesPerVisit", entriesPerVisit ?? ENTRIES_PER_VISIT, 1),
    policy: checkPolicyName(policy),
    remote,
  };
}

async function start(settings: Settings, options: MemberOptions): Promise<Member> {
  const session = randomUUID();
  const service = ownModule("./service/main.js", import.meta.url);
  const thread = new Thread();
  const { port1, port2: port } = new MessageChannel();
  const exit = settings.remote && noticeOfExit();
  try {
    const threadId = (await thread.call(
      service,
      "serve",
      [session, settings, port, options, exit],
      exit ? [port, exit.port] : [port],
    )) as number;
    const route: MemberRoute = new Route();
    return await awaitMember(route.usePort(port1), { session, pid: process.pid, threadId }, options.label);
  } catch (error) {
    await thread.terminate();
    throw error;
  }
}

/**
 * Joins through the service thread that this thread or one of its ancestors has with the same settings, or starts one.
 * A sibling's would not do: it ends with that sibling, and would take this member's locks with it.
 */
async function share(settings: Settings, options: MemberOptions): Promise<Member> {
  const key = `${import.meta.url} ${createHash("sha256").update(JSON.stringify(settings)).digest("base64")}`;
  for (let ended: unknown; ; ) {
    while (starting.has(key)) await starting.get(key);
    const invite = getEnvironmentData(key) as Invite | undefined;
    if (invite === ended) break;
    try {
      return await apply(invite as Invite, options);
    } catch (error) {
      if ((error as CoppiceError).code !== "CLOSED") throw error;
      ended = invite;
    }
  }
  const started = start(settings, options)
    .then((member) => {
      setEnvironmentData(key, member.invite());
      return member;
    })
    .finally(() => starting.delete(key));
  starting.set(key, started);
  return started;
}

export async function openEmbedded(options: SessionOptions): Promise<Member> {
  if ("nats" in Object(options)) usage("openSession is for one process; use joinSession({ nats, name }) for several");
  checkKnown("openSession", options, SESSION_OPTIONS);
  const member = await start(checkSettings(options), checkMember(options));
  weigh(member, TABLE_WEIGHT_BYTES);
  return member;
}

export function join(where: Invite | NatsSessionOptions, own: MemberOptions): Promise<Member> {
  if (typeof where === "object" && where !== null) {
    if ("nats" in where) {
      const options = { ...where, ...own };
      checkKnown("joinSession", options, ["nats", "name", "leaseMs", "replicas", ...SESSION_OPTIONS]);
      return share(checkSettings(options, checkRemote(options)), checkMember(options));
    }
    if (typeof where.session === "string" && Number.isInteger(where.threadId)) {
      checkKnown("joinSession with an invite", own, MEMBER_OPTIONS);
      return apply(where, checkMember(own));
    }
  }
  usage("joinSession takes the result of member.invite(), or { nats, name }");
}
