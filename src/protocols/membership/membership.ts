import { type ActorPlace, type DefinedActor, defineActor } from "../../model/actor.js";
import { authorityUntil, controls, createAuthority, renew, resign, seekControl, yieldControl } from "./authority.js";
import type { DirectoryReply } from "./directory.js";
import { adoptAuthority, adoptTree, onBeat, sendBeat, sendTree } from "./gossip.js";
import { isNominee, nomination } from "./nomination.js";
import type { AuthorityRecord } from "./records.js";
import { expire, learn, read, settle } from "./replica.js";
import { backOff, createRoster, reconcile, seatsOf } from "./roster.js";
import type { Membership } from "./state.js";
import { createSuspicion, heard, isLate, startHeadCount, tick, withholdVerdict } from "./suspicion.js";
import { seatOf } from "./tree.js";
import { type MembershipInput, type MembershipMessage, type MembershipTypes, type Self, tickMs } from "./types.js";

const MAX_LATE_TICKS = 12;

/** The controller has no need to read its own record: a renewal that fails brings the news. */
function poll({ roster, authority }: Membership, self: Self): void {
  for (const { replica } of controls(authority, self) ? [roster] : [authority, roster]) {
    if (!replica.pending) self.send(self.config.directory, read(replica, self.now));
  }
}

function onReply(state: Membership, reply: DirectoryReply, self: Self): void {
  const { roster, authority } = state;
  const { replica } = reply.key === "tree" ? roster : authority;
  const sent = replica.pending?.sent ?? 0;
  state.cutOff = false;
  if (replica.pending && reply.ticket === replica.tickets) state.late = null;
  else if (state.late) state.late.now = true;
  const learned = settle(replica, reply, self.now);
  if (learned === "rewound") roster.restore = authority.due = true;
  if (reply.key === "tree") {
    if (learned === "written") Object.assign(roster, { restore: false, conflicts: 0 });
    else if (reply.outcome === "conflict") backOff(roster, self);
    if (learned === "written" || learned === "newer") adoptTree(state, self.id, self);
    return;
  }
  if (learned === "written" || learned === "newer") adoptAuthority(state, self.id, self);
  if (learned === "written" && state.phase === "inside" && controls(authority, self)) {
    self.emit({
      type: "authority",
      record: reply.record as AuthorityRecord,
      sentAt: sent,
      until: authorityUntil(sent, self),
    });
  }
}

function onTick(state: Membership, self: Self): void {
  const { roster, authority, suspicion } = state;
  self.setTimer("tick", tickMs(self));
  for (const { replica } of [roster, authority]) {
    if (expire(replica, self.now - 1.5 * tickMs(self))) state.cutOff = true;
  }
  if (state.late?.now && ++state.late.ticks === MAX_LATE_TICKS) self.emit({ type: "too-slow" });
  if (state.late) state.late.now = false;
  // A member that cannot reach the directory either is likely the one that is cut off, and passes no verdict.
  if (state.cutOff) withholdVerdict(suspicion);
  const ending = tick(suspicion, seatsOf(roster), self.id);
  if (ending === "isolated") yieldControl(authority, self);
  state.counted = ending !== undefined;
  const absent = suspicion.headCount?.absent;
  // Children answer their parent's beat and send none of their own, so that an idle member wakes in one burst a tick.
  const parent = seatOf(seatsOf(roster), self.id)?.parent;
  for (const id of new Set([...roster.neighbours, ...(absent ?? [])])) {
    if (id !== parent || absent?.has(id) || isLate(suspicion, id)) sendBeat(state, id, true, self);
  }
  authority.due = true;
  advance(state, self);
  // While renewals keep arriving from its neighbours, a member has no need of the directory, but to learn that it is back.
  const stale = self.now - authority.replica.since > self.config.authorityMs / 2;
  const unread = authority.replica.revision < 0 || roster.replica.revision < 0;
  if (stale || absent || unread || state.cutOff) poll(state, self);
  // Members who cannot reach the controller may have removed it, and nobody on its side would know.
  else if (controls(authority, self) && self.now >= state.rereadAt && !roster.replica.pending) {
    state.rereadAt = self.now + 2.5 * tickMs(self);
    self.send(self.config.directory, read(roster.replica, self.now));
  }
}

function fenceFloorOf({ roster }: Membership): number {
  return roster.replica.record?.fenceFloor ?? 0;
}

/** Takes whichever step towards its wishes is open to the member now. */
function advance(state: Membership, self: Self): void {
  const { roster, authority, suspicion } = state;
  if (state.phase === "outside") return;
  if (state.handover && controls(authority, self)) {
    resign(authority, state.handover, self);
    return;
  }
  if (state.phase === "leaving") roster.join = undefined;
  if (!reconcile(roster, suspicion.lost, self)) findRoom(state, self);
  const hasLeft = !roster.bound && roster.replica.record?.left.includes(self.id);
  if (state.phase === "leaving" && hasLeft && !roster.replica.pending && !authority.replica.pending) {
    stop(state, self);
    self.emit({ type: "left" });
  }
  if (state.phase !== "inside" || !roster.bound) return;
  const members = seatsOf(roster).length;
  if (isNominee(state, seatsOf(roster), self.id)) authority.nominated ??= self.now;
  else authority.nominated = undefined;
  const fenceFloor = fenceFloorOf(state);
  if (!controls(authority, self)) seekControl(authority, fenceFloor, members < 3, self);
  else if (fenceFloor > (authority.replica.record?.fenceStart ?? 0)) authority.due = true;
}

/** A full tree may be full of dead members, with none left to notice. */
function findRoom(state: Membership, self: Self): void {
  const { roster, suspicion } = state;
  if (Number.isFinite(self.config.authorityMs) && !state.counted) startHeadCount(suspicion, seatsOf(roster), self.id);
  else {
    stop(state, self);
    self.emit({ type: "full", limits: roster.replica.record?.limits ?? self.config.limits });
  }
}

function stop(state: Membership, self: Self): void {
  state.phase = "outside";
  for (const timer of ["tick", "claim", "retry", "overdue"]) self.clearTimer(timer);
}

/** Keeps a member in the session's tree, and the session supplied with one controller. */
export const membership: DefinedActor<Membership, MembershipTypes> = defineActor<Membership, MembershipTypes>({
  name: "membership",
  init: (place: ActorPlace<MembershipTypes>): Membership => ({
    phase: "outside",
    roster: createRoster(),
    authority: createAuthority(),
    suspicion: createSuspicion(),
    election: nomination.init(place),
    handover: undefined,
    announced: -1,
    cutOff: false,
    late: { ticks: 0, now: false },
    counted: false,
    rereadAt: 0,
  }),

  onInput(state: Membership, input: MembershipInput, self: Self): void {
    const { roster, authority } = state;
    if (input.type === "bind") {
      if (state.phase !== "outside") return;
      state.phase = "inside";
      roster.join = input;
      if (Number.isFinite(self.config.authorityMs)) self.setTimer("tick", tickMs(self));
      poll(state, self);
      return;
    }
    if (input.type === "renew") renew(authority, input.handover, fenceFloorOf(state), input.lastRoll, self);
    if (input.type === "renew" || state.phase !== "inside") return;
    state.phase = "leaving";
    state.handover = input.handover;
    advance(state, self);
  },

  onMessage(state: Membership, message: MembershipMessage, from: number, self: Self): void {
    if (state.phase === "outside") return;
    if (message.type === "entry") onReply(state, message, self);
    else heard(state.suspicion, from);
    if (message.type === "beat") onBeat(state, message, from, self);
    if (message.type === "tree" && learn(state.roster.replica, message, self.now)) adoptTree(state, from, self);
    if (message.type === "election") nomination.onMessage(state, message.message, from, self);
    advance(state, self);
  },

  onTimer(state: Membership, timer: string, self: Self): void {
    if (timer === "retry") state.roster.resting = false;
    if (timer === "overdue") poll(state, self);
    nomination.onTimer(state, timer, self);
    if (timer === "tick") onTick(state, self);
    else advance(state, self);
  },

  onLinkReset(state: Membership, peer: number, self: Self): void {
    if (!state.roster.neighbours.includes(peer)) return;
    sendTree(state, peer, self);
    nomination.onLinkReset(state, peer, self);
  },
});
