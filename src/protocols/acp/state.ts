import type { ActorContext } from "../../model/actor.js";
import type { AcpConfig } from "./config.js";
import type { Delivery } from "./delivery/state.js";
import type { AcpEvent } from "./events.js";
import type { AcpInput, Authority, RequestInput, Role } from "./inputs.js";
import type { Labels } from "./labels.js";
import type { Ledger, MemberLease } from "./live/state.js";
import { type AcpMessage, type ClaimSummary, EXCLUSIVE, SHARED, STEAL } from "./messages.js";

export interface AcpTypes {
  readonly message: AcpMessage;
  readonly input: AcpInput;
  readonly event: AcpEvent;
  readonly timer: "alarm" | "resume" | "keep-alive" | "lapse" | "absent" | "round";
  readonly config: AcpConfig;
}

export type Self = ActorContext<AcpTypes>;

/** The node itself: as a branch that waits, as the lender of a token that it made, and as "up" at the controller. */
export const SELF = -1;
export const NEVER = Number.POSITIVE_INFINITY;
/** The cursor between passes. */
export const NO_PASS = -2;

/** One of this member's own requests, first in the queue and then among the holds. */
export interface Claim {
  /** The request's number, mode and terms, as they were admitted. */
  readonly request: number;
  readonly mode: number;
  readonly priority: number;
  readonly turnMs: number;
  readonly steal: boolean;
  readonly parked: boolean;
  /** When a request that must not wait was made; NEVER for any other. */
  readonly triedAt: number;
  /** Once granted: its fence, and the last that a parked hold may give out. */
  fence: number;
  lastFence: number;
  /** When its own lease ends, and when its turn does. Under a member's lease, only a revoked hold has a deadline. */
  deadline: number;
  turnEnd: number;
  /** A parked holder has been told that someone waits. */
  wanted: boolean;
  /** It has been told to stop, and its lease is extended no more. */
  revoked: boolean;
  /** How many commands it has sent, which orders them. */
  commands: number;
}

/** What a node knows of one neighbour's side of the tree, for one resource. */
export interface Branch {
  /** The neighbour, or SELF. */
  readonly id: number;
  /** Its demand as last reported, and the part of that which counts: a loan covers its own mode. */
  modes: number;
  counted: number;
  /** The highest among its writers. */
  priority: number;
  /** When its writers began to wait, on the node's count of events. */
  arrived: number;
  /** As last reported in its demand. */
  turnMs: number;
  lastServed: number;
  /** The last pass that visited it. */
  pass: number;
  /** The anchor: its clock in its last message, and ours when that came. */
  clock: number;
  heardAt: number;
  /** The mode in which it has the token, or 0. The fields below describe that loan. */
  lent: number;
  /** The loan's number, which a RETURN must repeat. */
  step: number;
  /** Its place in the row's list of borrowers. */
  slot: number;
  /** When the token may be reclaimed, on our clock. */
  deadline: number;
  /** When to ask why it has not renewed. */
  probeAt: number;
  /** It has asked for an extension that this node could not give yet. */
  renewing: boolean;
}

/** The token, while it is at this node or lent on from it. */
export interface Loan {
  /** Where it goes back to; SELF at the controller that made it. */
  readonly lender: number;
  /** Its stamp. A message with any other is about a loan that is over. */
  readonly epoch: number;
  readonly round: number;
  readonly step: number;
  /** EXCLUSIVE or SHARED. */
  readonly mode: number;
  /** The highest fence that may be in use. While the range is out with a borrower, that is its end. */
  fence: number;
  /** The end of its range. With no fence left, it goes back. */
  readonly lastFence: number;
  /** How badly the lender wants it back. */
  recall: number;
  /** The cutoff that came with the token, and the one that its borrower has been sent. */
  cutoff: number;
  lentCutoff: number;
  /** The borrower was chosen for its priority, so waiters elsewhere do not cut its visit short. */
  favoured: boolean;
  /** Not used yet. However badly it is wanted back, every loan is good for one pass. */
  fresh: boolean;
  /** This member was the last to use it, so it may park here. */
  usedHere: boolean;
  /** When an idle token goes back. */
  parkedUntil: number;
  /** When its lease ends, on our clock; NEVER where loans have none. */
  deadline: number;
  /** Its lease came in this very step, so asking again would get no more. */
  justLeased: boolean;
  /** When to ask for an extension; NEVER while that is unanswered. */
  renewAt: number;
}

/** One row of the state table. It exists only while something waits for the resource, or its token is here. */
export interface Entry {
  readonly resource: string;
  /** The next hop toward the controller. */
  up: number;
  /** The modes and the priority that the way up believes are wanted here. Only a difference is sent. */
  told: number;
  toldPriority: number;
  /** The rank that the way up was told. A waiter that beats it is news. */
  toldTurnMs: number;
  toldLastServed: number;
  /** Some request has carried a duration. Until one does, nobody looks for the shortest. */
  timed: boolean;
  /** When the aggregation window ends, or the demand is next repeated. */
  tellAt: number;
  /** The neighbours that have asked or borrowed, and SELF. */
  readonly branches: Map<number, Branch>;
  /** Exclusive demand: what this pass has still to visit, last first, and what must wait for the next. */
  due: number[];
  later: number[];
  /** The highest in `later`, which is not sorted until its pass begins. */
  laterPriority: number;
  /** The branches with shared demand. */
  readonly readers: number[];
  /** How many branches have a thief. While any has, the holders are revoked and only thieves are served. */
  steals: number;
  /** Counts the passes. A branch that bears the current number has had its visit, and must wait for the next. */
  pass: number;
  /** The branch visited last, or NO_PASS. Under the cursor policy, only demand beyond it joins this pass. */
  cursor: number;
  /** How many more times this member may enter in the current visit. */
  entriesLeft: number;
  /** The token, if it is here or lent on from here. */
  loan: Loan | null;
  /** At the controller: the mode of the last token, since writers and readers take turns. */
  lastMode: number;
  /** The branches that have it now: one for a writer, any number for readers. */
  readonly borrowers: number[];
  /** The recall level that the borrowers have been sent. */
  recall: number;
  /** This member's own requests: those that wait, in order, and those that hold. */
  readonly queue: Claim[];
  readonly holds: Claim[];
  /** A request with a higher number cannot repeat an open one, which saves the search. */
  highestRequest: number;
  /** The queue or the holds differ from what watchers were told. */
  changed: boolean;
  /** How many tokens in a row ran out here before they could be used. */
  spoiled: number;
  /** When requests that must not wait next look for a holder. */
  retryAt: number;
  /** Nothing in this row falls due before this time. */
  alarm: number;
}

/** Where tokens and their fences come from. */
export interface Mint {
  /** Null at a node that may make none. */
  authority: Authority | null;
  /** The highest fence of any token that has come back or been written off. The next token starts above it. */
  highWater: number;
}

/** A resource that was handed off. Only its controller has authority here. */
export interface Delegation extends Mint {
  /** The member that controls it, and the fence of that member's hold on the right to, which orders notices. */
  readonly controller: number;
  readonly term: number;
  /** When it is forgotten, unless the notice is repeated. */
  expires: number;
}

export interface Group {
  /** The distance to the nearest member behind each neighbour; 0 for SELF, if this node has joined. */
  readonly behind: Map<number, number>;
  /** The side of the nearest member, and its distance. */
  via: number;
  nearest: number;
  /** The nearest that is not reached through `via`. */
  second: number;
}

/** What a watcher knows of a resource: each member's latest word on it. */
export interface View {
  readonly members: Map<number, { readonly serial: number; readonly claims: readonly ClaimSummary[] }>;
  /** A hold with a lower fence is over, whether or not its holder has said so. */
  newestFence: number;
}

/** A request that waits for admission. */
export interface Applicant {
  readonly input: RequestInput;
  /** Those who have voted. Nobody votes twice. */
  readonly voters: number[];
  /** How many more votes, each way, will decide it. */
  needed: number;
  against: number;
  /** When the poll closes. */
  until: number;
}

/** A node's part in the total order of casts. */
export interface Ordering {
  /** The place of the last cast that it delivered. */
  era: number;
  sequence: number;
  /** At the root: how many casts it has placed, and the last serial of each sender. */
  placed: number;
  readonly serials: Map<number, number>;
}

export type DropReason = "ttl" | "target" | "stale" | "limit";

/** The tables that few nodes need are null until they are used, which keeps an idle node small. */
export interface AcpState extends Mint {
  /** Null on a fixed tree, where the configuration has it. */
  tree: Labels | null;
  /** The version of that tree. A fixed tree is never out of date. */
  version: number;
  /** Higher at every later root: the version in which this node saw the root change, or else its incarnation. */
  era: number;
  /** Its part in ordered casts. */
  ordering: Ordering | null;
  /** The controller of all that has not been handed off; -1 while there is none. */
  controller: number;
  /** What this member may do. */
  role: Role | null;
  /** It takes no more requests, and stays only as a hop. */
  leaving: boolean;
  /** All null except in a live session with leases, where the controller has a ledger. */
  readonly delivery: Delivery | null;
  readonly lease: MemberLease | null;
  ledger: Ledger | null;
  /** The state table. */
  readonly entries: Map<string, Entry>;
  /** Counts its loans, so that no two have one stamp. */
  steps: number;
  /** Counts events that need an order: arrivals, and what it publishes. */
  ticks: number;
  /** The last fence ceiling that was reported low. */
  lowCeiling: number;
  /** When the one timer of all the rows is due. */
  alarm: number;
  /** The fence with which this node last held each resource, for the policies that rank by it. */
  served: Map<string, number> | null;
  /** The highest step seen from each lender, by which a repeated GRANT is known. */
  seen: Map<number, number> | null;
  /** The resources that were handed off. Not null once any hand-off has passed this way. */
  delegations: Map<string, Delegation> | null;
  /** The groups with a member anywhere, and the resources that this member watches. */
  groups: Map<string, Group> | null;
  views: Map<string, View> | null;
  /** When its watches next ask for what a repair may have made them miss. */
  resyncAt: number;
  /** The last command on each resource, so that a late one is dropped. */
  delivered: Map<string, readonly [fence: number, sequence: number]> | null;
  /** Its requests that wait for admission. */
  applicants: Applicant[] | null;
  /** Messages to itself, read when the current handler is done. */
  ownMail: AcpMessage[] | null;
  /** How many messages it has dropped, and why. */
  dropped: Partial<Record<DropReason, number>> | null;
}

/** A node that has broken one of these could give a floor to two, so it stops. */
export function invariant(holds: boolean, rule: string): void {
  if (!holds) throw new Error(`ACP broke its invariant that ${rule}`);
}

/** Nobody waits at or behind this node, and no token is at it or lent through it. */
export function isIdle(node: AcpState): boolean {
  return node.entries.size === 0;
}

/** The last roll call that this node answered; 0 where there are none. */
export function rollOf(node: AcpState): number {
  return node.lease === null ? 0 : node.lease.roll;
}

/** A message to this node itself is read once the current handler is done. */
export function sendOrKeep(node: AcpState, self: Self, to: number, message: AcpMessage): void {
  if (to !== self.id) self.send(to, message);
  else if (node.ownMail === null) node.ownMail = [message];
  else node.ownMail.push(message);
}

/** The demand that a loan in `mode` can serve. */
export function coveredBy(mode: number): number {
  return mode === EXCLUSIVE ? EXCLUSIVE | STEAL : mode & SHARED;
}

/** Names that begin with a hyphen are the protocol's own. The Web Locks API reserves them too. */
export function isReserved(name: string): boolean {
  return name[0] === "-";
}

const REMEMBERED = 4096;

/** Notes something about a resource or a member, in a table that keeps only the most recent ones. */
export function remember<Key, Note>(table: Map<Key, Note>, key: Key, note: Note): void {
  table.delete(key);
  table.set(key, note);
  if (table.size > REMEMBERED) table.delete(table.keys().next().value as Key);
}

const SERIALS_PER_INCARNATION = 2 ** 40;

/** A count that rises across restarts too. */
export function nextSerial(node: AcpState, self: Self): number {
  return self.incarnation * SERIALS_PER_INCARNATION + ++node.ticks;
}

export function countDrop(node: AcpState, reason: DropReason): void {
  node.dropped ??= {};
  node.dropped[reason] = (node.dropped[reason] ?? 0) + 1;
}

/** Waking looks at every row, so a node with many wakes a little late, and finds several due at once. */
const SLACK_MS_PER_ENTRY = 0.0005;

export function wakeAt(node: AcpState, self: Self, time: number): void {
  if (time >= node.alarm) return;
  node.alarm = time;
  self.setTimer("alarm", Math.max(time - self.now, (node.entries.size + 1) * SLACK_MS_PER_ENTRY));
}

export function remind(node: AcpState, self: Self, entry: Entry, time: number): void {
  if (time >= entry.alarm) return;
  entry.alarm = time;
  wakeAt(node, self, time);
}
