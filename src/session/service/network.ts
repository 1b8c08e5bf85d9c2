import { directory } from "../../protocols/membership/directory.js";
import type { Seat } from "../../protocols/membership/records.js";
import { wallMicros } from "../clock.js";
import type { MemberEvents, NetworkStatus } from "../status-types.js";
import type { Host } from "./host.js";

/** No member has this id. */
export const DIRECTORY = 0;
const MAX_DELAY_MS = 100;

/** How a network reaches the members on this thread. */
export interface Inbox {
  receive(from: number, to: number, messages: readonly unknown[]): void;
  resetLink(local: number, peer: number): void;
  /** No server has been in reach for a lease. With no error, one is again. */
  onOutage(error: Error | undefined): void;
  onStatus(event: keyof MemberEvents): void;
  onFailure(error: unknown): void;
}

/** A session's directory, and its links to members on other service threads. */
export interface Network {
  /** Infinity where death is certain knowledge. */
  readonly leaseMs: number;
  /** Where the session lives, and what last went wrong there. */
  describe(): string;
  status(): NetworkStatus;
  /** Gives a new member its id, and starts taking its mail. */
  attach(): number;
  detach(id: number): void;
  send(from: number, to: number, message: unknown): void;
  /** Says who is in the session now. */
  setMembers(seats: readonly Seat[]): void;
  /** How long to wait before giving out a fence. */
  delayOf(fence: number, fenceFloor: number): number;
  close(): Promise<void>;
}

const EMBEDDED_STATUS: NetworkStatus = {
  connection: "connected",
  server: null,
  directory: null,
  counters: {
    packetsSent: 0,
    packetsReceived: 0,
    packetsResent: 0,
    packetsDropped: { truncated: 0, version: 0, checksum: 0, malformed: 0, target: 0, offline: 0 },
    reconnects: 0,
    directoryFailures: 0,
  },
};

/** Every member is on this thread, and so is the directory. Mail for any other is for one that has left. */
export function embeddedNetwork(host: Host): Network {
  let ids = DIRECTORY;
  let floor = 0;
  let lead = 0;
  const nothing = (): void => {};
  host.add(DIRECTORY, directory, undefined, nothing);
  return {
    leaseMs: Number.POSITIVE_INFINITY,
    describe: (): string => "this process",
    status: (): NetworkStatus => EMBEDDED_STATUS,
    attach: (): number => ++ids,
    detach: nothing,
    send: nothing,
    setMembers: nothing,
    // The next run starts its fences at the wall clock, so this one's must not get ahead of that.
    delayOf(fence: number, fenceFloor: number): number {
      const now = wallMicros();
      if (fenceFloor > floor) lead = Math.max(lead, fenceFloor - now);
      floor = fenceFloor;
      const aheadMs = Math.floor((fence - lead - now) / 1000) - 1;
      // Only a clock that was set back explains a gap this wide, and waiting for it would stall every lock.
      if (aheadMs > MAX_DELAY_MS) lead = fence - now;
      return Math.min(aheadMs, MAX_DELAY_MS);
    },
    close: async (): Promise<void> => {},
  };
}
