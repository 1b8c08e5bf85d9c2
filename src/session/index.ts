import type { Member } from "./member-types.js";
import type { Invite, MemberOptions, NatsSessionOptions, SessionOptions } from "./types.js";

export type { Audience, CastOptions, Poll } from "../protocols/acp/inputs.js";
export type { NatsOptions, NatsTarget } from "../transport/nats/options.js";
export type {
  Admission,
  Floor,
  FloorEvents,
  FloorQueue,
  FloorRequestOptions,
  FloorStanding,
  FloorState,
  Floors,
} from "./floor-types.js";
export type { Member } from "./member-types.js";
export type { MemberEvents, MemberStatus, SessionCounters } from "./status-types.js";
export type {
  CloseOptions,
  Invite,
  Leader,
  Lock,
  LockInfo,
  LockMode,
  LockOptions,
  LockSnapshot,
  Locks,
  MemberInfo,
  MemberOptions,
  NatsSessionOptions,
  SessionOptions,
  Term,
} from "./types.js";

/** Opens a session for the threads of this process, and returns its first member. It needs no server. */
export async function openSession(options: SessionOptions = {}): Promise<Member> {
  return (await import("./open.js")).openEmbedded(options);
}

/** Joins the session of an invite, from any thread of the process that made it. */
export function joinSession(invite: Invite, options?: MemberOptions): Promise<Member>;
/** Joins a session of many processes. The first to come opens it. */
export function joinSession(options: NatsSessionOptions): Promise<Member>;
export async function joinSession(where: Invite | NatsSessionOptions, options: MemberOptions = {}): Promise<Member> {
  return (await import("./open.js")).join(where, options);
}
