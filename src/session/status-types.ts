import type { DropReason } from "../protocols/acp/state.js";
import type { PacketFault } from "../transport/wire/packet.js";
import type { MemberInfo } from "./types.js";

/** All are 0 in an embedded session. */
export interface NetworkCounters {
  readonly packetsSent: number;
  readonly packetsReceived: number;
  /** Those of the packets sent that repeat an unanswered one. */
  readonly packetsResent: number;
  /** Packets that arrived and could not be used, by cause. `offline` counts those not sent for want of a server. */
  readonly packetsDropped: Readonly<Record<PacketFault | "offline", number>>;
  readonly reconnects: number;
  /** Requests to the directory that failed or went unanswered. */
  readonly directoryFailures: number;
}

/** Totals for the service thread, which all its members share. */
export interface SessionCounters extends NetworkCounters {
  /** Messages that arrived whole, and that ACP could neither use nor pass on, by cause. */
  readonly messagesDropped: Readonly<Record<DropReason, number>>;
}

export interface NetworkStatus {
  /** An embedded session is always "connected". */
  readonly connection: "connected" | "reconnecting";
  /** The NATS server in use, with its limit on a message in bytes. Null without one. */
  readonly server: { readonly address: string; readonly version: string; readonly maxPayload: number } | null;
  /** How many servers store the directory, and why the last request to it failed, if it did. Null if embedded. */
  readonly directory: { readonly replicas: number; readonly error: string | null } | null;
  readonly counters: NetworkCounters;
}

/** What a member's process knows of its session. While it is cut off, that is what it last heard. */
export interface MemberStatus extends NetworkStatus {
  readonly counters: SessionCounters;
  /** Rises with each new controller; 0 before the first. */
  readonly epoch: number;
  /** Null between one that has resigned and the next. */
  readonly controller: MemberInfo | null;
  /** Eldest first. */
  readonly members: readonly MemberInfo[];
}

export interface MemberEvents {
  /** The connection to NATS was lost, or is back. */
  connection: [MemberStatus];
  /** The epoch or its controller has changed. */
  controller: [MemberStatus];
  /** The directory has stopped answering, or answers again. */
  directory: [MemberStatus];
  /** More packets were dropped. It comes at most once a second. */
  dropped: [MemberStatus];
}
