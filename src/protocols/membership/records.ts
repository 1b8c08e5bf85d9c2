import { CoppiceError } from "../../errors.js";
import type { StoredLessee } from "../acp/inputs.js";

/** The format of the records that this release writes. It reads no later one. */
export const RECORD_FORMAT = 2;

/** The limit on any session, and so the election's C. */
export const MAX_MEMBERS = 1024;

const FEW_LEFT = 8;

export interface Seat {
  /** Never reused: a member that restarts has a new one. */
  readonly id: number;
  readonly label?: string;
  /** Null at the root. */
  readonly parent: number | null;
}

export interface TreeLimits {
  /** The most children that a member may have. */
  readonly degree: number;
  /** The most edges between the root and a member. */
  readonly height: number;
  /** At most `MAX_MEMBERS`. */
  readonly members: number;
}

/** Who is in the session, and where. */
export interface TreeRecord {
  readonly format: number;
  /** Rises with every write, and follows the wall clock, so that the later of two rival records is the higher. */
  readonly version: number;
  readonly limits: TreeLimits;
  /** The highest fence that any member has stored elsewhere. */
  readonly fenceFloor: number;
  /** Eldest first. */
  readonly seats: readonly Seat[];
  /** The latest members to leave cleanly. They hold nothing, so no roll call waits for them. */
  readonly left: readonly number[];
}

/** Who may lend tokens. */
export interface AuthorityRecord {
  readonly format: number;
  readonly epoch: number;
  /** The wall clock at the claim, in microseconds, or else just above the last epoch's serial numbers. */
  readonly began: number;
  /** Rises with every write in the epoch. */
  readonly renewal: number;
  readonly controller: number;
  /** How long a successor must see this record stand. It is 0 once the controller has resigned. */
  readonly authorityMs: number;
  /** The epoch's fences are above this... */
  readonly fenceStart: number;
  /** ...and not above this. */
  readonly fenceCeiling: number;
  /** The members that may have leases, and the filters of names to which that list refers. */
  readonly lessees: readonly StoredLessee[];
  readonly filters: readonly string[];
  /** The serial number of the write that last changed those two. */
  readonly listed: number;
}

export interface Records {
  readonly tree: TreeRecord;
  readonly authority: AuthorityRecord;
}

export type Key = keyof Records;

/** A record as the directory holds it. A key that was never written has revision 0. */
export interface Entry<Stored> {
  readonly revision: number;
  readonly record: Stored | undefined;
}

/** Above 0 if `a` was written after `b`. Records order themselves, since revisions start again if storage is lost. */
export function compareRecords(a: Records[Key] | undefined, b: Records[Key] | undefined): number {
  if (!a || !b) return Number(Boolean(a)) - Number(Boolean(b));
  if ("version" in a) return a.version - (b as TreeRecord).version;
  const other = b as AuthorityRecord;
  return a.began - other.began || a.epoch - other.epoch || a.renewal - other.renewal;
}

/** Higher for every later write of the authority record. */
export function serialOf({ began, renewal }: AuthorityRecord): number {
  return began + renewal;
}

interface FirstAuthority
  extends Pick<AuthorityRecord, "epoch" | "renewal" | "controller" | "fenceStart" | "fenceCeiling"> {
  readonly leaseMs: number;
  readonly handover?: { readonly leaseMs: number };
}

/** Under format 1 every hold ended with the authority, or a lease after a handover, so a successor waits that long. */
function migrate(key: Key, record: unknown): Records[Key] {
  if (key === "tree") return { ...(record as TreeRecord), format: RECORD_FORMAT, left: [] };
  const { leaseMs, handover, ...kept } = record as FirstAuthority;
  const authorityMs = Math.max(leaseMs, handover?.leaseMs ?? 0);
  return { ...kept, format: RECORD_FORMAT, began: 0, authorityMs, lessees: [], filters: [], listed: 0 };
}

/**
 * The text to store. A record that is too long goes without the lists that only spare a successor some waiting: a lessee
 * with no filter may hold any name, and a member not known to have left is waited for.
 */
export function formatRecord(record: Records[Key], maxBytes: number): string {
  const text = JSON.stringify(record);
  if (Buffer.byteLength(text) <= maxBytes) return text;
  return JSON.stringify(
    "left" in record ? { ...record, left: record.left.slice(-FEW_LEFT) } : { ...record, filters: [] },
  );
}

/** Reads a stored record. */
export function parseRecord(key: Key, text: string): Records[Key] {
  let record: Partial<TreeRecord & AuthorityRecord> | undefined;
  try {
    record = JSON.parse(text);
  } catch {
    // Refused below, like any other text that is no record.
  }
  if (typeof record?.format === "number" && record.format > RECORD_FORMAT) {
    throw new CoppiceError(
      "MISMATCH",
      `the session's ${key} record has format ${record.format}, and this release reads up to ${RECORD_FORMAT}: upgrade Coppice`,
    );
  }
  const whole = key === "tree" ? Array.isArray(record?.seats) : Number.isSafeInteger(record?.fenceCeiling);
  if (record?.format === 1 && whole) return migrate(key, record);
  if (record?.format === RECORD_FORMAT && whole) return record as Records[Key];
  throw new CoppiceError("MISMATCH", `the session's ${key} record was not written by Coppice`);
}
