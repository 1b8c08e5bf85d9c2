// What crosses the port between a member's application thread and the service thread.
import { createHash } from "node:crypto";
import type { PackedError } from "../packed-error.js";
import type { AcpEvent, DenialReason, LossReason, RevocationReason } from "../protocols/acp/events.js";
import type { AcpInput, FloorMode } from "../protocols/acp/inputs.js";
import type { QueuePolicyName } from "../protocols/acp/policies.js";
import type { TreeLimits } from "../protocols/membership/records.js";
import type { NatsSettings } from "../transport/nats/options.js";
import type { FenceMemory } from "./fence-counters.js";
import type { TableMemory } from "./name-table.js";
import type { Route } from "./route.js";
import type { MemberEvents, MemberStatus } from "./status-types.js";
import type { LockSnapshot, MemberInfo, MemberOptions } from "./types.js";

/** The first letter of a resource says what it is for, so that the three kinds of name never collide. */
export const LOCK = "l";
export const OFFICE = "o";
export const FLOOR = "f";

const LONGEST_PLAIN_NAME = 1024;

/** A name of any length fits in a message: a long one goes by its digest. */
export function resourceOf(kind: string, name: string): string {
  if (name.length <= LONGEST_PLAIN_NAME) return `${kind}:${name}`;
  return `${kind}#${createHash("sha256").update(name, "utf16le").digest("base64")}`;
}

/** What a member needs to use its session's name table. */
export interface TablePass {
  readonly names: TableMemory;
  readonly fences: FenceMemory;
  readonly fenceFloor: number;
  /** The member's number in the table. */
  readonly tenant: number;
}

export interface Terms {
  readonly ifAvailable?: boolean;
  readonly steal?: boolean;
  readonly priority?: number;
  readonly turnMs?: number;
}

/** Asks for one visit of a resource's token. */
export interface Ask {
  readonly type: "ask";
  readonly ticket: number;
  readonly resource: string;
  /** The name, where `resource` holds only its digest. */
  readonly name?: string;
  /** Given if the name table serves the name, and has counted this visit. */
  readonly hash?: number;
  readonly mode: FloorMode;
  readonly terms?: Terms;
  /** The visit's cell. Its page comes with the first cell on it. */
  readonly at: number;
  readonly page?: Int32Array;
  /** The visit that this one follows, which ends in the same step. */
  readonly after: number;
  /** The thread was too slow to use that visit, and must not be passed over again. */
  readonly insists: boolean;
}

export type ToService =
  | Ask
  | { readonly type: "end"; readonly ticket: number }
  | { readonly type: "vacated"; readonly slot: number }
  | { readonly type: "input"; readonly input: AcpInput }
  | { readonly type: "snapshot"; readonly call: number }
  | { readonly type: "status"; readonly call: number }
  | { readonly type: "close" };

export type Ending = DenialReason | RevocationReason | LossReason;

export type FloorNews = Extract<
  AcpEvent,
  { type: "admission" | "ballot" | "controller" | "cast" | "command" | "missed" | "update" | "answer" }
>;

export type ToMember =
  | {
      readonly type: "joined";
      readonly id: number;
      readonly maxPayload: number | undefined;
      readonly entriesPerVisit: number;
      readonly table: TablePass | undefined;
    }
  | { readonly type: "grant"; readonly ticket: number; readonly fence: number; readonly lastFence: number }
  /** The service thread took the token back while nobody was inside. */
  | { readonly type: "taken"; readonly ticket: number }
  /** The member may hold this name in the table, where it is now marked as stolen. */
  | { readonly type: "stolen"; readonly name: string }
  | { readonly type: "denied" | "lost"; readonly ticket: number; readonly reason: Ending }
  /** `members` describes those whom the event mentions. */
  | { readonly type: "news"; readonly event: FloorNews; readonly members: readonly MemberInfo[] }
  /** What all the other members hold and await. */
  | { readonly type: "snapshot"; readonly call: number; readonly others: LockSnapshot }
  /** It answers a call, or reports an event. */
  | {
      readonly type: "status";
      readonly status: MemberStatus;
      readonly call?: number;
      readonly event?: keyof MemberEvents;
    }
  /** NATS has been out of reach for a lease, or with no error, is back. */
  | { readonly type: "outage"; readonly error: PackedError | undefined }
  /** Why the port is about to close. */
  | { readonly type: "ended"; readonly error: PackedError };

export type MemberRoute = Route<readonly ToMember[], ToService>;
export type ServiceRoute = Route<ToService, readonly ToMember[]>;

/** What the service thread needs to start a session. */
export interface Settings {
  readonly limits: Partial<TreeLimits>;
  readonly entriesPerVisit: number;
  readonly policy: QueuePolicyName;
  readonly remote?: RemoteSettings;
}

export interface RemoteSettings {
  readonly nats: NatsSettings;
  readonly name: string;
  readonly leaseMs: number;
  readonly replicas: number | undefined;
}

/** Asks a running service thread to take a new member. */
export interface Application {
  readonly session: string;
  readonly options: MemberOptions;
  readonly inviter: number;
  /** The applicant's thread, and the name of its detour if it should need one. */
  readonly threadId: number;
  readonly detour: string;
  /** A word that the service thread sets, so that it takes only the first copy to arrive. */
  readonly admitted: Int32Array;
}
