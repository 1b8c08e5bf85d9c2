// How the directory's two records spread from neighbour to neighbour, and what a member does on learning of each.
import { yieldControl } from "./authority.js";
import { nomination } from "./nomination.js";
import { type AuthorityRecord, serialOf } from "./records.js";
import { learn } from "./replica.js";
import { seatsOf } from "./roster.js";
import type { Membership } from "./state.js";
import { hearsNobody, watch } from "./suspicion.js";
import { neighboursOf, seatOf } from "./tree.js";
import { type Beat, type Self, tickMs } from "./types.js";

const OVERDUE_TICKS = 1.25;
const UNABRIDGED_WRITES = 3;

export function sendBeat({ roster, authority }: Membership, to: number, wantsReply: boolean, self: Self): void {
  const { revision, record } = authority.replica;
  const abridged = record !== undefined && serialOf(record) > record.listed + UNABRIDGED_WRITES;
  self.send(to, {
    type: "beat",
    wantsReply,
    version: roster.replica.record?.version ?? 0,
    authority: { revision, record: abridged ? { ...record, lessees: [], filters: [] } : record },
    abridged,
  });
}

export function sendTree({ roster }: Membership, to: number, self: Self): void {
  const { revision, record } = roster.replica;
  if (record) self.send(to, { type: "tree", revision, record });
}

function announce({ roster, authority }: Membership, self: Self): void {
  const tree = roster.replica.record;
  if (tree) self.emit({ type: "view", tree, authority: authority.replica.record });
}

/** Passes a new tree on before anything else uses it, so that no neighbour hears of an edge that it does not know. */
export function adoptTree(state: Membership, from: number, self: Self): void {
  const { roster, suspicion, authority } = state;
  const [wasBound, former] = [roster.bound, roster.neighbours];
  roster.bound = seatOf(seatsOf(roster), self.id) !== undefined;
  roster.neighbours = roster.bound ? neighboursOf(seatsOf(roster), self.id) : [];
  // A former neighbour may have been removed, and would otherwise learn that only from its own suspicion.
  for (const id of new Set([...former, ...roster.neighbours])) if (id !== from) sendTree(state, id, self);
  for (const id of roster.neighbours) if (!former.includes(id)) sendBeat(state, id, false, self);
  if (wasBound && !roster.bound) {
    if (state.phase === "inside" && hearsNobody(suspicion)) yieldControl(authority, self);
    // Its own verdicts on the others are void: it was the one that was missed.
    suspicion.lost.clear();
    suspicion.headCount = undefined;
  }
  watch(suspicion, seatsOf(roster), roster.neighbours);
  if (Number.isFinite(self.config.authorityMs))
    nomination.onInput(state, { type: "neighbours", ids: roster.neighbours }, self);
  announce(state, self);
  if (roster.bound && !wasBound) self.emit({ type: "bound" });
}

/** Renewals ride on the regular heartbeats; a new epoch and a resignation are passed on at once. */
export function adoptAuthority(state: Membership, from: number, self: Self): void {
  const { record } = state.authority.replica;
  if (!record || (record.began === state.announced && record.authorityMs > 0)) return;
  for (const id of state.roster.neighbours) if (id !== from) sendBeat(state, id, false, self);
  state.announced = record.began;
  announce(state, self);
}

/** A member that lacks the lists which a beat leaves out learns nothing from it, and soon reads the directory. */
function wholeEntry({ authority, abridged }: Beat, known: AuthorityRecord | undefined): Beat["authority"] | undefined {
  const { revision, record } = authority;
  if (!abridged || !record) return authority;
  if (known?.listed !== record.listed || known.controller !== record.controller) return undefined;
  return { revision, record: { ...record, lessees: known.lessees, filters: known.filters } };
}

export function onBeat(state: Membership, beat: Beat, from: number, self: Self): void {
  if (beat.version < (state.roster.replica.record?.version ?? 0)) sendTree(state, from, self);
  const entry = wholeEntry(beat, state.authority.replica.record);
  if (entry && learn(state.authority.replica, entry, self.now)) adoptAuthority(state, from, self);
  // A successor's wait starts when it sees the last record, which a controller that dies has not passed on.
  if (from === state.authority.replica.record?.controller && Number.isFinite(self.config.authorityMs)) {
    self.setTimer("overdue", OVERDUE_TICKS * tickMs(self));
  }
  if (beat.wantsReply) sendBeat(state, from, false, self);
}
