import { type ActorContext, type ActorPlace, type DefinedActor, defineActor } from "../../model/actor.js";
import { embed } from "../../model/actor-part.js";
import { acp } from "../acp/actor.js";
import { type AcpConfig, type AcpOptions, acpConfig } from "../acp/config.js";
import { isDelivered } from "../acp/delivery/rounds.js";
import type { AcpEvent } from "../acp/events.js";
import type { AcpInput, Authority, HandoverState, TreeInput } from "../acp/inputs.js";
import { hasNews, proposeHandover } from "../acp/live/ledger.js";
import type { AcpMessage } from "../acp/messages.js";
import { type AcpState, type AcpTypes, isIdle } from "../acp/state.js";
import { controls, inheritedLeases } from "./authority.js";
import { membership } from "./membership.js";
import { MAX_MEMBERS, serialOf, type TreeLimits, type TreeRecord } from "./records.js";
import { seatsOf } from "./roster.js";
import type { Membership } from "./state.js";
import { childrenOf } from "./tree.js";
import type { Bind, MembershipConfig, MembershipEvent, MembershipMessage, MembershipTypes } from "./types.js";

export interface MemberConfig {
  readonly membership: MembershipConfig;
  readonly floor: AcpConfig;
}

/**
 * Ends the member's requests and holds, and takes it out of the tree once that costs nobody a lock. Until then it goes
 * on as a hop, or as the controller. With `forGood` it waits only for its casts to arrive, and a roll call finds the tokens that went through it.
 */
export interface Leave {
  readonly type: "leave";
  readonly forGood?: boolean;
}

export interface MemberTypes {
  readonly message: MembershipMessage | AcpMessage;
  readonly input: Bind | Leave | Exclude<AcpInput, { type: "tree" | "authority" | "leave" | "pulse" }>;
  readonly event: MembershipEvent | AcpEvent;
  readonly timer: string;
  readonly config: MemberConfig;
}

export interface MemberState {
  readonly membership: Membership;
  readonly floor: AcpState;
  leave: Leave | undefined;
  /** Until when its leaving waits for its casts to arrive. */
  flushUntil: number;
}

type Self = ActorContext<MemberTypes>;

const DEFAULT_LIMITS: TreeLimits = { degree: 16, height: 8, members: MAX_MEMBERS };
const SHORT_AUTHORITY_MS = 1000;
const MAX_AUTHORITY_MS = 3000;
const MAX_FLUSH_MS = 1000;
/** For this share of an authority, a token's fences can follow the clock. */
const CLOCK_SHARE = 1 / 30;
const membershipMessages: ReadonlySet<string> = new Set(["beat", "tree", "election", "entry"]);
const parentMaps = new WeakMap<TreeRecord, TreeInput["parents"]>();

/** Short enough that a holder outlasts a change of controller, where the lease leaves time for that. */
function authorityMsFor(leaseMs: number): number {
  if (!Number.isFinite(leaseMs)) return leaseMs;
  return Math.min(Math.max(leaseMs / 2, Math.min(leaseMs, SHORT_AUTHORITY_MS)), MAX_AUTHORITY_MS);
}

export interface MemberSettings extends AcpOptions, Partial<Pick<AcpConfig, "process" | "wallMicros">> {
  readonly authorityMs?: number;
}

export function memberConfig(
  directory: number,
  { process = 0, wallMicros, authorityMs, ...options }: MemberSettings = {},
  limits: Partial<TreeLimits> = {},
): MemberConfig {
  const base = acpConfig(options);
  const periods = { authorityMs: authorityMs ?? authorityMsFor(base.leaseMs), drift: base.drift };
  const clockFences = Number.isFinite(periods.authorityMs) ? Math.ceil(1000 * periods.authorityMs * CLOCK_SHARE) : 0;
  const floor = { ...base, process, wallMicros, clockFences };
  const { degree = DEFAULT_LIMITS.degree, height = DEFAULT_LIMITS.height, members = DEFAULT_LIMITS.members } = limits;
  return { floor, membership: { directory, ...periods, wallMicros, limits: { degree, height, members } } };
}

/** Members on one thread share a record, and so share this. */
function parentsOf(tree: TreeRecord): TreeInput["parents"] {
  const parents = parentMaps.get(tree) ?? tree.seats.map(({ id, parent }) => [id, parent ?? -1] as const);
  parentMaps.set(tree, parents);
  return parents;
}

const floorPart = embed<MemberState, MemberTypes, AcpState, AcpTypes>(acp, {
  state: (state: MemberState): AcpState => state.floor,
  config: (config: MemberConfig): AcpConfig => config.floor,
  onEvent({ membership }: MemberState, event: AcpEvent, self: Self): void {
    const cutOff = event.type === "lost" && event.reason === "unanswered" && membership.cutOff;
    self.emit(cutOff ? { ...event, reason: "disconnected" } : event);
  },
});

const membershipPart = embed<MemberState, MemberTypes, Membership, MembershipTypes>(membership, {
  state: (state: MemberState): Membership => state.membership,
  config: (config: MemberConfig): MembershipConfig => config.membership,
  onEvent(state: MemberState, event: MembershipEvent, self: Self): void {
    self.emit(event);
    if (event.type === "authority") {
      const { began: epoch, fenceStart, fenceCeiling, authorityMs, lessees, filters } = event.record;
      const record = { serial: serialOf(event.record), sentAt: event.sentAt, authorityMs, lessees, filters };
      setAuthority(state, { epoch, until: event.until, fenceStart, fenceCeiling, record }, self);
    }
    if (event.type === "yielded") setAuthority(state, null, self);
    if (event.type !== "view") return;
    const { tree, authority } = event;
    if (state.floor.authority && state.floor.authority.epoch !== authority?.began) setAuthority(state, null, self);
    const controller = authority && authority.authorityMs > 0 ? authority.controller : -1;
    const { version, left } = tree;
    floorPart.onInput(state, { type: "tree", parents: parentsOf(tree), version, controller, left }, self);
  },
});

function setAuthority(state: MemberState, authority: Authority | null, self: Self): void {
  floorPart.onInput(state, { type: "authority", authority }, self);
}

/** Until its claim is confirmed a controller has no ledger, and passes on what it inherited. */
function handoverOf({ floor, membership }: MemberState, self: Self): HandoverState {
  const { ledger, highWater, entries } = floor;
  const leases = ledger ? proposeHandover(floor, ledger, self.now) : inheritedLeases(membership.authority, self.now);
  const { fenceRange, clockFences } = self.config.floor;
  return { ...leases, lastFence: highWater + (entries.size > 0 ? fenceRange + clockFences : 0) };
}

function mayLeave({ leave, flushUntil, floor, membership }: MemberState, self: Self): boolean {
  if (!isDelivered(floor) && self.now < flushUntil) return false;
  if (!leave || leave.forGood) return leave !== undefined;
  if (controls(membership.authority, self) || !isIdle(floor)) return false;
  // Without leases nothing could recover a token that a repair had stranded, so only a leaf may go.
  return floor.lease !== null || childrenOf(seatsOf(membership.roster), self.id).length === 0;
}

/** Makes the write to the directory that the last handler calls for, if there is one. */
function writeIfDue(state: MemberState, self: Self): void {
  const { phase, authority } = state.membership;
  if (phase !== "inside") return;
  if (mayLeave(state, self)) {
    const handover = handoverOf(state, self);
    setAuthority(state, null, self);
    membershipPart.onInput(state, { type: "unbind", handover }, self);
  } else if ((authority.due || hasNews(state.floor)) && !authority.replica.pending && controls(authority, self)) {
    const { lease } = state.floor;
    const lastRoll = lease ? Math.max(lease.roll, lease.highestRoll) : 0;
    membershipPart.onInput(state, { type: "renew", handover: handoverOf(state, self), lastRoll }, self);
  }
}

/** A member of a live session: its place in the tree, and its part in floor control. */
export const member: DefinedActor<MemberState, MemberTypes> = defineActor<MemberState, MemberTypes>({
  name: "member",
  init: (place: ActorPlace<MemberTypes>): MemberState => ({
    membership: membershipPart.init(place),
    floor: floorPart.init(place),
    leave: undefined,
    flushUntil: 0,
  }),

  onInput(state: MemberState, input: MemberTypes["input"], self: Self): void {
    if (input.type === "bind") membershipPart.onInput(state, input, self);
    else if (input.type !== "leave") floorPart.onInput(state, input, self);
    else {
      state.leave = input;
      state.flushUntil = input.forGood ? self.now + MAX_FLUSH_MS : Number.POSITIVE_INFINITY;
      floorPart.onInput(state, { type: "leave" }, self);
    }
    writeIfDue(state, self);
  },

  onMessage(state: MemberState, message: MemberTypes["message"], from: number, self: Self): void {
    if (membershipMessages.has(message.type)) membershipPart.onMessage(state, message as MembershipMessage, from, self);
    else floorPart.onMessage(state, message as AcpMessage, from, self);
    const isPulse = message.type === "beat" ? message.wantsReply : message.type === "entry";
    if (isPulse) floorPart.onInput(state, { type: "pulse" }, self);
    writeIfDue(state, self);
  },

  onTimer(state: MemberState, timer: string, self: Self): void {
    if (!floorPart.onTimer(state, timer, self)) membershipPart.onTimer(state, timer, self);
    writeIfDue(state, self);
  },

  onLinkReset(state: MemberState, peer: number, self: Self): void {
    membershipPart.onLinkReset(state, peer, self);
    floorPart.onLinkReset(state, peer, self);
    writeIfDue(state, self);
  },
});
