// A silent neighbour starts a head count of the whole session, so that many dead members go in one repair, and so that
// a member can tell whether it is the one that is cut off. All counts are of ticks, which a pause does not advance.
import type { Seat } from "./records.js";
import { seatOf } from "./tree.js";

export interface Suspicion {
  /** Ticks since each neighbour was heard. */
  silence: Map<number, number>;
  headCount: { ticks: number; answered: boolean; readonly absent: Set<number> } | undefined;
  /** Missed a head count, and have yet to be removed from the tree. */
  readonly lost: Set<number>;
  /** Missed a head count that nobody answered, with nobody heard since. */
  readonly unheard: Set<number>;
}

const SILENT_TICKS = 3;
const HEAD_COUNT_TICKS = 2;
/** A member that hears nobody waits longer, so that those who hear each other remove it first. */
const UNANSWERED_HEAD_COUNT_TICKS = 3;

export function createSuspicion(): Suspicion {
  return { silence: new Map(), headCount: undefined, lost: new Set(), unheard: new Set() };
}

export function heard(suspicion: Suspicion, id: number): void {
  const { silence, headCount, lost, unheard } = suspicion;
  if (silence.has(id)) silence.set(id, 0);
  lost.delete(id);
  unheard.clear();
  if (!headCount) return;
  headCount.answered = true;
  headCount.absent.delete(id);
}

export function watch(suspicion: Suspicion, seats: readonly Seat[], neighbours: readonly number[]): void {
  suspicion.silence = new Map(neighbours.map((id) => [id, suspicion.silence.get(id) ?? 0]));
  for (const ids of [suspicion.lost, suspicion.headCount?.absent]) {
    for (const id of ids ?? []) if (!seatOf(seats, id)) ids?.delete(id);
  }
}

export function startHeadCount(suspicion: Suspicion, seats: readonly Seat[], self: number): void {
  const others = seats.map((seat) => seat.id).filter((id) => id !== self);
  suspicion.headCount ??= { ticks: 0, answered: false, absent: new Set(others) };
}

/**
 * Counts a tick, and says how a head count ended if one did. `isolated` means that nobody answered, though one of the
 * absent had missed the head count before and must have reached the directory since, to be in the tree again.
 */
export function tick(suspicion: Suspicion, seats: readonly Seat[], self: number): "ended" | "isolated" | undefined {
  const { silence, headCount, lost, unheard } = suspicion;
  for (const [id, ticks] of silence) {
    silence.set(id, ticks + 1);
    if (ticks + 1 >= SILENT_TICKS && !lost.has(id)) startHeadCount(suspicion, seats, self);
  }
  if (!headCount) return undefined;
  const { answered, absent } = headCount;
  if (absent.size > 0 && ++headCount.ticks < (answered ? HEAD_COUNT_TICKS : UNANSWERED_HEAD_COUNT_TICKS))
    return undefined;
  suspicion.headCount = undefined;
  const isolated = [...absent].some((id) => unheard.has(id) && !lost.has(id));
  for (const id of absent) {
    lost.add(id);
    if (!answered) unheard.add(id);
  }
  return isolated ? "isolated" : "ended";
}

/** Whether a head count has gone a whole tick, or to its end, without an answer. */
export function hearsNobody({ headCount, unheard }: Suspicion): boolean {
  return unheard.size > 0 || (headCount !== undefined && headCount.ticks > 0 && !headCount.answered);
}

/** Whether a whole tick has passed without a word from a neighbour. */
export function isLate({ silence }: Suspicion, id: number): boolean {
  return (silence.get(id) ?? 0) > 1;
}

/** Starts the head count's time again. */
export function withholdVerdict({ headCount, lost, unheard }: Suspicion): void {
  if (headCount) headCount.ticks = -1;
  lost.clear();
  unheard.clear();
}
