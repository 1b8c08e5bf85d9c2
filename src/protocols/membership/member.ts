import { type ActorContext, type ActorPlace, type DefinedActor, defineActor } from "../../model/actor.js";
import { embed } from "../../model/actor-part.js";
import { acp } from "../acp/actor.js";
import { type AcpConfig, type AcpOptions, acpConfig } from "../acp/config.js";
import type { AcpEvent } from "../acp/events.js";
import type { AcpInput, TreeInput } from "../acp/inputs.js";
import type { AcpMessage } from "../acp/messages.js";
import { type AcpState, type AcpTypes, isIdle, outstandingLoans } from "../acp/state.js";
import { controls } from "./authority.js";
import { membership } from "./membership.js";
import { MAX_MEMBERS, type TreeLimits, type TreeRecord } from "./records.js";
import { seatsOf } from "./roster.js";
import type { Membership } from "./state.js";
import { childrenOf } from "./tree.js";
import {
  type Bind,
  type MembershipConfig,
  type MembershipEvent,
  type MembershipMessage,
  type MembershipTypes,
  TICKS_PER_LEASE,
} from "./types.js";

export interface MemberConfig {
  readonly membership: MembershipConfig;
  readonly floor: AcpConfig;
}

/**
 * Ends the member's requests and holds, and takes it out of the tree once that costs nobody a lock. Until then it goes
 * on as a hop, or as the controller. With `forGood` it stays no longer than a tick.
 */
export interface Leave {
  readonly type: "leave";
  readonly forGood?: boolean;
}

export interface MemberTypes {
  readonly message: MembershipMessage | AcpMessage;
  readonly input: Bind | Leave | Exclude<AcpInput, { type: "tree" | "authority" | "leave" | "resign" }>;
  readonly event: MembershipEvent | AcpEvent;
  readonly timer: string;
  readonly config: MemberConfig;
}

export interface MemberState {
  readonly membership: Membership;
  readonly floor: AcpState;
  leave: Leave | undefined;
}

type Self = ActorContext<MemberTypes>;

const DEFAULT_LIMITS: TreeLimits = { degree: 16, height: 8, members: MAX_MEMBERS };
const MAX_DEPARTURE_MS = 500;
const MAX_HANDOVER_LENGTH = 2 ** 17;
const membershipMessages: ReadonlySet<string> = new Set(["beat", "tree", "election", "entry"]);
const parentMaps = new WeakMap<TreeRecord, TreeInput["parents"]>();

/** One lease and one bound on drift serve both the authority and the floors. */
export function memberConfig(
  directory: number,
  options: AcpOptions = {},
  limits: Partial<TreeLimits> = {},
): MemberConfig {
  const floor = acpConfig(options);
  const { degree = DEFAULT_LIMITS.degree, height = DEFAULT_LIMITS.height, members = DEFAULT_LIMITS.members } = limits;
  return {
    floor,
    membership: { directory, leaseMs: floor.leaseMs, drift: floor.drift, limits: { degree, height, members } },
  };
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
  onEvent: (_: MemberState, event: AcpEvent, self: Self): void => self.emit(event),
});

const membershipPart = embed<MemberState, MemberTypes, Membership, MembershipTypes>(membership, {
  state: (state: MemberState): Membership => state.membership,
  config: (config: MemberConfig): MembershipConfig => config.membership,
  onEvent(state: MemberState, event: MembershipEvent, self: Self): void {
    self.emit(event);
    if (event.type === "authority") {
      const { epoch, fenceStart, fenceCeiling, handover } = event.record;
      const inherited = handover && { loans: handover.loans, until: self.now + handover.leaseMs };
      floorPart.onInput(
        state,
        { type: "authority", authority: { epoch, until: event.until, fenceStart, fenceCeiling, inherited } },
        self,
      );
      if (state.leave?.forGood) floorPart.onInput(state, { type: "resign" }, self);
    }
    if (event.type !== "view" && event.type !== "yielded") return;
    const { authority } = state.floor;
    const record = state.membership.authority.replica.record;
    if (authority && (event.type === "yielded" || authority.epoch !== record?.epoch)) {
      floorPart.onInput(state, { type: "authority", authority: null }, self);
    }
    if (event.type === "yielded") return;
    const controller = event.authority && event.authority.leaseMs > 0 ? event.authority.controller : -1;
    const { version } = event.tree;
    floorPart.onInput(state, { type: "tree", parents: parentsOf(event.tree), version, controller }, self);
  },
});

/** A controller hands over its loans, so that its successor need not wait, unless they are too many for a record. */
function unbind(state: MemberState, self: Self): void {
  const loans = outstandingLoans(state.floor);
  const lastFence = state.floor.highWater + (loans.length > 0 ? self.config.floor.fenceRange : 0);
  const estate = JSON.stringify(loans).length <= MAX_HANDOVER_LENGTH ? { lastFence, loans } : undefined;
  self.clearTimer("depart");
  floorPart.onInput(state, { type: "authority", authority: null }, self);
  membershipPart.onInput(state, { type: "unbind", estate }, self);
}

function leaveIfHarmless(state: MemberState, self: Self): void {
  const { leave, floor } = state;
  const { phase, authority, roster } = state.membership;
  if (!leave || phase !== "inside") return;
  if (controls(authority, self) ? !leave.forGood || outstandingLoans(floor).length > 0 : !isIdle(floor)) return;
  // Without leases nothing could recover a token that a repair had stranded, so only a leaf may go.
  if (Number.isFinite(self.config.floor.leaseMs) || childrenOf(seatsOf(roster), self.id).length === 0) {
    unbind(state, self);
  }
}

/** A member of a live session: its place in the tree, and its part in floor control. */
export const member: DefinedActor<MemberState, MemberTypes> = defineActor<MemberState, MemberTypes>({
  name: "member",
  init: (place: ActorPlace<MemberTypes>): MemberState => ({
    membership: membershipPart.init(place),
    floor: floorPart.init(place),
    leave: undefined,
  }),

  onInput(state: MemberState, input: MemberTypes["input"], self: Self): void {
    if (input.type === "bind") membershipPart.onInput(state, input, self);
    else if (input.type !== "leave") floorPart.onInput(state, input, self);
    else {
      state.leave = input;
      floorPart.onInput(state, { type: "leave" }, self);
      const { leaseMs } = self.config.floor;
      if (input.forGood) floorPart.onInput(state, { type: "resign" }, self);
      if (input.forGood && Number.isFinite(leaseMs))
        self.setTimer("depart", Math.min(leaseMs / TICKS_PER_LEASE, MAX_DEPARTURE_MS));
    }
    leaveIfHarmless(state, self);
  },

  onMessage(state: MemberState, message: MemberTypes["message"], from: number, self: Self): void {
    if (membershipMessages.has(message.type)) membershipPart.onMessage(state, message as MembershipMessage, from, self);
    else floorPart.onMessage(state, message as AcpMessage, from, self);
    leaveIfHarmless(state, self);
  },

  onTimer(state: MemberState, timer: string, self: Self): void {
    if (timer === "depart") unbind(state, self);
    else if (!floorPart.onTimer(state, timer, self)) {
      membershipPart.onInput(state, { type: "fences", highWater: state.floor.highWater }, self);
      membershipPart.onTimer(state, timer, self);
    }
    leaveIfHarmless(state, self);
  },

  onLinkReset(state: MemberState, peer: number, self: Self): void {
    membershipPart.onLinkReset(state, peer, self);
    floorPart.onLinkReset(state, peer, self);
  },
});
