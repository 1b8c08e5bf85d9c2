// A silent neighbour starts a roll call of the whole session, so that many dead members go in one repair, and so that
// a member can tell whether it is the one that is cut off. All counts are of ticks, which a pause does not advance.
import type { Seat } from "./records.js";
import { seatOf } from "./tree.js";

export interface Suspicion {
  /** Ticks since each neighbour was heard. */
  silence: Map<number, number>;
  rollCall: { ticks: number; answered: boolean; readonly absent: Set<number> } | undefined;
  /** Missed a roll call, and have yet to be removed from the tree. */
  readonly lost: Set<number>;
  /** Missed a roll call that nobody answered, with nobody heard since. */
  readonly unheard: Set<number>;
}

const SILENT_TICKS = 3;
const ROLL_CALL_TICKS = 2;
/** A member that hears nobody waits longer, so that those who hear each other remove it first. */
const UNANSWERED_ROLL_CALL_TICKS = 3;

export function createSuspicion(): Suspicion {
  return { silence: new Map(), rollCall: undefined, lost: new Set(), unheard: new Set() };
}

export function heard(suspicion: Suspicion, id: number): void {
  const { silence, rollCall, lost, unheard } = suspicion;
  if (silence.has(id)) silence.set(id, 0);
  lost.delete(id);
  unheard.clear();
  if (!rollCall) return;
  rollCall.answered = true;
  rollCall.absent.delete(id);
}

export function watch(suspicion: Suspicion, seats: readonly Seat[], neighbours: readonly number[]): void {
  suspicion.silence = new Map(neighbours.map((id) => [id, suspicion.silence.get(id) ?? 0]));
  for (const ids of [suspicion.lost, suspicion.rollCall?.absent]) {
    for (const id of ids ?? []) if (!seatOf(seats, id)) ids?.delete(id);
  }
}

export function startRollCall(suspicion: Suspicion, seats: readonly Seat[], self: number): void {
  const others = seats.map((seat) => seat.id).filter((id) => id !== self);
  suspicion.rollCall ??= { ticks: 0, answered: false, absent: new Set(others) };
}

/**
 * Counts a tick, and says how a roll call ended if one did. `isolated` means that nobody answered, though one of the
 * absent had missed the roll call before and must have reached the directory since, to be in the tree again.
 */
export function tick(suspicion: Suspicion, seats: readonly Seat[], self: number): "ended" | "isolated" | undefined {
  const { silence, rollCall, lost, unheard } = suspicion;
  for (const [id, ticks] of silence) {
    silence.set(id, ticks + 1);
    if (ticks + 1 >= SILENT_TICKS && !lost.has(id)) startRollCall(suspicion, seats, self);
  }
  if (!rollCall) return undefined;
  const { answered, absent } = rollCall;
  if (absent.size > 0 && ++rollCall.ticks < (answered ? ROLL_CALL_TICKS : UNANSWERED_ROLL_CALL_TICKS)) return undefined;
  suspicion.rollCall = undefined;
  const isolated = [...absent].some((id) => unheard.has(id) && !lost.has(id));
  for (const id of absent) {
    lost.add(id);
    if (!answered) unheard.add(id);
  }
  return isolated ? "isolated" : "ended";
}

/** Whether a roll call has gone a whole tick, or to its end, without an answer. */
export function hearsNobody({ rollCall, unheard }: Suspicion): boolean {
  return unheard.size > 0 || (rollCall !== undefined && rollCall.ticks > 0 && !rollCall.answered);
}

/** Whether a whole tick has passed without a word from a neighbour. */
export function isLate({ silence }: Suspicion, id: number): boolean {
  return (silence.get(id) ?? 0) > 1;
}
