import { CoppiceError } from "../../errors.js";
import type { OutstandingLoan } from "../acp/inputs.js";

/** The format of the records that this release writes. It reads no later one. */
export const RECORD_FORMAT = 1;

/** The limit on any session, and so the election's C. */
export const MAX_MEMBERS = 1024;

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
  /** Rises with every write. */
  readonly version: number;
  readonly limits: TreeLimits;
  /** The highest fence that any member has stored elsewhere. */
  readonly fenceFloor: number;
  /** Eldest first. */
  readonly seats: readonly Seat[];
}

/** Who may lend tokens. */
export interface AuthorityRecord {
  readonly format: number;
  readonly epoch: number;
  /** Rises with every write in the epoch. */
  readonly renewal: number;
  readonly controller: number;
  /** How long a successor must see this record stand. It is 0 once the controller has resigned. */
  readonly leaseMs: number;
  /** The epoch's fences are above this... */
  readonly fenceStart: number;
  /** ...and not above this. */
  readonly fenceCeiling: number;
  /** What a controller that resigned still had on loan, and how long those leases may run. */
  readonly handover?: { readonly loans: readonly OutstandingLoan[]; readonly leaseMs: number };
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
  return a.epoch - (b as AuthorityRecord).epoch || a.renewal - (b as AuthorityRecord).renewal;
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
  if (record?.format === RECORD_FORMAT && whole) return record as Records[Key];
  throw new CoppiceError("MISMATCH", `the session's ${key} record was not written by Coppice`);
}
