// In a session that can fail, tokens are lent for ever, and each member has one lease that covers all its holds.
import type { HeldName, LentName } from "./messages.js";
import type { NameFilter } from "./name-filter.js";

export const LONG_AGO = Number.NEGATIVE_INFINITY;

/** A member's side of its lease. */
export interface MemberLease {
  /** The last roll call that it answered, or 0. Demand and tokens of any other are dropped. */
  roll: number;
  /** The highest that another member says it has answered. Only lost writes put that above its controller's. */
  highestRoll: number;
  /** Who made that call. */
  caller: number;
  /** The controller has booked that answer. Until then the member neither grants nor lends. */
  booked: boolean;
  /** When its holds end, on its own clock; LONG_AGO once they have. */
  deadline: number;
  /** A token may have been lost, so it wants another roll call. */
  recount: boolean;
  /** The link to the caller was reset, so a lease could arrive without the refusal that came before it. */
  broken: boolean;
  /** The loans that roll calls made void, kept until a lease shows that the controller knows of them. */
  lent: LentName[];
  /** In the controller's process: the names that it asked to have recorded, and whether each is yet. */
  recorded: Map<string, boolean> | null;
  /** Tokens that wait here for a lease. */
  readonly deferred: Set<string>;
  /** Those whose demand came before the roll call that it belongs to. They are asked to repeat it. */
  readonly early: Set<number>;
  /** Borrowers that were not in the tree. One that has left for good would keep its token for ever. */
  readonly strangers: Set<number>;
  /** The members that left cleanly of late, holding nothing. */
  left: readonly number[];
  /** When the next keep-alive is due, and how late those since the last good lease were. That shows a pause. */
  keepAliveAt: number;
  stalledMs: number;
  /** Since when every lease has arrived too late to be of use. */
  lateSince: number;
  /** When its clock last went on after standing still, and the time that it has missed of late. */
  wokeAt: number;
  sleptMs: number;
}

/** The controller's record of a member that has a lease, or may have. */
export interface Lessee {
  readonly id: number;
  /** The length of lease that it asked for. */
  leaseMs: number;
  /** No lease of its lasts beyond this, on the controller's clock. */
  until: number;
  /** The first roll call that it has yet to answer, or 0. */
  missed: number;
  /** While it is absent: the names whose tokens went to it, or through it. */
  readonly trail: Set<string>;
  /** While it has not answered this controller: what the last one knew that it might hold. */
  inherited: NameFilter | "anything" | null;
  /** In the controller's process: all that it may hold. */
  recorded: Set<string> | null;
  /** It gets a lease once the directory has the ledger as of this change. */
  needs: number;
  /** The anchor: its clock when it last asked, and ours when that came. */
  clock: number;
  heardAt: number;
  /** That request has had no answer. */
  owed: boolean;
}

/** The controller's side of all the leases. */
export interface Ledger {
  /** The last roll call that it made. */
  roll: number;
  /** Another is made as soon as a write to the directory gives it a number. */
  recount: boolean;
  readonly lessees: Map<number, Lessee>;
  /** The lessees that owe an answer. A name that one of them may hold gets no token. */
  readonly absent: Set<Lessee>;
  /** The holds on each page so far of every unfinished report. */
  readonly pages: Map<number, (readonly HeldName[])[]>;
  /** The roll call in which each name was found with an exclusive holder, and so with nobody who missed that call. */
  readonly found: Map<string, number>;
  /** Names that wait for an answer, for authority or for fences. */
  readonly deferred: Set<string>;
  /** Counts of changes that the directory must hear of: all, those in the last write, and those that it has. */
  changes: number;
  proposed: number;
  confirmed: number;
  /** Requests to record names, each with the change that it waits for. */
  recording: { readonly member: number; readonly resources: readonly string[]; readonly needs: number }[];
  /** What the members that could not answer a successor may hold; null when it must be built again. */
  filter: NameFilter | null;
  /** When the last confirmed write was sent, and the authority that it asked for. Leases count from it at the latest. */
  writtenAt: number;
  authorityMs: number;
}

export function newMemberLease(): MemberLease {
  return {
    roll: 0,
    highestRoll: 0,
    caller: -1,
    booked: false,
    deadline: LONG_AGO,
    recount: false,
    broken: false,
    lent: [],
    recorded: null,
    deferred: new Set(),
    early: new Set(),
    strangers: new Set(),
    left: [],
    keepAliveAt: Number.POSITIVE_INFINITY,
    stalledMs: 0,
    lateSince: Number.POSITIVE_INFINITY,
    wokeAt: LONG_AGO,
    sleptMs: 0,
  };
}

/** A period that was asked for before the clock stood still has that much less left. */
export function lessSleep({ wokeAt, sleptMs }: MemberLease, askedAt: number, end: number): number {
  return askedAt <= wokeAt ? end - sleptMs : end;
}
